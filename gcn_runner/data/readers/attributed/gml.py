"""GML, as networkx, igraph, Gephi and yEd write it.

A file is a list of keys, each followed by a value: a number, a text in quotes, or another such list in brackets.

    graph [ node [ id 0 label "a" ] node [ id 1 label "b" ] edge [ source 0 target 1 weight 1e-05 ] ]
"""

import html.entities
import re
import sys
import unicodedata
from collections.abc import Hashable, Iterator
from typing import IO, Any

from gcn_runner.data.readers.attributed.listing import (
    CAPTION,
    DEEPEST,
    NESTED,
    TOO_DEEP,
    TOO_LONG,
    Attributes,
    Edge,
    Listing,
    Malformed,
    number,
)
from gcn_runner.data.readers.opening import LONGEST_TEXT
from gcn_runner.data.wording import quoted

Record = dict[str, list[Any]]  # each key's values, as a key may be repeated

BLOCK_CHARACTERS = 1 << 18
BYTE_ORDER_MARK = "\ufeff"
PIECE = re.compile(
    r"""
    \s+             # space
    | \#.*          # a comment
    | "[^"]*"?      # a text, whose end may lie in the next block
    | [\[\]]        # a bracket
    | [^\s\[\]"]+   # a key or a number
    """,
    re.VERBOSE,
)
KEY = re.compile(r"[^\W\d][\w.-]*")
ENTITY = re.compile(r"&(?:#(?P<decimal>[0-9]{1,7})|#x(?P<hexadecimal>[0-9A-Fa-f]{1,6})|(?P<name>\w+));")

DRAWING = ("graphics", "LabelGraphics", "isGroup", "gid")  # the last two are yEd's boxes around nodes
LIST_MARKER = "_networkx_list_start"  # networkx writes a list as a repeated key, and this before a lone item
MULTIGRAPH_KEY = "key"  # networkx numbers parallel edges with it


def read_gml(text: IO[str]) -> Listing:
    listing = Listing(has_captions=True, drawing=set(DRAWING))
    top = _Parser(text).record(depth=0)
    graph = listing.keep_first_graph(_records(top, "graph"))
    for position, record in enumerate(_records(graph, "node"), 1):
        node = _take_id(record, "id", f"node {position}")
        listing.add_node(node, _attributes(record))
    for position, record in enumerate(_records(graph, "edge"), 1):
        source = _take_id(record, "source", f"edge {position}")
        target = _take_id(record, "target", f"edge {position}")
        if source not in listing.nodes or target not in listing.nodes:
            raise Malformed(f"edge {position} joins {source!r} and {target!r}, and one of them is no node's id")
        if graph.get("multigraph") == [1]:
            record.pop(MULTIGRAPH_KEY, None)
        listing.edges.append(Edge(source, target, _attributes(record)))
    _name_nodes_by_captions(listing)
    return listing


def _records(parent: Record, key: str) -> list[Record]:
    records = parent.get(key, [])
    if not all(isinstance(record, dict) for record in records):
        raise Malformed(f"the key {key} is not followed by a list in brackets")
    return records


def _take_id(record: Record, key: str, owner: str) -> Hashable:
    values = record.pop(key, [])
    if len(values) != 1 or isinstance(values[0], dict):
        raise Malformed(f"{owner} does not have exactly one {key}")
    return values[0]


def _attributes(record: Record) -> Attributes:
    return {key: _attribute_value(values) for key, values in record.items()}


def _attribute_value(values: list[Any]) -> Any:
    if any(isinstance(value, dict) for value in values):
        return NESTED
    if len(values) == 1:
        return values[0]
    return [value for value in values if value != LIST_MARKER]


def _name_nodes_by_captions(listing: Listing) -> None:
    """GML's ids are mere numbers. If each node has a caption of its own, that is the name that people know it by."""
    captions = listing.values_of(CAPTION)
    if any(caption is None or caption is NESTED for caption in captions):
        return
    names = {node: str(caption) for node, caption in zip(listing.nodes, captions, strict=True)}
    different_names = {unicodedata.normalize("NFC", name).strip() for name in names.values()} - {""}
    if len(different_names) < len(names):
        return
    listing.nodes = {names[node]: attributes for node, attributes in listing.nodes.items()}
    listing.edges = [Edge(names[edge.source], names[edge.target], edge.attributes) for edge in listing.edges]


class _Parser:
    def __init__(self, text: IO[str]) -> None:
        self._line = 1
        self._tokens = self._read_tokens(text)

    def record(self, depth: int) -> Record:
        """The keys and values up to the closing bracket or, at depth 0, up to the end of the file."""
        if depth > DEEPEST:
            raise self._malformed(TOO_DEEP)
        record: Record = {}
        for token in self._tokens:
            if token == "]" and depth > 0:
                return record
            if not KEY.fullmatch(token):
                raise self._malformed(f"{quoted(token)} stands where a key should")
            key = sys.intern(token)  # so that all nodes share one copy
            record.setdefault(key, []).append(self._value(key, depth))
        if depth > 0:
            raise self._malformed("it ends before a bracket is closed")
        return record

    def _value(self, key: str, depth: int) -> Any:
        token = next(self._tokens, "]")
        if token == "]":
            raise self._malformed(f"the key {quoted(key)} has no value")
        if token == "[":
            return self.record(depth + 1)
        if not token.startswith('"'):
            return number(token)
        if token.count('"') < 2:
            raise self._malformed("a quote is not closed")
        lines = token[1:-1].split("\n")
        text = lines[0] if len(lines) == 1 else " ".join(line.strip() for line in lines)
        return ENTITY.sub(_character, text)

    def _read_tokens(self, text: IO[str]) -> Iterator[str]:
        for piece in self._read_pieces(text):
            if not piece.isspace() and not piece.startswith("#"):
                yield piece
            self._line += piece.count("\n")

    def _read_pieces(self, text: IO[str]) -> Iterator[str]:
        """All of the text, cut into tokens, spaces and comments."""
        unfinished = text.read(1).removeprefix(BYTE_ORDER_MARK)
        while block := text.read(BLOCK_CHARACTERS):
            pieces = PIECE.findall(unfinished + block)
            if len(pieces[0]) > LONGEST_TEXT:  # any other piece lies within the block
                raise self._malformed(f"a word or a text does not end, or {TOO_LONG}")
            unfinished = pieces.pop()
            yield from pieces
        if unfinished:
            yield unfinished

    def _malformed(self, problem: str) -> Malformed:
        return Malformed(f"{problem}: line {self._line}")


def _character(entity: re.Match[str]) -> str:
    """What &amp;, &#233; or &#xE9; stands for. An unknown entity stays as it is."""
    if entity["name"]:
        code = html.entities.name2codepoint.get(entity["name"])
    elif entity["decimal"]:
        code = int(entity["decimal"])
    else:
        code = int(entity["hexadecimal"], 16)
    if code is None or code > sys.maxunicode or unicodedata.category(chr(code)) == "Cs":  # half a surrogate pair
        return entity[0]
    return chr(code)
