"""Node-link JSON, as networkx's `node_link_data` and D3 have it.

    {"nodes": [{"id": "a", "group": 1}, {"id": "b"}], "edges": [{"source": "a", "target": "b", "weight": 2}]}

Before version 3.6, networkx calls the edges "links".
"""

import json
from collections.abc import Hashable, Mapping
from typing import IO, Any

from gcn_runner.data.readers.attributed.listing import NESTED, OVERLONG, TOO_DEEP, Attributes, Edge, Listing, Malformed
from gcn_runner.data.readers.opening import LONGEST_TEXT
from gcn_runner.data.wording import Caution

BYTE_ORDER_MARK = "\ufeff"
EDGE_KEYS = ("edges", "links")
MULTIGRAPH_KEY = "key"  # networkx numbers parallel edges with it
D3_VELOCITIES = {"vx", "vy"}  # these show that D3's simulation has written its state into the nodes
D3_DRAWING = {"x", "y", "fx", "fy", "index", *D3_VELOCITIES}


def read_node_link(text: IO[str]) -> Listing:
    document = _parse(text)
    listing = Listing()
    for position, record in enumerate(_records(document, ("nodes",))):
        node = _id(record.pop("id", position), f"node {position + 1}")
        listing.add_node(node, _attributes(record))
    for position, record in enumerate(_records(document, EDGE_KEYS), 1):
        source = _id(record.pop("source", None), f"the source of edge {position}")
        target = _id(record.pop("target", None), f"the target of edge {position}")
        if document.get("multigraph"):
            record.pop(MULTIGRAPH_KEY, None)
        listing.edges.append(Edge(source, target, _attributes(record)))

    graph_attributes = document.get("graph")
    if isinstance(graph_attributes, dict):  # networkx keeps the defaults of a GraphML or GEXF file here
        listing.node_defaults = _defaults(graph_attributes, "node_default")
        listing.edge_defaults = _defaults(graph_attributes, "edge_default")
    if D3_VELOCITIES.issubset(listing.attribute_names):
        listing.drawing = set(D3_DRAWING)
    _match_ends_to_ids(listing)
    return listing


def _parse(text: IO[str]) -> Any:
    try:
        return json.loads(text.read().removeprefix(BYTE_ORDER_MARK))
    except RecursionError as error:
        raise Malformed(TOO_DEEP) from error
    except json.JSONDecodeError as error:
        raise Malformed(str(error)) from error


def _records(document: Any, keys: tuple[str, ...]) -> list[dict[str, Any]]:
    """The list of objects under the first of these keys."""
    for key in keys:
        records = document.get(key) if isinstance(document, dict) else None
        if isinstance(records, list) and all(isinstance(record, dict) for record in records):
            return records
    raise Malformed(f'it has no list of objects under "{keys[0]}", as networkx.node_link_data writes')


def _id(value: Any, owner: str) -> Hashable:
    if isinstance(value, dict):  # D3 puts the nodes themselves at the ends of an edge
        value = value.get("id", value.get("index"))
    if value is None or not _is_flat(value):
        raise Malformed(f"{owner} has no id that is a text, a number or a list of those")
    return tuple(value) if isinstance(value, list) else value


def _is_flat(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return not any(isinstance(item, dict | list) for item in items)


def _attributes(record: dict[str, Any]) -> Attributes:
    return {name: _attribute_value(value) for name, value in record.items()}


def _attribute_value(value: Any) -> Any:
    if not _is_flat(value):
        return NESTED
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        return OVERLONG
    return value


def _defaults(graph_attributes: dict[str, Any], key: str) -> Attributes:
    defaults = graph_attributes.get(key)
    return _attributes(defaults) if isinstance(defaults, dict) else {}


def _match_ends_to_ids(listing: Listing) -> None:
    """Early versions of networkx and D3 give an edge's ends as positions in the list of nodes."""
    nodes = list(listing.nodes)
    ends = {edge.source for edge in listing.edges} | {edge.target for edge in listing.edges}
    if ends.issubset(nodes):
        return
    by_text = {str(node): node for node in nodes}
    if all(str(end) in by_text for end in ends):  # the id "7" for the end 7
        _replace_ends(listing, {end: by_text[str(end)] for end in ends})
    elif ends.issubset(range(len(nodes))):
        _replace_ends(listing, dict(enumerate(nodes)))
        listing.notes.append(Caution("The edges' ends are not all ids, so they are read as positions among the nodes."))


def _replace_ends(listing: Listing, nodes: Mapping[Any, Hashable]) -> None:
    listing.edges = [Edge(nodes[edge.source], nodes[edge.target], edge.attributes) for edge in listing.edges]
