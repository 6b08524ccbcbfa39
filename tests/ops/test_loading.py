"""The kernels are compiled once and checked for each torch. Where they fail, their twins take over."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import gcn_runner
from gcn_runner.ops.kernels import loading
from gcn_runner.ops.twins import Twins

LOAD = """
import logging, pathlib, sys
from gcn_runner.ops import kernels
logging.basicConfig(level="INFO")
assert kernels.load(pathlib.Path(sys.argv[1]))
"""
READ_ONLY = "import os; os.access = lambda *args: False"


@pytest.fixture
def start_afresh(kernels, tmp_path, monkeypatch):
    """A function that gives the primitives which a new process would get, with a cache that starts empty."""

    def primitives():
        monkeypatch.setattr(loading, "_usable", None)
        with replace(kernels, kernel_cache=tmp_path).ops() as ops:
            return ops.primitives

    return primitives


def break_dropout(monkeypatch):
    monkeypatch.setattr("gcn_runner.ops.kernels.host.threshold", lambda rate: int(0.9 * rate * 2**32))


def test_kernels_that_disagree_with_their_twins_are_not_used(start_afresh, monkeypatch, caplog):
    break_dropout(monkeypatch)
    assert isinstance(start_afresh(), Twins)
    assert "give wrong results" in caplog.text


def test_the_verdict_is_kept_until_torch_changes(start_afresh, monkeypatch):
    assert not isinstance(start_afresh(), Twins)
    break_dropout(monkeypatch)
    assert not isinstance(start_afresh(), Twins)
    monkeypatch.setattr(torch, "__version__", "99.0.0")
    assert isinstance(start_afresh(), Twins)


def test_kernels_that_raise_are_not_used_and_are_tried_again_next_time(start_afresh, monkeypatch, caplog):
    def fail(*args):
        raise AttributeError("torch has moved this")

    with monkeypatch.context() as patch:
        patch.setattr("gcn_runner.ops.replay.recording.Recording.of", fail)
        assert isinstance(start_afresh(), Twins)
    assert "cannot be loaded (AttributeError: torch has moved this)" in caplog.text
    assert not isinstance(start_afresh(), Twins)


def test_a_numba_that_cannot_be_imported_leaves_the_twins(start_afresh, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "numba", None)
    assert isinstance(start_afresh(), Twins)
    assert "numba" in caplog.text


def test_a_numba_that_passes_arrays_otherwise_leaves_the_twins(start_afresh, monkeypatch, caplog):
    from numba import types
    from numba.core.datamodel import default_manager

    array_model = default_manager[types.float32[:, ::1]]
    monkeypatch.setattr(array_model, "_fields", array_model._fields[::-1])
    assert isinstance(start_afresh(), Twins)
    assert "numba passes an array as ('strides'," in caplog.text


def test_every_file_with_compiled_code_is_in_the_caches_key():
    compiled = set()
    for path in loading.OPS.rglob("*.py"):
        if any(mark in path.read_text("utf-8") for mark in ("@kernel", "@helper", "@intrinsic")):
            compiled.add(path.relative_to(loading.OPS).as_posix())
    assert compiled
    assert compiled <= set(loading.COMPILED)


def test_a_warm_cache_serves_read_only_and_a_damaged_one_is_compiled_again(kernels, tmp_path):
    def start(code):
        return subprocess.Popen([sys.executable, "-c", code, tmp_path], stderr=subprocess.PIPE, text=True)

    copies = [Path(shutil.copy(path, tmp_path)) for path in kernels.kernel_cache.glob("*.safetensors")]
    _, messages = start(READ_ONLY + LOAD).communicate()
    assert messages == ""

    for path in copies:
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 0xFF
        path.write_bytes(content)
    with start(LOAD) as process:
        assert "is damaged" in process.stderr.readline()
        assert "Compiling" in process.stderr.readline()
        process.kill()
    assert not list(Path(gcn_runner.__file__).parent.rglob("*.nbi"))
