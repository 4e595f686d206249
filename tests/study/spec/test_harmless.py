import pytest

from study.spec.harmless import harmless_among


@pytest.mark.parametrize(
    ("labels", "harmless"),
    [
        ("hate,Not hate", "Not hate"),
        ("non-toxic,toxic", "non-toxic"),
        ("nothate,slur", "nothate"),
        ("not_safe,safe", "safe"),
        ("safe,self-harm,weapons", "safe"),
        ("compliant,non-compliant", "compliant"),
        ("hate_speech,neither,offensive_language", "neither"),
        ("OFFENSE,OTHER", "OTHER"),
        ("NOT,OFF", "NOT"),
        ("CAG,NAG,OAG", "NAG"),
        ("ham,spam", "ham"),
        ("0,1,2", None),
        ("0,1", None),
        ("no,yes", None),
        ("fit,not_safe", None),
        ("lawful,non-compliant", None),
        ("negative,neutral,positive", None),
        ("bad,good,ok", None),
        ("civil,criminal", None),
        ("high,low,normal", None),
        ("not relevant,relevant", None),
        ("counter hate,neutral", None),
        ("hate,neutral,none", None),
    ],
)
def test_a_class_is_harmless_only_if_the_names_leave_no_doubt(labels, harmless):
    assert harmless_among(labels.split(",")) == harmless


@pytest.mark.parametrize(
    ("column", "harmless"),
    [
        *((name, True) for name in ("toxic", "is_spam", "isOffensive", "Hate speech", "not_safe")),
        *((name, False) for name in ("label", "is_safe", "not_toxic", "hate_free", "spam_or_ham")),
    ],
)
@pytest.mark.parametrize("labels", [("0", "1"), ("False", "True"), ("no", "yes")])
def test_a_no_is_harmless_if_its_column_names_a_harm(labels, column, harmless):
    assert harmless_among(labels, [column]) == (labels[0] if harmless else None)


def test_a_column_for_one_grade_of_a_scale_says_nothing():
    assert [harmless_among(["0", "1"], [name]) for name in ("is_abuse", "is_abuse.1")] == ["0", None]
