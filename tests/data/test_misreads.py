"""Kinds of file that could train on the wrong graph, features or labels without a word."""

import gzip
import json

import numpy as np
import pytest
from graphs import classification
from tables import dense, edges_of, labels_of, load, noted, read, refused, warnings_of

from gcn_runner.data import limits
from gcn_runner.settings.splits import FractionSplit, KFoldSplit

N = 40
CLASSES = [("red", "green", "blue")[node % 3] for node in range(N)]
X = np.random.default_rng(0).normal(size=N).round(2)
RING = [(node, (node + step) % N) for node in range(N) for step in (1, 7)]
MATRIX = np.zeros((N, N), int)
MATRIX[*np.transpose(RING)] = 1


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def table(**columns):
    """Tab-separated nodes 0, 1, ... with a label and a feature. A column of None is left out."""
    columns = {"id": range(N), "label": CLASSES, "x": X} | columns
    columns = {name: cells for name, cells in columns.items() if cells is not None}
    return lines([columns, *zip(*columns.values(), strict=True)], "\t")


def uneven_neighbours(node):
    """A node, and one to three others."""
    neighbours = np.flatnonzero(MATRIX[node])[: 1 + node % 2].tolist()
    if node % 5 == 0:
        neighbours.append(9)
    return [node, *neighbours]


def ring(folder, nodes=None, edges=None, **settings):
    return read(folder, nodes or table(), edges or lines([("source", "target"), *RING]), **settings)


@pytest.mark.parametrize(
    ("edges", "phrase"),
    [
        (lines(MATRIX * 0.5, " "), "adjacency matrix"),
        (lines([["", *range(N)], *([node, *row] for node, row in enumerate(MATRIX))]), "adjacency matrix"),
        (lines([range(N), *MATRIX]), "adjacency matrix"),
        (lines(MATRIX > 0), "adjacency matrix"),
        (lines([node, (node + 1) % N, (node + 5) % N] for node in range(N)), "adjacency list"),
        ("source,target\n" + lines([node, f"1 {node + 2}"] for node in range(9)), "adjacency list"),
        (lines((row, *edge) for row, edge in enumerate(RING)), "dataset.source=column2"),
        (lines(np.transpose(RING)), "run across"),
        (lines([["source", *(a for a, _ in RING)], ["target", *(b for _, b in RING)]]), "run across"),
        (lines([range(len(RING)), *np.transpose(RING)]), "run across"),
        (lines(map(uneven_neighbours, range(N))), "adjacency list"),
        (lines(([node, *((node + np.arange(1, 4)) % N)] for node in range(N)), " "), "adjacency list"),
        (lines([(N, len(RING)), *RING], " "), "size line"),
        (lines([(N, N, len(RING)), *((*edge, 1) for edge in RING)], " "), "size line"),
        (lines([(a + 1, b + 1) for a, b in RING]), "edges seem to count from 1"),
        (lines([(f"{a}.0", b) for a, b in RING]), "'0.0' is not '0'"),
    ],
    ids=lambda value: value[:16],
)
@pytest.mark.parametrize("missing", ["error", "drop"])
def test_what_is_no_list_of_edges_is_named(tmp_path, edges, phrase, missing):
    try:
        said = warnings_of(ring(tmp_path, edges=edges, missing=missing))
    except ValueError as error:
        said = [str(error)]
    assert phrase in said[0]


def test_a_column_that_numbers_the_edges_is_not_an_end(tmp_path):
    numbered = lines((row, *edge) for row, edge in enumerate(RING))
    advised = ring(tmp_path, edges=numbered, source="column2", target="column3", weight=None)
    assert ring(tmp_path, edges=",0,1\n" + numbered, header=True).hash == advised.hash
    with refused("dataset.header=true"):
        ring(tmp_path, edges="edge_id,paper,cites\n" + numbered)
    assert ring(tmp_path, edges="edge_id,paper,cites\n" + numbered, header=True).hash == advised.hash
    assert ring(tmp_path).hash == advised.hash


