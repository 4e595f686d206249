import pytest

from study.core.errors import UserError
from study.spec import load_spec

SPEC = "tasks: {one: {train: posts.csv}}\nfamilies: {ngrams: {kind: linear}}\n"
NAMES = ["01", "0", "-1", "+1", "1.0", "1.10", "1e3", "1_000", "0x1F", "12:30", "Yes", "no", "OFF", "true"]
NAMES += ["None", ".nan", ".inf", "2026-01-02", "2026-13-45", "=", "<<", "हिंदी"]
MARKED = ["#1", ">50K", "a #b", "a: b", "@user", "*", "&c", "!", "%", "-", "?", "|", "{x}", "a, b", "it's"]
DEEP = "[" * 5000 + "]" * 5000


@pytest.fixture
def load(tmp_path):
    def load(text=SPEC, *overrides):
        (tmp_path / "forum.yaml").write_text(text, "utf-8")
        return load_spec(tmp_path / "forum.yaml", overrides)

    return load


@pytest.mark.parametrize("name", [*NAMES, "1"])
def test_a_label_is_the_text_as_typed(load, name):
    point = f"{{label: {name}, recall: 0.9}}"
    assert load(f"{SPEC}operating_point: {point}").operating_point.label == name
    assert load(SPEC, f"operating_point={point}").operating_point.label == name


@pytest.mark.parametrize("name", NAMES)
def test_a_column_is_the_text_as_typed(load, name):
    columns = ", ".join(f"{key}: {name}" for key in ("text", "label", "id", "group", "sheet"))
    task = load(SPEC.replace("posts.csv", f"{{path: a.csv, {columns}}}, slices: [{name}, 2]")).tasks["one"]
    [part] = task.train
    assert [part.text, part.label, part.id, part.group, part.sheet, *task.slices] == [name] * 6 + [2]


@pytest.mark.parametrize("name", NAMES + MARKED)
def test_set_takes_a_label_or_column_as_typed(load, name):
    keys = ["operating_point.label", "tasks.one.text", "tasks.one.slices"]
    spec = load(SPEC, "operating_point.recall=0.9", *(f"{key}={name}" for key in keys))
    assert [spec.operating_point.label, spec.tasks["one"].text, *spec.tasks["one"].slices] == [name] * 3


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("2", (2,)), ("'2'", ("2",)), ("null", ()), ("", ()), ('"null"', ("null",)), ("[01, 3]", ("01", 3))],
)
def test_positions_quotes_lists_and_null_keep_their_meaning(load, typed, expected):
    assert load(SPEC, f"tasks.one.slices={typed}").tasks["one"].slices == expected
    assert load(SPEC.replace("posts.csv", f"a.csv, slices: {typed} ")).tasks["one"].slices == expected


def test_other_names_are_as_typed_too(load):
    spec = load(
        "name: 1.10\ndescription: 2026-13-45\ntasks: {no: {train: 2024}, 01: {train: a.csv}}\n"
        "families: {010: {kind: transformer, encoder: a/b, revision: 0123456}}\nsearch: {family: 010}",
        "tasks.no.header=no",
    )
    assert (spec.name, spec.description, list(spec.tasks)) == ("1.10", "2026-13-45", ["no", "01"])
    assert (spec.families["010"].revision, spec.search.family) == ("0123456", ("010",))
    assert (spec.tasks["no"].train[0].path.name, spec.tasks["no"].header) == ("2024", False)


def test_an_alias_or_a_merge_is_read_as_its_own_key_needs(load):
    tasks = "tasks: {a: &a {train: a.csv, header: &x yes, label: *x}, b: {<<: *a, train: b.csv, text: 01}}"
    task = load(f"{tasks}\nfamilies: {{ngrams: {{kind: linear}}}}").tasks["b"]
    assert (task.header, task.label, task.text, task.train[0].path.name) == (True, "yes", "01", "b.csv")


def aliases(step, levels):
    lines = (f"a{n + 1}: &a{n + 1} {step.replace('*', f'*a{n}')}" for n in range(levels))
    return f"{{a0: &a0 {{x: y}}, {', '.join(lines)}}}"


BROKEN = {
    "date": ("2026-13-45", "seed: .* integer"),
    "time": ("2026-01-01 25:61:00", "seed: .* integer"),
    "number": ("0x_", "seed: .* integer"),
    "digits": ("9" * 5000, "seed: .* integer"),
    "tagged-bool": ("!!bool maybe", "seed: .* integer"),
    "tagged-date": ("!!timestamp soon", "seed: .* integer"),
    "tagged-mapping": ("!!map [a]", "not valid YAML"),
    "escape": (r'"\UFFFFFFFF"', "not valid YAML"),
    "key": ("{[a]: b}", "a key must be a name"),
    "brackets": (DEEP, "over 50 levels"),
    "few-brackets": (DEEP[4940:-4940], "over 50 levels"),
    "circle": ("&a [*a]", "over 50 levels"),
    "chain": (aliases("[*]", 500), "over 50 levels"),
    "bomb": (aliases("[*, *, *, *, *, *, *, *, *]", 12), "aliases written out"),
    "merges": (aliases("{<<: [*, *, *, *, *, *, *, *, *]}", 12), "aliases written out"),
    "long-text": (f"[&a {'x' * 10_000}{', *a' * 100}]", "aliases written out"),
}


@pytest.mark.parametrize(("value", "message"), BROKEN.values(), ids=BROKEN)
def test_a_value_that_cannot_be_built_is_refused(load, value, message):
    with pytest.raises(UserError, match=message):
        load(f"{SPEC}seed: {value}")
    with pytest.raises(UserError, match=message):
        load(SPEC, f"seed={value}")


def test_a_huge_file_or_key_is_refused(load):
    with pytest.raises(UserError, match="over 250,000 bytes"):
        load(SPEC + "#" * 250_000)
    with pytest.raises(UserError, match="over 50 levels"):
        load(SPEC, "a." * 5000 + "a=1")
