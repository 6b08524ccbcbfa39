import importlib
import os
from pathlib import Path

import hypothesis
import pytest

os.environ["OMP_WAIT_POLICY"] = "passive"  # before torch loads: spinning threads would starve the other workers
hypothesis.settings.register_profile("seeded", max_examples=50, derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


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


@pytest.fixture(scope="session")
def mnist_dir():
    data = Path(os.environ.get("GCN_RUNNER_DATA", "unset")).absolute()
    return _real_data(data.parent / "mnist", "t10k-images-idx3-ubyte.gz")


@pytest.fixture(scope="session", autouse=True)
def cache_dir(tmp_path_factory):
    """One cache for the whole test run, which parallel workers share. It is fresh, unless the caller names one."""
    base = tmp_path_factory.getbasetemp()
    fresh = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    folder = Path(os.environ.get("GCN_RUNNER_TEST_CACHE", fresh))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GCN_RUNNER_CACHE", str(folder))
        patch.setenv("GCN_RUNNER_DATA", str(Path(os.environ.get("GCN_RUNNER_DATA", base / "data")).absolute()))
        yield folder


@pytest.fixture(scope="session")
def kernels(cache_dir):
    from gcn_runner.ops.backend import Backend

    return Backend.choose("cpu", 0, True, 2, cache_dir).ready()


@pytest.fixture(scope="session")
def forks(kernels):
    """Starts the server behind `gcn`, once the kernels are compiled. It finds `warm.py` by PYTHONPATH alone."""
    from command import FORKS

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        process = FORKS.Process(target=importlib.import_module, args=["warm"])
        process.start()
        process.join()
    assert process.exitcode == 0, "warm.py does not load, which the server passes over, so every command would be slow"


@pytest.fixture
def gcn(tmp_path, forks):
    from command import Command

    return Command(tmp_path)
