"""How many cores and how much memory this process may use."""

import math
import os
from pathlib import Path

import psutil

from gcn_runner.errors import UserError

CGROUP = Path("/sys/fs/cgroup")


def _container_limit(name: str) -> list[int]:
    """The numbers in a cgroup file, or none where there is no such limit."""
    try:
        return [int(word) for word in (CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []


def cores() -> int:
    """The fewest that CPU affinity, a container's quota, OMP_NUM_THREADS and Slurm allow."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    if quota := _container_limit("cpu.max"):
        limits.append(math.ceil(quota[0] / quota[1]))
    for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"):  # joblib sets the first in each worker
        if os.environ.get(name, "").isdigit():
            limits.append(int(os.environ[name]))
    return max(1, min(limits))


def free_memory() -> int:
    """Bytes that this process could still take."""
    used = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(cap - used for cap in _container_limit("memory.max"))])


def require_memory(needed: float, what: str, cure: str) -> None:
    """Refuse now what would run out of memory later."""
    if needed > (free := free_memory()):
        raise UserError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free.\n{cure}"
        )
