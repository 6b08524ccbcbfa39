"""Graphs whose nodes and edges have named attributes: listings from files, networkx graphs, and data frames.

Attributes become the columns of two sheets, so they are read exactly as those of a table are.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.readers import opening
from gcn_runner.data.readers.attributed.listing import NESTED, Attributes, Edge, Listing, Unusable
from gcn_runner.data.readers.tables import formats, roles
from gcn_runner.data.readers.tables.graph import Tables, build
from gcn_runner.data.readers.tables.sheet import BYTES_PER_CELL, Sheet, Slot, folded, slots
from gcn_runner.data.wording import quoted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.settings.datasets import Columns, Csv

AS_GIVEN = "row"  # in Python, a result's rows must be in the order of the caller's nodes
ID_COLUMN = "node key"  # a name that no attribute is likely to have


def from_networkx(graph: Any, path: Path, settings: Columns, treatment: Treatment | None, reader: LabelReader) -> Graph:
    listing = Listing(
        nodes={node: _flat(attributes) for node, attributes in graph.nodes.items()},
        edges=[Edge(*edge) for edge in graph.edges(data=True)],
        node_defaults=_flat(graph.graph.get("node_default", {})),
        edge_defaults=graph.graph.get("edge_default", {}),
    )
    return from_listing(listing, path, settings, treatment, reader, AS_GIVEN)


def _flat(attributes: Mapping[Any, Any]) -> Attributes:
    return {str(name): NESTED if isinstance(value, Mapping) else value for name, value in attributes.items()}


def from_listing(
    listing: Listing,
    path: Path,
    settings: Columns,
    treatment: Treatment | None,
    reader: LabelReader,
    order: str,
    left_out: Collection[str] = (),
) -> Graph:
    """`order` is SQL for the order of the nodes, and `left_out` names attributes that are not to be columns."""
    require_within(len(listing.nodes), "nodes", path)
    require_within(len(listing.edges), "edges", path)
    unusable = _unusable_attributes(listing)
    _refuse_unusable_if_named(unusable, path, settings)
    notes = list(listing.notes)
    for name, reason in unusable.items():
        if name not in left_out:
            notes.append(f"{quoted(name)} is not a feature: {reason}.")
    no_columns = {*left_out, *unusable}
    columns = [name for name in listing.attribute_names if name not in no_columns]
    settings = _without_drops_of(no_columns, settings)

    with slots("nodes", "edges") as (node_slot, edge_slot):
        node_sheet = _node_sheet(node_slot, path, listing, columns)
        edge_sheet = _edge_sheet(edge_slot, path, listing, settings.weight)
        tables = Tables(opening.plain(path).stem, node_sheet, 0, lambda _: edge_sheet, order=order)
        return build(tables, _as_tables(settings), treatment, reader, notes)


def _unusable_attributes(listing: Listing) -> dict[str, str]:
    """Why no column can hold each of some attributes of the nodes."""
    reasons = {}
    for attributes in (listing.node_defaults, *listing.nodes.values()):
        for name, value in attributes.items():
            if isinstance(value, Unusable):
                reasons[name] = value.reason
    return reasons


def _refuse_unusable_if_named(unusable: Mapping[str, str], path: Path, settings: Columns) -> None:
    features = [word.removeprefix("+") for word in settings.features or ()]
    for name, reason in unusable.items():
        if name in (*roles.label_names(settings.label), settings.split, *features, *settings.categorical):
            raise UserError(f"In {path}, {quoted(name)} cannot be used: {reason}.\nGive each node one plain value.")


def _without_drops_of(names: Iterable[str], settings: Columns) -> Columns:
    """`dataset.features=[-x]` has nothing left to do once x is no column."""
    if not settings.features:
        return settings
    drops = {f"-{folded(name)}" for name in names}
    features = tuple(word for word in settings.features if folded(word) not in drops)
    return settings.model_copy(update={"features": features or None})


def _node_sheet(slot: Slot, path: Path, listing: Listing, columns: list[str]) -> Sheet:
    defaults = {name: listing.node_defaults.get(name) for name in columns}
    _require_room(path, len(listing.nodes), defaults)
    nodes = list(listing.nodes)

    def rows() -> Iterator[list[Any]]:
        for node, attributes in listing.nodes.items():
            values = [attributes.get(name, default) for name, default in defaults.items()]
            yield [node, *values]

    return formats.from_rows(slot, path, [ID_COLUMN, *columns], rows(), lambda row: f"node {nodes[row]!r}")


def _edge_sheet(slot: Slot, path: Path, listing: Listing, weight: str | None) -> Sheet:
    names = {name for edge in listing.edges for name in edge.attributes}
    _require_room(path, len(listing.edges), dict.fromkeys(names) | listing.edge_defaults)
    edges = ((edge.source, edge.target, listing.edge_defaults | edge.attributes) for edge in listing.edges)
    return formats.from_edges(slot, path, edges, weight)


def _require_room(path: Path, rows: int, defaults: Attributes) -> None:
    """A small file can make a huge table, since each row gets a cell, or a default, for every attribute."""
    row_bytes = sum(BYTES_PER_CELL + len(str(default)) for default in defaults.values())
    require_memory(rows * row_bytes, f"A table of the attributes in {path}", SMALLER)


def from_frames(
    nodes: Any, edges: Any, name: str, settings: Columns, treatment: Treatment | None, reader: LabelReader
) -> Graph:
    """Without a column that has a usual name for ids, the index holds them."""
    if nodes.index.name is not None or _id_column(nodes) is None:
        nodes = nodes.reset_index(allow_duplicates=True)
    with slots("nodes", "edges") as (node_slot, edge_slot):
        node_sheet = formats.from_frame(node_slot, Path("the frame of nodes"), nodes)
        edge_sheet = formats.from_frame(edge_slot, Path("the frame of edges"), edges)
        tables = Tables(name, node_sheet, _id_column(nodes) or 0, lambda _: edge_sheet, order=AS_GIVEN)
        return build(tables, _as_tables(settings), treatment, reader, [])


def from_edge_frame(
    edges: Any, name: str, settings: Columns, treatment: Treatment | None, reader: LabelReader
) -> Graph:
    """The nodes are those that the edges name."""
    path = Path("the frame of edges")
    with slots("nodes", "edges") as (node_slot, edge_slot):
        edge_sheet = formats.from_frame(edge_slot, path, edges)
        tables = Tables(name, formats.no_nodes(node_slot, path), 0, lambda _: edge_sheet, lists_nodes=False)
        return build(tables, _as_tables(settings), treatment, reader, [])


def _id_column(frame: Any) -> int | None:
    return roles.position([str(name) for name in frame.columns], "id", roles.AUTO)


def _as_tables(settings: Columns) -> Csv:
    """The table reader's settings, in which those that concern text files have no effect."""
    of_columns = {key: getattr(settings, key) for key in Columns.model_fields}
    automatic = dict.fromkeys(("id", "source", "target", "separator", "decimal"), roles.AUTO)
    of_files = {"name": "csv", "nodes": None, "edges": None, "encoding": "utf-8", "header": True}
    return Csv.model_validate(of_columns | automatic | of_files)
