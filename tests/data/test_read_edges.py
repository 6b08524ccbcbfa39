"""Edge tables: repeats, directions, weights and headers."""

import pytest
from tables import EDGES, edges_of, noted, read, refused

PATH = {("a", "b"): 1, ("b", "c"): 1}


def test_a_pair_listed_again_is_one_edge_and_is_counted(tmp_path):
    graph = read(tmp_path, edges="source,target\na,b\nb,a\na,b\n")
    assert edges_of(graph) == {("a", "b"): 1}
    assert graph.notes[-1] == (
        "3 listed edges became 1 undirected edge: 1 repeat merged, 1 pair listed both ways and merged, "
        "1 isolated node kept."
    )


def test_a_pair_keeps_its_largest_weight_and_zero_is_no_edge(tmp_path):
    graph = read(tmp_path, edges="source,target,weight\na,b,2\nb,a,5\na,b,3\nb,c,0\n")
    assert edges_of(graph) == {("a", "b"): 5}
    assert noted(graph, "largest weight for 1 pair") and noted(graph, "1 edge of weight 0")


def test_directed_edges_are_symmetrized_and_self_loops_kept(tmp_path):
    graph = read(tmp_path, edges="source,target,weight\nb,a,2\nc,c,3\n")
    assert graph.adjacency.toarray().tolist() == [[0, 2, 0], [2, 0, 0], [0, 0, 3]]
    assert noted(graph, "1 one-way edge symmetrized, 1 self-loop kept, 1 isolated node kept")


@pytest.mark.parametrize("edges", ["", "source,target\n", "source,target,weight\n"])
def test_a_graph_may_have_no_edges(tmp_path, edges):
    graph = read(tmp_path, edges=edges)
    assert graph.adjacency.shape == (3, 3) and graph.adjacency.nnz == 0 and noted(graph, "no edges")


@pytest.mark.parametrize(
    ("edges", "settings"),
    [
        ("a,b\nb,c\n", {}),
        ("a b\nb c\n", {}),
        ("a  b\n  b \t c \n", {}),
        ("a b\nb  c\n", {}),
        ("# one, two, three\n# source target\na b\n# a c\nb c\n", {}),
        ("#source,target\na,b\nb,c\n", {}),
        ("a,b,{}\nb,c,{'kind': 'x', 'weight': 1}\n", {}),
        ("source,target,data\na,b,\"{'kind': 'x', 'weight': 1}\"\nb,c,{}\n", {}),
        ("source,target,kind,data\na,b,x,{}\nb,c,y,{}\n", {}),
        ("a\tb\t{'kind': 'x y', 'year': 1}\nb\tc\t{'kind': 'x', 'weight': 1}\n", {}),
        ("Roads\na b\nb c\n", {}),
        ("# Nodes: 3, edges: 2\n# FromNodeId\tToNodeId\na\tb\nb\tc\n", {}),
        ("% from a survey\na b\nb c\n", {}),
        ("node_1,node_2\na,b\nb,c\n", {}),
        ("Kind,To,From\nx,a,b\ny,b,c\n", {}),
        ("paper,cites\na,b\nb,c\n", {"header": True}),
        ("a,c\na,b\nb,c\n", {"header": True}),
        (",0,1\n0,a,b\n1,b,c\n", {"header": True}),
        ("year,paper,cites\n1990,a,b\n1991,b,c\n", {"source": "paper", "target": "cites"}),
        ("a,b,-1\nb,c,7\n", {"weight": None}),
    ],
)
def test_with_any_header_or_none_no_edge_is_lost(tmp_path, edges, settings):
    assert edges_of(read(tmp_path, edges=edges, **settings)) == PATH


def test_without_a_header_the_third_column_is_the_weight(tmp_path):
    graph = read(tmp_path, edges="a;b;1,5\nb;c;2\n")
    assert edges_of(graph) == {("a", "b"): 1.5, ("b", "c"): 2} and noted(graph, "column 3 is its weight")


def test_a_column_of_another_name_is_a_weight_only_on_request(tmp_path):
    edges = "source,target,km\na,b,4\nb,c,9\n"
    graph = read(tmp_path, edges=edges)
    assert edges_of(graph) == PATH and noted(graph, "To use 'km', set dataset.weight")
    assert edges_of(read(tmp_path, edges=edges, weight="km")) == {("a", "b"): 4, ("b", "c"): 9}


@pytest.mark.parametrize("weight", ["-1", "NaN", "inf", "1e40", "heavy", "1_0", ""])
def test_a_bad_weight_is_refused_with_file_line_and_value(tmp_path, weight):
    shown = repr(weight) if weight else "blank"
    with refused("edges.csv, line 4", f"the weight is {shown}"):
        read(tmp_path, edges=f"source,target,weight\na,b,1\n\nb,c,{weight}\n")


@pytest.mark.parametrize(
    ("edges", "phrases"),
    [
        (EDGES + "c,z\nz,a\n", ["edges.csv, line 4", "'z' is not an id in nodes.csv", "2 edges in all"]),
        (EDGES + "c,7.0\n", ["'7.0'", "matched as typed"]),
        ("paper,cites\na,b\n", ["line 1", "'paper'", "dataset.header=true"]),
        ("a,node2\nb,c\n", ["line 1", "'node2'"]),
        (",b\nb,c\n", ["line 1", "blank"]),
        ("#REF!,b\nb,c\n", ["line 1", "'#REF!'"]),
        (EDGES + '"c,a\na,b\n', ["line 4", "quote is not closed"]),
        (EDGES + 'c,a,"\na,b\n', ["line 4", "quote is not closed"]),
        ("a-b\nb-c\n", ["one column", "dataset.separator"]),
        ("source,target,weight\na,b,1,5\n", ["line 2", "4 cells"]),
        pytest.param(EDGES + "a,b\n" * 3000 + "a,c,5\n", ["line 3004", "3 cells"], id="late long row"),
    ],
)
def test_a_bad_edge_is_refused_and_never_skipped(tmp_path, edges, phrases):
    with refused(*phrases):
        read(tmp_path, edges=edges)
