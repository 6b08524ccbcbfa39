"""The hops against dense powers of the filter, and what becomes of their files."""

import logging
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
from graphs import DOUBLE, GRAPHS, dense_terms, logits, network, shaken
from numpy.linalg import matrix_power

from gcn_runner import mapped
from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError
from gcn_runner.propagation.precomputed import Hop, Precomputed
from gcn_runner.spectral import catalog

NODES = np.arange(14)
X = np.random.default_rng(0).standard_normal((14, 5)).astype(np.float32)


def graph_of(name="weighted", features=X):
    return Graph("test", sp.csr_array(GRAPHS[name], dtype=np.float32), features, np.zeros(14), ())


def hops(folder, count=2, graph=None, filter=None, backend=DOUBLE):
    return Precomputed(filter or catalog.gcn(), graph or graph_of(), count, backend, folder)[NODES]


def files_in(folder):
    return sorted((folder / "hops").glob("*.bin"))


@pytest.mark.parametrize("filter_name", ["gcn", "single_param", "neighbors_only"])
@pytest.mark.parametrize("name", GRAPHS)
def test_hops_are_powers_of_the_filter_whether_in_memory_or_by_blocks_on_disk(tmp_path, monkeypatch, name, filter_name):
    (p,) = dense_terms(filter_name, GRAPHS[name], 1)
    expected = np.hstack([matrix_power(p, power) @ X for power in range(4)])
    filter = getattr(catalog, filter_name)()

    in_memory = hops(None, 3, graph_of(name, sp.csr_array(X)), filter)
    monkeypatch.setattr(mapped, "LARGE", 128)
    on_disk = hops(tmp_path, 3, graph_of(name), filter)

    np.testing.assert_allclose(in_memory, expected, atol=1e-8)
    assert (on_disk == in_memory).all()
    assert len(files_in(tmp_path)) == 3


def test_sign_is_an_mlp_on_the_hops_in_any_size_of_piece(kernels, monkeypatch):
    (p,) = dense_terms("gcn", GRAPHS["weighted"], 1)
    monkeypatch.setattr(mapped, "LARGE", 2000)
    net = network(GRAPHS["weighted"], X, "model=sign", "K=2", backend=kernels, layers=2, hidden=4)
    weights = shaken(net, seeds=(0, 1))
    w = {name: values.numpy() for name, values in weights.items()}

    hidden = (np.hstack([X, p @ X, p @ p @ X]) @ w["0.weight"] + w["0.bias"][:, None]).clip(0)
    assert net.piece_rows == 4
    np.testing.assert_allclose(logits(net, weights), hidden @ w["1.weight"] + w["1.bias"][:, None], atol=1e-5)


def test_a_batch_of_links_is_hidden_from_the_hops(tmp_path):
    whole = Precomputed(catalog.gcn(), graph_of(), 2, DOUBLE, tmp_path)
    other = graph_of("disconnected")
    assert (whole.rewired(other.adjacency)[NODES] == hops(None, graph=other)).all()
    assert len(files_in(tmp_path)) == 2


def test_a_later_run_computes_only_the_hops_that_are_missing(tmp_path):
    first = hops(tmp_path, 2)
    written = [path.stat().st_ino for path in files_in(tmp_path)]
    later = hops(tmp_path, 3)
    assert (later[:, : first.shape[1]] == first).all()
    assert [path.stat().st_ino for path in files_in(tmp_path)[:2]] == written

    hops(tmp_path, 1, graph_of(features=2 * X))
    hops(tmp_path, 1, graph_of("bipartite"))
    hops(tmp_path, 1, filter=catalog.gcn(self_loops=2))
    assert len(files_in(tmp_path)) == 6


@pytest.mark.parametrize(
    "damage", [lambda content: content[:-40], lambda content: bytes(8) + content[8:]], ids=["cut short", "changed"]
)
def test_a_damaged_hop_is_computed_again(tmp_path, caplog, damage):
    expected = hops(tmp_path)
    path = files_in(tmp_path)[0]
    path.write_bytes(damage(path.read_bytes()))
    with caplog.at_level(logging.WARNING):
        assert (hops(tmp_path) == expected).all()
    assert "is damaged" in caplog.text


def test_hops_that_would_fill_the_disk_are_refused_before_any_is_computed(tmp_path, monkeypatch):
    hops(tmp_path, 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=2 * 14 * 5 * 8))
    hops(tmp_path, 1)
    monkeypatch.delattr(Hop, "of")
    with pytest.raises(UserError, match=r"The hops need about .* GB in .*hops(.|\n)*cache_dir="):
        hops(tmp_path, 3)


def test_what_a_killed_run_left_does_not_count_against_the_room(tmp_path, monkeypatch):
    hop_bytes = 14 * 5 * 8
    hops(tmp_path, 1)
    (path,) = files_in(tmp_path)
    leftover = path.rename(path.with_name(f".{path.name}.12345678.part"))
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=hop_bytes))
    hops(tmp_path, 1)
    assert path.exists() and not leftover.exists()


def test_a_read_only_cache_serves_the_hops_that_it_has(tmp_path, monkeypatch):
    expected = hops(None, 3)
    hops(tmp_path, 2)
    computed = []
    hop_of = Hop.of
    monkeypatch.setattr(Hop, "of", lambda *arguments: computed.append(1) or hop_of(*arguments))
    monkeypatch.setattr("gcn_runner.propagation.precomputed.writable", lambda folder: False)
    assert (hops(tmp_path, 3) == expected).all()
    assert (len(computed), len(files_in(tmp_path))) == (1, 2)


@pytest.mark.parametrize(
    "filter", [catalog.sgc(2), catalog.first_order(), catalog.gpr(1)], ids=["two hops", "two terms", "learned"]
)
def test_other_filters_are_refused(filter):
    with pytest.raises(UserError, match="a fixed filter of one hop and one term"):
        hops(None, filter=filter)
