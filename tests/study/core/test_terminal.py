import unicodedata

import pytest
from rich.table import Table

from study.core.terminal import err, out, printable, progress_bar

LABEL, SHOWN = "\x1b]0;hi\x07\x1b[2J\x9b31m\rok", r"\x1b]0;hi\x07\x1b[2J\x9b31m\rok"


def test_only_control_characters_and_halves_of_characters_are_spelt_out():
    assert printable(LABEL) == SHOWN
    for character in map(chr, range(0x20000)):
        stays = character in "\t\n" or unicodedata.category(character) not in ("Cc", "Cs")
        assert (printable(character) == character) == stays


@pytest.mark.parametrize("console", [out, err])
def test_a_console_spells_out_escape_codes_in_lines_and_tables(console):
    table = Table(LABEL, title=LABEL)
    table.add_row(LABEL)
    with console.capture() as capture:
        console.print(f"Note: {LABEL}\nहिंदी")
        console.print(table, soft_wrap=False)
    assert capture.get().startswith(f"Note: {SHOWN}\nहिंदी\n")
    assert capture.get().count(SHOWN) == 4


def test_a_bar_spells_out_escape_codes_in_its_title():
    with progress_bar(LABEL, 1) as bar:
        assert bar.progress.tasks[0].description == SHOWN


@pytest.mark.parametrize(("with_time_left", "said"), [(True, ", about 9 min left"), (False, "")])
def test_a_line_of_progress_may_leave_out_the_time_left(with_time_left, said):
    with progress_bar("bag", 11) as bar, err.capture() as capture:
        for item in range(2):
            bar.progress.get_time = lambda item=item: 60.0 * item
            bar.set(item, 1)
        bar.announce("done", with_time_left)
    assert capture.get() == f"bag 2/11{said}: done\n"
