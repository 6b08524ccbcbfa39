"""What each problem reads as its labels, from tables, arrays and built-in graphs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from scipy.io import savemat
from sklearn.preprocessing import MultiLabelBinarizer
from tables import dense, edges_of, load, noted, read, refused, warnings_of
from torch_geometric.data import Data

from gcn_runner.data.readers.in_memory import from_python
from gcn_runner.targets.links.labels import NoLabels
from gcn_runner.targets.multilabel.labels import MembershipReader
from gcn_runner.targets.regression.labels import NumberReader

NUMBERS = NumberReader()
SEVERAL = MembershipReader()
LINKS = NoLabels()
PAIRS = np.array([[0, 1], [1, 2], [2, 3]])
ANSWERS = [[1, 1, 0], [0, 1, 0], [-1, -1, -1], [1, 0, 1]]


def table(separator="\t", **columns):
    """Nodes 0, 1, ... with these columns."""
    rows = [[node, *cells] for node, cells in enumerate(zip(*columns.values(), strict=True))]
    return "".join(separator.join(map(str, row)) + "\n" for row in [["id", *columns], *rows])


def read_as(reader, folder, nodes, **settings):
    return read(folder, nodes, "source,target\n0,1\n", reader=reader, **settings)


def from_each_array_source(reader, folder, y):
    np.savez(folder / "g.npz", edges=PAIRS, y=y)
    savemat(folder / "g.mat", {"edges": PAIRS + 1, "y": y})
    return [
        load("file", folder, reader=reader, path=folder / "g.npz"),
        load("file", folder, reader=reader, path=folder / "g.mat"),
        from_python(Data(edge_index=torch.tensor(PAIRS.T), y=torch.tensor(y)), "pyg", reader),
    ]


def skewed_counts():
    """Like a page's visits: many values occur once, though most nodes share theirs."""
    return np.random.default_rng(0).lognormal(3, 1.5, 600).astype(int)


@pytest.mark.parametrize(
    ("nodes", "problem"),
    [
        (table(label=skewed_counts()), "regression"),
        (table(label=np.arange(30) + 0.5), "regression"),
        (table(label=["a", "b", "a;b"]), "multilabel"),
        ("id,label\n0,a\n0,b\n1,a\n", "multilabel"),
        (table(label_a=[0, 1], label_b=[1, 1]), "multilabel dataset.label=[label_a,label_b]"),
        (table(x=[1, 2]), "links"),
        (table(label=["", ""]), "links"),
    ],
    ids=range(7),
)
def test_what_is_no_class_is_refused_with_the_problem_to_add(tmp_path, nodes, problem):
    with refused(f"problem={problem}"):
        read(tmp_path, nodes, "0,1\n")


@pytest.mark.parametrize(
    ("arrays", "problem"),
    [({"y": [0.5, 1, 2, 3]}, "regression"), ({"y": np.abs(ANSWERS)}, "multilabel"), ({}, "links")],
)
def test_an_array_that_holds_no_classes_is_refused_with_the_problem_to_add(tmp_path, arrays, problem):
    np.savez(tmp_path / "g.npz", edges=PAIRS, **arrays)
    with refused(f"problem={problem}"):
        load("file", tmp_path, path=tmp_path / "g.npz")


def test_scattered_numbers_are_classes_if_the_user_says_so(tmp_path):
    graph = read(tmp_path, table(label=skewed_counts()), "", categorical=["label"])
    assert set(graph.label_names) == set(map(str, skewed_counts()))


def test_numbers_keep_their_units_and_are_never_features(tmp_path):
    nodes = table(";", price=["1.200,5", "-3", "", "k.A."], area=["2,5", "NA", "", "7"], x=[1, 2, 3, 4])
    graph = read_as(NUMBERS, tmp_path, nodes, label=["price", "AREA"], unlabelled=["k.A."])
    assert graph.labels.dtype == np.float64 and graph.label_names == ("price", "area")
    np.testing.assert_array_equal(graph.labels, [[1200.5, 2.5], [-3, np.nan], [np.nan, np.nan], [np.nan, 7]])
    assert graph.labelled.tolist() == [True, True, False, True] and graph.treatment["columns"] == ["x"]


def test_a_feature_settles_the_decimal_mark_of_the_labels(tmp_path):
    graph = read_as(NUMBERS, tmp_path, table(";", y=["1.200", "35"], x=["0,5", "1"]))
    assert graph.labels.tolist() == [[1200], [35]]


