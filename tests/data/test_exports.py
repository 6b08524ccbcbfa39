"""Tables as other programs export them: pandas, Dask, Spark, Cytoscape and Fortran; and input past the limits."""

import gzip
import json
import tracemalloc

import duckdb
import numpy as np
import pandas as pd
import pytest
from tables import CASES, CLASSES, NODES, dense, edges_of, labels_of, load, noted, read, refused, warnings_of

from gcn_runner.data import limits
from gcn_runner.data.readers.in_memory import from_python

NUMBERED = "id,label\n0,p\n1,q\n2,p\n3,q\n"


def case(name, nodes="nodes.csv", edges="edges.csv", **settings):
    return load("csv", CASES, nodes=CASES / name / nodes, edges=CASES / name / edges, **settings)


def size(graph):
    return [graph.facts[key] for key in ("nodes", "edges", "features", "classes")]


def with_edges(folder, name, text, **settings):
    (folder / "nodes.csv").write_text(NODES)
    (folder / name).write_text(text)
    return load("csv", folder, nodes=folder / "nodes.csv", edges=folder / name, **settings)


def matrix(folder, field, value):
    return with_edges(folder, "e.mtx", f"%%MatrixMarket matrix coordinate {field} general\n% 2D\n3 3 1\n1 2 {value}\n")


def test_a_fortran_exponent_is_read():
    graph = case("mtx-d-exponent", "n.csv", "e.mtx")
    assert set(edges_of(graph).values()) == {250}


@pytest.mark.parametrize("value", ["2.5d2", "25.D1", "+250", "2500e-1", "250 1999"])
def test_a_matrix_entry_may_be_written_in_any_way(tmp_path, value):
    assert edges_of(matrix(tmp_path, "real", value)) == {("a", "b"): 250}


@pytest.mark.parametrize(
    ("field", "value"), [("real", "2,5"), ("real", "2.5+02"), ("real", "2km"), ("real", "1_0"), ("integer", "2.5")]
)
def test_a_matrix_entry_is_never_read_in_part(tmp_path, field, value):
    with refused("line 4", value):
        matrix(tmp_path, field, value)


def test_a_first_edge_that_may_be_pandas_header_gets_a_warning():
    (warning,) = warnings_of(case("pandas-header"))
    assert "line 1" in warning and "dataset.header=true" in warning
    assert size(case("pandas-header", header=True)) == [48, 100, 3, 3]
    assert warnings_of(case("pandas-header", header=False)) == []


@pytest.mark.parametrize("edges", ["0,1\n2,3\n1,0\n", "0 1\n2 3\n", "# by hand\n0,1\n2,3\n"])
def test_a_first_edge_that_is_surely_one_gets_no_warning(tmp_path, edges):
    graph = read(tmp_path, NUMBERED, edges)
    assert edges_of(graph) == {("0", "1"): 1, ("2", "3"): 1} and warnings_of(graph) == []


def test_pandas_header_is_known_above_an_index_or_above_text_ids(tmp_path):
    assert case("pandas-header-index").hash == case("pandas-header", header=True).hash
    assert edges_of(read(tmp_path, edges="0,1\na,b\n")) == {("a", "b"): 1}


def test_pandas_header_never_becomes_a_node(tmp_path):
    with refused("no id column"):
        read(tmp_path, "0,1\na,p\nb,q\nc,p\n")
    assert read(tmp_path, "0,1\na,p\nb,q\nc,p\n", id="0", label="1").ids == ["a", "b", "c"]


def test_an_unnamed_index_holds_the_ids_unless_another_column_could(tmp_path):
    assert read(tmp_path, NODES.removeprefix("id")).hash == read(tmp_path).hash
    with refused("no id column"):
        read(tmp_path, ",paper,label\n0,2,p\n1,0,q\n2,1,p\n", "0,2\n")


def test_a_number_that_names_each_node_is_no_feature():
    graph = load("file", CASES, path=CASES / "numeric-id-feature" / "g.graphml", label="group")
    assert size(graph) == [48, 100, 3, 3] and noted(graph, "'name'")


@pytest.mark.parametrize("name", ["name", "Node", "userid", "SUID", "__null_dask_index__"])
def test_such_a_number_is_no_feature_in_a_table_either(tmp_path, name):
    rows = "".join(f"{node},{'pq'[node % 2]},{100 + 37 * node}\n" for node in range(12))
    assert noted(read(tmp_path, f"id,label,{name}\n{rows}", "1,2\n"), f"{name!r} is not a feature")


