import pytest

from study.core.errors import UserError
from study.data.rules import read_rules
from study.data.settings import Source

LABELS = ("civil", "rude")


def test_a_table_and_a_list_give_the_same_rules(write):
    file = write(
        "\ufeffTerm;Post;Label;Why\r\n0123;;RUDE;a code\r\n;;;\r\n;Thanks a lot;Review;\r\n", "rules.csv"
    )
    stated = [{"term": "0123", "label": "rude"}, {"post": "thanks a lot", "label": "review"}]
    from_file, listed = (read_rules(Source(train="t", rules=each).rules, LABELS) for each in (file, stated))
    assert [rule[1:] for rule in from_file] == [rule[1:] for rule in listed]
    assert [rule[:2] for rule in from_file] == [("0123", "rude"), ("rules.csv, row 4", None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,label\nfool,rude\n", "needs the column label, and term or post"),
        ("term,label\nfool,spam\n", 'row 2 has the label "spam". Choose from: civil, rude, review'),
        ("term,label\nfool,\n", 'row 2 has the label ""'),
        ("term,label\n?!,rude\n", "only punctuation"),
        ("term,post,label\nfool,you fool,rude\n", "either a term or a post"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(write, content, message):
    with pytest.raises(UserError, match=message):
        read_rules(write(content, "rules.csv"), LABELS)