def test_an_added_node_has_no_number(tmp_path):
    graph = read(tmp_path, table(y=[-1, 2]), "0,7\n", reader=NUMBERS, missing="add")
    np.testing.assert_array_equal(graph.labels, [[-1], [2], [np.nan]])


@pytest.mark.parametrize(
    ("cells", "reader", "phrases"),
    [
        ([1, "#DIV/0!", 3], NUMBERS, ["line 3", "'#DIV/0!'", "dataset.unlabelled"]),
        (["low", "high"], NUMBERS, ["line 2", "'low'", "problem=classification"]),
        ([1, "inf"], NUMBERS, ["line 3", "'inf'"]),
        (["", 5, 5], NUMBERS, ["line 3", "constant"]),
        (["", ""], NUMBERS, ["no labels", "problem=links"]),
        ([3, -0.5, -1], NumberReader(log=True), ["line 4", "'-1'", "problem.scale=standard"]),
    ],
)
def test_a_bad_number_is_refused_with_its_line(tmp_path, cells, reader, phrases):
    with refused(*phrases):
        read_as(reader, tmp_path, table(y=cells))


@pytest.mark.parametrize(
    ("y", "names"), [([0.5, -1, np.nan, 3], ("y",)), ([[0.5, 1], [-1, 2], [np.nan, 0], [3, 1]], ("y0", "y1"))]
)
def test_an_array_of_numbers_is_read_as_it_is(tmp_path, y, names):
    for graph in from_each_array_source(NUMBERS, tmp_path, np.array(y)):
        np.testing.assert_array_equal(graph.labels, np.reshape(y, (4, -1)))
        assert graph.label_names == names


def test_a_built_in_graphs_classes_are_no_numbers(tmp_path):
    with refused("has the classes", "problem=classification"):
        load("sbm", tmp_path, reader=NUMBERS, nodes=50)


def test_a_label_on_another_scale_is_named_as_a_copy(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.lognormal(size=40)
    nodes = table(y=y, logged=np.log(y).round(1), near=y + rng.normal(size=40))
    warning = warnings_of(read_as(NUMBERS, tmp_path, nodes))[0]
    assert "'logged'" in warning and "'near'" not in warning


@pytest.mark.parametrize(
    "cells",
    [
        ["a;b", "b", "", "c; a"],
        ["a|b", "b", "", "a|c|a"],
        ["a, b", "b", "", "a,c"],
        ["['a', 'b']", "['b']", "", "['a' 'c']"],
        ["[a, b]", "{b}", "", "('a', 'c')"],
        ["0 1", "1.0", "", "0 2"],
        ["[0, 1]", "[1]", "", "[np.int64(0), np.int64(2)]"],
        ["[1, 1, 0]", "[0. 1. 0.]", "", "[True, False, True]"],
        ["1;1;0", "0;1;0", "", "1;0;1"],
    ],
    ids=lambda cells: cells[0],
)
def test_a_cell_lists_labels_in_any_usual_way(tmp_path, cells):
    graph = read_as(SEVERAL, tmp_path, table(label=cells))
    assert graph.labels.dtype == np.int8 and graph.labels.tolist() == ANSWERS
    assert graph.label_names in (("a", "b", "c"), ("0", "1", "2"))


def test_a_name_may_hold_what_does_not_separate_and_an_empty_list_is_an_answer(tmp_path):
    graph = read_as(SEVERAL, tmp_path, table(label=["(a);Arts, Crafts (old)", "[]", "(a)  b"]))
    assert graph.label_names == ("(a)", "(a)  b", "Arts, Crafts (old)")
    assert graph.labels.tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("True", "False"), ("x", "")])
@pytest.mark.parametrize("setting", [["is_a", "is_b", "is_c"], "is_*"])
def test_each_label_may_have_a_column(tmp_path, yes, no, setting):
    cells = np.array([no, yes, ""])[np.array(ANSWERS)].T
    graph = read_as(SEVERAL, tmp_path, table(is_a=cells[0], is_c=cells[2], is_b=cells[1], x=range(4)), label=setting)
    assert (graph.labels.tolist(), graph.label_names) == (ANSWERS, ("is_a", "is_b", "is_c"))
    assert graph.treatment["columns"] == ["x"]


