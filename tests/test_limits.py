"""Full disks, shared caches, and the limits that a scheduler or a shell sets."""

import os
import sys
import threading
from contextlib import contextmanager

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal

from gcn_runner import files, machine
from gcn_runner.reports.plots.canvas import canvas
from gcn_runner.results.history import history_writer

ARRAYS = {"x": np.arange(10_000.0)}


@contextmanager
def ulimit(name, value):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(kind := getattr(resource, name))
    resource.setrlimit(kind, (value, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def write_history(path):
    with history_writer(path.parent, ["loss"]) as write:
        write([{"split": 0, "seed": 0}], [np.ones((5000, 1))])


def write_plot(path):
    with canvas(path) as (axes,):
        axes.plot([0, 1])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("weights.safetensors", lambda path: files.write_arrays(path, ARRAYS)),
        ("metrics.json", lambda path: files.write_json(path, ARRAYS["x"].tolist())),
        ("history.csv", write_history),
        ("plot.png", write_plot),
    ],
)
def test_a_failed_write_names_the_file_and_keeps_the_old_one(tmp_path, name, write):
    (tmp_path / name).write_text("old")
    with pytest.raises(OSError) as failure, ulimit("RLIMIT_FSIZE", 2000), files.staged(tmp_path, name) as stage:
        write(stage / name)
    assert str(failure.value).startswith(f"Cannot write {tmp_path / name}: File too large")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


def test_a_full_cache_only_warns(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(files.log, "warning", lambda text, *values: warnings.append(text % values))
    with ulimit("RLIMIT_FSIZE", 2000):
        assert files.cached(tmp_path / "x", lambda: ARRAYS) is ARRAYS
    assert "nothing is cached" in warnings[0] and not list(tmp_path.glob("*.part"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_any_user_may_open_a_lock(tmp_path):
    with files.locked(tmp_path / "x") as held:
        assert held and (tmp_path / ".x.lock").stat().st_mode & 0o777 == 0o666


def test_a_cache_serves_where_its_lock_cannot_be_opened(tmp_path):
    (tmp_path / ".x.lock").mkdir()
    files.cached(tmp_path / "x", lambda: ARRAYS)
    assert_array_equal(files.cached(tmp_path / "x", pytest.fail)["x"], ARRAYS["x"])


def test_a_second_builder_waits_for_the_first(tmp_path, monkeypatch):
    waiting, found = threading.Event(), []
    monkeypatch.setattr(files.log, "info", lambda *words: waiting.set())
    second = threading.Thread(target=lambda: found.append(files.cached(tmp_path / "x", dict)))
    files.cached(tmp_path / "x", lambda: second.start() or (waiting.wait(60) and ARRAYS))
    second.join()
    assert_array_equal(found[0]["x"], ARRAYS["x"])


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
