"""The feature columns of a node table, and their saved treatment."""

import json

import numpy as np
import pytest
import scipy.sparse as sp
from tables import dense, labels_of, load, noted, read, refused, standardized


def table(separator=",", **columns):
    """Nodes 0, 1, ... of two classes, with these columns."""
    rows = [[node, "pq"[node % 2], *cells] for node, cells in enumerate(zip(*columns.values(), strict=True))]
    return "".join(separator.join(map(str, row)) + "\n" for row in [["id", "label", *columns], *rows])


def saved(graph):
    return json.loads(json.dumps(graph.treatment, allow_nan=False))


def assert_features(graph, *columns):
    assert graph.features.dtype == np.float32
    np.testing.assert_allclose(dense(graph.features), np.column_stack(columns), atol=1e-6)


WORDS = {f"w{word}": (np.eye(8, dtype=int) + 3 * np.eye(8, k=1, dtype=int))[:, word] for word in range(8)}


def test_no_features_give_a_sparse_identity(tmp_path):
    graph = read(tmp_path)
    assert sp.issparse(graph.features) and graph.treatment == {"kind": "identity"}
    assert_features(graph, np.eye(3))


def test_signed_and_unscaled_numbers_are_standardized(tmp_path):
    x, z = [-3, 1, 2, 0.5], [1e6, 3e6, 2e6, 9e6]
    graph = read(tmp_path, table(x=x, z=z, flag=[0, 1, 1, 0], same=[0.1] * 4), "")
    assert_features(graph, [0, 1, 1, 0], [0] * 4, standardized(x), standardized(z))
    assert noted(graph, "3 standardized to mean 0 and variance 1, 1 used unchanged")


def test_word_counts_are_divided_by_row_sums_and_stay_sparse(tmp_path):
    graph = read(tmp_path, table(**WORDS), "")
    counts = np.column_stack(list(WORDS.values()))
    assert sp.issparse(graph.features) and noted(graph, "word counts")
    assert_features(graph, counts / counts.sum(axis=1, keepdims=True))


def test_a_wide_table_keeps_its_columns_apart(tmp_path):
    values = np.random.default_rng(0).integers(1, 1000, (3, 150))
    assert_features(read(tmp_path, table(**{f"x{i}": x for i, x in enumerate(values.T)}), "", scaling="none"), values)


def test_the_scaling_can_be_set(tmp_path):
    nodes = table(x=[1, 2], z=[3, 2])
    assert_features(read(tmp_path, nodes, "", scaling="none"), [1, 2], [3, 2])
    assert_features(read(tmp_path, nodes, "", scaling="rows"), [0.25, 0.5], [0.75, 0.5])
    with refused("Column 'z'", "holds -3", "dataset.scaling=standard"):
        read(tmp_path, table(x=[1, 2], z=[-3, 2]), "", scaling="rows")


def test_a_blank_number_becomes_the_mean(tmp_path):
    graph = read(tmp_path, table(x=[1, "", 3, "NA", "NaN"], empty=[""] * 5), "")
    assert_features(graph, [-1, 0, 1, 0, 0])
    assert noted(graph, "Filled 3 blank feature values") and noted(graph, "1 blank column: 'empty'")


def test_text_is_one_hot_encoded_and_so_are_numbers_on_request(tmp_path):
    graph = read(tmp_path, table(soil=["sand", "", "loam"], zip=[10, 9, 10]), "", categorical="zip")
    assert graph.treatment["categories"] == {"soil": ["loam", "sand"], "zip": ["9", "10"]}
    assert_features(graph, [0, 0, 1], [1, 0, 0], [0, 1, 0], [1, 0, 1])


def test_free_text_is_left_out_with_a_note(tmp_path):
    graph = read(tmp_path, table(title=[f"paper {i}" for i in range(30)], x=range(30)), "")
    assert_features(graph, standardized(range(30)))
    assert noted(graph, "'title' is not a feature")


@pytest.mark.parametrize(
    ("features", "columns"),
    [(None, ["a", "b", "c"]), (["C", "a"], ["a", "c"]), ("b", ["b"]), (["-b"], ["a", "c"]), ([], None)],
)
def test_features_can_be_picked_or_dropped(tmp_path, features, columns):
    graph = read(tmp_path, table(a=[1, 2], b=[3, 5], c=[9, 8]), "", features=features)
    assert graph.treatment.get("columns") == columns


