"""Making glibc's allocator suit batches of tensors. With any other C library, only oneDNN is affected.

The allocator is the whole process's, so nothing here acts until its owner calls `reuse_freed_memory`.
"""

import ctypes
import mmap
import os
import platform
from pathlib import Path

LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_MXFAST, M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = 1, -1, -3
# Bytes that the process may gain between trims: a little more than most passes need.
TRAINING, PREDICTING = 1_300_000_000, 400_000_000

_owned = False
_trimmed = _refilled = 0  # resident bytes after the last trim, and after the pass that followed it


def reuse_freed_memory() -> None:
    """Stop glibc from handing each step's tensors back to the kernel, which must then clear them again."""
    global _owned
    _owned = True
    if LIBC:
        LIBC.mallopt(M_MMAP_THRESHOLD, 2**25)  # the most that it accepts
        LIBC.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
        LIBC.mallopt(M_MXFAST, 0)  # small freed chunks would keep their large neighbours from merging


def forgo_kernel_cache() -> None:
    """Turn off oneDNN's kernel cache, which fragments the heap. Only matrix products gain from it."""
    if _owned:
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")


def tidy(allowance: int) -> None:
    """Trim the heap once it has grown by `allowance` bytes, as passes of different sizes fragment it.

    Memory that one pass takes straight back doesn't count: to trim it would only fault it in again.
    """
    global _trimmed, _refilled
    if not (_owned and LIBC):
        return
    resident = _resident()
    _refilled = _refilled or resident
    if resident > max(_trimmed + allowance, _refilled + allowance // 4):
        trim()
        _trimmed, _refilled = _resident(), 0


def trim() -> None:
    """Hand the freed memory back to the kernel."""
    if _owned and LIBC:
        LIBC.malloc_trim(0)


def _resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
