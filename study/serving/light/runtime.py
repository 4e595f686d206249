"""Loading a light model's members. Those with a tokenizer or a stage in common get the same one."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.members.base import Member
from study.members.kinds import described_member
from study.serving.light.encoded import ROUTE, SHARED, Encoded, LightFrozen, LightTransformer, Route
from study.serving.light.head import LightAggregator
from study.serving.light.tfidf import LightLinear, LightNaiveBayes, LightSvc

if TYPE_CHECKING:
    from study.serving.light.stages import Stage
    from study.serving.light.tokens import Reader

LIGHT_KINDS: dict[str, type[Member[Any]]] = {
    "transformer": LightTransformer,
    "frozen": LightFrozen,
    "linear": LightLinear,
    "naive_bayes": LightNaiveBayes,
    "svc": LightSvc,
}


class Light:
    def __init__(self, folder: Path, device: str) -> None:
        """It runs on the CPU, whatever the device."""
        self._shared = folder / SHARED
        self._readers: dict[tuple[object, ...], Reader] = {}
        self._stages: dict[tuple[str, ...], Stage] = {}

    def bag(self, folder: Path, indexes: Iterable[int]) -> list[Member[Any]]:
        return [self._member(folder / str(index)) for index in indexes]

    def aggregator(self, folder: Path) -> LightAggregator:
        return LightAggregator(folder)

    def _member(self, folder: Path) -> Member[Any]:
        member = described_member(folder, "cpu", LIGHT_KINDS)
        member._load(folder)
        if isinstance(member, Encoded):
            route = Route.model_validate_json((folder / ROUTE).read_bytes())
            member.reader = self._reader(route)
            member.stages = [self._stage(route.stages[: at + 1]) for at in range(len(route.stages))]
        return member

    def _reader(self, route: Route) -> "Reader":
        from study.serving.light.tokens import Reader  # a model of tf-idf members needs only numpy

        if (key := (route.tokenizer, route.unknown, route.segment_end)) not in self._readers:
            self._readers[key] = Reader(self._shared / route.tokenizer, route.unknown, route.segment_end)
        return self._readers[key]

    def _stage(self, names: tuple[str, ...]) -> "Stage":
        from study.serving.light.stages import Stage

        if names not in self._stages:
            self._stages[names] = Stage(self._shared / names[-1], self._stages.get(names[:-1]))
        return self._stages[names]
