"""Classes from the user's labels, and splits from the user's masks."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from gcn_runner.data.graph import UNLABELLED, Split
from gcn_runner.data.wording import Place, counted, natural, quoted
from gcn_runner.errors import UserError

PARTS = ("train", "val", "test")
NO_REGRESSION = "Regression is not supported: sort the values into classes."
NO_MULTI_LABEL = "Multi-label classification is not supported: give each node one class."
# Ratings such as 0.5 to 5 are classes. More fractions than this are measurements.
MOST_FRACTIONS = 20

Labels = tuple[np.ndarray, tuple[str, ...]]


def from_names(names: Sequence[str], codes: np.ndarray, place: Place) -> Labels:
    """Labels and classes, where node i has the label `names[codes[i]]` and "" is no label."""
    classes = sorted(set(names) - {""}, key=natural)
    positions = {name: position for position, name in enumerate(classes)}
    labels = np.array([positions.get(name, UNLABELLED) for name in names], np.int64)[codes]

    def refuse(name: str, problem: str) -> UserError:
        return UserError(f"{place(int((labels == positions[name]).argmax()))}: the label {quoted(name)} {problem}")

    for name in classes:
        # A name may well hold a comma or a bar. It is a list only if its parts are classes too.
        parts = [part.strip() for part in re.split("[,|]", name)]
        if re.search(r"\S\s*;\s*\S", name) or (len(parts) > 1 and all(part in positions for part in parts)):
            raise refuse(name, f"names several classes.\n{NO_MULTI_LABEL}")
    fractions = [name for name in classes if re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", name)]
    if len(fractions) > MOST_FRACTIONS:
        raise refuse(fractions[0], f"is one of {len(fractions):,} different fractions.\n{NO_REGRESSION}")
    return labels, tuple(classes)


def from_array(values: np.ndarray, what: str, class_names: Sequence[str] = ()) -> Labels:
    """Labels and classes from numbers, text or one-hot rows. A negative number or NaN is no label."""
    if values.ndim == 2:
        values = values[:, 0] if values.shape[1] == 1 else _from_one_hot(values, what)
    if values.ndim != 1 or values.dtype.kind not in "biufUS":
        raise UserError(f"{what} is {values.dtype} of shape {values.shape}.\nGive one class for each node.")
    distinct, codes = np.unique(values, return_inverse=True)
    if values.dtype.kind in "US":
        names = [name.strip() for name in texts(distinct)]
        return from_names(names, codes, lambda node: f"{what}[{node}]")
    known = distinct >= 0
    if (bad := known & (np.isinf(distinct) | (distinct != np.floor(distinct)))).any():
        node = int(bad[codes].argmax())
        raise UserError(f"{what}[{node}] is {values[node]:g}, which is not a class number.\n{NO_REGRESSION}")
    numbers = [int(number) for number in distinct[known]]
    named = len(set(class_names)) == len(class_names) > max(numbers, default=0)
    labels = np.where(known, np.cumsum(known) - 1, UNLABELLED).astype(np.int64)[codes]
    return labels, tuple(class_names[number] if named else str(number) for number in numbers)


def texts(array: np.ndarray) -> list[str]:
    return [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in array.tolist()]


def _from_one_hot(rows: np.ndarray, what: str) -> np.ndarray:
    if not np.isin(rows, (0, 1)).all():
        raise UserError(
            f"{what} has {rows.shape[1]} values for each node.\n"
            "Multi-label classification and regression are not supported: give each node one class."
        )
    counts = rows.sum(axis=1)
    if (counts > 1).any():
        node = int((counts > 1).argmax())
        raise UserError(f"{what} puts node {node} in {int(counts[node])} classes.\n{NO_MULTI_LABEL}")
    return np.where(counts == 1, rows.argmax(axis=1), UNLABELLED)


def require_classes(classes: Sequence[str], what: str, unlabelled: str) -> None:
    """Training, unlike prediction, needs classes to tell apart."""
    if len(classes) < 2:
        found = f"only one class, {quoted(classes[0])}" if classes else "no labels"
        raise UserError(f"{what} has {found}.\nLabel nodes of at least two classes ({unlabelled} is no label).")


def lookalikes(names: Sequence[str], what: str) -> list[str]:
    """A note if two names differ only as slips of typing do. They stay apart: 'a' and 'A' may be meant."""
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").rstrip("."), name)
        if other != name:
            return [f"{quoted(other)} and {quoted(name)} are two {what}. If they are one, spell them alike."]
    return []


def own_splits(masks: Mapping[str, np.ndarray], labels: np.ndarray, what: str, notes: list[str]) -> tuple[Split, ...]:
    """Splits from `[splits, nodes]` masks by part. A part with one row serves every split."""
    if not masks:
        return ()
    if len({len(mask) for mask in masks.values()} - {1}) > 1:
        counts = ", ".join(f"{len(mask)} for {part}" for part, mask in masks.items())
        raise UserError(f"The numbers of masks in {what} differ: {counts}.\nGive each part as many, or one.")
    absent = np.zeros((1, len(labels)), bool)
    parts = np.stack(np.broadcast_arrays(*(masks.get(part, absent) for part in PARTS)))
    if (shared := np.argwhere(parts.sum(axis=0, dtype=np.int8) > 1)).size:
        split, node = shared[0]
        names = " and ".join(part for part, mask in zip(PARTS, parts, strict=True) if mask[split, node])
        raise UserError(f"Node {node} is in {names} in split {split} of {what}.\nPut each node in one part.")

    labelled = labels != UNLABELLED
    if dropped := int((parts.any(axis=(0, 1)) & ~labelled).sum()):
        notes.append(f"Left {counted(dropped, 'unlabelled node')} out of the split.")
    train, val, test = parts & labelled
    has_test = test.any()
    if not has_test:
        test = labelled & ~train & ~val
    for part, mask in (("training", train), ("test", test)):
        if not (len(mask) and mask.any(axis=1).all()):
            notes.append(f"The split in {what} is not used, as it has no labelled {part} nodes.")
            return ()
    if not has_test:
        notes.append("The split has no labelled test nodes, so the labelled nodes outside it are the test set.")
    return tuple(Split(*map(np.flatnonzero, split)) for split in zip(train, val, test, strict=True))
