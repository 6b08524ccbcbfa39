"""Graphs in NumPy archives, in both layouts."""

import zipfile

import numpy as np
import pytest
import scipy.sparse as sp
from tables import dense, edges_of, labels_of, load, noted, refused, standardized

X = np.array([[-1.0, 10], [0.5, 20], [2, 30], [4, 50]])
LISTED = {"edges": [[0, 1], [1, 0], [2, 1]], "node_features": X, "node_labels": [0, 1, 1, -1]}


def csr(prefix, values):
    matrix = sp.csr_array(np.array(values))
    return {prefix + part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}


ADJACENCY = csr("adj_", [[0, 2, 0, 0], [1, 0, 0, 0], [0, 3, 0, 0], [0, 0, 0, 0]])


def read(folder, arrays, saved=None):
    np.savez(folder / "roads.npz", **{key: value for key, value in arrays.items() if value is not None})
    return load("npz", folder, saved, path=folder / "roads.npz")


class Pickled:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


def test_the_edge_list_layout_keeps_every_split(tmp_path):
    masks = {"train_masks": np.eye(4, dtype=bool)[:2], "test_masks": [[0, 1, 1, 1], [1, 0, 1, 0]]}
    graph = read(tmp_path, LISTED | masks)
    assert (graph.name, labels_of(graph)) == ("roads", ["0", "1", "1", None])
    assert edges_of(graph) == {(0, 1): 1, (1, 2): 1}
    assert [(s.train.tolist(), s.test.tolist()) for s in graph.splits] == [([0], [1, 2]), ([1], [0, 2])]
    np.testing.assert_allclose(graph.features, np.column_stack([standardized(x) for x in X.T]), atol=1e-6)


def test_the_csr_layout_keeps_weights_and_names(tmp_path):
    words = np.eye(4, 8) + 3 * np.eye(4, 8, 4)
    names = {"node_names": list("wxyz"), "class_names": ["cat", "dog", "eel"]}
    graph = read(tmp_path, ADJACENCY | csr("attr_", words) | names | {"labels": [2, 0, 0, 2]})
    assert edges_of(graph) == {("w", "x"): 2, ("x", "y"): 3}
    assert labels_of(graph) == ["eel", "cat", "cat", "eel"]
    assert sp.issparse(graph.features) and (dense(graph.features) == words / 4).all()


@pytest.mark.parametrize(
    "change",
    [
        {"edges": np.transpose(LISTED["edges"])},
        {"edges": np.array(LISTED["edges"], float)},
        {"node_labels": [0, 1, 1, np.nan]},
        {"node_labels": ["0", "1", "1", ""]},
        {"node_labels": [[1, 0], [0, 1], [0, 1], [0, 0]]},
        {"node_features": None, **csr("attr_", X)},
        {"class_names": np.array([Pickled()]), "metadata": np.array([Pickled()])},
    ],
)
def test_other_forms_of_the_arrays_give_the_same_graph(tmp_path, change):
    assert read(tmp_path, LISTED | change).hash == read(tmp_path, LISTED).hash


def test_features_and_edges_are_optional(tmp_path):
    graph = read(tmp_path, LISTED | {"node_features": None, "edges": []})
    assert (dense(graph.features) == np.eye(4)).all() and noted(graph, "no edges")


@pytest.mark.parametrize(
    ("change", "phrases"),
    [
        ({"node_labels": np.array([Pickled()] * 4)}, ["node_labels", "pickled"]),
        ({"edges": None}, ["no edges", "'node_features'"]),
        ({"edges": [[0, 1], [1, 2], [3, 4]]}, ["edge 2", "no node 4", "0 to 3"]),
        ({"edges": np.zeros((3, 3))}, ["shape [3, 3]"]),
        ({"edge_weights": [1, -2, 1]}, ["edge 1 (1 to 0)", "the weight is -2"]),
        ({"edge_weights": [1, 1, np.nan]}, ["edge 2", "the weight is nan"]),
        ({"edge_weights": [1, 1]}, ["each of the 3 edges"]),
        ({"node_features": np.where(X == 30, np.inf, X)}, ["node_features[2, 1] is inf"]),
        ({"node_features": X.astype(str)}, ["real numbers"]),
        ({"node_labels": None}, ["neither node_labels nor labels"]),
        ({"node_labels": [0, 1]}, ["each of the 4 nodes"]),
        ({"node_labels": [1, 1, 1, -1]}, ["only one class, '1'"]),
        ({"node_labels": [0, 0.5, 1, 1]}, ["node_labels[1] is 0.5", "problem=regression"]),
        ({"node_labels": [[1, 0], [1, 1], [0, 1], [0, 1]]}, ["node 1 in 2 classes", "problem=multilabel"]),
        ({"train_mask": [0, 2]}, ["not a list of node numbers"]),
        ({"train_mask": [1, 1, 0, 0], "test_mask": [0, 1, 1, 0]}, ["Node 1 is in train and test"]),
        (ADJACENCY | {"adj_indices": [1, 0, 9]}, ["adj_*", "not a CSR matrix"]),
        (ADJACENCY | {"adj_shape": None}, ["no array 'adj_shape'"]),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(tmp_path, change, phrases):
    with refused("roads", *phrases):
        read(tmp_path, LISTED | change)


def test_a_missing_or_damaged_file_is_refused(tmp_path):
    path = tmp_path / "roads.npz"
    with refused("dataset.path"):
        load("npz", tmp_path)
    with refused("No such file"):
        load("npz", tmp_path, path=path)
    read(tmp_path, LISTED)
    path.write_bytes(path.read_bytes()[:300])
    with refused("damaged"):
        load("npz", tmp_path, path=path)


@pytest.mark.parametrize(
    ("key", "shape", "phrase"),
    [("edges", (200_000_001, 2), "limit of 200,000,000 edges"), ("node_features", (10**7, 10**7), "memory")],
)
def test_a_huge_array_is_refused_by_its_header(tmp_path, key, shape, phrase):
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive, archive.open(f"{key}.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<i8", "fortran_order": False, "shape": shape})
    with refused(phrase):
        load("npz", tmp_path, path=tmp_path / "huge.npz")


def test_a_saved_encoding_needs_the_same_width_and_no_labels(tmp_path):
    first = read(tmp_path, LISTED)
    grown = {"edges": [[0, 4]], "node_features": np.vstack([X, [100, 100]])}
    graph = read(tmp_path, grown, first.treatment)
    assert (graph.features[:4] == first.features).all() and labels_of(graph) == [None] * 5
    with refused("trained on 2"):
        read(tmp_path, LISTED | {"node_features": np.ones((4, 3))}, first.treatment)
    with refused("dataset=csv"):
        read(tmp_path, LISTED, first.treatment | {"columns": ["a", "b"], "categories": {}})


def test_minesweeper(tmp_path, graphs_dir):
    graph = load("npz", tmp_path, path=graphs_dir / "minesweeper.npz")
    assert (graph.nodes, graph.facts["edges"], np.bincount(graph.labels).tolist()) == (
        10000,
        39402,
        [8000, 2000],
    )
    with np.load(graphs_dir / "minesweeper.npz") as arrays:
        assert (dense(graph.features) == arrays["node_features"]).all()
        assert edges_of(graph) == {tuple(sorted(edge)): 1 for edge in arrays["edges"].tolist()}
        for part in ("train", "val", "test"):
            expected = [np.flatnonzero(mask).tolist() for mask in arrays[f"{part}_masks"]]
            assert [getattr(split, part).tolist() for split in graph.splits] == expected
