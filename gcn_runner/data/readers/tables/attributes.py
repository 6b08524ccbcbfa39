"""Graphs whose nodes and edges have named attributes: networkx graphs, their files, and pandas data frames.

Attributes become the columns of two sheets, so they are read exactly as those of a table are.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.limits import require_within
from gcn_runner.data.readers import opening
from gcn_runner.data.readers.tables import formats, roles
from gcn_runner.data.readers.tables.graph import Tables, build
from gcn_runner.data.readers.tables.nodes import NATURAL
from gcn_runner.data.readers.tables.sheet import slots
from gcn_runner.data.wording import quoted
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Columns, Csv, File

TITLES = {".graphml": "GraphML", ".gml": "GML", ".gexf": "GEXF"}
AS_GIVEN = "row"  # in Python, a result's rows must be in the order of the caller's nodes


def read_networkx_file(path: Path, dataset: File, treatment: Treatment | None, labelled: bool) -> Graph:
    import networkx as nx

    kind = opening.suffix(path)
    try:
        with opening.opened(path, "path", 30) as file:  # Python's XML parser fetches no entity and no schema
            if kind == ".gml":
                graph = nx.parse_gml(file.read().decode("utf-8-sig").splitlines(), label=None)
            else:
                graph = nx.read_graphml(file) if kind == ".graphml" else nx.read_gexf(file)
    except UserError:
        raise
    except (
        nx.NetworkXException,
        ParseError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        reason = " ".join(str(error).split())[:200]
        raise UserError(f"{path} cannot be read as {TITLES[kind]}: {reason}.\nMend it, or export it again.") from error
    # In these formats `label` is a caption. If no two nodes share one, it is no class; and in GML it is the id.
    captions = dict(graph.nodes(data="label"))
    if None not in captions.values() and len(set(map(str, captions.values()))) == len(captions):
        for attributes in graph.nodes.values():
            del attributes["label"]
        graph = (
            nx.relabel_nodes(graph, {node: str(text) for node, text in captions.items()}) if kind == ".gml" else graph
        )
    return from_networkx(graph, path, dataset, treatment, labelled, NATURAL)


def from_networkx(
    graph: Any, path: Path, settings: Columns, treatment: Treatment | None, labelled: bool = True, order: str = AS_GIVEN
) -> Graph:
    require_within(len(graph), "nodes", path)
    require_within(graph.number_of_edges(), "edges", path)
    node_default, edge_default = (graph.graph.get(key, {}) for key in ("node_default", "edge_default"))
    nodes = {node: node_default | attributes for node, attributes in graph.nodes.items()}
    nested = {key for attributes in nodes.values() for key, value in attributes.items() if isinstance(value, Mapping)}
    keys = list(dict.fromkeys(key for attributes in nodes.values() for key in attributes if key not in nested))
    notes = [f"{quoted(str(key))} is not a feature: it holds attributes of its own." for key in sorted(nested, key=str)]
    rows = ((node, *map(attributes.get, keys)) for node, attributes in nodes.items())
    edges = ((one, other, edge_default | attributes) for one, other, attributes in graph.edges(data=True))
    with slots("nodes", "edges") as (node_slot, edge_slot):
        names = ["node key", *keys]
        sheet = formats.from_rows(node_slot, path, names, rows, lambda row: f"node {list(nodes)[row]!r}")
        listed = formats.from_edges(edge_slot, path, edges, settings.weight)
        tables = Tables(opening.plain(path).stem, sheet, 0, lambda _: listed, order=order)
        return build(tables, _as_tables(settings), treatment, labelled, notes)


def from_frames(nodes: Any, edges: Any, name: str, settings: Columns, treatment: Treatment | None) -> Graph:
    """Without a column that has a usual name for ids, the index holds them."""
    if nodes.index.name is not None or roles.position(list(map(str, nodes.columns)), "id", roles.AUTO) is None:
        nodes = nodes.reset_index(allow_duplicates=True)
    column = roles.position(list(map(str, nodes.columns)), "id", roles.AUTO) or 0
    with slots("nodes", "edges") as found:
        sheet, listed = (
            formats.from_rows(
                slot,
                Path(f"the frame of {slot.role}"),
                frame.columns,
                frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None),
                lambda row: f"iloc[{row}]",
            )
            for slot, frame in zip(found, (nodes, edges), strict=True)
        )
        tables = Tables(name, sheet, column, lambda _: listed, order=AS_GIVEN)
        return build(tables, _as_tables(settings), treatment, True, [])


def _as_tables(settings: Columns) -> Csv:
    shared = {key: getattr(settings, key) for key in Columns.model_fields}
    found = dict.fromkeys(("id", "source", "target", "separator", "decimal"), roles.AUTO)
    return Csv.model_validate(
        dict(name="csv", nodes=None, edges=None, encoding="utf-8", header=True, **found, **shared)
    )
