"""A graph that is read through the disk is the one that is read in memory, to the bit. Here, a few kB are large."""

import gzip
import logging
import shutil
from types import SimpleNamespace

import duckdb
import numpy as np
import pytest
import scipy.sparse as sp
from command import POSIX
from hypothesis import given, settings
from hypothesis import strategies as st
from limits import ulimit

from gcn_runner import mapped
from gcn_runner.data.disk import Disk
from gcn_runner.data.edges import symmetrized
from gcn_runner.data.sources import load_graph
from gcn_runner.errors import UserError
from gcn_runner.settings.problem import Problem
from gcn_runner.targets.catalog import label_reader
from gcn_runner.words import dataset_settings

NODES = 300
EDGES = 2000
WIDTH = 6
LARGE = 6000  # bytes

RNG = np.random.default_rng(0)
PAIRS = RNG.integers(NODES - 3, size=(EDGES, 2))  # with repeats, both directions, self-loops and isolated nodes
WEIGHTS = RNG.integers(4, size=EDGES) / 2
LABELS = RNG.integers(3, size=NODES)
X = RNG.standard_normal((NODES, WIDTH)).astype(np.float32)
X[:, 1] = X[:, 1] > 0
X[::7, 2] = np.nan
COUNTS = RNG.poisson(0.1, (NODES, 40)).astype(np.int16)
CSR = sp.csr_array((WEIGHTS, PAIRS.T), shape=(NODES, NODES))


@pytest.fixture
def read(tmp_path, monkeypatch):
    def graph_of(words, large, treatment=None):
        dataset = dataset_settings(words).dataset
        with monkeypatch.context() as patch:
            patch.setattr(mapped, "LARGE", large)
            return load_graph(dataset, tmp_path, tmp_path / "cache", label_reader(Problem()), treatment)

    return graph_of


@pytest.fixture
def assert_same_from_disk(read, tmp_path):
    def check(*words):
        in_memory = read(words, mapped.LARGE)
        on_disk = read(words, LARGE)
        assert mapped.is_mapped(on_disk.adjacency.indices) and not mapped.is_mapped(in_memory.adjacency.indices)
        assert mapped.is_mapped(on_disk.features) == isinstance(in_memory.features, np.ndarray)
        assert (on_disk.hash, on_disk.treatment, on_disk.notes) == (
            in_memory.hash,
            in_memory.treatment,
            in_memory.notes,
        )
        assert read(words, LARGE, in_memory.treatment).hash == in_memory.hash
        assert [path.name for path in (tmp_path / "cache" / "scratch").iterdir()] in ([], [".rooms.lock"])

    return check


ARCHIVES = {
    "a row for each edge": {"edges": PAIRS, "x": X},
    "weights, and a column for each edge": {"edge_index": PAIRS.T.copy(), "edge_weight": WEIGHTS, "x": X},
    "two lists of ends": {"src": PAIRS[:, 0], "dst": PAIRS[:, 1], "x": np.asfortranarray(X, ">f8")},
    "a sparse matrix": {
        **{f"adj_{part}": getattr(CSR, part) for part in ("data", "indices", "indptr", "shape")},
        "x": X,
    },
    "word counts": {"edges": PAIRS.astype(float), "x": COUNTS},
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_npz_file(assert_same_from_disk, tmp_path, name):
    np.savez_compressed(tmp_path / "g.npz", y=LABELS, **ARCHIVES[name])
    assert_same_from_disk("dataset=npz", f"dataset.path={tmp_path}/g.npz")


def write_ogb(folder, x):
    (folder / "raw").mkdir()
    for name, table in {"edge": PAIRS, "node-feat": x, "node-label": LABELS}.items():
        with gzip.open(folder / "raw" / f"{name}.csv.gz", "wt") as file:
            np.savetxt(file, table, fmt="%.6g", delimiter=",")
    return "dataset=file", f"dataset.path={folder}"


def test_an_ogb_folder(assert_same_from_disk, tmp_path):
    assert_same_from_disk(*write_ogb(tmp_path, X))


def write_parquet(folder, feature_columns, where="true"):
    """The rows are shuffled. The features are in a file of their own, which may lack some nodes."""
    columns = {f"x{number}": column for number, column in enumerate(np.ascontiguousarray(X.T))}
    with duckdb.connect() as db:
        db.register("nodes", {"id": np.arange(NODES), "label": LABELS, **columns})
        db.register("edges", {"source": PAIRS[:, 0].copy(), "target": PAIRS[:, 1].copy(), "weight": WEIGHTS})
        queries = {
            "nodes": "SELECT id, label, ['red', 'green'][1 + id % 2] AS colour FROM nodes ORDER BY hash(id)",
            "feature_file": f"SELECT id, {feature_columns} FROM nodes WHERE {where} ORDER BY hash(id + 1)",
            "edges": "FROM edges",
        }
        for name, query in queries.items():
            db.sql(query).write_parquet(str(folder / f"{name}.parquet"))
    return ["dataset=csv", *(f"dataset.{name}={folder}/{name}.parquet" for name in queries)]


@pytest.mark.parametrize(
    ("columns", "where"),
    [
        ("x0, x1, x2, x3, x4, x5", "true"),
        ("CASE WHEN id <> 5 THEN [x0, x1, x2, x3, x4] END AS embedding, x5", "id % 50 <> 3"),
    ],
    ids=["columns", "lists, with blanks and absent nodes"],
)
def test_parquet_tables(assert_same_from_disk, tmp_path, columns, where):
    assert_same_from_disk(*write_parquet(tmp_path, columns, where))


def test_a_large_table_of_lists_is_never_held_as_text(read, tmp_path, monkeypatch):
    words = write_parquet(tmp_path, "[x0, x1, x2, x3, x4, x5] AS embedding")
    monkeypatch.delattr("gcn_runner.data.readers.tables.columns._vectors")
    assert read(words, LARGE).features.shape == (NODES, WIDTH + 2)


@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.sampled_from([0, 0.5, 2])), min_size=5, max_size=40))
def test_edges_merge_on_disk_to_the_largest_weight_of_each_pair(tmp_path_factory, listed):
    sources, targets, weights = map(np.array, zip(*listed, strict=True))
    expected = np.zeros((8, 8))
    np.maximum.at(expected, (sources, targets), weights)
    notes_in_memory = []
    notes = []
    ends = np.stack([sources, targets])

    symmetrized(ends, weights, 8, str, notes_in_memory)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mapped, "LARGE", 64)
        adjacency = symmetrized(ends, weights, 8, str, notes, disk=Disk(tmp_path_factory.mktemp("scratch")))

    assert (adjacency.toarray() == np.maximum(expected, expected.T)).all()
    assert notes == notes_in_memory