def test_cytoscapes_interactions_are_edges():
    graph = case("cytoscape-edges", edges="net.sif", label="group")
    assert size(graph) == [48, 100, 3, 3] and warnings_of(graph) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.sif", "b pp a c\n\nc\n"),
        ("e.sif", "a\tbinds to\tb\nb\tpd\tc\t\n"),
        ("e.csv", '"SUID","interaction","name","selected"\n"7","pp","a (pp) b","false"\n"8","pd","b (pd) c","false"\n'),
    ],
)
def test_each_of_cytoscapes_forms_is_read(tmp_path, name, text):
    assert edges_of(with_edges(tmp_path, name, text)) == {("a", "b"): 1, ("b", "c"): 1}


def test_the_advice_for_a_relation_between_the_ends_works(tmp_path):
    triples = "a,likes,b\nb,knows,c\na,likes,b\n"
    with refused("dataset.target=column3 dataset.weight=null"):
        read(tmp_path, edges=triples)
    assert read(tmp_path, edges=triples, target="column3", weight=None).hash == read(tmp_path).hash


def test_a_failed_export_and_a_row_of_sums_get_a_warning(tmp_path):
    assert "edges.csv is empty" in warnings_of(read(tmp_path, edges=""))[0]
    assert "'Total', is a node" in warnings_of(read(tmp_path, NODES + "Total,\n"))[0]


def test_dasks_index_is_no_feature():
    assert case("parquet-dask-index", "n.parquet", "e.csv").treatment["columns"] == ["f"]


def test_a_null_in_a_list_is_a_blank():
    graph = case("parquet-list-null", "n.parquet", "e.csv", scaling="none")
    np.testing.assert_allclose(dense(graph.features)[:4], [[0, 1], [0.37, 0.5], [0, 0], [1.11, 0]])


@pytest.mark.parametrize("blank", ["None", "null", "NA", "<NA>", "nan", "n/a"])
def test_a_blank_in_a_list_may_be_written_in_any_way(tmp_path, blank):
    values = read(tmp_path, f'id,label,v\na,p,"[1.5, {blank}]"\nb,q,"[2, 3]"\n', "", scaling="none")
    assert dense(values.features).tolist() == [[1.5, 0], [2, 3]]
    sets = read(tmp_path, f'id,label,v\na,p,"[2, 0, {blank}]"\nb,q,[1]\n', "", scaling="none")
    assert dense(sets.features).tolist() == [[1, 0, 1], [0, 1, 0]]


def parquet(path, query, options=""):
    duckdb.execute(f"COPY ({query}) TO '{path}' (FORMAT parquet {options})")
    return path


def with_nodes(folder, nodes, edges="0,2\n", **settings):
    (folder / "edges.csv").write_text(edges)
    return load("csv", folder, nodes=nodes, edges=folder / "edges.csv", scaling="none", **settings)


ROWS = "SELECT i AS id, ['New York', 'q', NULL][i % 3 + 1] AS label, i / 2 AS x FROM range(6) AS rows(i)"


def test_a_parquet_folder_is_one_table_with_its_partitions_as_columns(tmp_path):
    folder = parquet(tmp_path / "nodes", ROWS, ", PARTITION_BY label")
    (folder / "_SUCCESS").touch()
    (folder / ".part.parquet").write_text("a checksum")
    graph = with_nodes(tmp_path, folder)
    assert labels_of(graph) == ["New York", "q", None] * 2
    assert graph.hash == with_nodes(tmp_path, parquet(tmp_path / "one.parquet", ROWS)).hash


