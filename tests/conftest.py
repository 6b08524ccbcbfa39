import os
from pathlib import Path

import pytest


def _real_data(folder, sample):
    if not (folder / sample).exists():
        reason = f"needs {sample}: set GCN_RUNNER_DATA as docs/architecture.md describes"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return folder


@pytest.fixture(scope="session")
def planetoid_dir():
    return _real_data(Path(os.environ.get("GCN_RUNNER_DATA", "unset")).absolute(), "ind.cora.x")


@pytest.fixture(scope="session")
def graphs_dir():
    data = Path(os.environ.get("GCN_RUNNER_DATA", "unset")).absolute()
    return _real_data(data.parent / "graphs", "minesweeper.npz")
