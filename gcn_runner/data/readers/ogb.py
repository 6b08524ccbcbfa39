"""The folder of an Open Graph Benchmark data set: tables of numbers in raw/, and a split beside it."""

import warnings
from pathlib import Path

import numpy as np

from gcn_runner.data.limits import require_within
from gcn_runner.data.readers.arrays import Edges, Named, RawGraph, mask_of
from gcn_runner.data.readers.opening import opened
from gcn_runner.data.wording import Caution
from gcn_runner.errors import UserError

SPLIT_FILES = {"train": "train", "val": "valid", "test": "test"}


def raw_ogb(folder: Path, labelled: bool) -> RawGraph:
    raw = folder / "raw" if (folder / "raw").is_dir() else folder
    if (edges := _table(raw, "edge")) is None:
        raise UserError(
            f"{folder} is a folder with no edge.csv.gz, which OGB's raw/ has.\n"
            "Set dataset.path to a file, or for two tables use dataset=csv."
        )
    x, sizes = _table(raw, "node-feat"), _table(raw, "num-node-list")
    y = _table(raw, "node-label") if labelled else None
    if sizes and len(sizes.values) != 1:
        raise UserError(
            f"{raw} has {len(sizes.values):,} graphs.\nChoose a data set that is one graph with node labels."
        )
    per_node = x or y
    nodes = int(sizes.values[0, 0] if sizes else len(per_node.values) if per_node else edges.values.max(initial=-1) + 1)
    require_within(nodes, "nodes", raw)
    notes: list[str] = []
    if any(raw.glob("edge-feat.csv*")):
        notes.append(Caution("edge-feat is not used: edge features are not supported."))
    masks = {}
    for split in sorted(raw.parent.glob("split/*/"))[:1]:
        masks = {part: mask_of(listed, nodes) for part, name in SPLIT_FILES.items() if (listed := _table(split, name))}
        notes.append(f"The split is that in split/{split.name}.")
    name = raw.parent.name if raw.name == "raw" else raw.name
    return RawGraph(name, Edges(nodes, Named(edges.name, edges.values.T)), x, y, masks, notes=notes)


def _table(folder: Path, name: str) -> Named | None:
    for path in (folder / f"{name}.csv.gz", folder / f"{name}.csv"):
        if path.exists():
            try:
                with opened(path, "path", 8, "utf-8-sig") as text, warnings.catch_warnings(action="ignore"):
                    return Named(str(path), np.loadtxt(filter(str.strip, text), delimiter=",", comments=None, ndmin=2))
            except UserError:
                raise
            except ValueError as error:
                raise UserError(f"{path}: {error}\nIt must hold only numbers and commas, with no header.") from error
    return None
