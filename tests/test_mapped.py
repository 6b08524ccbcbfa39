"""Going through a mapped array gives its values, and leaves little of it in memory."""

import sys

import numpy as np
import psutil
import pytest

from gcn_runner import mapped
from gcn_runner.files import fingerprint


def mapped_copy(array, folder):
    array.tofile(folder / "rows")
    with (folder / "rows").open("rb") as file:
        return mapped.array_in(file, array.shape, array.dtype)


def test_rows_columns_and_hashes_are_those_of_the_array_in_memory(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    array = rng.random((200, 7))
    rows = rng.integers(200, size=300)
    expected_hash = fingerprint(array)
    monkeypatch.setattr(mapped, "LARGE", 7000)
    on_disk = mapped_copy(array, tmp_path)

    taken = np.empty((300, 7))
    mapped.take(on_disk, rows, out=taken)
    assert (taken == array[rows]).all()
    blocks = list(mapped.column_blocks(on_disk))
    assert len(blocks) > 1 and (np.hstack(blocks) == array).all()
    assert fingerprint(on_disk) == expected_hash


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives the pages back at once")
def test_pages_are_given_back(tmp_path):
    on_disk = mapped_copy(np.ones((2000, 2000)), tmp_path)

    def resident():
        (mapping,) = [entry for entry in psutil.Process().memory_maps() if entry.path == str(tmp_path / "rows")]
        return mapping.rss

    assert on_disk.sum() == on_disk.size and resident() >= on_disk.nbytes
    assert sum(block.sum() for _, block in mapped.row_blocks(on_disk[:, :1000])) == on_disk.size / 2
    assert resident() == 0


def test_a_users_own_mapping_keeps_its_unsaved_changes(tmp_path):
    np.zeros(5000).tofile(tmp_path / "own")
    own = np.memmap(tmp_path / "own", np.float64, mode="c")
    own[:] = 1
    mapped.release(own)
    assert own.sum() == 5000
