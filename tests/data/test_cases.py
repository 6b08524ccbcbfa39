"""Files as people really have them. Nearly all hold one graph: 48 nodes in three groups, and 127 edges."""

import re
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from tables import CASES, CLASSES, dense, edges_of, labels_of, load, noted, refused, warnings_of

from gcn_runner.data.readers.in_memory import from_python
from gcn_runner.errors import UserError

PATHS = ("nodes", "edges", "feature_file", "path")


def case(name, words="", folder=CASES, **options):
    """The graph in a case's folder, by settings as they are typed, but without `dataset.`."""
    settings = dict(word.split("=", 1) for word in words.split())
    kind = settings.pop("dataset", "file" if "path" in settings else "csv")
    if kind == "csv":
        settings = {"nodes": "nodes.csv", "edges": "edges.csv"} | settings
    for key, value in settings.items():
        if key in PATHS:
            settings[key] = folder / name / value
        elif value.startswith("["):
            settings[key] = value.strip("[]").split(",")
    return load(kind, folder, **options, **settings)


def counts(graph):
    """Nodes, edges, self-loops, classes, features (0 for identity features), and the sum of the weights."""
    facts = graph.facts
    width = 0 if graph.treatment["kind"] == "identity" else facts["features"]
    return facts["nodes"], facts["edges"], facts["self_loops"], facts["classes"], width, graph.adjacency.sum() / 2


def usual(classes=3, features=4, weight=127):
    return 48, 127, 0, classes, features, weight


@pytest.mark.parametrize(
    ("name", "words", "expected", "note"),
    [
        ("matrix-market", "edges=graph.mtx", usual(weight=393), "the ids 1 to 48"),
        ("networkx-edgelist", "edges=graph.edgelist", usual(weight=393), ""),
        ("index-column-unnamed", "", usual(), "'Unnamed: 0' is not a feature"),
        ("second-id", "", usual(features=0), "'account_no' is not a feature"),
        ("mask-columns", "", usual(), "'test_mask' are the split"),
        ("vector-cell-brackets", "", usual(), "values of 4 features"),
        ("npz-features-key", "dataset=npz path=graph.npz", usual(), ""),
        ("npz-adj-keys", "dataset=npz path=graph.npz", usual(), ""),
        ("npz-adj-keys", "path=graph.npz", usual(), ""),
        ("imbalanced", "", (60, 152, 0, 2, 4, 152), ""),
        ("linqs", "nodes=toy.content edges=toy.cites", usual(features=12), "'column14' is the label"),
        ("snap", "nodes=labels.txt edges=edges.txt", usual(features=0), "has no header"),
        ("space-aligned", "edges=edges.txt", usual(), ""),
        ("adjacency-list", "edges=graph.adjlist", usual(), ""),
        ("geom-gcn", "nodes=out1_node_feature_label.txt edges=out1_graph_edges.txt", usual(features=12), ""),
        ("features-second-csv", "nodes=labels.csv feature_file=features.csv", usual(), ""),
        ("features-json", "nodes=target.csv feature_file=features.json", usual(features=12), ""),
        ("ogb-raw", "path=raw", usual(), ""),
        ("ogb-raw", "path=.", usual(), ""),
        ("csv-gz", "nodes=nodes.csv.gz edges=edges.csv.gz", usual(), ""),
        ("parquet", "nodes=nodes.parquet edges=edges.parquet", usual(), ""),
        ("graphml", "path=graph.graphml label=group", usual(), ""),
        ("python-networkx", "path=graph.gml", usual(), ""),
        ("mat-axy", "path=graph.mat", usual(), ""),
        ("labelled-nodes-only", "missing=add", usual(features=0), "Added 12 unlabelled nodes"),
        ("dangling-edges", "missing=drop", usual(), "Dropped 2 edges"),
        ("single-member-class", "", usual(classes=4), ""),
        ("date-column", "", usual(), "'joined' is not a feature, and is left out: it holds dates"),
        ("semicolon-decimal", "", usual(features=2), ""),
        ("class-with-entity", "", usual(), ""),
    ],
)
def test_a_case_has_the_right_counts_and_no_warning(name, words, expected, note):
    graph = case(name, words)
    assert counts(graph) == expected and noted(graph, note) and warnings_of(graph) == []
    assert case(name, words, saved=graph.treatment).hash == graph.hash


