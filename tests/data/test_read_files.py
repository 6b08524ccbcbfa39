"""Whole graphs in one file or folder, and networkx graphs and data frames from Python."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.io import savemat
from tables import CLASSES, dense, edges_of, labels_of, load, refused, warnings_of

from gcn_runner.data import limits
from gcn_runner.data.readers.in_memory import from_python

WRITERS = {"graphml": nx.write_graphml, "gml": nx.write_gml, "gexf": nx.write_gexf, "graphml.gz": nx.write_graphml}
X = np.array([[1.5, 2], [3, 4], [5, 6], [7, 9]])
Y = np.array([1, 2, 1, 2])
PAIRS = np.array([[0, 1], [1, 2], [2, 3]])
ADJACENCY = sp.csr_array((np.ones(3), PAIRS.T), (4, 4))


def towns():
    graph = nx.MultiDiGraph()
    graph.add_node("Zoë", kind="p", height=1.5, part="train")
    graph.add_node("007", kind="q", height=-2.0, part="train")
    graph.add_node("b", kind="p", height=4.0, part="test")
    graph.add_node("a")
    graph.add_edges_from([("Zoë", "007", {"weight": 2.5}), ("007", "Zoë", {"weight": 1.0}), ("a", "b")])
    return graph


def assert_is_towns(graph):
    assert edges_of(graph) == {("007", "Zoë"): 2.5, ("a", "b"): 1}
    assert dict(zip(graph.ids, labels_of(graph), strict=True)) == {"Zoë": "p", "007": "q", "b": "p", "a": None}
    assert dict(zip(graph.ids, dense(graph.features).tolist(), strict=True)) == {
        "Zoë": [1.5],
        "007": [-2],
        "b": [4],
        "a": [0],
    }
    assert [graph.ids[node] for node in graph.splits[0].test] == ["b"]


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_graph_file_is_read_under_its_own_ids(tmp_path, suffix):
    path = tmp_path / f"towns.{suffix}"
    WRITERS[suffix](towns(), path)
    graph = load("file", tmp_path, path=path, label="kind", scaling="none")
    assert_is_towns(graph)
    assert graph.name == "towns"
    assert load("file", tmp_path, graph.treatment, path=path).input_hash == graph.input_hash
    path.write_bytes(path.read_bytes()[:150])
    with refused(path.name):
        load("file", tmp_path, path=path)


def test_python_objects_keep_the_order_of_their_nodes():
    nodes = pd.DataFrame(list(towns().nodes.values()), index=list(towns()))
    edges = nx.to_pandas_edgelist(towns()).fillna(1)
    for given in (towns(), (nodes, edges)):
        graph = from_python(given, "mine", CLASSES, "none", label="kind")
        assert_is_towns(graph)
        assert (graph.name, graph.ids) == ("mine", list(towns()))
    with refused("train(nodes, edges)"):
        from_python(nodes, "mine", CLASSES)
    with refused("no label column", "label="):
        from_python(towns(), "mine", CLASSES)


def test_an_array_on_each_node_is_its_features():
    graph = nx.path_graph(4)
    for node in graph:
        graph.nodes[node].update(x=X[node], y=Y[node])
    assert (from_python(graph, "mine", CLASSES, "none").features == X).all()


def test_xml_opens_no_other_file(tmp_path):
    (tmp_path / "other.txt").write_text("p")
    path = tmp_path / "towns.graphml"
    nx.write_graphml(towns(), path)
    head, body = path.read_text("utf-8").split("\n", 1)
    doctype = f'<!DOCTYPE graphml [<!ENTITY other SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    path.write_text(head + doctype + body.replace(">p<", ">&other;<"), "utf-8")
    with refused("cannot be read as GraphML", "entity"):
        load("file", tmp_path, path=path, label="kind")


@pytest.mark.parametrize(
    ("name", "arrays"),
    [
        ("g.npz", {"edge_index": PAIRS.T, "x": X, "y": Y, "train_idx": [0, 1], "idx_test": [3]}),
        ("g.npz", {"src": PAIRS[:, 0], "dst": PAIRS[:, 1], "feat": X, "target": Y, "train": [0, 1], "test": [3]}),
        (
            "g.mat",
            {"Network": ADJACENCY, "Attributes": sp.csr_array(X), "Label": Y, "train_idx": [1, 2], "test_idx": 4},
        ),
        ("g.mat", {"edges": PAIRS + 1, "X": X, "Y": Y, "train_mask": [1, 1, 0, 0], "test_mask": [0, 0, 0, 1]}),
    ],
)
def test_arrays_are_found_by_their_usual_names(tmp_path, name, arrays):
    if name.endswith(".mat"):
        savemat(tmp_path / name, arrays)
    else:
        np.savez(tmp_path / name, **arrays)
    graph = load("file", tmp_path, path=tmp_path / name, scaling="none")
    assert edges_of(graph) == {(0, 1): 1, (1, 2): 1, (2, 3): 1}
    assert labels_of(graph) == ["1", "2", "1", "2"]
    assert (dense(graph.features) == X).all()
    assert warnings_of(graph) == []
    assert (graph.splits[0].train.tolist(), graph.splits[0].test.tolist()) == ([0, 1], [3])


def test_an_array_that_is_not_used_is_named(tmp_path):
    path = tmp_path / "g.npz"
    np.savez(path, edges=PAIRS, topic=Y, embedding=X, year=2020)
    (warning,) = warnings_of(load("file", tmp_path, path=path, label="topic"))
    assert "not used: 'embedding'." in warning


def test_an_ogb_folder_brings_its_split(tmp_path):
    tables = {"raw/edge": PAIRS, "raw/node-feat": X, "raw/node-label": Y, "raw/num-node-list": [4]}
    tables |= {"split/time/train": [0, 1], "split/time/valid": [2], "split/time/test": [3]}
    for name, values in tables.items():
        (tmp_path / "arxiv" / name).parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(tmp_path / "arxiv" / f"{name}.csv.gz", values, "%g", ",")
    graph = load("file", tmp_path, path=tmp_path / "arxiv" / "raw")
    assert (graph.name, graph.splits[0].train.tolist(), graph.splits[0].val.tolist()) == ("arxiv", [0, 1], [2])


def test_a_long_line_of_an_ogb_table_is_refused(tmp_path):
    (tmp_path / "edge.csv").write_text("0,1\n" + "0," * 1_100_000)
    with refused("line 2", "2,000,000 characters"):
        load("file", tmp_path, path=tmp_path)


def test_the_limits_hold_in_every_format(tmp_path, monkeypatch):
    nx.write_gml(towns(), tmp_path / "g.gml")
    savemat(tmp_path / "g.mat", {"A": ADJACENCY, "Y": Y})
    monkeypatch.setitem(limits.MOST, "nodes", 3)
    for name in ("g.gml", "g.mat"):
        with refused(f"{name} is past the limit of 3 nodes"):
            load("file", tmp_path, path=tmp_path / name)


@pytest.mark.parametrize(("name", "phrase"), [("g.pkl", "a pickle"), ("g.csv", "dataset=csv"), ("g.mat", "damaged")])
def test_another_kind_of_file_is_refused(tmp_path, name, phrase):
    (tmp_path / name).write_text("a,b\n")
    with refused(phrase):
        load("file", tmp_path, path=tmp_path / name)