def test_a_list_of_one_column_is_one_label(tmp_path):
    graph = read_as(SEVERAL, tmp_path, table(a=[1, 0, ""]), label=["a"])
    assert (graph.labels.tolist(), graph.label_names) == ([[1], [0], [-1]], ("a",))


@pytest.mark.parametrize("seed", range(3))
def test_rows_of_memberships_and_lists_give_scikit_learns_matrix(tmp_path, seed):
    rng = np.random.default_rng(seed)
    sets = [rng.choice(list("abcdef"), rng.integers(1, 4), replace=False) for _ in range(30)]
    rows = rng.permutation([f"{node},{name},{node % 7}\n" for node, names in enumerate(sets) for name in names])
    by_rows = read_as(SEVERAL, tmp_path, "id,label,x\n" + "".join(rows))
    by_lists = read_as(SEVERAL, tmp_path, table(label=map(";".join, sets), x=np.arange(30) % 7))
    assert by_rows.hash == by_lists.hash
    np.testing.assert_array_equal(by_rows.labels, MultiLabelBinarizer().fit_transform(sets))


@pytest.mark.parametrize(
    ("nodes", "label", "phrases"),
    [
        ("id,label,x\n0,a,1\n1,a,1\n0,b,2\n", "auto", ["line 4", "also on line 2", "'x'"]),
        (table(a=[1, 0], b=[0, 2]), ["a", "b"], ["line 3", "neither 0 nor 1"]),
        (table(a=[1, 0], b=["", 1]), ["a", "b"], ["line 2", "'b' is blank"]),
        (table(label=["[1, 1, 0]", "[0, 0, 1]", "[0, 1]"]), "auto", ["line 4", "2 answers, and not 3"]),
        (table(label=["a;b", "b;a"]), "auto", ["nothing to learn"]),
        (table(label=np.arange(30) + 0.5), "auto", ["hardly repeat", "problem=regression"]),
        (table(label_a=[0, 1], label_b=[1, 1]), "auto", ["dataset.label=[label_a,label_b]"]),
    ],
    ids=range(7),
)
def test_bad_memberships_are_refused_with_the_cause(tmp_path, nodes, label, phrases):
    with refused(*phrases):
        read_as(SEVERAL, tmp_path, nodes, label=label)


def test_a_matrix_has_a_column_for_each_label(tmp_path):
    for graph in from_each_array_source(SEVERAL, tmp_path, np.array(ANSWERS)):
        assert (graph.labels.tolist(), graph.label_names) == (ANSWERS, ("0", "1", "2"))
    groups = np.clip(ANSWERS, 0, 1)
    savemat(tmp_path / "g.mat", {"network": sp.eye_array(4, k=1).tocsc(), "group": sp.csc_array(groups * 1.0)})
    assert (load("file", tmp_path, reader=SEVERAL, path=tmp_path / "g.mat").labels == groups).all()
    with refused("[0, 2] is 0.5"):
        from_each_array_source(SEVERAL, tmp_path, np.array([[1, 0, 0.5]] * 4))


def test_python_objects_hold_lists_and_numbers():
    graph = nx.path_graph(4)
    nx.set_node_attributes(graph, {0: ["a", "b"], 1: ["b"], 3: ("a", "c")}, "label")
    assert from_python(graph, "mine", SEVERAL).labels.tolist() == ANSWERS
    frames = pd.DataFrame({"u": [1.5, 2], "v": [3, 4], "x": [0, 1]}), pd.DataFrame({"from": [0], "to": [1]})
    assert from_python(frames, "mine", NUMBERS, label=("v", "u")).labels.tolist() == [[3, 1.5], [4, 2]]


@pytest.mark.parametrize(
    ("reader", "columns"),
    [(NUMBERS, {"a": [1.5, 2, 4], "b": [3, 1, 0]}), (SEVERAL, {"a": [1, 0, 1], "b": [0, 1, 1]})],
)
def test_a_graph_is_read_for_prediction_with_or_without_its_labels(tmp_path, reader, columns):
    trained = read_as(reader, tmp_path, table(**columns, x=[5, 6, 9]), label=["a", "b"])

    def again(**labels):
        return read_as(reader, tmp_path, table(**labels, x=[5, 6, 9]), label=["a", "b"], saved=trained.treatment)

    assert again(**columns).hash == trained.hash
    for graph in (again(), again(a=columns["a"]), again(a=["?!"] * 3, b=columns["b"])):
        assert graph.input_hash == trained.input_hash
        assert graph.labels.dtype == trained.labels.dtype and not graph.labelled.any()


