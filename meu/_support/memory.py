"""How much memory the system allows this process."""

import contextlib
import ctypes
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# By the type of file system: cgroups of version 1, and of version 2.
_LIMIT_FILES = {"cgroup": "memory.limit_in_bytes", "cgroup2": "memory.max"}
_USUAL_MOUNTS = (("cgroup", "/", "/sys/fs/cgroup/memory"), ("cgroup2", "/", "/sys/fs/cgroup"))


class _MemoryStatus(ctypes.Structure):
    """MEMORYSTATUSEX of sysinfoapi.h."""

    _fields_ = (
        ("dwLength", ctypes.c_uint32),
        ("dwMemoryLoad", ctypes.c_uint32),
        ("ullTotalPhys", ctypes.c_uint64),
        ("ullAvailPhys", ctypes.c_uint64),
        ("ullTotalPageFile", ctypes.c_uint64),
        ("ullAvailPageFile", ctypes.c_uint64),
        ("ullTotalVirtual", ctypes.c_uint64),
        ("ullAvailVirtual", ctypes.c_uint64),
        ("ullAvailExtendedVirtual", ctypes.c_uint64),
    )


def memory_limits(root: Path = Path("/")) -> Iterator[int]:
    """The machine's bytes, and those of each cgroup that holds this process, where known."""
    if sys.platform == "win32":
        status = _MemoryStatus(dwLength=ctypes.sizeof(_MemoryStatus))
        if ctypes.windll.kernel32.GlobalMemoryStatusEx(ctypes.pointer(status)):
            yield min(status.ullTotalPhys, status.ullTotalVirtual)  # 32-bit Python addresses less
    else:
        with contextlib.suppress(ValueError, OSError):
            if (pages := os.sysconf("SC_PHYS_PAGES")) > 0:
                yield pages * os.sysconf("SC_PAGE_SIZE")
        for file in _limit_files(root):
            with contextlib.suppress(ValueError, OSError):  # "max" stands for no limit
                yield int(file.read_bytes())


def _limit_files(root: Path) -> Iterator[Path]:
    """Those of the process's own cgroups and of all above them, whose limits bind it too."""
    groups = {}
    for line in _lines(root / "proc/self/cgroup"):
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for kind, top, mount_point in list(_mounts(root)) or _USUAL_MOUNTS:
        group, below = groups.get(kind, PurePosixPath(top)), PurePosixPath()
        if group.is_relative_to(top) and ".." not in group.parts:
            below = group.relative_to(top)
        for folder in (below, *below.parents):
            yield root / mount_point.lstrip("/") / folder / _LIMIT_FILES[kind]


def _mounts(root: Path) -> Iterator[tuple[str, str, str]]:
    """The type of each mount of cgroups, the cgroup at its top, and where it is mounted."""
    for line in _lines(root / "proc/self/mountinfo"):
        mount, _, system = (part.split(" ") for part in line.partition(" - "))
        if system[0] == "cgroup2" or (system[0] == "cgroup" and "memory" in system[-1].split(",")):
            yield system[0], _unescaped(mount[3]), _unescaped(mount[4])


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), path)


def _lines(file: Path) -> list[str]:
    try:
        return os.fsdecode(file.read_bytes()).splitlines()
    except OSError:
        return []
