"""GEXF, Gephi's format, in versions 1.0 to 1.3.

An `<attribute>` declares an attribute, and an `<attvalue>` in a node or an edge gives its value. Times are passed
over, so the graph has every node and edge that ever exists. So are the `viz` elements, which say how to draw it.
"""

from collections import defaultdict
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element

from gcn_runner.data.readers.attributed.listing import CAPTION, Attributes, Edge, Listing, Unusable, number, typed
from gcn_runner.data.readers.attributed.xml_tree import parse_xml, required

CHANGING = Unusable("it changes over time")
WEIGHT = "weight"
MULTIGRAPH_KEY = "networkx_key"  # networkx numbers parallel edges with it


class Declaration(NamedTuple):
    title: str
    type: str = "string"
    default: str | None = None


Declarations = dict[str, Declaration]  # by id


def read_gexf(file: IO[bytes], encoding: str | None) -> Listing:
    root = parse_xml(file, encoding, "gexf")
    listing = Listing()
    graph = listing.keep_first_graph(root.findall("graph"))
    node_declarations = _declarations(graph, "node")
    edge_declarations = {WEIGHT: Declaration(WEIGHT, "double")} | _declarations(graph, "edge")
    listing.node_defaults = _defaults(node_declarations)
    listing.edge_defaults = _defaults(edge_declarations)
    # An attribute of the user's that has the caption's name goes before it.
    listing.has_captions = all(declaration.title != CAPTION for declaration in node_declarations.values())

    for element in graph.iter("node"):  # at any depth, as a node may hold others
        attributes = _node_attributes(element, node_declarations)
        if listing.has_captions and CAPTION in element.attrib:
            attributes.setdefault(CAPTION, element.get(CAPTION))
        listing.add_node(required(element, "id"), attributes)
    for element in graph.iter("edge"):
        listing.edges.extend(_edges(element, edge_declarations))
    return listing


def _declarations(graph: Element, domain: str) -> Declarations:
    declarations = {}
    for group in graph.findall("attributes"):
        if group.get("class", "node") != domain:
            continue
        for element in group.findall("attribute"):
            attribute_id = element.get("id", "")
            declarations[attribute_id] = Declaration(
                title=element.get("title") or attribute_id,
                type=element.get("type", "string"),
                default=element.findtext("default") or None,
            )
    return declarations


def _defaults(declarations: Declarations) -> Attributes:
    defaults = {}
    for declaration in declarations.values():
        if declaration.default is not None:
            defaults[declaration.title] = typed(declaration.default, declaration.type)
    return defaults


def _histories(owner: Element, declarations: Declarations) -> dict[str, list[Any]]:
    """The values that each attribute of a node or an edge has over time. Most have one."""
    histories = defaultdict(list)
    for element in owner.findall("attvalues/attvalue"):
        attribute_id = element.get("for") or required(element, "id")  # as version 1.0 calls it
        declaration = declarations.get(attribute_id) or Declaration(attribute_id)
        histories[declaration.title].append(typed(element.get("value", ""), declaration.type))
    return histories


def _constant(history: list[Any]) -> Any:
    different_values = {str(value) for value in history}
    return history[0] if len(different_values) == 1 else CHANGING


def _node_attributes(node: Element, declarations: Declarations) -> Attributes:
    return {name: _constant(history) for name, history in _histories(node, declarations).items()}


def _edges(element: Element, declarations: Declarations) -> list[Edge]:
    """An edge, listed once for each weight that it has over time. As of any repeated edge, the largest then counts."""
    source = required(element, "source")
    target = required(element, "target")
    histories = _histories(element, declarations)
    histories.pop(MULTIGRAPH_KEY, None)
    weights = histories.pop(WEIGHT, [])
    if WEIGHT in element.attrib and len(weights) < 2:
        weights = [number(element.attrib[WEIGHT])]
    attributes = {name: _constant(history) for name, history in histories.items()}
    if CAPTION in element.attrib:
        attributes.setdefault(CAPTION, element.get(CAPTION))
    if not weights:
        return [Edge(source, target, attributes)]
    return [Edge(source, target, attributes | {WEIGHT: weight}) for weight in weights]
