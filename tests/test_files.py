"""Full disks and shared caches."""

import sys
import threading

import numpy as np
import pytest
from limits import ulimit
from numpy.testing import assert_array_equal

from gcn_runner import files
from gcn_runner.reports.plots.canvas import canvas
from gcn_runner.results.history import HistoryWriter

ARRAYS = {"x": np.arange(10_000.0)}


def write_history(path):
    HistoryWriter(path.parent, ["loss"]).add(split=0, seed=0, history=np.ones((5000, 1)))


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
    waiting = threading.Event()
    read_by_second = []
    monkeypatch.setattr(files.log, "info", lambda *words: waiting.set())
    second = threading.Thread(target=lambda: read_by_second.append(files.cached(tmp_path / "x", dict)))

    def build_while_the_second_waits():
        second.start()
        assert waiting.wait(60)
        return ARRAYS

    files.cached(tmp_path / "x", build_while_the_second_waits)
    second.join()
    assert_array_equal(read_by_second[0]["x"], ARRAYS["x"])
