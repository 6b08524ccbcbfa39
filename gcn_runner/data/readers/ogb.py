"""The folder of an Open Graph Benchmark data set: tables of numbers in raw/, and a split beside it."""

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from gcn_runner import mapped
from gcn_runner.data.disk import NO_DISK, Disk
from gcn_runner.data.limits import require_within
from gcn_runner.data.readers.arrays import Edges, Named, RawGraph, mask_of
from gcn_runner.data.readers.opening import bounded_lines, opened
from gcn_runner.data.wording import Caution
from gcn_runner.errors import UserError

SPLIT_FILES = {"train": "train", "val": "valid", "test": "test"}
SWELLING = 0  # the numbers are read a block at a time, and go to disk if they are many
BYTES_PER_CHARACTER = 8  # of a block, in which each line is an object


def raw_ogb(folder: Path, labelled: bool, disk: Disk) -> RawGraph:
    """`folder` is the data set's, or its raw/."""
    raw = folder / "raw" if (folder / "raw").is_dir() else folder
    pairs = _table(raw, "edge", disk)
    if pairs is None:
        raise UserError(
            f"{folder} is a folder with no edge.csv.gz, which OGB's raw/ has.\n"
            "Set dataset.path to a file, or for two tables use dataset=csv."
        )
    x = _table(raw, "node-feat", disk)
    y = _table(raw, "node-label", disk) if labelled else None
    nodes = _node_count(raw, pairs, per_node=x or y)
    require_within(nodes, "nodes", raw)

    notes: list[str] = []
    if any(raw.glob("edge-feat.csv*")):
        notes.append(Caution("edge-feat is not used: edge features are not supported."))
    masks = _first_split(raw.parent, nodes, notes)
    name = raw.parent.name if raw.name == "raw" else raw.name
    edges = Edges(nodes, Named(pairs.name, pairs.values.T))
    return RawGraph(name, edges, x, y, masks, notes=notes, disk=disk)


def _node_count(raw: Path, pairs: Named, per_node: Named | None) -> int:
    """As the folder states it, or else as many as a table has rows, or else as many as the edges name."""
    graph_sizes = _table(raw, "num-node-list")
    if graph_sizes is not None:
        graphs = len(graph_sizes.values)
        if graphs != 1:
            raise UserError(f"{raw} has {graphs:,} graphs.\nChoose a data set that is one graph with node labels.")
        return int(np.nan_to_num(graph_sizes.values[0, 0]))
    if per_node is not None:
        return len(per_node.values)
    return int(np.nan_to_num(pairs.values).max(initial=-1)) + 1


def _first_split(folder: Path, nodes: int, notes: list[str]) -> dict[str, Named]:
    """The mask of each part."""
    splits = sorted(folder.glob("split/*/"))
    if not splits:
        return {}
    split = splits[0]
    notes.append(f"The split is that in split/{split.name}.")
    masks = {}
    for part, name in SPLIT_FILES.items():
        node_list = _table(split, name)
        if node_list is not None:
            masks[part] = mask_of(node_list, nodes)
    return masks


def _table(folder: Path, name: str, disk: Disk = NO_DISK) -> Named | None:
    for path in (folder / f"{name}.csv.gz", folder / f"{name}.csv"):
        if path.exists():
            with opened(path, "path", SWELLING, "utf-8-sig") as text:
                return Named(str(path), disk.stacked(_numbers(bounded_lines(text, path), path)))
    return None


def _numbers(lines: Iterable[str], path: Path) -> Iterator[np.ndarray]:
    """The table's rows, a block at a time."""
    width = None
    rows = 0
    try:
        for block in _blocks(lines):
            with warnings.catch_warnings(action="ignore"):  # NumPy warns of an empty table, which a split may have
                numbers = np.loadtxt(block, delimiter=",", comments=None, ndmin=2)
            if width not in (None, numbers.shape[1]):
                raise ValueError(f"the number of columns changed from {width} to {numbers.shape[1]}.")
            yield numbers
            width = numbers.shape[1]
            rows += len(numbers)
    except UserError:
        raise
    except ValueError as error:
        place = f"{path}, after its first {rows:,} rows" if rows else path
        raise UserError(f"{place}: {error}\nIt must hold only numbers and commas, with no header.") from error


def _blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    """The lines that are not blank. Only an empty table has an empty block."""
    most_characters = mapped.items_in_block(BYTES_PER_CHARACTER)
    block: list[str] = []
    characters = 0
    for line in lines:
        if line.isspace():
            continue
        if characters >= most_characters:
            yield block
            block = []
            characters = 0
        block.append(line)
        characters += len(line)
    yield block
