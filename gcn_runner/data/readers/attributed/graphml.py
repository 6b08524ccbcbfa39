"""GraphML, as networkx, igraph, Gephi, yEd, Cytoscape and Neo4j write it.

A `<key>` declares an attribute, and a `<data>` in a node or an edge gives its value. A node may hold a graph of its
own, whose nodes and edges join those of the outer one.
"""

from dataclasses import dataclass
from typing import IO, Any
from xml.etree.ElementTree import Element

from gcn_runner.data.readers.attributed.listing import CAPTION, NESTED, Attributes, Edge, Listing, Malformed, typed
from gcn_runner.data.readers.attributed.xml_tree import parse_xml, required

# Gephi writes colours, positions and sizes as attributes: with these names for their ids too, and with these types.
GEPHI_DRAWING = {"r": "int", "g": "int", "b": "int", "x": "float", "y": "float", "z": "float", "size": "float"}


@dataclass(frozen=True)
class Key:
    """The declaration of an attribute.

    Attributes:
        domain: What has the attribute: "node", "edge", "all", or something that we do not read.
        is_graphics: Whether its values are yEd's descriptions of shapes.
    """

    id: str
    name: str
    domain: str = "all"
    type: str = "string"
    default: str | None = None
    is_graphics: bool = False

    @classmethod
    def of(cls, element: Element) -> "Key":
        key_id = element.get("id", "")
        return cls(
            id=key_id,
            name=element.get("attr.name") or key_id,
            domain=element.get("for", "all"),
            type=element.get("attr.type", "string"),
            default=element.findtext("default") or None,
            is_graphics="yfiles.type" in element.attrib,
        )

    def applies_to(self, domain: str) -> bool:
        return self.domain in (domain, "all")


def read_graphml(file: IO[bytes], encoding: str | None) -> Listing:
    root = parse_xml(file, encoding, "graphml")
    keys = [Key.of(element) for element in root.findall("key")]
    reader = _Reader(keys)
    reader.add_graph(reader.listing.keep_first_graph(root.findall("graph")))
    return reader.finished()


class _Reader:
    def __init__(self, keys: list[Key]) -> None:
        self.listing = Listing(node_defaults=_defaults(keys, "node"), edge_defaults=_defaults(keys, "edge"))
        self._keys = {domain: _keys_by_id(keys, domain) for domain in ("node", "edge")}
        self._shapes: dict[str, Attributes] = {}  # what yEd's graphics say of each node
        for key in keys:
            if key.applies_to("node") and key.id == key.name:
                self._note_gephi_key(key)

    def _note_gephi_key(self, key: Key) -> None:
        if key.name == CAPTION:
            self.listing.has_captions = True
        if GEPHI_DRAWING.get(key.name) == key.type:
            self.listing.drawing.add(key.name)

    def add_graph(self, graph: Element) -> None:
        for element in graph:
            if element.tag == "node":
                self._add_node(element)
            elif element.tag == "edge":
                self._add_edge(element)
            elif element.tag == "hyperedge":
                raise Malformed("it has a hyperedge, and only edges between two nodes are supported")
            for inner_graph in element.findall("graph"):
                self.add_graph(inner_graph)

    def _add_node(self, element: Element) -> None:
        node = required(element, "id")
        self.listing.add_node(node, self._attributes(element))
        for data in element.findall("data"):
            if self._key(data, "node").is_graphics:
                self._shapes.setdefault(node, {}).update(_shape(data))

    def _add_edge(self, element: Element) -> None:
        source = required(element, "source")
        target = required(element, "target")
        self.listing.edges.append(Edge(source, target, self._attributes(element)))

    def _attributes(self, owner: Element) -> Attributes:
        attributes = {}
        for data in owner.findall("data"):
            key = self._key(data, owner.tag)
            if not key.is_graphics:
                attributes[key.name] = _value(data, key)
        return attributes

    def _key(self, data: Element, domain: str) -> Key:
        """Neo4j uses keys that it does not declare."""
        key_id = required(data, "key")
        return self._keys[domain].get(key_id) or Key(id=key_id, name=key_id)

    def finished(self) -> Listing:
        """The listing, with the shapes as drawing data. An attribute of the user's goes before one of the same name."""
        users_names = set(self.listing.attribute_names)
        for node, shape in self._shapes.items():
            for name, value in shape.items():
                if name not in users_names:
                    self.listing.nodes[node][name] = value
                    self.listing.drawing.add(name)
        return self.listing


def _keys_by_id(keys: list[Key], domain: str) -> dict[str, Key]:
    """Some programs use one id for a key of the nodes and one of the edges. Others declare the wrong domain."""
    any_keys = {key.id: key for key in keys}
    fitting_keys = {key.id: key for key in keys if key.applies_to(domain)}
    return any_keys | fitting_keys


def _defaults(keys: list[Key], domain: str) -> Attributes:
    defaults = {}
    for key in keys:
        if key.applies_to(domain) and key.default is not None and not key.is_graphics:
            defaults[key.name] = typed(key.default, key.type)
    return defaults


def _value(data: Element, key: Key) -> Any:
    has_children = len(data) > 0
    if has_children:
        return NESTED
    return typed(data.text or "", key.type)


def _shape(graphics: Element) -> Attributes:
    """The position, caption and outline that yEd has for a node, under the names that networkx gives them."""
    shape: Attributes = {}
    geometry = graphics.find(".//Geometry")
    if geometry is not None:
        shape["x"] = geometry.get("x")
        shape["y"] = geometry.get("y")
    caption = graphics.findtext(".//NodeLabel")
    if caption is not None:
        shape[CAPTION] = typed(caption, "string")
    outline = graphics.find(".//Shape")
    if outline is not None:
        shape["shape_type"] = outline.get("type")
    return shape
