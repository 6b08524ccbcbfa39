"""Ids, labels, splits and the forms in which people save a table."""

import csv
import io
import unicodedata

import numpy as np
import pytest
from tables import (
    EDGES,
    NODES,
    ROOT,
    SAMPLES,
    dense,
    edges_of,
    labels_of,
    load,
    noted,
    read,
    refused,
    standardized,
)

from gcn_runner.data import limits

SAMPLE = [(SAMPLES / f"{name}.csv").read_text(encoding="utf-8") for name in ("nodes", "edges")]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return read(tmp_path_factory.mktemp("sample"), *SAMPLE)


def test_the_sample_has_the_values_in_its_files(sample):
    assert sample.ids == ["7", "007", "NA", "New York", "Zoë", "a", "b", "c", "p-9"]
    assert labels_of(sample) == ["mine", "farm", "mine", None, "café", "café", "farm", "mine", "farm"]
    assert edges_of(sample) == {
        ("007", "7"): 1.5,
        ("7", "p-9"): 2,
        ("NA", "p-9"): 0.25,
        ("NA", "Zoë"): 1200.5,
        ("New York", "Zoë"): 3,
        ("007", "a"): 0.5,
        ("a", "b"): 4,
    }
    (split,) = sample.splits
    assert [part.tolist() for part in (split.train, split.val, split.test)] == [[0, 1, 4], [2, 8], [5, 6, 7]]
    height = standardized([-2.25, 1.5, 3.5, 2, -0.5, 1.25, -1.75, 4.5, 0.75])
    income = standardized([35000, 1200, 480, 7300, 2650, 910, 15400, 60, np.nan])
    soil = np.eye(4)[[1, 0, 1, 3, 0, 2, 0, 1, 2], :3]
    np.testing.assert_allclose(dense(sample.features), np.column_stack([height, income, soil]), atol=1e-6)


def rewritten(text, change=lambda rows: rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(change(list(csv.reader(io.StringIO(text)))))
    return out.getvalue()


FORMS = {
    "comments": lambda text: '# A "survey, of 2020\n#\n' + text.replace("\n", "\n# a note, or two\n", 3) + "#end\n",
    "header as a comment": lambda text: "# " + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 3),
    "no last line end": str.rstrip,
    "bom": lambda text: "\ufeff" + text,
    "bom and quotes": lambda text: "\ufeff" + rewritten(text, quoting=csv.QUOTE_ALL),
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n \n,,\n", 2),
    "title": lambda text: "Survey of 2020\n\n" + text,
    "padded title": lambda text: "Survey,,\n,,\n" + text,
    "export details": lambda text: "Exported,2020-01-01\nBy,Ann\n\n" + text,
    "excel separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "upper-case header": lambda text: rewritten(text, lambda rows: [map(str.upper, rows[0]), *rows[1:]]),
    "stray spaces": lambda text: text.replace(",", " ,\xa0").replace("\n", " \n"),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "reversed rows": lambda text: rewritten(text, lambda rows: [rows[0], *rows[:0:-1]]),
    "reversed columns": lambda text: rewritten(text, lambda rows: [row[::-1] for row in rows]),
    "pandas index": lambda text: rewritten(text, lambda rows: [[i or "", *row] for i, row in enumerate(rows)]),
    "typographic minus": lambda text: text.replace(",-", ",−"),
}


@pytest.mark.parametrize("form", FORMS)
def test_another_form_gives_the_same_graph(tmp_path, sample, form):
    graph = read(tmp_path, *map(FORMS[form], SAMPLE))
    assert (graph.ids, graph.hash, graph.splits[0].hash) == (sample.ids, sample.hash, sample.splits[0].hash)


@pytest.mark.parametrize("separator", ["auto", "space"])
def test_a_blank_cell_between_spaces_is_kept(tmp_path, sample, separator):
    assert read(tmp_path, *(rewritten(text, delimiter=" ") for text in SAMPLE), separator=separator).hash == sample.hash


def test_an_accent_matches_however_it_is_stored(tmp_path, sample):
    assert read(tmp_path, SAMPLE[0], unicodedata.normalize("NFD", SAMPLE[1])).hash == sample.hash


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_a_setting_that_the_error_names(tmp_path, sample, encoding):
    files = [text.encode(encoding) for text in SAMPLE]
    with refused("nodes.csv is not utf-8 text", f"dataset.encoding={encoding}"):
        read(tmp_path, *files)
    assert read(tmp_path, *files, encoding=encoding).hash == sample.hash


def test_a_path_is_never_a_pattern(tmp_path):
    folder = tmp_path / "it's [a] *é=1"
    folder.mkdir()
    assert read(folder).nodes == 3


