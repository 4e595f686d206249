from study.data.benchmarks.published import main_label, published
from study.data.benchmarks.submission import submission


def test_published_scores():
    assert [(p.metric, p.score) for p in published("trac2/eng/a")] == [
        ("weighted_f1", 0.8029),
        ("weighted_f1", 0.7592),
    ]
    assert [(p.metric, p.score) for p in published("offenseval2020/c")] == [
        ("macro_f1", 0.7145),
        ("macro_f1", 0.647),
    ]
    assert published("olid/b") == published(None) == []
    assert [main_label(name) for name in ("olid/a", "olid/b", "trac2/eng/a", None)] == [
        "OFF",
        None,
        None,
        None,
    ]


def test_submission_formats():
    assert submission("trac2/hin/b", ["C1.2"], ["GEN"]) == "ID,Sub-task B\nC1.2,GEN\n"
    assert submission("offenseval2020/a", ["A0", "A1"], ["OFF", "NOT"]) == "A0,OFF\nA1,NOT\n"
    assert submission(None, ["1"], ["x"]) is None
