"""The default max_memory, on made-up systems."""

import ctypes
import sys
from types import SimpleNamespace

import pytest

from meu._support import limits, memory

GB = 2**30
UNLIMITED = 9223372036854771712  # as version 1 writes it
V1 = "33 24 0:29 {} {} rw,nosuid shared:9 - cgroup cgroup rw,memory\n"
V2 = "30 24 0:26 {} {} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
OTHERS = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n34 24 0:30 / /cpu rw - cgroup cgroup rw,cpu\n"

# The process's cgroups, its mounts, and each folder's limit. The one that binds is 2 GB.
SYSTEMS = {
    "systemd": (
        "0::/user.slice/run.scope\n",
        V2.format("/", "/sys/fs/cgroup"),
        {"sys/fs/cgroup/user.slice": "max", "sys/fs/cgroup/user.slice/run.scope": 2 * GB},
    ),
    "Slurm, with the limit on the job above the task": (
        "0::/job_7/step_0/task_0\n",
        V2.format("/", "/sys/fs/cgroup"),
        {
            "sys/fs/cgroup/job_7": 2 * GB,
            "sys/fs/cgroup/job_7/step_0": 3 * GB,
            "sys/fs/cgroup/job_7/step_0/task_0": "max",
            "sys/fs/cgroup/job_8": GB,
        },
    ),
    "Slurm, version 1 beside version 2": (
        "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n1:name=systemd:/other\n0::/other\n",
        V1.format("/", "/sys/fs/cgroup/memory") + V2.format("/", "/sys/fs/cgroup/unified"),
        {
            "sys/fs/cgroup/memory": UNLIMITED,
            "sys/fs/cgroup/memory/slurm/job_7": 2 * GB,
            "sys/fs/cgroup/memory/slurm/job_7/step_0": UNLIMITED,
            "sys/fs/cgroup/memory/other": GB,
        },
    ),
    "a container with its own namespace": (
        "0::/\n",
        V2.format("/", "/sys/fs/cgroup"),
        {"sys/fs/cgroup": 2 * GB},
    ),
    "a container that mounts part of the tree": (
        "4:memory:/docker/abc/inner\n",
        V1.format("/docker/abc", "/sys/fs/cgroup/memory"),
        {"sys/fs/cgroup/memory": 3 * GB, "sys/fs/cgroup/memory/inner": 2 * GB},
    ),
    "an unusual mount point": (
        "0::/a:b\n",
        V2.format("/", r"/my\040groups"),
        {"my groups/a:b": 2 * GB},
    ),
    "no /proc": (None, None, {"sys/fs/cgroup": 2 * GB}),
}


@pytest.fixture
def linux_with_64_gb(monkeypatch):
    sizes = {"SC_PHYS_PAGES": 64 * GB // 4096, "SC_PAGE_SIZE": 4096}
    monkeypatch.setattr(memory, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(memory.os, "sysconf", sizes.get, raising=False)


@pytest.mark.skipif(sys.platform == "win32", reason="the folders have POSIX names")
@pytest.mark.parametrize("name", SYSTEMS)
def test_the_tightest_cgroup_over_the_process_binds(name, tmp_path, linux_with_64_gb):
    groups, mounts, folders = SYSTEMS[name]
    files = {"proc/self/cgroup": groups, "proc/self/mountinfo": OTHERS + mounts} if groups else {}
    for folder, limit in folders.items():
        file = "memory.limit_in_bytes" if "/memory" in folder else "memory.max"
        files[f"{folder}/{file}"] = f"{limit}\n"
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    assert min(memory.memory_limits(tmp_path)) == 2 * GB


def test_without_cgroups_the_machine_binds(tmp_path, linux_with_64_gb):
    assert list(memory.memory_limits(tmp_path)) == [64 * GB]


@pytest.mark.parametrize(
    ("succeeds", "addressable", "default"),
    [(1, 2**47, 16 * GB), (1, 2 * GB, GB), (0, 2**47, 4 * GB)],
)
def test_windows_is_asked_for_its_memory(succeeds, addressable, default, monkeypatch):
    def fill(status):
        # By offset, so that the layout is checked too.
        assert ctypes.cast(status, ctypes.POINTER(ctypes.c_uint32))[0] == 64
        words = ctypes.cast(status, ctypes.POINTER(ctypes.c_uint64))
        words[1], words[5] = 32 * GB, addressable
        return succeeds

    windll = SimpleNamespace(kernel32=SimpleNamespace(GlobalMemoryStatusEx=fill))
    monkeypatch.setattr(ctypes, "windll", windll, raising=False)
    for module in memory, limits:
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(limits, "_machine_memory", limits._machine_memory.__wrapped__)
    assert limits.default_memory() == default
