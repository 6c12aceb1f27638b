"""How much the C allocator has handed out. It sees the kernels' memory, unlike tracemalloc."""

import ctypes
import sys

import pytest

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
SANITIZED = hasattr(_LIBC, "__sanitizer_get_current_allocated_bytes")


def heap_bytes():
    if SANITIZED:
        count = _LIBC["__sanitizer_get_current_allocated_bytes"]
        count.restype = ctypes.c_size_t
        return count()
    if not hasattr(_LIBC, "mallinfo2"):
        pytest.skip("needs glibc 2.33 to count allocated bytes")
    _LIBC.mallinfo2.restype = _Mallinfo
    info = _LIBC.mallinfo2()
    return info.uordblks + info.hblkhd


class _Mallinfo(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_size_t)
        for name in (
            *("arena", "ordblks", "smblks", "hblks", "hblkhd"),
            *("usmblks", "fsmblks", "uordblks", "fordblks", "keepcost"),
        )
    )