@pytest.mark.parametrize(
    ("name", "words", "phrases"),
    [
        ("adjacency-matrix", "edges=adjacency.csv", ["adjacency matrix"]),
        ("one-hot-label-columns", "", ["one-hot label", "'label_red', 'label_green', 'label_blue'"]),
        ("one-hot-label-columns", "label=label_red", ["one-hot label", "'label_red', 'label_green', 'label_blue'"]),
        ("label-lists", "", ["line 2", "problem=multilabel"]),
        ("json-one-line", "nodes=nodes.json", ["is JSON", "to_csv"]),
        ("gephi", "", ["'Label'", "a different name for each node"]),
        ("xlsx", "nodes=graph.xlsx edges=graph.xlsx", ["Excel workbook", "Save As"]),
        ("graphml", "nodes=graph.graphml edges=graph.graphml", ["GraphML", "dataset=file"]),
        ("mat-axy", "dataset=npz path=graph.mat", ["MATLAB", "dataset=file"]),
        ("ogb-raw", "nodes=raw/node-label.csv.gz edges=raw/edge.csv.gz", ["OGB", "dataset=file"]),
        ("ogb-raw", "dataset=npz path=raw", ["dataset=file"]),
        ("features-json", "nodes=target.csv features=features.json", ["dataset.feature_file=features.json"]),
        ("features-second-csv", "nodes=labels.csv features=features.csv", ["dataset.feature_file=features.csv"]),
        ("labelled-nodes-only", "", ["'n19' is not an id", "dataset.missing=add"]),
        ("label-letter-case", "", ["line 22", "'Green'", "'green'"]),
        ("regression-exponent", "", ["problem=regression"]),
        ("unlabelled", "", ["no label column"]),
    ],
)
def test_a_case_is_refused_by_name(name, words, phrases):
    with refused(*phrases):
        case(name, words)


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [
        ("gephi", "", usual(features=0, weight=393)),
        ("edges-by-name", "", usual()),
        ("dangling-edges", "", usual()),
        ("graphml", "path=graph.graphml", usual()),
        ("one-hot-label-columns", "label=label_red", usual(classes=2)),
        ("label-copy", "", usual()),
    ],
)
def test_the_first_advice_leads_to_the_right_graph(name, words, expected):
    try:
        (message,) = warnings_of(case(name, words))
    except UserError as error:
        message = str(error)
    graph = case(name, words + " " + re.search(r"dataset\.(\w+=[^\s.]+)", message)[1])
    assert counts(graph) == expected and warnings_of(graph) == []


def test_the_advice_for_a_matrix_leads_to_the_right_graph(tmp_path):
    from scipy.io import mmwrite

    folder = shutil.copytree(CASES / "adjacency-matrix", tmp_path / "case")
    mmwrite(folder / "edges.mtx", np.loadtxt(folder / "adjacency.csv", delimiter=","))
    assert case("case", "edges=edges.mtx", tmp_path).hash == case("space-aligned", "edges=edges.txt").hash


def test_formats_agree_on_every_value():
    nodes, edges = (pd.read_csv(CASES / "csv-gz" / f"{name}.csv.gz") for name in ("nodes", "edges"))
    graph = case("csv-gz", "nodes=nodes.csv.gz edges=edges.csv.gz scaling=none")
    assert (graph.ids, labels_of(graph)) == (list(nodes.id), list(nodes.label))
    assert set(edges_of(graph)) == {tuple(sorted(edge)) for edge in edges.to_numpy()}
    assert np.allclose(graph.features, nodes.iloc[:, 2:])
    others = [
        case("parquet", "nodes=nodes.parquet edges=edges.parquet scaling=none"),
        case("graphml", "path=graph.graphml label=group scaling=none"),
        case("vector-cell-brackets", "scaling=none"),
        case("features-second-csv", "nodes=labels.csv feature_file=features.csv scaling=none"),
        from_python((nodes, edges), "frames", CLASSES, "none"),
    ]
    assert [(other.ids, other.hash) for other in others] == [(graph.ids, graph.hash)] * len(others)
    by_number = [
        case("mat-axy", "path=graph.mat scaling=none"),
        case("ogb-raw", "path=raw scaling=none"),
        case("python-networkx", "path=graph.gml scaling=none"),
        from_python(nx.read_gml(CASES / "python-networkx" / "graph.gml"), "networkx", CLASSES, "none"),
    ]
    assert {other.input_hash for other in by_number} == {graph.input_hash}


def test_the_values_that_counts_do_not_show():
    (split,) = case("mask-columns").splits
    assert (len(split.train), len(split.val), len(split.test)) == (12, 12, 24)
    assert (
        dense(case("features-json", "nodes=target.csv feature_file=features.json scaling=none").features).sum() == 151
    )
    latitudes = case("semicolon-decimal", "scaling=none").features[:, 0]
    assert -38 <= latitudes.min() < latitudes.max() <= -35
    assert case("labelled-nodes-only", "missing=add").facts["unlabelled"] == 12
    assert "'label_id'" in warnings_of(case("label-copy"))[0]
    assert counts(case("unlabelled", labelled=False)) == usual(classes=0)
