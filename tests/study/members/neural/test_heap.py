import subprocess
import sys

import pytest

from study.members.neural import heap

SCRIPT = """
from study.members.neural import heap

heap.reuse_freed_memory()
heap.tidy(0)
before = heap._resident()
blocks = [b"x" * 20_000_000 for _ in range(10)]
del blocks
heap.tidy(300_000_000)
kept = heap._resident()
heap.tidy(100_000_000)
print(kept - before, heap._resident() - before)
"""


@pytest.mark.skipif(not heap.LIBC, reason="it needs glibc")
def test_freed_memory_stays_for_reuse_until_it_passes_the_allowance():
    kept, left = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT]).split())
    assert kept > 150_000_000
    assert left < 50_000_000