def test_a_graph_of_isolated_nodes_gets_a_warning(tmp_path):
    assert "38 of the 40 nodes have no neighbour" in warnings_of(ring(tmp_path, edges="1,2\n"))[0]


def test_an_unknown_header_never_becomes_nodes(tmp_path):
    with refused("dataset.header=true"):
        read(tmp_path, edges="paper,cites\na,b\nb,z\n", missing="add")
    assert read(tmp_path, edges="paper,cites\na,b\nb,z\n", missing="add", header=True).ids == ["a", "b", "c", "z"]


def test_added_nodes_have_no_say_in_the_treatment(tmp_path):
    words = {f"w{word}": (np.arange(N) % 8 == word).astype(int) for word in range(8)}
    graph = ring(
        tmp_path,
        table(x=None, kind=["ab"[node // 20] for node in range(N)], **words),
        lines([*RING, (0, 99)]),
        missing="add",
    )
    assert graph.treatment["kind"] == "rows" and dense(graph.features).sum(axis=1).tolist() == [2] * N + [0]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("Unnamed: 0.1", [node * 3 % 17 for node in range(N)], "row index"),
        ("seq", range(1, N + 1), "row index"),
        ("customerID", range(500, 500 + 7 * N, 7), "second id"),
        ("phone", range(55500000, 55500000 + 997 * N, 997), "second id"),
        ("seen", [f"2021-03-0{1 + node % 4} 10:00" for node in range(N)], "dates"),
        ("seen", [f"3/{1 + node % 4}/21" for node in range(N)], "dates"),
        ("seen", [f"{1 + node % 4} March 2021" for node in range(N)], "dates"),
        ("created_at", [1600000000 + 86400 * (node % 9) for node in range(N)], "dates"),
        ("joined", [44265 + node % 9 for node in range(N)], "dates"),
        ("seen", [20210301 + node % 4 for node in range(N)], "dates"),
    ],
)
def test_a_column_that_is_no_feature_is_left_out_until_it_is_asked_for(tmp_path, name, cells, reason):
    graph = ring(tmp_path, table(**{name: cells}))
    assert graph.facts["features"] == 1 and noted(graph, f"{name!r} is not a feature") and noted(graph, reason)
    assert ring(tmp_path, table(**{name: cells}), features=[f"+{name}"]).facts["features"] > 1


def test_columns_that_only_resemble_those_stay(tmp_path):
    kept = {"salary": range(30000, 30000 + 811 * N, 811), "rank": range(1, N + 1), "train": [0, 1] * (N // 2)}
    graph = ring(tmp_path, table(year=[1990 + node % 7 for node in range(N)], **kept))
    assert (graph.facts["features"], graph.splits, warnings_of(graph)) == (5, (), [])


@pytest.mark.parametrize("cells", [[name.upper() for name in CLASSES], [int(name == "red") for name in CLASSES]])
def test_a_column_that_gives_the_label_away_is_named(tmp_path, cells):
    assert "'hint'" in warnings_of(ring(tmp_path, table(hint=cells)))[0]


PART = ["train"] * 10 + ["valid"] * 12 + ["Test"] * 18


@pytest.mark.parametrize(
    "columns",
    [
        {"fold": PART},
        {f"is_{part}": [int(cell == part) for cell in PART] for part in set(PART)},
        {part: ["x" if cell == part else "" for cell in PART] for part in set(PART)},
        {"split_0": PART, "split_1": PART[::-1]},
    ],
)
def test_a_split_is_found_in_any_form_and_is_never_a_feature(tmp_path, columns):
    graph = ring(tmp_path, table(**columns))
    without = ring(tmp_path, table(**columns), split=None)
    assert {(len(s.train), len(s.val), len(s.test)) for s in graph.splits} == {(10, 12, 18)}
    assert len(graph.splits) == (2 if "split_1" in columns else 1)
    assert (without.splits, without.hash) == ((), graph.hash)
    assert graph.facts["features"] == 1


@pytest.mark.parametrize(
    ("columns", "phrases"),
    [
        ({"label": ["['a', 'b']", "['a']"] * 20}, ["line 2", "problem=multilabel"]),
        ({"label": ["a;b", "b;c", "c;a", "a;c"] * 10}, ["problem=multilabel"]),
        ({"label": ["0", "1", "0 1", "1"] * 10}, ["line 4", "problem=multilabel"]),
        ({"label": range(1000, 1000 + 13 * N, 13)}, ["regression"]),
        ({"label": [*CLASSES[:-1], "gren"]}, ["line 41", "'gren'", "'green'"]),
        ({"label": None, **{name: [name == own for own in CLASSES] for name in set(CLASSES)}}, ["one-hot label"]),
        ({"fold": [*PART[:-1], "tst"]}, ["line 41", "'tst'"]),
        ({"train_mask": [1] * N, "test_mask": [0, 1] * 20}, ["line 3", "'train_mask' and 'test_mask'"]),
        ({"v": ["[0.5, 1]"] * (N - 1) + ["[0.5]"]}, ["line 41", "has 1 number, and not 2"]),
        ({"v": ["[0.5 1. ... 2.]"] * N}, ["line 2", "cut short"]),
    ],
)
def test_a_bad_column_is_refused_by_name(tmp_path, columns, phrases):
    with refused(*phrases):
        ring(tmp_path, table(**columns))


@pytest.mark.parametrize(
    "names", [("(0, 5]", "(5, 9]"), ("Arts; Crafts", "Arts; Music"), ("Paris, France", "Lyon, France"), ("C", "C++")]
)
def test_a_class_may_have_any_name(tmp_path, names):
    assert set(ring(tmp_path, table(label=names * 20)).label_names) == set(names)


@pytest.mark.parametrize(
    "split",
    [
        FractionSplit(name="fraction", train=0.6, val=0.2, seed=0, count=1),
        KFoldSplit(name="kfold", count=5, val=0.1, seed=0),
    ],
)
def test_a_class_too_small_to_split_is_trained_on(tmp_path, caplog, monkeypatch, split):
    monkeypatch.setattr("gcn_runner.console.LOGGER.propagate", True)
    splits = classification(ring(tmp_path, table(label=[*CLASSES[:-1], "violet"]))).draw_splits(split)
    assert all(N - 1 in one.train and len(one.train) + len(one.val) + len(one.test) == N for one in splits)
    assert "Too small to test" in caplog.text and "'violet'" in caplog.text


@pytest.mark.parametrize("form", ["[{}, {}]", "[ {}  {}]", "({}, {})", "{} {}", "{},{}", "{};{}", "tensor([{}, {}])"])
def test_a_vector_in_a_cell_is_features(tmp_path, form):
    graph = ring(tmp_path, table(x=[form.format(value, -value) for value in X]), scaling="none")
    assert np.allclose(graph.features, np.column_stack([X, -X]))


def test_lists_of_feature_numbers_are_read_as_such_and_keep_their_width(tmp_path):
    lists = [list(range(node % 5, 9, 1 + node % 3)) for node in range(N)]
    graph = ring(tmp_path, table(x=[",".join(map(str, numbers)) for numbers in lists]), scaling="none")
    assert [np.flatnonzero(row).tolist() for row in dense(graph.features)] == lists
    new = read(tmp_path, 'id,x\n0,"[2, 70]"\n1,[3]\n', "", json.loads(json.dumps(graph.treatment)))
    assert (dense(new.features) == np.eye(9)[2:4]).all()


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("f.json", '\ufeff{"c": [5, 1.5], "a": [1, 2], "b": [3, 4], "z": [0, 0]}', [[1, 2], [3, 4], [5, 1.5]]),
        ("f.json", '{"a": [0], "b": [1, 0], "c": []}', [[1, 0], [1, 1], [0, 0]]),
        ("f.txt", "c 5 6\na 1 2\nb 3 4\n", [[1, 2], [3, 4], [5, 6]]),
        ("f.csv", "label,ID,u\np,c,5\np,a,1\n", [[1], [0], [5]]),
    ],
)
def test_a_feature_file_is_joined_by_id(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content, "utf-8")
    graph = read(tmp_path, feature_file=tmp_path / name, scaling="none")
    assert dense(graph.features).tolist() == expected and bool(warnings_of(graph)) == (name == "f.csv")


@pytest.mark.parametrize(
    ("other", "value"), [("0.5", 1.2), ("0,5", 1200), ("1.234,5", 1200), ("1,234.5", 1.2), ("1.234.567", 1200)]
)
def test_one_column_settles_the_decimal_mark_of_all(tmp_path, other, value):
    graph = read(tmp_path, f"id;label;a;b\n0;p;1.200;{other}\n1;q;35;7\n", "", scaling="none")
    assert graph.features[0, 0] == np.float32(value)


@pytest.mark.parametrize(
    "rows",
    [
        lines(zip(range(N), X, CLASSES, strict=True), "\t"),
        lines(zip(range(N), CLASSES, X, strict=True)),
        "# Made by hand\n# Node Value Class\n" + "".join(f"{i:4} {X[i]:8} {CLASSES[i]:>7}\n" for i in range(N)),
        "# three columns here\n" + lines(zip(range(N), X, CLASSES, strict=True), " "),
    ],
    ids=range(4),
)
def test_a_node_table_needs_no_header(tmp_path, rows):
    graph = ring(tmp_path, rows, scaling="none")
    assert labels_of(graph) == CLASSES and np.allclose(graph.features, X[:, None])


def test_a_matrix_takes_text_ids_in_the_order_of_the_node_table(tmp_path):
    (tmp_path / "n.csv").write_text("id,label\nc,p\na,q\nb,p\n")
    (tmp_path / "e.mtx.gz").write_bytes(
        gzip.compress(b"%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 3\n")
    )
    assert edges_of(load("csv", tmp_path, nodes=tmp_path / "n.csv", edges=tmp_path / "e.mtx.gz")) == {("b", "c"): 1}


def test_long_lines_are_refused_for_what_they_are(tmp_path):
    with refused("holds JSON"):
        read(tmp_path, json.dumps([{"id": node, "x": [0] * 100} for node in range(900)]))
    with refused("line 2", "2,000,000 characters"):
        read(tmp_path, "id,label\n" + "a," * 1_100_000)


def test_a_packed_file_counts_at_its_unpacked_size(tmp_path, monkeypatch):
    (path := tmp_path / "nodes.csv.gz").write_bytes(gzip.compress(b"id,label\n" + b"a,p\n" * 5000))
    monkeypatch.setitem(limits.MOST, "bytes", 10_000)
    with refused("past the limit of 10,000 bytes"):
        load("csv", tmp_path, nodes=path, edges=path)
    path.write_bytes(path.read_bytes()[:40])
    with refused("damaged"):
        load("csv", tmp_path, nodes=path, edges=path)


def test_a_first_row_with_a_class_of_its_own_is_still_a_node(tmp_path):
    graph = ring(tmp_path, lines(zip(range(N), X, ["violet", *CLASSES[1:]], strict=True)))
    assert (graph.nodes, labels_of(graph)[0]) == (N, "violet")


def test_where_no_labels_are_needed_unusable_ones_are_passed_over(tmp_path):
    graph = ring(tmp_path, table(label=X + 0.001), labelled=False)
    assert (graph.label_names, graph.facts["features"]) == ((), 1) and "problem=regression" in warnings_of(graph)[0]
