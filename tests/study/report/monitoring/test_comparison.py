import pytest

from study.report.monitoring.comparison import gap


@pytest.mark.parametrize(
    ("interval", "words"),
    [
        ((0.007, 0.044), "0.7 to 4.4 points ahead"),
        ((-0.044, -0.007), "0.7 to 4.4 points behind"),
        ((-0.004, 0.022), "between 0.4 points behind and 2.2 ahead"),
        ((-0.0001, 0.022), "level, or up to 2.2 points ahead"),
        ((0.0001, 0.022), "up to 2.2 points ahead"),
        ((0, 0), "level"),
    ],
)
def test_a_difference_is_worded_without_signs_or_a_rounded_zero(interval, words):
    assert gap(interval) == words