def changed(array, place, value):
    copy = array.astype(float)
    copy[place] = value
    return copy


@pytest.mark.parametrize(
    ("arrays", "saying"),
    [
        ({"edges": changed(PAIRS, (1700, 1), NODES)}, r"edge 1700 .*there is no node 300"),
        ({"weights": changed(WEIGHTS, 1800, -1)}, r"edge 1800 .*the weight is -1"),
        ({"x": changed(X, (280, 4), np.inf)}, r"x\[280, 4\] is inf"),
    ],
    ids=["an end", "a weight", "a feature"],
)
def test_a_fault_in_a_late_block_is_named_by_its_place_in_the_file(read, tmp_path, arrays, saying):
    np.savez(tmp_path / "g.npz", **{"edges": PAIRS, "x": X, "y": LABELS} | arrays)
    with pytest.raises(UserError, match=saying):
        read(["dataset=npz", f"dataset.path={tmp_path}/g.npz"], LARGE)


def test_a_late_fault_in_a_list_or_in_an_ogb_table_is_named(read, tmp_path):
    with pytest.raises(UserError, match="has 2 numbers, and not 4"):
        read(write_parquet(tmp_path, "CASE WHEN id = 9 THEN [x0, x1] ELSE [x0, x1, x3, x4] END AS embedding"), LARGE)
    words = write_ogb(tmp_path, X)
    with gzip.open(tmp_path / "raw" / "node-feat.csv.gz", "at") as file:
        file.write("1,2,3,4,5,six\n")
    with pytest.raises(UserError, match=r"node-feat.csv.gz, after its first \d+ rows: .*'six'"):
        read(words, LARGE)


def test_without_room_on_the_disk_the_graph_is_read_in_memory(read, tmp_path, monkeypatch, caplog):
    np.savez(tmp_path / "g.npz", edges=PAIRS, x=X, y=LABELS)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=0))
    with caplog.at_level(logging.WARNING):
        graph = read(["dataset=npz", f"dataset.path={tmp_path}/g.npz"], LARGE)
    assert not mapped.is_mapped(graph.features)
    assert "Set cache_dir=" in caplog.text


@POSIX
@pytest.mark.parametrize("form", ["npz", "parquet"])
def test_a_disk_that_fills_up_is_not_taken_for_a_fault_of_the_file(read, tmp_path, form):
    np.savez(tmp_path / "g.npz", edges=PAIRS, x=X, y=LABELS)
    words = ["dataset=npz", f"dataset.path={tmp_path}/g.npz"] if form == "npz" else write_parquet(tmp_path, "x0")
    refusal = pytest.raises(UserError, match=r"^Cannot write scratch files in .*scratch: .*\n.*cache_dir=")
    with refusal, ulimit("RLIMIT_FSIZE", 2000):
        read(words, LARGE)


def test_the_workroom_of_a_killed_process_is_cleared_and_one_in_use_is_not(tmp_path):
    abandoned = tmp_path / "abandoned"
    abandoned.mkdir()
    (abandoned / "owner.lock").touch()
    with Disk(tmp_path).workroom() as in_use, Disk(tmp_path).workroom():
        assert in_use.exists() and not abandoned.exists()
    assert not in_use.exists()
