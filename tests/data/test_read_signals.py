"""`dataset=signals` and `dataset=mnist`: tables and arrays, and how their columns meet the graph."""

import gzip
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from test_published_graphs import serving

from gcn_runner.assembly.inputs import training_graph
from gcn_runner.data.graph import Split
from gcn_runner.data.neighbours import nearest_neighbours
from gcn_runner.errors import UserError
from gcn_runner.words import dataset_settings

NODES = ["a", "b", "c", "d"]
VALUES = np.random.default_rng(0).normal(size=(12, 4)).round(3)
LABELS = ["sick", "well"] * 6
EDGES = [("a", "b", 2.0), ("b", "c", 0.5), ("a", "d", 1.0)]
ADJACENCY = np.array([[0, 2, 0, 1], [2, 0, 0.5, 0], [0, 0.5, 0, 0], [1, 0, 0, 0]])
SPLIT = Split(np.arange(8), np.arange(8, 10), np.arange(10, 12))


def frame(**further_columns):
    return pd.DataFrame(VALUES, columns=NODES).assign(label=LABELS, **further_columns)


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads a frame as x.csv, with the edges in e.csv unless the words name others."""
    monkeypatch.chdir(tmp_path)

    def read(table, *words, edges=EDGES):
        if table is not None:
            table.to_csv("x.csv", index=False)
        pd.DataFrame(edges, columns=["source", "target", "weight"]).to_csv("e.csv", index=False)
        files = ["dataset.signals=x.csv", "dataset.edges=e.csv"]
        return training_graph(dataset_settings(["dataset=signals", *files, *words]))

    return read


def test_columns_are_joined_by_name_in_any_order(read):
    signals = read(frame())
    assert_allclose(signals.features, VALUES, rtol=1e-6)
    assert_array_equal(signals.domain.toarray(), ADJACENCY)
    assert [signals.label_names[label] for label in signals.labels] == LABELS
    assert read(frame()[["c", "label", "a", "d", "b"]], edges=EDGES[::-1]).hash == signals.hash
    assert read(frame(), edges=[*EDGES, ("c", "d", 1)]).hash != signals.hash


@pytest.mark.parametrize("title", ["id", "Patient ID", "day", ""])
def test_an_id_and_a_split_are_no_nodes(read, title):
    table = frame(split=["train"] * 8 + ["val"] * 2 + ["test"] * 2)
    ids = [f"p{number}" for number in range(12)]
    table.insert(0, title, ids)
    signals = read(table)
    assert signals.treatment["nodes"] == NODES
    assert signals.ids == ids
    assert signals.splits[0].hash == SPLIT.hash


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("label_place", [0, 4])
def test_nodes_may_be_named_by_numbers(read, first, label_place):
    number = {node: first + position for position, node in enumerate(NODES)}
    table = pd.DataFrame(VALUES, columns=list(number.values()))
    table.insert(label_place, "label", [0, 1] * 6)
    signals = read(table, edges=[(number[source], number[target], weight) for source, target, weight in EDGES])
    assert_allclose(signals.features, VALUES, rtol=1e-6)
    assert_array_equal(signals.domain.toarray(), ADJACENCY)


def test_a_european_csv_and_parquet_read_like_the_plain_table(read):
    expected = read(frame()).hash
    frame().to_csv("x.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    assert read(None).hash == expected
    import duckdb

    duckdb.from_df(frame().astype({"label": object})).write_parquet("x.parquet")
    assert read(None, "dataset.signals=x.parquet").hash == expected


@pytest.mark.parametrize("file", ["e.txt", "e.edgelist", "e.graphml", "e.gml", "e.gexf", "e.mtx", "e.npz", "e.mat"])
def test_the_edges_may_come_in_any_form(read, file):
    graph = nx.Graph()
    graph.add_weighted_edges_from(EDGES)
    nx.write_weighted_edgelist(graph, "e.txt")
    nx.write_edgelist(graph, "e.edgelist")
    nx.write_graphml(graph, "e.graphml")
    nx.write_gml(graph, "e.gml")
    nx.write_gexf(graph, "e.gexf")
    scipy.io.mmwrite("e.mtx", sp.coo_array(ADJACENCY))
    np.savez("e.npz", adj=ADJACENCY)
    scipy.io.savemat("e.mat", {"A": sp.csr_array(ADJACENCY)})
    assert_array_equal(read(frame(), f"dataset.edges={file}").domain.toarray(), ADJACENCY)


def test_what_only_one_file_has_is_named_and_then_dropped_or_added(read):
    table = frame(age=np.arange(12))
    edges = [*EDGES, ("d", "z", 3.0)]
    with pytest.raises(UserError, match=r"(?s)e.csv lacks 1 column .*'age'.* x.csv lacks 1 node .*'z'.*missing=drop"):
        read(table, edges=edges)
    assert read(table, "dataset.missing=drop", edges=edges).hash == read(frame()).hash
    assert read(table, "dataset.features=[-age]").hash == read(frame()).hash

    added = read(table, "dataset.missing=add", edges=edges)
    assert added.treatment["nodes"] == ["a", "age", "b", "c", "d", "z"]
    assert_array_equal(added.domain.sum(axis=1), [3, 0, 2.5, 0.5, 4, 3])
    assert not added.seen_in(SPLIT).features[:, -1].any()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (frame().assign(b=["1", "2", "oops"] * 4), r"line 4: 'oops' in column 'b'"),
        (frame().assign(b=np.inf), r"line 2: 'inf' in column 'b'"),
        (frame().drop(columns="label"), "no label column"),
        (frame().iloc[:0], "no examples"),
        (frame().rename(columns=str.upper), "Spell them alike"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(read, table, message):
    with pytest.raises(UserError, match=message):
        read(table)


def test_arrays_may_have_channels_names_edges_and_a_split(read):
    values = np.stack([VALUES, -VALUES], axis=2)
    order = [2, 0, 3, 1]
    arrays = {"signals": values[:, order], "nodes": np.array(NODES)[order], "labels": LABELS}
    np.savez("x.npz", **arrays)
    signals = read(None, "dataset.signals=x.npz")
    assert_allclose(signals.features.reshape(12, 4, 2), values, rtol=1e-6)
    assert_array_equal(signals.domain.toarray(), ADJACENCY)

    np.savez("x.npz", **arrays, adj=ADJACENCY[np.ix_(order, order)], train=SPLIT.train, val=SPLIT.val, test=SPLIT.test)
    in_one_file = read(None, "dataset.signals=x.npz", "dataset.edges=null")
    assert in_one_file.hash == signals.hash
    assert in_one_file.splits[0].hash == SPLIT.hash

    np.savez("x.npz", signals=values.swapaxes(1, 2), labels=LABELS, adj=ADJACENCY)
    with pytest.raises(UserError, match=r"\[examples, nodes, channels\]"):
        read(None, "dataset.signals=x.npz", "dataset.edges=null")


def test_scaling_and_neighbours_come_from_the_training_examples_alone(read):
    table = frame()
    table.loc[1, "a"] = np.nan
    signals = read(table, "dataset.edges=null", "dataset.neighbours=1")
    training = table[NODES].iloc[SPLIT.train]
    standardized = ((table[NODES] - training.mean()) / training.std(ddof=0)).fillna(0).to_numpy()
    seen = signals.seen_in(SPLIT)
    assert_allclose(seen.features, standardized, atol=1e-5)
    assert_allclose(seen.domain.toarray(), nearest_neighbours(standardized[SPLIT.train].T, 1).toarray(), atol=1e-5)

    other_tests = signals.features.copy()
    other_tests[8:] = 100 * other_tests[8:, ::-1]
    for name, learned in replace(signals, features=other_tests).seen_in(SPLIT).learned.items():
        assert_array_equal(learned, seen.learned[name])


def mnist(data_dir, url="unused"):
    return training_graph(dataset_settings(["dataset=mnist", f"data_dir={data_dir}", f"dataset.url={url}"]))


def test_mnist_is_downloaded_once_and_split_as_the_paper_splits_it(mnist_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(mnist_dir) as (url, asked):
        digits = mnist(tmp_path, url)
        assert mnist(tmp_path, url).hash == digits.hash
    assert len(asked) == 4
    (split,) = digits.splits
    assert [(items[0], len(items)) for items in split.parts.values()] == [(5000, 55000), (0, 5000), (60000, 10000)]
    assert digits.labels[[0, 1, 2, 60000, 60001]].tolist() == [5, 0, 4, 7, 2]
    assert digits.features[:60000].mean(dtype=np.float64) == pytest.approx(0.1307, abs=1e-4)
    assert digits.facts["edges"] == 3198


@pytest.mark.parametrize("content", [gzip.compress(b"other digits"), b"<html>"], ids=["digits", "page"])
def test_other_bytes_are_refused_under_the_name_of_mnist(tmp_path, content):
    for part in ("train", "t10k"):
        for kind in ("images-idx3", "labels-idx1"):
            (tmp_path / f"{part}-{kind}-ubyte.gz").write_bytes(content)
    with pytest.raises(UserError, match="checksum differs"):
        mnist(tmp_path)
