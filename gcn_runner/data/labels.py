"""Classes from the user's labels, and splits from the user's masks."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from gcn_runner.data.graph import SMALLEST_CLASS, UNLABELLED, Split
from gcn_runner.data.spelling import misspelling
from gcn_runner.data.wording import Caution, Place, counted, natural, quoted
from gcn_runner.errors import UserError

PARTS = ("train", "val", "test")
NO_REGRESSION = "Regression is not supported: sort the values into classes."
NO_MULTI_LABEL = "Multi-label classification is not supported: give each node one class."
# Ratings such as 0.5 to 5 are classes. More fractions than this are measurements.
MOST_FRACTIONS = 20
FEW_CLASSES = 10  # so few may be classes, however small they are

Labels = tuple[np.ndarray, tuple[str, ...]]


def from_names(names: Sequence[str], codes: np.ndarray, place: Place) -> Labels:
    """Labels and classes, where node i has the label `names[codes[i]]` and "" is no label."""
    classes = sorted(set(names) - {""}, key=natural)
    positions = {name: position for position, name in enumerate(classes)}
    labels = np.array([positions.get(name, UNLABELLED) for name in names], np.int64)[codes]

    def refuse(name: str, problem: str) -> UserError:
        return UserError(f"{place(int((labels == positions[name]).argmax()))}: the label {quoted(name)} {problem}")

    if lists := _lists(classes):
        first = int(np.isin(labels, [positions[name] for name in lists]).argmax())
        raise refuse(classes[labels[first]], f"names several classes.\n{NO_MULTI_LABEL}")
    fractions = [name for name in classes if (number := _number(name)) is not None and number % 1 > 0]
    if len(fractions) > MOST_FRACTIONS:
        raise refuse(fractions[0], f"is one of {len(fractions):,} different fractions.\n{NO_REGRESSION}")
    return labels, tuple(classes)


def _lists(classes: Sequence[str]) -> list[str]:
    """The names that list classes. A class's own name may hold a comma or a semicolon, or be a range: (0, 5].

    >>> _lists(["a", "b", "a;b", "R&amp;D", "a, c"]), _lists(["[0, 1]", "[2]"]), _lists(["[0, 5)", "[5, 9]"])
    (['a;b'], ['[0, 1]'], [])
    """
    has_ranges = any(re.fullmatch(r"\(.*,.*\]|\[.*,.*\)", name) for name in classes)
    parts = {name: re.split(r"\s*[,;|]\s*|(?<=\d) +(?=\d)", name) for name in classes}
    # In a path such as a;b, each part has its one place.
    places = {(part, at) for name in classes if re.search("[;|]", name) for at, part in enumerate(parts[name])}
    wandering = {part for part, count in Counter(part for part, _ in places if part).items() if count > 1}
    known = set(classes) | (wandering if len(wandering) > len(places) / 8 else set())

    def is_list(name: str) -> bool:
        bracketed = re.fullmatch(r"\[[^]]*\]|\{[^}]*\}|\([^)]*\)", name) and not has_ranges
        several = len([part for part in parts[name] if part.strip("[]{}()")]) > 1 or (bracketed and "' '" in name)
        return bool(several and (bracketed or set(parts[name]) <= known or wandering & known & set(parts[name])))

    return list(filter(is_list, classes))


def _number(name: str) -> float | None:
    found = re.fullmatch(r"[$€£]?([-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?) ?%?", name.replace("−", "-"))
    return float(found[1].replace(",", ".")) if found else None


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


def if_usable(read: Callable[[], Labels], count: int, needed: bool, notes: list[str]) -> Labels:
    """What `read` gives. Where labels are not `needed`, those that are no classes are passed over."""
    try:
        return read()
    except UserError as error:
        if needed:
            raise
        notes.append(Caution(f"The labels are not used. {' '.join(str(error).splitlines())}"))
        return np.full(count, UNLABELLED, np.int64), ()


def require_classes(found: Labels, what: str, place: Place, unlabelled: str, notes: list[str], offer: str = "") -> None:
    """Training, unlike prediction, needs classes to tell apart. `offer` says where else they may be."""
    labels, classes = found
    if len(classes) < 2:
        has = f"only one class, {quoted(classes[0])}" if classes else "no labels"
        raise UserError(f"{what} has {has}.\nLabel nodes of at least two classes ({unlabelled} is no label).")
    sizes = np.bincount(labels[labels != UNLABELLED], minlength=len(classes))
    numeric = all(_number(name) is not None for name in classes)
    if len(classes) > max(FEW_CLASSES, sizes.sum() / 2):
        how = "a different" if len(classes) == sizes.sum() else "nearly a different"
        cure = f"If they are measurements: {NO_REGRESSION.lower()} " * numeric + offer
        raise UserError(
            f"{what} has {how} {'number' if numeric else 'name'} for each node, such as {quoted(classes[0])}.\n"
            f"These are not classes. {cure}".strip()
        )
    if numeric and len(classes) > MOST_FRACTIONS and (sizes < SMALLEST_CLASS).mean() > 0.25:
        notes.append(Caution(f"{what} has {len(classes):,} numbers that may be measurements. {NO_REGRESSION}"))
    if slip := misspelling(classes, sizes):
        rare, usual = slip
        raise UserError(
            f"{place(int((labels == rare).argmax()))}: the label {quoted(classes[rare])}, of "
            f"{counted(int(sizes[rare]), 'node')}, is nearly {quoted(classes[usual])}, of {sizes[usual]:,}.\n"
            "Spell them alike. If they are two classes, give one a more distinct name."
        )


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