def test_a_folder_that_is_not_one_table_is_refused(tmp_path):
    parquet(tmp_path / "nodes.parquet", ROWS)
    parquet(tmp_path / "edges.parquet", "SELECT 0 AS source, 1 AS target")
    with refused("differ in the columns", "dataset.nodes"):
        with_nodes(tmp_path, tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with refused("old rows"):
        with_nodes(tmp_path, tmp_path)


def test_pandas_unnamed_index_in_parquet_holds_the_ids(tmp_path):
    stored = parquet(tmp_path / "n.parquet", f"SELECT label, x, 'n' || id AS __index_level_0__ FROM ({ROWS})")
    graph = with_nodes(tmp_path, stored, "n0,n2\n")
    assert edges_of(graph) == {("n0", "n2"): 1} and graph.treatment["columns"] == ["x"]

    features = parquet(tmp_path / "f.parquet", "SELECT i * 3 AS z, 'n' || i AS __index_level_0__ FROM range(6) t(i)")
    joined = with_nodes(tmp_path, stored, "n0,n2\n", feature_file=features)
    assert dense(joined.features)[:, 1].tolist() == [0, 3, 6, 9, 12, 15]


@pytest.mark.parametrize("name", [None, "id"])
def test_an_index_that_pandas_only_describes_holds_the_ids(tmp_path, name):
    index = {"kind": "range", "name": name, "start": 10, "stop": 22, "step": 2}
    metadata = f", KV_METADATA {{pandas: '{json.dumps({'index_columns': [index]})}'}}"
    path = parquet(tmp_path / "n.parquet", f"SELECT label, x FROM ({ROWS})", metadata)
    graph = with_nodes(tmp_path, path, "10,20\n")
    assert graph.ids == ["10", "12", "14", "16", "18", "20"] and dense(graph.features)[-1] == 2.5


def test_a_frame_is_read_as_its_csv_is(tmp_path):
    nodes = pd.DataFrame(
        {
            "id": [1.0, 2.0, None, 3.0],
            "label": [True, False, None, True],
            "count": pd.array([4, None, None, 9], "Int64"),
            "soil": pd.Categorical(["loam", "sand", None, None]),
            "vector": [[1, 0.5], np.array([2, 3]), None, None],
            "half": np.array([0.5, 0.25, np.nan, 2], np.float32),
        }
    )
    edges = pd.DataFrame({"source": [1, 2], "target": np.array([2, 3], np.uint8), "weight": [0.5, 2]})
    as_text = (
        'id,label,count,soil,vector,half\n1,True,4,loam,"[1, 0.5]",0.5\n2,False,,sand,"[2, 3]",0.25\n3,True,9,,,2\n'
    )
    assert from_python((nodes, edges), "frames", CLASSES).hash == read(tmp_path, as_text, edges.to_csv()).hash
    with refused("iloc[3]", "is also on iloc[0]"):
        from_python((nodes.assign(id=[1, 2, None, 1]), edges), "frames", CLASSES)


def test_a_feature_file_that_goes_unused_is_named(tmp_path):
    path = tmp_path / "f.json"
    path.write_text('{"a": [0], "b": [1, 0], "c": [2]}')
    nodes = "id,label,days\na,p,1\nb,q,2\nc,p,4\n"
    graph = read(tmp_path, nodes, feature_file=path, features=["days"])
    (warning,) = warnings_of(graph)
    assert "f.json" in warning and "dataset.features=[days,features]" in warning
    assert "f.json" in warnings_of(read(tmp_path, nodes, saved=graph.treatment, feature_file=path))[0]
    advised = read(tmp_path, nodes, feature_file=path, features=["days", "features"])
    assert advised.facts["features"] == 4 and warnings_of(advised) == []


@pytest.mark.parametrize("depth", [2, 600, 100_000])
def test_nested_json_is_refused(tmp_path, depth):
    path = tmp_path / "f.json"
    path.write_text('{"a": ' + "[" * depth + "]" * depth + "}")
    with refused("f.json", "list of numbers"):
        read(tmp_path, feature_file=path)


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    nodes = pd.DataFrame({"label": ["p", "q"], "x": pd.Series([endless, None], dtype=object)})
    with refused("20 lists within each other"):
        from_python((nodes, pd.DataFrame({"u": [0], "v": [1]})), "frames", CLASSES)


@pytest.mark.parametrize("name", ["e.csv.gz", "e.mtx.gz", "e.sif.gz"])
def test_an_endless_line_is_refused_before_it_is_unpacked(tmp_path, name):
    million = gzip.compress(b"1" * 1_000_000)
    (tmp_path / name).write_bytes(million * 100 + b"reading so far would find this damaged")
    (tmp_path / "nodes.csv").write_text(NODES)
    tracemalloc.start()
    with refused("line 1 is past the limit of 2,000,000 characters"):
        load("csv", tmp_path, nodes=tmp_path / "nodes.csv", edges=tmp_path / name)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 80_000_000


def test_a_table_past_the_limit_of_columns_is_refused(tmp_path):
    cells = ",1" * limits.MOST_COLUMNS
    with refused("100,000 columns"):
        read(tmp_path, f"a{cells}\nb{cells}\n")
