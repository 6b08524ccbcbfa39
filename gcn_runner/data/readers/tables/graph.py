"""A graph from a node table and an edge table."""

import itertools
import re
from pathlib import Path

import numpy as np

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import UNLABELLED, Graph
from gcn_runner.data.labels import require_classes
from gcn_runner.data.readers.tables import columns, node_table
from gcn_runner.data.readers.tables.edge_table import read_edges
from gcn_runner.data.readers.tables.node_features import NodeFeatures
from gcn_runner.data.readers.tables.sheet import Sheet, database, read_table, require_readable
from gcn_runner.data.wording import quoted
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv


def read_csv(dataset: Csv, treatment: Treatment | None) -> Graph:
    if dataset.nodes is None or dataset.edges is None:
        missing = [f"dataset.{key}={key}.csv" for key in ("nodes", "edges") if getattr(dataset, key) is None]
        raise UserError(f"dataset=csv needs a table of nodes and a table of edges.\nSet {' '.join(missing)}.")
    require_readable(dataset.nodes, "nodes")
    require_readable(dataset.edges, "edges")
    notes: list[str] = []
    with database() as (db, folder):
        nodes = node_table.with_header(read_table(db, folder, dataset.nodes, "nodes", dataset), dataset, notes)
        roles = _roles(nodes, dataset, treatment)
        found = ", ".join(f"{quoted(nodes.title(column))} is the {role}" for role, column in roles.items())
        notes.append(f"In {nodes.path.name}, {found}.")
        ids, order = node_table.number_nodes(nodes, roles["id"], notes)
        labels, classes = np.full(len(ids), UNLABELLED, np.int64), tuple[str, ...]()
        if "label" in roles:
            labels, classes = node_table.read_labels(nodes, roles["label"], order, dataset, notes)
        splits = node_table.read_split(nodes, roles["split"], order, labels, notes) if "split" in roles else ()

        reader = NodeFeatures(nodes, dataset, {column: role for role, column in roles.items()}, order, notes)
        if treatment is None:
            what = f"Column {quoted(nodes.title(roles['label']))} of {nodes.path}"
            require_classes(classes, what, "a blank")
            features, treatment = reader.fit()
        else:
            features = reader.apply(treatment)
        db.execute("DROP TABLE nodes")
        edges = read_table(db, folder, dataset.edges, "edges", dataset)
        adjacency = read_edges(edges, nodes, len(ids), dataset, notes)
    name = _name(dataset.nodes, dataset.edges)
    return Graph(name, adjacency, features, labels, classes, splits, ids, treatment, tuple(notes))


def _roles(nodes: Sheet, dataset: Csv, treatment: Treatment | None) -> dict[str, int]:
    """The id, label and split columns. Prediction needs only the first."""
    predicting = treatment is not None
    found = {
        "id": columns.required(nodes, "id", dataset.id),
        "label": (columns.optional if predicting else columns.required)(nodes, "label", dataset.label),
        "split": (columns.optional if predicting else columns.if_named)(nodes, "split", dataset.split),
    }
    if treatment is not None:  # where the labels are absent, a feature named "y" must not pass for them
        trained_on = map(nodes.find, [*treatment.get("columns", ()), *treatment.get("categories", ())])
        if found["label"] in trained_on:
            found["label"] = None
    if found["id"] == found["label"]:
        raise nodes.lacks("label column besides its ids", "Set dataset.id and dataset.label to different ones.")
    return {role: column for role, column in found.items() if column is not None}


def _name(nodes: Path, edges: Path) -> str:
    """The words that both file names start with, or else the node table's name, or else its folder's.

    >>> _name(Path("/a/roads_towns.csv"), Path("/a/roads_edges.csv")), _name(Path("/a/nodes.csv"), Path("e"))
    ('roads', 'a')
    """
    words = zip(*(re.findall(r"[\W_]*[^\W_]+", path.stem) for path in (nodes, edges)), strict=False)
    shared = "".join(word for word, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], words))
    return shared or re.sub(r"(?i)(^|[\W_])nodes?$", "", nodes.stem) or nodes.parent.name or "csv"
