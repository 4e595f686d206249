import subprocess
import sys

import pytest

from study.members.neural import heap

pytestmark = pytest.mark.skipif(not heap.LIBC, reason="it needs glibc")

SCRIPT = """
import sys

from study.members.neural import heap

heap.reuse_freed_memory()
heap.tidy(0)
before = heap._resident()
for megabytes, allowance in zip(*[map(int, sys.argv[1:])] * 2):
    blocks = [b"x" * 10_000_000 for _ in range(megabytes // 10)]
    del blocks
    heap.tidy(allowance * 1_000_000)
    print(heap._resident() - before > 100_000_000)
"""


def kept_after(*passes):
    """Each pass is the megabytes that it uses and frees, and its allowance."""
    words = [str(number) for each in passes for number in each]
    return [
        line == b"True" for line in subprocess.check_output([sys.executable, "-c", SCRIPT, *words]).split()
    ]


def test_freed_memory_stays_for_reuse_until_it_passes_the_allowance():
    assert kept_after((200, 300), (200, 100)) == [True, False]


def test_what_every_pass_needs_is_kept_though_it_passes_the_allowance():
    assert kept_after((200, 100), (200, 100), (200, 100), (300, 100)) == [False, True, True, False]