@pytest.mark.parametrize(
    "edges",
    ["source,target\n1,2\n2,10\n", "paper,cites\n1,2\n2,10\n", "# a survey\n2 1\n10 2\n", ",0,1\n0,1,2\n1,2,10\n"],
)
def test_edges_alone_are_enough_for_links(tmp_path, edges):
    (tmp_path / "roads.csv").write_text(edges)
    graph = load("csv", tmp_path, reader=LINKS, edges=tmp_path / "roads.csv")
    assert (graph.name, graph.ids, edges_of(graph)) == ("roads", ["1", "2", "10"], {("1", "2"): 1, ("10", "2"): 1})
    assert graph.treatment == {"kind": "identity"} and not graph.labelled.any()
    with refused("dataset.nodes=nodes.csv", "problem=links"):
        load("csv", tmp_path, edges=tmp_path / "roads.csv")


@pytest.mark.parametrize(
    ("edges", "phrase"),
    [
        ("paper,cites\na,b\nb,c\n", "dataset.header=true"),
        ("13 12\n" + "".join(f"{node} {node + 1}\n" for node in range(12)), "size line"),
        ("source,target\n", "no edges"),
    ],
    ids=range(3),
)
def test_without_a_node_table_a_first_line_never_becomes_nodes(tmp_path, edges, phrase):
    (tmp_path / "e.csv").write_text(edges)
    with refused(phrase):
        load("csv", tmp_path, reader=LINKS, edges=tmp_path / "e.csv")


def test_edges_alone_may_be_a_frame():
    graph = from_python(pd.DataFrame({"source": ["b", "a"], "target": ["c", "b"]}), "mine", LINKS)
    assert (graph.ids, edges_of(graph)) == (["a", "b", "c"], {("a", "b"): 1, ("b", "c"): 1})


def test_edges_alone_take_a_feature_file(tmp_path):
    (tmp_path / "e.csv").write_text("a,b\nb,c\n")
    (tmp_path / "f.csv").write_text("id,label,x\nc,p,3\na,q,1\nb,p,2\n")
    paths = {"edges": tmp_path / "e.csv", "feature_file": tmp_path / "f.csv"}
    assert dense(load("csv", tmp_path, reader=LINKS, scaling="none", **paths).features).tolist() == [[1], [2], [3]]


@pytest.mark.parametrize("labels", [["p", "p"], ["a;b", "b"], [0.5, "inf"]])
def test_links_set_any_labels_and_their_split_aside(tmp_path, labels):
    graph = read_as(LINKS, tmp_path, table(label=labels, split=["train", "tst"], x=[1, 2]))
    assert graph.hash == read_as(LINKS, tmp_path, table(x=[1, 2])).hash
    assert noted(graph, "'label', 'split' are unused") and graph.splits == ()


def test_links_set_the_labels_of_arrays_and_built_in_graphs_aside(tmp_path):
    graphs = [*from_each_array_source(LINKS, tmp_path, np.full((4, 2), 0.5)), load("karate", tmp_path, reader=LINKS)]
    assert not any(graph.labelled.any() or graph.splits or graph.label_names for graph in graphs)


def test_chameleons_traffic_is_numbers(tmp_path, graphs_dir):
    folder = graphs_dir / "chameleon_traffic"
    paths = {"nodes": folder / "target.csv", "edges": folder / "edges.csv"}
    with refused("764 different numbers", "problem=regression"):
        load("csv", tmp_path, **paths)
    expected = pd.read_csv(paths["nodes"]).sort_values("id")
    assert load("csv", tmp_path, reader=NUMBERS, **paths).labels[:, 0].tolist() == expected.target.tolist()


def test_the_proteins_have_fifty_labels(tmp_path, graphs_dir):
    paths = {name: graphs_dir / "ppi" / f"{name}.csv" for name in ("nodes", "edges")}
    with refused("problem=multilabel"):
        load("csv", tmp_path, **paths)
    graph = load("csv", tmp_path, reader=SEVERAL, **paths)
    expected = pd.read_csv(paths["nodes"]).sort_values("id").label.str.get_dummies(";")
    assert graph.labels.shape == (3890, 50) and (graph.labels == expected[list(graph.label_names)]).all(axis=None)
