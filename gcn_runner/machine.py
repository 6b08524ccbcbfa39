"""How many cores and how much memory this process may use."""

import math
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from gcn_runner.errors import UserError

CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _words(path: Path) -> list[str]:
    """An empty list where this system has no such file."""
    try:
        return path.read_text("utf-8", "surrogateescape").split()
    except OSError:
        return []


def _numbers(folder: Path, *names: str) -> list[int]:
    """Those in a control group's files. A limit that is not set reads `max` or -1, and is left out."""
    return [int(word) for name in names for word in _words(folder / name) if word.isdigit()]


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroup and of those above it, all of whose limits hold.

    Containers, Slurm and systemd set limits this way. Version 1 has a tree for each controller, and version 2 has one.
    """
    for line in _words(MEMBERSHIP):
        if (entry := re.fullmatch(r"\d+:([^:]*):/(.*)", line)) and (not entry[1] or controller in entry[1].split(",")):
            yield from (CGROUPS / entry[1] / group for group in (Path(entry[2]), *Path(entry[2]).parents))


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
    process = psutil.Process()
    own, room = process.memory_info(), [psutil.virtual_memory().available]
    for group in _control_groups("memory"):
        words = _words(group / "memory.stat")
        usage = dict(zip(words[::2], words[1::2], strict=True))
        used = int(usage.get("anon", usage.get("total_rss", own.rss)))  # by all its processes, less cached files
        room += [cap - used for cap in _numbers(group, "memory.max", "memory.limit_in_bytes")]
    if sys.platform == "linux":
        for kind, used in ((psutil.RLIMIT_AS, own.vms), (psutil.RLIMIT_DATA, own.data)):  # ulimit -v and -d
            if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                room.append(cap - used)
    return max(0, min(room))


def require_memory(needed: float, what: str, cure: str) -> None:
    """Refuse now what would run out of memory later."""
    if needed > (free := free_memory()):
        raise UserError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free.\n{cure}"
        )
