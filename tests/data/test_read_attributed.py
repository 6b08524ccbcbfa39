"""GraphML, GEXF, GML and node-link JSON: what their specifications allow, and what real programs write."""

import gzip
import json
import tracemalloc

import pytest
from tables import CASES, dense, edges_of, labels_of, load, noted, refused, warnings_of

from gcn_runner.data.readers.attributed import gml
from gcn_runner.data.readers.opening import LONGEST_TEXT


def case(name, **settings):
    (path,) = (CASES / name).glob("g.*")
    return load("file", CASES, path=path, **settings)


@pytest.fixture
def read(tmp_path):
    def read(name, content, saved=None, **settings):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load("file", tmp_path, saved, path=path, **{"scaling": "none", **settings})

    return read


def columns_of(graph):
    """The attributes that are features."""
    return [*graph.treatment.get("columns", ()), *graph.treatment.get("categories", ())]


def classes_by_id(graph):
    return dict(zip(graph.ids, labels_of(graph), strict=True))


# Files as programs write them.


@pytest.mark.parametrize(
    ("name", "label", "total_weight"),
    [
        ("gml-exponent", "group", 45.0001),
        ("gml-nan", "group", 100),
        ("gexf-namespace", "group", 130.52),
        ("gexf-attribute-type", "group", 130.52),
        ("graphml-undeclared-key", "auto", 152.65),
        ("graphml-untyped-key", "auto", 152.65),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_dialect_gives_the_whole_graph(name, label, total_weight):
    graph = case(name, label=label)
    assert [graph.facts[key] for key in ("nodes", "edges", "features", "classes")] == [48, 100, 3, 3]
    assert graph.adjacency.sum(dtype=float) / 2 == pytest.approx(total_weight, abs=1e-5)
    assert warnings_of(graph) == []


def test_igraphs_nan_is_a_blank():
    assert noted(case("gml-nan", label="group"), "Filled 5 blank feature values")


def test_repeated_edges_are_merged():
    assert noted(case("gml-repeated-edge", label="value"), "112 listed edges became 100 undirected edges")


@pytest.mark.parametrize("name", ["gexf-attr-label", "gexf-mixed", "gml-one-dup-caption"])
def test_the_classes_are_found_beside_captions(name):
    graph = case(name)
    assert labels_of(graph) == ["red"] * 6 + ["blue"] * 6
    assert graph.facts["edges"] == 12
    assert columns_of(graph) == []


def test_a_default_for_all_applies_to_nodes():
    assert labels_of(case("graphml-default-all")) == ["red"] * 4 + ["green"] * 4 + ["blue"] * 4


def test_a_nested_graph_joins_the_outer_one():
    graph = case("graphml-nested")
    assert (graph.nodes, graph.facts["edges"]) == (15, 14)
    assert {("na", "nb"), ("n0", "na")} <= edges_of(graph).keys()


def test_latin1_is_read_by_the_setting_that_the_refusal_offers():
    with refused("dataset.encoding=latin-1"):
        case("gml-latin1", label="value")
    assert case("gml-latin1", label="value", encoding="latin-1").ids[0] == "café0"


# Captions and drawing data.


def test_yeds_drawing_is_neither_the_label_nor_a_feature():
    with refused("no label column", "dataset.label=group"):
        case("graphml-yed-y-label")
    graph = case("graphml-yed-y-label", label="group")
    assert columns_of(graph) == []
    assert noted(graph, "drawing data are left out: 'x', 'y', 'label', 'shape_type'")


def graphml(keys, body):
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}<graph>{body}</graph></graphml>'


def graphml_of_columns(columns, id_prefix=""):
    """A graph with no edges. `columns` has a type and the values for each attribute."""
    keys = ""
    for name, (kind, _) in columns.items():
        keys += f'<key id="{id_prefix}{name}" for="node" attr.name="{name}" attr.type="{kind}"/>'
    nodes = ""
    for node in range(4):
        data = "".join(f'<data key="{id_prefix}{name}">{values[node]}</data>' for name, (_, values) in columns.items())
        nodes += f'<node id="n{node}">{data}</node>'
    return graphml(keys, nodes)


GEPHI = {
    "label": ("string", "aabb"),
    "group": ("string", "pqpq"),
    "age": ("double", [1.5, 2, 3, 4]),
    **dict.fromkeys("rgb", ("int", [0, 0, 255, 9])),
    **dict.fromkeys(["x", "y", "size"], ("float", [1.0, 2.0, 2.0, 1.0])),
}


def test_gephis_drawing_is_used_only_if_named(read):
    text = graphml_of_columns(GEPHI)
    assert columns_of(read("g.graphml", text, label="group")) == ["age"]
    assert columns_of(read("g.graphml", text, label="group", features=["-x", "-y"])) == ["age"]
    assert labels_of(read("g.graphml", text, label="y")) == ["1", "2", "2", "1"]
    with_size = read("g.graphml", text, label="group", features=["+size"])
    assert columns_of(with_size) == ["age", "size"]
    assert read("g.graphml", text, with_size.treatment, label="group").hash == with_size.hash


def test_gephis_drawing_is_known_after_another_program_has_saved_it(read):
    columns = {name: column for name, column in GEPHI.items() if name != "label"}
    assert columns_of(read("g.graphml", graphml_of_columns(columns, "d_"), label="group")) == ["age"]


def test_an_x_and_a_y_of_the_users_are_data(read):
    graph = read("g.graphml", graphml_of_columns({"x": ("double", [0.5, 1, 2, 3]), "y": ("long", [0, 1, 0, 1])}))
    assert (columns_of(graph), labels_of(graph)) == (["x"], ["0", "1", "0", "1"])


def gml_nodes(*attributes):
    nodes = " ".join(f"node [ id {node} {text} ]" for node, text in enumerate(attributes))
    return f"graph [ {nodes} ]"


def test_a_label_that_repeats_is_the_classes_only_if_nothing_else_is(read):
    alone = gml_nodes('label "a"', 'label "a"', 'label "b"', 'label "b"')
    assert labels_of(read("g.gml", alone)) == ["a", "a", "b", "b"]
    beside = gml_nodes('label "a" class 0', 'label "a" class 1', 'label "b" class 0', 'label "b" class 1')
    graph = read("g.gml", beside)
    assert (labels_of(graph), columns_of(graph)) == (["0", "1", "0", "1"], [])


def test_a_caption_that_is_named_as_a_feature_does_not_become_the_label(read):
    text = gml_nodes('label "a" class 0', 'label "a" class 1', 'label "b" class 0', 'label "b" class 1')
    graph = read("g.gml", text, features=["+label"])
    assert (labels_of(graph), columns_of(graph)) == (["0", "1", "0", "1"], ["label"])
    assert read("g.gml", text, graph.treatment).hash == graph.hash


def test_a_drawings_y_that_is_named_as_a_feature_does_not_become_the_label():
    graph = case("graphml-yed-y-label", labelled=False, features=["+y"])
    assert columns_of(graph) == ["y", "group"]
    assert graph.label_names == ()


def test_a_label_of_measurements_is_no_caption(read):
    graph = read("g.graphml", graphml_of_columns({"label": ("double", [0.5, 1, 2, 3])}, "d_"))
    assert labels_of(graph) == ["0.5", "1", "2", "3"]


# The specifications.

CLASS_KEY = '<key id="c" for="node" attr.name="class"/>'
TWO_NODES = '<node id="a"><data key="c">p</data></node><node id="b"><data key="c">q</data></node>'


def test_graphml_in_full(read):
    keys = """<desc>All of the primer</desc>
        <key id="k" for="node" attr.name="class" attr.type="boolean"><desc>d</desc><default>false</default></key>
        <key id="k" for="edge" attr.name="weight" attr.type="double"><default>2.5</default></key>
        <key id="height"/> <key id="svg" for="node"/>
        <key id="g" for="graph" attr.name="y"><default>1</default></key>"""
    body = """<edge source="a" target="b" sourceport="north" directed="true"/> <data key="g">3</data>
        <node id="a"><port name="north"><data key="height">99</data></port><data key="k"> 1 </data></node>
        <node id="b"><data key="height"><![CDATA[4]]></data><data key="svg"><svg><node id="z"/></svg></data></node>
        <edge source="b" target="c"><data key="k">7e-1</data><graph><node id="c"/></graph></edge>"""
    graph = read("g.graphml", graphml(keys, body))
    assert classes_by_id(graph) == {"a": "True", "b": "False", "c": "False"}
    assert edges_of(graph) == pytest.approx({("a", "b"): 2.5, ("b", "c"): 0.7})
    assert dense(graph.features).tolist() == [[0], [4], [0]]
    assert noted(graph, "'svg' is not a feature")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1", "windows-1252"])
def test_xml_declares_its_encoding(read, encoding):
    text = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>' + graphml(CLASS_KEY, TWO_NODES)
    assert read("g.graphml", text.replace(">p<", ">é<").encode(encoding)).label_names == ("q", "é")


def test_what_may_not_be_meant_gets_a_warning(read):
    text = graphml(CLASS_KEY, TWO_NODES + '<edge source="a" target="typo"/></graph><graph><node id="z"/>')
    graph = read("g.graphml", text)
    assert graph.ids == ["a", "b", "typo"]
    first, second = warnings_of(graph)
    assert "2 graphs" in first and "only the edges name: 'typo'" in second


def test_gexf_in_full(read):
    text = """<gexf xmlns="http://gexf.net/1.3"><graph mode="dynamic" timeformat="dateTime">
        <attributes class="node"><attribute id="0" title="class" type="short"><default>2</default></attribute>
          <attribute id="1" title="tags" type="listinteger"/></attributes>
        <attributes class="node" mode="dynamic"><attribute id="2" title="score" type="float"/></attributes>
        <nodes>
          <node id="a" start="2020-01-01T00:00:00"><spells><spell startopen="1"/></spells><viz:size value="3"/>
            <attvalues><attvalue for="0" value="01"/><attvalue for="1" value="[1, 1]"/>
              <attvalue for="2" value="1" end="5"/><attvalue for="2" value="2" start="5"/></attvalues>
            <nodes><node id="b"><attvalues><attvalue id="1" value="[3, 3]"/></attvalues></node></nodes></node>
          <node id="c" pid="a"/></nodes>
        <edges><edge source="a" target="b" type="mutual" kind="x" weight="0.5"/><edge source="a" target="c"/>
          <edge source="b" target="c"><attvalues><attvalue for="weight" value="4" end="1"/>
            <attvalue for="weight" value="3" start="1"/></attvalues></edge></edges></graph></gexf>"""
    graph = read("g.gexf", text)
    assert classes_by_id(graph) == {"a": "1", "b": "2", "c": "2"}
    assert edges_of(graph) == {("a", "b"): 0.5, ("a", "c"): 1, ("b", "c"): 4}
    assert dense(graph.features).tolist() == [[1, 1], [3, 3], [0, 0]]
    with refused("'score' cannot be used", "changes over time"):
        read("g.gexf", text, label="score")


GML = """\ufeff# a comment with [ and "
Creator "someone" graph [ comment "two
    lines" directed 1
  edge [source 7 target -2 weight +.5E1 graphics [ Line [ point [ x 1 ] point [ x 2 ] ] ] ]
  node [id 7 label "R&amp;D &#233;&#xE9;&eacute; &x; &copy" class "# [p]" v 1 v 2.5 graphics [ x 1.0 y 2.0 ] ]
  node [id -2 label "b" class "q" v -1e+02 v 3. ]
]"""


@pytest.mark.parametrize("block", [1, 7, 10_000])
def test_gml_in_full_wherever_its_blocks_end(read, monkeypatch, block):
    monkeypatch.setattr(gml, "BLOCK_CHARACTERS", block)
    graph = read("g.gml", GML)
    assert classes_by_id(graph) == {"R&D ééé &x; &copy": "# [p]", "b": "q"}
    assert list(edges_of(graph).values()) == [5]
    assert dense(graph.features).tolist() == [[1, 2.5], [-100, 3]]


JSON_NODES = [{"id": "a", "class": "p", "meta": {"k": 1}}, {"id": "b", "class": "q"}, {"id": "c", "class": None}]


@pytest.mark.parametrize(
    "edges",
    [
        {"edges": [{"source": "a", "target": "c"}]},
        {"links": [{"source": "a", "target": "c", "key": 0}], "multigraph": True},
        {"links": [{"source": 0, "target": 2}]},
        {"links": [{"source": {"id": "a", "x": 1}, "target": {"id": "c", "x": 2}}]},
    ],
)
def test_node_link_json_in_each_of_its_forms(read, edges):
    graph = read("g.json", json.dumps({"nodes": JSON_NODES, **edges}))
    assert classes_by_id(graph) == {"a": "p", "b": "q", "c": None}
    assert edges_of(graph) == {("a", "c"): 1}


@pytest.mark.parametrize(
    ("name", "text", "phrases"),
    [
        ("g.graphml", graphml(CLASS_KEY, TWO_NODES + "<hyperedge/>"), ["hyperedge"]),
        ("g.graphml", graphml(CLASS_KEY, TWO_NODES + '<edge source="a"/>'), ['<edge source="a"> has no target']),
        ("g.graphml", graphml(CLASS_KEY, TWO_NODES.replace('"b"', '"a"')), ["two nodes have the id 'a'"]),
        ("g.graphml", graphml(CLASS_KEY, "\n<node id='a'>"), ["mismatched tag", "line 2"]),
        ("g.graphml", "<gexf/>", ["<gexf>", "<graphml>"]),
        ("g.graphml", "", ["no element found"]),
        ("g.gexf", "<gexf/>", ["holds no graph"]),
        ("g.gml", "graph [ node [ id 0 ]\n\n", ["bracket", "line 3"]),
        ("g.gml", 'graph [\nnode [ id 0 label "a ] ]', ["quote is not closed", "line 2"]),
        ("g.gml", "graph [ node [ id 0 size 1 200 ] ]", ["'200' stands where a key should"]),
        ("g.gml", "graph [ node [ id ] ]", ["'id' has no value"]),
        ("g.gml", "graph [ node [ x 1 ] ]", ["node 1", "one id"]),
        ("g.gml", "graph [ node 1 ]", ["brackets"]),
        ("g.gml", "graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", ["edge 1", "no node's id"]),
        ("g.json", '[{"id": 1}]', ['"nodes"', "node_link_data"]),
        ("g.json", '{"nodes": [{"id": 1}], "links": [{"source": 1}]}', ["target of edge 1"]),
        ("g.json", '{"nodes": [', ["line 1"]),
    ],
)
def test_a_malformed_file_is_refused_with_the_cause(read, name, text, phrases):
    with refused(name, *phrases):
        read(name, text)


# Limits.


@pytest.mark.parametrize(
    ("name", "opening", "level"),
    [("g.graphml", "<graphml>", "<graph>"), ("g.gexf", "<gexf>", "<a>"), ("g.gml", "", "a [ "), ("g.json", "", "[")],
)
def test_deep_nesting_is_refused(read, name, opening, level):
    with refused("nested"):
        read(name, opening + level * 100_000)


@pytest.mark.parametrize(
    ("declarations", "phrase"),
    [
        ('<!ENTITY a "xxxxxxxxxx"><!ENTITY p "&a;&a;&a;&a;">', "the entity p"),
        (f'<!ENTITY p "{"x" * 101}">', "the entity p"),
        ('<!ENTITY p SYSTEM "other.txt">', "the entity p"),
        ('<!ENTITY p "p"><!ATTLIST node note CDATA "text">', "a default for note"),
    ],
)
def test_xml_that_would_grow_or_open_another_file_is_refused(read, tmp_path, declarations, phrase):
    (tmp_path / "other.txt").write_text("p")
    body = graphml(CLASS_KEY, TWO_NODES.replace(">p<", ">&p;<"))
    with refused(phrase):
        read("g.graphml", f"<!DOCTYPE graphml [{declarations}]>{body}")


def test_a_plain_entity_is_read(read):
    body = graphml(CLASS_KEY, TWO_NODES.replace(">p<", ">&p;<"))
    assert read("g.graphml", f'<!DOCTYPE graphml [<!ENTITY p "plain">]>{body}').label_names == ("plain", "q")


@pytest.mark.parametrize(("name", "opening"), [("g.gml.gz", b'graph [ name "'), ("g.gexf.gz", b'<gexf name="')])
def test_a_long_token_is_refused_before_it_is_in_memory(read, monkeypatch, name, opening):
    monkeypatch.setattr("gcn_runner.data.readers.opening.BLOCK_BYTES", 1 << 16)
    size = 15 * LONGEST_TEXT
    content = gzip.compress(opening + b"x" * size, compresslevel=1)
    tracemalloc.start()
    try:
        with refused("past the limit of 2,000,000 characters"):
            read(name, content)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < size


def test_an_embedded_picture_is_no_reason_to_refuse(read):
    picture = f'<node id="c"><data key="picture">{"A" * 3 * LONGEST_TEXT}</data></node>'
    graph = read("g.graphml", graphml(CLASS_KEY, TWO_NODES + picture))
    assert graph.nodes == 3 and noted(graph, "'picture' is not a feature")


def test_a_default_that_would_fill_the_memory_is_refused(read, monkeypatch):
    monkeypatch.setattr("gcn_runner.machine.free_memory", lambda: 10**7)
    key = f'<key id="note" for="node"><default>{"x" * 100_000}</default></key>'
    nodes = "".join(f'<node id="{node}"/>' for node in range(200))
    with refused("A table of the attributes", "memory"):
        read("g.graphml", graphml(key, nodes))
