"""MATLAB's .mat files, and Octave's text."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.io import savemat
from tables import CASES, dense, edges_of, labels_of, load, noted, refused, warnings_of

PAIRS = np.array([[0, 1], [1, 2], [2, 3]])
PATH = {(0, 1): 1, (1, 2): 1, (2, 3): 1}
ADJACENCY = sp.csr_array((np.ones(3), PAIRS.T), (4, 4))
Y = np.array([1, 2, 1, 2])


def case(name, **settings):
    return load("file", CASES, path=CASES / name / "g.mat", **settings)


def read(folder, arrays, **settings):
    savemat(folder / "g.mat", arrays, do_compression=True)
    return load("file", folder, path=folder / "g.mat", **settings)


def test_a_file_whose_edges_count_from_0_counts_its_split_from_0():
    (split,) = case("mat-zero-based").splits
    assert (split.train.tolist(), split.test.tolist()) == ([1, 2, 7, 8], [4, 5, 10, 11])


@pytest.mark.parametrize("first_node", [0, 1])
def test_all_parts_of_a_split_share_one_base(tmp_path, first_node):
    parts = {"train_idx": np.array([0, 1]) + first_node, "test_idx": np.array([2, 3]) + first_node}
    graph = read(tmp_path, {"A": ADJACENCY, "y": Y, **parts})
    assert (graph.splits[0].train.tolist(), graph.splits[0].test.tolist()) == ([0, 1], [2, 3])
    assert noted(graph, f"count from {first_node}")


def test_a_file_with_two_bases_is_refused(tmp_path):
    with refused("test_idx", "no node 4"):
        read(tmp_path, {"edges": PAIRS, "y": Y, "train_idx": [1, 2], "test_idx": [3, 4]})


def test_format_4_is_read():
    graph = case("mat-v4")
    assert [graph.facts[key] for key in ("nodes", "edges", "features", "classes")] == [12, 12, 3, 2]


def test_the_refusal_offers_the_setting_that_names_the_adjacency():
    with refused("no edges", "dataset.adjacency=homo"):
        case("mat-adjacency-name")
    graph = case("mat-adjacency-name", adjacency="homo")
    assert [graph.facts[key] for key in ("nodes", "edges", "features", "classes")] == [48, 100, 3, 3]
    assert noted(graph, "other square matrices: 'net_rur', 'net_rtr'") and warnings_of(graph) == []


@pytest.mark.parametrize("roads", [ADJACENCY, ADJACENCY.toarray(), PAIRS + 1, PAIRS.T + 1])
def test_a_named_adjacency_goes_before_a_usual_name(tmp_path, roads):
    graph = read(tmp_path, {"A": np.ones((4, 4)), "roads": roads, "y": Y}, adjacency="roads")
    assert edges_of(graph) == PATH


def test_only_a_file_of_arrays_has_an_adjacency_to_name():
    with refused("dataset.adjacency", ".npz or .mat"):
        load("file", CASES, path=CASES / "gml-nan" / "g.gml", adjacency="roads")


def test_a_compressed_variable_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr("gcn_runner.machine.free_memory", lambda: 10**6)
    with refused("A in", "memory"):
        read(tmp_path, {"A": sp.csc_array(np.ones((300, 300))), "y": Y})


OCTAVE_GRAPH = """# Created by Octave 9.2.0
# name: options
# type: scalar struct
# ndims: 2
 1 1
# length: 2
# name: edges
# type: cell
# rows: 1
# columns: 1
# name: <cell-element>
# type: complex scalar
(1,2)


# name: y
# type: scalar
7


# name: A
# type: sparse matrix
# nnz: 3
# rows: 4
# columns: 4
1 2 1
2 3 0.5
3 4 1e-05


# name: train_idx
# type: double_range
# base, limit, increment
1 2 1


# name: test_mask
# type: bool matrix
# ndims: 2
 4 1
 0
 0
 0
 1


# name: labels
# type: global matrix
# rows: 1
# columns: 4
 1 2 1 2


# name: class_names
# type: cell
# rows: 1
# columns: 3
""" + "".join(
    f"# name: <cell-element>\n# type: sq_string\n# elements: 1\n# length: 3\n{name}\n\n\n"
    for name in ("nil", "one", "two")
)


@pytest.mark.parametrize(
    ("block", "features"),
    [
        ("matrix\n# rows: 4\n# columns: 2\n 1 5\n 2 NA\n 3 7\n 4 8", [[1, 5], [2, 0], [3, 7], [4, 8]]),
        ("int32 matrix\n# ndims: 2\n 4 2\n 1\n 2\n 3\n 4\n 5\n 6\n 7\n 8", [[1, 5], [2, 6], [3, 7], [4, 8]]),
        ("diagonal matrix\n# rows: 4\n# columns: 4\n1\n1\n1\n1", np.eye(4).tolist()),
    ],
)
def test_octaves_text_is_read(tmp_path, block, features):
    (tmp_path / "g.mat").write_text(f"{OCTAVE_GRAPH}# name: X\n# type: {block}\n\n\n")
    graph = load("file", tmp_path, path=tmp_path / "g.mat", scaling="none")
    assert edges_of(graph) == pytest.approx({(0, 1): 1, (1, 2): 0.5, (2, 3): 1e-5})
    assert labels_of(graph) == ["one", "two", "one", "two"]
    assert dense(graph.features).tolist() == features
    assert (graph.splits[0].train.tolist(), graph.splits[0].test.tolist()) == ([0, 1], [3])


@pytest.mark.parametrize("end", ["# name: y", "3 4 1e-05", " 1 2 1 2"])
def test_octaves_text_is_refused_if_it_was_cut_short(tmp_path, end):
    (tmp_path / "g.mat").write_text(OCTAVE_GRAPH.partition(end)[0])
    with refused("Octave's text", "-v7"):
        load("file", tmp_path, path=tmp_path / "g.mat")
