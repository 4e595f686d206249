import pytest

from pipelines.shipped import resolve, shipped_studies
from study.core.errors import UserError
from study.spec import load_spec

SPEC = """\
tasks:
  one: {train: data/posts.csv}
  two: &two {dataset: trac2/eng/a, metric: macro_f1, families: {bert: {max_length: 220}}}
  three: *two
families:
  bert: {kind: transformer, encoder: a/b, preset: bagged-bert, learning_rate: 2e-5}
  ngrams: {kind: linear}
search: {family: bert}
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "forum.yaml").write_text(SPEC)
    return tmp_path / "forum.yaml"


def test_tasks_inherit_the_studys_settings_under_their_own(path):
    spec = load_spec(path)
    one, two = (spec.tasks[name].families["bert"] for name in ("one", "two"))
    assert (spec.name, one.max_length, two.max_length, two.learning_rate) == ("forum", 200, 220, 2e-5)
    assert [task.metric for task in spec.tasks.values()] == ["weighted_f1", "macro_f1", "macro_f1"]


def test_paths_start_at_the_specs_folder(path):
    (path.parent / "a/b").mkdir(parents=True)
    spec = load_spec(path)
    assert spec.tasks["one"].train[0].path == path.parent / "data/posts.csv"
    assert spec.tasks["two"].families["bert"].encoder == str(path.parent / "a/b")


def test_set_reaches_only_what_it_names_and_task_picks_tasks(path):
    overrides = [
        "families.bert.members=7",
        "tasks.two.families.bert.max_length=50",
        "search=null",
        "name=2024",
    ]
    spec = load_spec(path, overrides, ["three", "two"])
    assert {name: task.families["bert"].max_length for name, task in spec.tasks.items()} == {
        "three": 220,
        "two": 50,
    }
    assert (spec.tasks["two"].families["bert"].members, spec.search, spec.name) == (7, None, "2024")


@pytest.mark.parametrize(("key", "value"), [("families.bert.max_length", 50), ("metric", "weighted_f1")])
def test_set_warns_of_each_picked_task_that_keeps_its_own_value(path, capsys, key, value):
    load_spec(path, [f"{key}={value}", "families.bert.members=7"], ["one", "two"])
    [warning] = capsys.readouterr().err.splitlines()
    assert f"--set tasks.two.{key}" in warning
    load_spec(path, [f"{key}={value}", f"tasks.two.{key}={value}"], ["one", "two"])
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_spec_saved_on_windows_reads_the_same(path, encoding):
    clean = load_spec(path)
    path.write_text(SPEC, encoding, newline="\r\n")
    assert load_spec(path) == clean


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("families.bert.max_lenght=9", 'families.bert.max_lenght: unknown key. Did you mean "max_length"?'),
        ("families.ngrams.encoder=x", "belongs to another kind"),
        ("search.zzz=1", "The keys here are: family, trials"),
        ("tasks.one.lable=x", 'Did you mean "label"?'),
        ("families.bert.kind=bert", "one of: transformer, linear"),
        ("families.bert.members=0", "greater than or equal to 1, but got 0"),
        ("families.bert.normalize=track", "track"),
        ("families.bert.preset=x", "bagged-bert"),
        ("families.bert.holdout=0", "patience: null"),
        ("families.new={kind: transformer}", "families.new.encoder: this key is required"),
        ("metric=accuracy", "'weighted_f1', 'macro_f1' or"),
        ("tasks.one.families.brt.members=1", 'there is no "brt". Choose from: bert, ngrams'),
        ("tasks.a/b={train: x.csv}", "only letters, digits"),
        ("search.family=ngrams", "none of the default dimensions"),
        ("search.space.holdout={low: 0.1, high: 0.9}", "search.space.holdout: 0.9"),
        ("search.space.encoder=[a, b]", "that can be searched"),
        ("search.space.token_dropout={low: 0.1, high: 0.2, log: true}", "the family's own value"),
        ("ablation={family: bert, arms: [heads]}", 'there is no "heads"'),
        ("aggregations.x.families=[ngrams]", "those with features"),
        ("members", "key.path=value"),
        ("name=[", "not valid YAML"),
    ],
)
def test_a_mistake_is_named_once_with_its_fix(path, override, message):
    with pytest.raises(UserError) as caught:
        load_spec(path, [override])
    assert message in str(caught.value)
    assert str(caught.value).count("forum.yaml") <= 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name: a\nname: b\n", '"name" is repeated'),
        (b"tasks:\n\tone: {}\n", "line 2"),
        (b"", "is not a spec"),
        (b"name: caf\xe9\n", "Save it as UTF-8"),
    ],
)
def test_a_broken_file_is_explained(path, content, message):
    path.write_bytes(content)
    with pytest.raises(UserError, match=message):
        load_spec(path)


def test_an_unknown_task_lists_the_known_ones(path):
    with pytest.raises(UserError, match="one, two, three"):
        load_spec(path, tasks=["four"])


@pytest.mark.parametrize("name", shipped_studies())
def test_every_shipped_study_is_valid_and_has_the_linear_member(name):
    spec = resolve(name).spec
    assert spec.name == name
    assert "linear" in [family.kind for family in spec.families.values()]


def test_trac2_has_the_papers_table_4():
    tasks = resolve("trac2").spec.tasks
    columns = {
        "members": [20, 25, 15, 15, 15, 25],
        "max_length": [220, 220, 200, 200, 200, 230],
        "class_weights": [True, True, False, True, True, True],
        "holdout": [0.1, 0.1, 0.2, 0.1, 0.2, 0.1],
        "patience": [stated + 1 for stated in (2, 2, 1, 2, 1, 2)],  # as the authors' code counts it
        "bias_correction": [False] * 6,
        "eval_every": [40] * 6,
    }
    families = [task.families["bert"] for task in tasks.values()]
    assert {setting: [getattr(family, setting) for family in families] for setting in columns} == columns
    assert ["lower" in family.normalize for family in families] == [True, False, True, True, True, True]
    assert resolve("trac2-search").spec.tasks == tasks
    small = [task.families["bert"] for task in resolve("trac2-small").spec.tasks.values()]
    for setting in columns.keys() - {"members"}:
        assert [getattr(family, setting) for family in small] == columns[setting]
