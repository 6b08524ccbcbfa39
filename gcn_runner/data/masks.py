"""A data set's own splits, from the masks that its file has."""

from collections.abc import Mapping

import numpy as np

from gcn_runner.data.graph import Split
from gcn_runner.data.wording import counted
from gcn_runner.errors import UserError

PARTS = ("train", "val", "test")


def splits_of(masks: Mapping[str, np.ndarray], labelled: np.ndarray, what: str, notes: list[str]) -> tuple[Split, ...]:
    """Splits of the `labelled` nodes, from `[splits, nodes]` masks by part. A part with one row serves every split."""
    if not masks or not labelled.any():
        return ()
    parts = _stacked(masks, len(labelled), what)
    _require_disjoint(parts, what)
    dropped = int((parts.any(axis=(0, 1)) & ~labelled).sum())
    if dropped:
        notes.append(f"Left {counted(dropped, 'unlabelled node')} out of the split.")

    train, val, test = parts & labelled
    has_test = test.any()
    if not has_test:
        test = labelled & ~train & ~val
    for part, mask in (("training", train), ("test", test)):
        if not len(mask) or not mask.any(axis=1).all():
            notes.append(f"The split in {what} is not used, as it has no labelled {part} nodes.")
            return ()
    if not has_test:
        notes.append("The split has no labelled test nodes, so the labelled nodes outside it are the test set.")
    return tuple(Split(*map(np.flatnonzero, split)) for split in zip(train, val, test, strict=True))


def _stacked(masks: Mapping[str, np.ndarray], nodes: int, what: str) -> np.ndarray:
    """`[parts, splits, nodes]`."""
    lengths = {len(mask) for mask in masks.values()}
    if len(lengths - {1}) > 1:
        counts = ", ".join(f"{len(mask)} for {part}" for part, mask in masks.items())
        raise UserError(f"The numbers of masks in {what} differ: {counts}.\nGive each part as many, or one.")
    empty = np.zeros((1, nodes), bool)
    return np.stack(np.broadcast_arrays(*(masks.get(part, empty) for part in PARTS)))


def _require_disjoint(parts: np.ndarray, what: str) -> None:
    overlaps = np.argwhere(parts.sum(axis=0, dtype=np.int8) > 1)
    if len(overlaps):
        split, node = overlaps[0]
        names = " and ".join(part for part, mask in zip(PARTS, parts, strict=True) if mask[split, node])
        raise UserError(f"Node {node} is in {names} in split {split} of {what}.\nPut each node in one part.")