def test_quoted_cells_are_kept_as_typed(tmp_path):
    graph = read(tmp_path, 'id,label\n"a,1","Arts, Crafts"\n"say ""b""",=1+1\n', '"a,1","say ""b"""\n')
    assert (graph.ids, graph.label_names) == (["a,1", 'say "b"'], ("=1+1", "Arts, Crafts"))
    assert graph.facts["edges"] == 1


def test_columns_can_be_named(tmp_path):
    nodes = "Paper,Topic,Fold,label\na,p,train,1\nb,q,train,2\nc,p,test,3\n"
    graph = read(tmp_path, nodes, id="paper", label="Topic", split="fold")
    assert labels_of(graph) == ["p", "q", "p"]
    assert graph.splits[0].test.tolist() == [2]
    assert graph.treatment["columns"] == ["label"]


def test_the_columns_that_were_found_are_reported(tmp_path):
    assert noted(read(tmp_path, NODES.replace("id,label", "Node ID,y")), "'Node ID' is the id, 'y' is the label")


def test_nodes_without_labels_stay_in_the_graph_and_out_of_the_split(tmp_path):
    known = {0: "p,train", 1: "q,train", 2: "p,test"}
    nodes = "id,label,split\n" + "".join(f"{node},{known.get(node, ',test')}\n" for node in range(300))
    graph = read(tmp_path, nodes, "0,299\n")
    assert (graph.nodes, graph.facts["unlabelled"], graph.label_names) == (300, 297, ("p", "q"))
    assert (graph.splits[0].train.tolist(), graph.splits[0].test.tolist()) == ([0, 1], [2])
    assert edges_of(graph) == {("0", "299"): 1}


def test_a_label_is_a_class_until_it_is_named_as_unlabelled(tmp_path):
    graph = read(tmp_path, NODES + "d,NA\n")
    assert graph.label_names == ("NA", "p", "q") and noted(graph, "dataset.unlabelled")
    assert labels_of(read(tmp_path, NODES + "d,NA\ne,-1\n", unlabelled=["NA", -1]))[3:] == [None, None]


def test_slips_of_typing_are_pointed_out(tmp_path):
    graph = read(tmp_path, NODES + "d,P\nTotal,\n")
    assert noted(graph, "'P' and 'p' are two classes") and noted(graph, "'Total', is a node")


def test_a_split_that_is_switched_off_is_not_a_feature(tmp_path):
    graph = read(tmp_path, "id,label,Split\na,p,1\nb,q,2\nc,p,3\n", split=None)
    assert (graph.splits, graph.treatment) == ((), {"kind": "identity"})


def test_a_split_without_test_nodes_tests_on_the_rest(tmp_path):
    (split,) = read(tmp_path, "id,label,split\na,p,Train\nb,q,VALID\nc,p,\n").splits
    assert [part.tolist() for part in (split.train, split.val, split.test)] == [[0], [1], [2]]


@pytest.mark.parametrize(
    ("nodes", "settings", "phrases"),
    [
        (NODES + "\nb,p\n", {}, ["nodes.csv, line 6", "'b' is also on line 3"]),
        ('Title\nid,label\na,"two\nlines"\na,q\n', {}, ["line 5", "also on line 3"]),
        (NODES + ",p\n", {}, ["line 5", "is blank"]),
        (NODES + "d,p;q\n", {}, ["line 5", "'p;q'", "problem=multilabel"]),
        (NODES + "d,p|q\n", {}, ["line 5", "'p|q'", "problem=multilabel"]),
        (NODES.replace("q", "p"), {}, ["only one class, 'p'", "at least two"]),
        ("id,label\na,\nb,\nc,\n", {}, ["no labels"]),
        ("id,label\n" + "".join(f"{i},{i}.5\n" for i in range(30)), {}, ["problem=regression"]),
        ("id,label,split\na,p,train\nb,q,tst\n", {}, ["line 3", "'tst'", "dataset.split=null"]),
        (NODES + "d,p,1\n", {}, ["line 5", "3 cells", "2 columns"]),
        (NODES + "d\n", {}, ["line 5", "1 cell,"]),
        (NODES.replace("b,q", 'b,"q'), {}, ["line 3", "quote is not closed"]),
        (NODES.replace(",", ";").replace(";q", ';"q'), {}, ["quote", "not closed"]),
        ("id,label,x,x\na,p,1,2\n", {}, ["line 1", "two columns are named 'x'"]),
        ("id,topic\na,p\n", {}, ["no label column", "'id', 'topic'", "dataset.label"]),
        (NODES, {"id": "key"}, ["no column 'key'", "dataset.id"]),
        (NODES, {"id": "label"}, ["dataset.id and dataset.label"]),
        (NODES, {"encoding": "utf-9"}, ["not a text encoding"]),
        ("id,label\n", {}, ["no nodes"]),
        ("", {}, ["is empty"]),
    ],
)
def test_a_bad_node_table_is_refused_with_the_cause(tmp_path, nodes, settings, phrases):
    with refused(*phrases):
        read(tmp_path, nodes, **settings)


