"""Where a task's rows come from."""

from study.settings import Settings, SpecPath


class Source(Settings):
    dataset: str | None = None
    train: SpecPath | None = None
    dev: SpecPath | None = None
    test: SpecPath | None = None
    text: str | None = None
    label: str | None = None
    id: str | None = None
    group: str | None = None
    slices: tuple[str, ...] = ()