@pytest.mark.parametrize(
    ("cells", "settings", "phrases"),
    [
        ([1, "#DIV/0!", 3], {}, ["nodes.csv, line 3", "'#DIV/0!' in column 'x' is not a number"]),
        ([1, 2, "inf"], {}, ["line 4", "'inf' in column 'x'"]),
        (["5%", "7%", "9%"], {}, ["'5%' in column 'x'"]),
        (["5 kg", "7 kg", "9 kg"], {}, ["'5 kg' in column 'x'"]),
        ([1, 2], {"features": ["z"]}, ["no column 'z'", "dataset.features"]),
        ([1, 2], {"features": ["label"]}, ["'label' is the label column"]),
    ],
)
def test_a_bad_column_is_named(tmp_path, cells, settings, phrases):
    with refused(*phrases):
        read(tmp_path, table(x=cells), "", **settings)


@pytest.mark.parametrize(
    ("separator", "cells", "point", "comma"),
    [(";", ["1.200", "35"], [1.2, 35], [1200, 35]), ("\t", ["1,200", "35"], [1200, 35], [1.2, 35])],
)
def test_a_mark_that_may_separate_thousands_needs_a_setting(tmp_path, separator, cells, point, comma):
    nodes = table(separator, x=cells)
    with refused("line 2", "column 'x'", repr(cells[0]), "dataset.decimal"):
        read(tmp_path, nodes, "")
    assert_features(read(tmp_path, nodes, "", decimal="point", scaling="none"), point)
    assert_features(read(tmp_path, nodes, "", decimal="comma", scaling="none"), comma)


@pytest.mark.parametrize("columns", [WORDS, {"x": [1, "", 7], "soil": ["a", "b", ""]}])
def test_a_graph_read_with_its_own_encoding_is_the_same(tmp_path, columns):
    graph = read(tmp_path, table(**columns), "0,1\n")
    again = read(tmp_path, table(**columns), "0,1\n", saved(graph), scaling="none", features=[])
    assert (again.hash, again.treatment) == (graph.hash, graph.treatment)


def test_a_grown_graph_gets_the_saved_treatment(tmp_path):
    encoding = saved(read(tmp_path, table(x=[1, 3], soil=["loam", "sand"]), ""))
    nodes = "ID,Soil,extra,X\n0,loam,5,1\n1,sand,6,3\n2,peat,7,12\n3,sand,8,\n"
    graph = read(tmp_path, nodes, "0,3\n", encoding)
    assert_features(graph, [-1, 1, 10, 0], [1, 0, 0, 0], [0, 1, 0, 1])
    assert (graph.label_names, labels_of(graph)) == ((), [None] * 4)
    assert noted(graph, "New categories of 'soil' count as blank: 'peat'")


def test_for_prediction_the_classes_are_those_of_the_new_graph(tmp_path):
    encoding = saved(read(tmp_path, table(x=[1, 3]), ""))
    graph = read(tmp_path, "id,label,x\n0,new,1\n1,,2\n", "", encoding)
    assert (graph.label_names, graph.labels.tolist()) == (("new",), [0, -1])


def test_for_prediction_a_feature_named_y_is_not_the_label(tmp_path):
    encoding = saved(read(tmp_path, table(y=[1, 3]), ""))
    graph = read(tmp_path, "id,y\n0,1\n1,4\n", "", encoding)
    assert graph.label_names == ()
    assert_features(graph, [-1, 2])


def test_a_saved_encoding_that_does_not_fit_is_refused(tmp_path):
    encoding = saved(read(tmp_path, table(x=[1, 3]), ""))
    with refused("no column 'x'", "trained with it"):
        read(tmp_path, table(z=[1, 3]), "", encoding)
    with refused("line 2", "'low' in column 'x'"):
        read(tmp_path, table(x=["low", "high"]), "", encoding)
    with refused("trained on 1 feature of another kind"):
        load("karate", tmp_path, encoding)


def test_an_encoding_from_arrays_takes_columns_by_position(tmp_path):
    encoding = {"kind": "standard", "width": 2, "mean": [1, 0], "scale": [2, 1]}
    assert_features(read(tmp_path, table(z=[3, 5], a=[7, 8]), "", encoding), [1, 2], [7, 8])
    with refused("1 feature column", "trained on 2"):
        read(tmp_path, table(z=[3, 5]), "", encoding)


def test_saved_identity_features_ignore_the_columns(tmp_path):
    assert_features(read(tmp_path, table(x=[1, 2, 3]), "", {"kind": "identity"}), np.eye(3))
