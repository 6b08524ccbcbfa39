"""How many cores and how much memory this process may use."""

import math
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from gcn_runner.errors import OutOfMemory

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
MEMBERSHIP_LINE = re.compile(r"\d+:(?P<controllers>[^:]*):/(?P<group>.*)")
GB = 1e9


def _words(path: Path) -> list[str]:
    """An empty list where this system has no such file."""
    try:
        return path.read_text("utf-8", "surrogateescape").split()
    except OSError:
        return []


def _numbers(folder: Path, *names: str) -> list[int]:
    """Those in a control group's files. A limit that is not set reads `max` or -1, and is left out."""
    numbers = []
    for name in names:
        numbers += [int(word) for word in _words(folder / name) if word.isdigit()]
    return numbers


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroup and of those above it, all of whose limits hold.

    Containers, Slurm and systemd set limits this way. Version 1 has a tree for each controller, and version 2 has one.
    """
    for line in _words(MEMBERSHIP):
        entry = MEMBERSHIP_LINE.fullmatch(line)
        if entry is None:
            continue
        is_version_2 = not entry["controllers"]
        if is_version_2 or controller in entry["controllers"].split(","):
            group = Path(entry["group"])
            for level in (group, *group.parents):
                yield CGROUPS / entry["controllers"] / level


def cores() -> int:
    """The fewest that CPU affinity, a cgroup's quota, OMP_NUM_THREADS and Slurm allow."""
    from joblib import cpu_count

    limits = [cpu_count()]  # it reads the outermost cgroup only
    for group in _control_groups("cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                limits.append(math.ceil(quota / period))
    for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"):  # joblib sets the first in each worker
        if os.environ.get(name, "").isdigit():
            limits.append(int(os.environ[name]))
    return max(1, min(limits))


def free_memory() -> int:
    """Bytes that this process could still take, under the machine's, its cgroups' and `ulimit`'s limits."""
    rooms = [psutil.virtual_memory().available, *_room_in_control_groups(), *_room_under_ulimit()]
    return max(0, min(rooms))


def _room_in_control_groups() -> Iterator[int]:
    for group in _control_groups("memory"):
        for limit in _numbers(group, "memory.max", "memory.limit_in_bytes"):
            yield limit - _memory_used_by(group)


def _memory_used_by(group: Path) -> int:
    """By all of its processes, less cached files. Where it does not say, by this process alone."""
    words = _words(group / "memory.stat")
    usage = dict(zip(words[::2], words[1::2], strict=True))
    for name in ("anon", "total_rss"):  # in version 2, and in version 1
        if name in usage:
            return int(usage[name])
    return psutil.Process().memory_info().rss


def _room_under_ulimit() -> Iterator[int]:
    """Under `ulimit -v` and `ulimit -d`, which only Linux enforces."""
    if sys.platform != "linux":
        return
    process = psutil.Process()
    memory = process.memory_info()
    for resource, used in ((psutil.RLIMIT_AS, memory.vms), (psutil.RLIMIT_DATA, memory.data)):
        soft_limit, _ = process.rlimit(resource)
        if soft_limit != psutil.RLIM_INFINITY:
            yield soft_limit - used


def require_memory(needed: float, what: str, cure: str) -> None:
    """Refuse now what would run out of memory later."""
    free = free_memory()
    if needed > free:
        raise OutOfMemory(
            f"{what} needs about {needed / GB:,.1f} GB of memory, and {free / GB:,.1f} GB is free.\n{cure}"
        )
