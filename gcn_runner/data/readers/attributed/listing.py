"""A graph as a file lists it, before any attribute has a role."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gcn_runner.data.readers.opening import LONGEST_TEXT
from gcn_runner.data.wording import Caution, counted, quoted, some

Attributes = dict[str, Any]

CAPTION = "label"  # in GML, GEXF and Gephi's GraphML, the text that is drawn beside a node
DEEPEST = 100  # levels of nesting
TOO_DEEP = f"it is nested past the limit of {DEEPEST} levels"
TOO_LONG = f"it is past the limit of {LONGEST_TEXT:,} characters"

TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Malformed(ValueError):
    """A file breaks the rules of its format. The message is the end of a sentence that says how."""


@dataclass(frozen=True)
class Unusable:
    """Stands for a value that no cell of a table can hold. Its attribute is left out, for this reason."""

    reason: str

    def __str__(self) -> str:
        return f"no single value, as {self.reason}"


NESTED = Unusable("it holds attributes of its own")
OVERLONG = Unusable(f"it has a value past the limit of {LONGEST_TEXT:,} characters")


class Edge(NamedTuple):
    source: Hashable
    target: Hashable
    attributes: Attributes


@dataclass(eq=False)
class Listing:
    """Nodes and edges with their attributes.

    Attributes:
        nodes: Each node's attributes, by its id.
        node_defaults: The value of an attribute for the nodes that do not state it. Likewise `edge_defaults`.
        drawing: The names of the node attributes that only say how to draw the graph.
        has_captions: Whether the format means the attribute `CAPTION` as a caption.
    """

    nodes: dict[Hashable, Attributes] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    node_defaults: Attributes = field(default_factory=dict)
    edge_defaults: Attributes = field(default_factory=dict)
    drawing: set[str] = field(default_factory=set)
    has_captions: bool = False
    notes: list[str] = field(default_factory=list)

    def add_node(self, node: Hashable, attributes: Attributes) -> None:
        """A node may be listed again, but not with other values."""
        if node not in self.nodes:
            self.nodes[node] = attributes
            return
        earlier = self.nodes[node]
        for name, value in attributes.items():
            if str(earlier.setdefault(name, value)) != str(value):  # as text, since NaN differs from itself
                raise Malformed(f"two nodes have the id {quoted(str(node))}, and differ in {quoted(name)}")

    def add_unlisted_nodes(self) -> None:
        """Add the nodes that only an edge names."""
        unlisted = []
        for edge in self.edges:
            for node in (edge.source, edge.target):
                if node not in self.nodes:
                    self.nodes[node] = {}
                    unlisted.append(str(node))
        if unlisted:
            count = counted(len(unlisted), "node")
            self.notes.append(Caution(f"Added {count} that only the edges name: {some(unlisted, 3)}."))

    def keep_first_graph(self, graphs: list[Any]) -> Any:
        if not graphs:
            raise Malformed("it holds no graph")
        if len(graphs) > 1:
            self.notes.append(Caution(f"The file holds {len(graphs):,} graphs, and only the first is read."))
        return graphs[0]

    @property
    def attribute_names(self) -> list[str]:
        """Those of the nodes, in the order in which they first occur."""
        names = dict.fromkeys(self.node_defaults)
        for attributes in self.nodes.values():
            names.update(dict.fromkeys(attributes))
        return list(names)

    def values_of(self, name: str) -> list[Any]:
        """An attribute's value for each node, or None."""
        default = self.node_defaults.get(name)
        return [attributes.get(name, default) for attributes in self.nodes.values()]


def number(text: str) -> int | float | str:
    """The number that a text spells, so that the classes 1 and 1.0 are one. Any other text stays as it is.

    >>> number("7"), number("1e-05"), number("NaN"), number("n/a")
    (7, 1e-05, nan, 'n/a')
    """
    if "_" in text:  # Python alone reads 1_2 as 12
        return text
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return float(text)
    return text


def truth(text: str) -> bool | str:
    return TRUTHS.get(text.strip().lower(), text)


# By the names that GraphML and GEXF have for types. Any other type is text, which the table reader looks into.
CONVERTERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("byte", "short", "int", "integer", "long", "biginteger"), number),
    **dict.fromkeys(("float", "double", "bigdecimal"), number),
    "boolean": truth,
}


def typed(text: str, type_name: str) -> Any:
    if len(text) > LONGEST_TEXT:
        return OVERLONG
    convert = CONVERTERS.get(type_name.lower(), str)
    return convert(text)
