"""Making glibc's allocator suit a training loop. With any other C library this does nothing."""

import ctypes
import mmap
import os
import platform
from pathlib import Path

LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_MXFAST, M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = 1, -1, -3
MOST_GROWTH = 1_300_000_000  # bytes; a little more than a pass's activations


def reuse_freed_memory() -> None:
    """Left alone, glibc hands each step's tensors back to the kernel, which must then clear them again."""
    if LIBC:
        LIBC.mallopt(M_MMAP_THRESHOLD, 2**25)  # the most that it accepts
        LIBC.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
        LIBC.mallopt(M_MXFAST, 0)  # small freed chunks would keep their large neighbours from merging


class Heap:
    """Batches differ in size, so reused memory splinters. This keeps that from growing with the steps."""

    def __init__(self, needs_kernel_cache: bool) -> None:
        self.trimmed = 0
        if not needs_kernel_cache:  # oneDNN keeps a kernel for each shape, scattered through the heap
            os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")

    def tidy(self) -> None:
        if LIBC and (not self.trimmed or _resident() > self.trimmed + MOST_GROWTH):
            LIBC.malloc_trim(0)
            self.trimmed = _resident()


def _resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