def test_missing_files_are_refused(tmp_path):
    with refused("dataset.nodes=nodes.csv dataset.edges=edges.csv"):
        load("csv", tmp_path)
    with refused("absent.csv", "No such file", "dataset.edges"):
        load("csv", tmp_path, nodes=SAMPLES / "nodes.csv", edges=tmp_path / "absent.csv")
    with refused("Cannot read", "dataset.nodes"):
        load("csv", tmp_path, nodes=tmp_path, edges=SAMPLES / "edges.csv")


def test_a_file_past_the_limit_is_refused_by_its_size(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MOST["bytes"] + 1)  # a hole, which takes no space
    with refused("huge.csv is past the limit of 20,000,000,000 bytes"):
        load("csv", tmp_path, nodes=SAMPLES / "nodes.csv", edges=tmp_path / "huge.csv")
    (tmp_path / "huge.csv").unlink()


@pytest.mark.parametrize("unit", ["nodes", "edges"])
def test_rows_past_the_limit_are_refused(tmp_path, monkeypatch, unit):
    monkeypatch.setitem(limits.MOST, unit, 100)
    nodes = NODES + "".join(f"{node},p\n" for node in range(200))
    with refused(f"{unit}.csv is past the limit of 100 {unit}"):
        read(tmp_path, nodes, EDGES + "a,b\n" * 200)


def test_tables_that_cannot_fit_in_memory_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("gcn_runner.machine.free_memory", lambda: 10_000)
    with refused("edges.csv needs about", "memory"):
        read(tmp_path, edges=EDGES + "a,b\n" * 500)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_graph_in_a_random_dialect_reads_back(tmp_path, seed):
    rng = np.random.default_rng(seed)
    pieces = ["0", "7", "NA", "é", "x y", ",", ";", '"', "'", "-", "#", "|", "\\"]
    ids = sorted({"".join(rng.choice(pieces, rng.integers(1, 4))) for _ in range(40)})
    labels = dict(zip(ids, ["p", "q", *rng.choice(["p", "q", "r", ""], len(ids) - 2)], strict=True))
    values = dict(zip(ids, rng.normal(size=len(ids)).round(4).tolist(), strict=True))
    edges = [(*map(str, rng.choice(ids, 2)), int(rng.integers(1, 40)) / 4) for _ in range(120)]
    expected = {}
    for *ends, weight in edges:
        pair = tuple(sorted(ends))
        expected[pair] = max(weight, expected.get(pair, 0))

    dialect = {"delimiter": ",;\t"[seed % 3], "lineterminator": ["\n", "\r\n"][seed % 2]}
    nodes = [("id", "label", "x"), *((node, labels[node], values[node]) for node in rng.permutation(ids))]
    header = [("source", "target", "weight")] if seed < 6 else []
    graph = read(
        tmp_path,
        rewritten("", lambda _: nodes, **dialect),
        rewritten("", lambda _: header + edges, **dialect),
        decimal="point",
    )
    assert sorted(graph.ids) == ids
    assert labels_of(graph) == [labels[node] or None for node in graph.ids]
    assert edges_of(graph) == expected
    np.testing.assert_allclose(graph.features[:, 0], standardized([values[i] for i in graph.ids]), atol=1e-6)


def test_the_example_of_the_docs_is_as_they_describe_it(tmp_path):
    folder = ROOT / "docs" / "example"
    facts = load("csv", tmp_path, nodes=folder / "nodes.csv", edges=folder / "edges.csv").facts
    assert [facts[key] for key in ("nodes", "edges", "unlabelled", "classes")] == [150, 289, 24, 3]


def test_lastfm_needs_only_its_two_paths(tmp_path, graphs_dir):
    paths = {"nodes": graphs_dir / "lastfm_asia_target.csv", "edges": graphs_dir / "lastfm_asia_edges.csv"}
    graph = load("csv", tmp_path, **paths)
    nodes, edges = (np.loadtxt(path, str, delimiter=",", skiprows=1).tolist() for path in paths.values())
    assert (graph.name, graph.nodes, graph.facts["edges"], len(graph.label_names)) == (
        "lastfm_asia",
        7624,
        27806,
        18,
    )
    assert dict(zip(graph.ids, labels_of(graph), strict=True)) == dict(nodes)
    assert edges_of(graph) == {tuple(sorted(edge)): 1 for edge in edges}
    assert graph.treatment == {"kind": "identity"}
