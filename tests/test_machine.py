"""The limits that a scheduler or a shell sets."""

import os
import sys

import psutil
import pytest
from limits import ulimit

from gcn_runner import files, machine


@pytest.mark.parametrize(
    "tree",
    [
        {
            "own": "0::/slurm/job/step",
            "slurm/job/memory.max": "3000",
            "slurm/job/memory.stat": "anon 1000\nfile 1900",
            "slurm/job/cpu.max": "250000 100000",
            "slurm/job/step/memory.max": "max",
            "slurm/job/step/cpu.max": "max 100000",
            "slurm/other/memory.max": "1",
        },
        {
            "own": "4:memory:/slurm/job/step\n2:cpu,cpuacct:/slurm/job\n0::/",
            "memory/memory.limit_in_bytes": "9223372036854771712",
            "memory/slurm/job/memory.limit_in_bytes": "3000",
            "memory/slurm/job/memory.stat": "rss 0\ntotal_rss 1000",
            "cpu,cpuacct/cpu.cfs_quota_us": "-1",
            "cpu,cpuacct/cpu.cfs_period_us": "100000",
            "cpu,cpuacct/slurm/job/cpu.cfs_quota_us": "250000",
            "cpu,cpuacct/slurm/job/cpu.cfs_period_us": "100000",
        },
    ],
    ids=["v2", "v1"],
)
def test_a_nested_cgroups_limits_hold(tmp_path, monkeypatch, tree):
    for name, text in tree.items():
        files.write_text(tmp_path / name, text + "\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "own")
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    monkeypatch.setattr(os, "environ", {})
    assert (machine.free_memory(), machine.cores()) == (2000, 3)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_the_limit_on_address_space_holds():
    with ulimit("RLIMIT_AS", psutil.Process().memory_info().vms + 300_000_000):
        free = machine.free_memory()
    assert free == pytest.approx(300_000_000, rel=0.25)
