"""Labels that would pass for classes and are none: lists, measurements, names of nodes and slips of typing."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gcn_runner.data.advice.spelling import FEW_USES, misspelling
from gcn_runner.data.graph import UNLABELLED
from gcn_runner.data.labels import LabelArray, Labels
from gcn_runner.data.wording import Caution, Place, counted, quoted, some, without
from gcn_runner.errors import UserError
from gcn_runner.targets.labels import AS_LINKS, AS_NUMBERS, AS_SEVERAL, BRACKETED, label_setting

if TYPE_CHECKING:
    from gcn_runner.data.readers.tables.label_table import LabelTable

FEW_CLASSES = 10  # so few may be classes, however small they are
FEW_NUMBERS = 20  # so few may be ratings, such as 0.5 to 5
MANY_NUMBERS = 100
MOSTLY_RARE = 0.25  # a larger share of numbers that hardly repeat is a sign of measurements
# Among fewer nodes than these, a feature may match by chance: one class, and a range for each class.
FEW_IN_CLASS = 8
FEW_NODES = 32
FEW_FOR_RANGES = 200

DRESSED_NUMBER = re.compile(r"[$€£]?(?P<number>[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?) ?%?")
HALF_OPEN_RANGE = re.compile(r"\(.*,.*\]|\[.*,.*\)")
LIST_SEPARATOR = re.compile(r"\s*[,;|]\s*|(?<=\d) +(?=\d)")


def refuse_lists_and_fractions(labels: Labels, place: Place) -> None:
    def first_with(names: Sequence[str]) -> str:
        wanted = set(names)
        positions = [position for position, name in enumerate(labels.names) if name in wanted]
        node = int(np.isin(labels.values, positions).argmax())
        return f"{place(node)}: the label {quoted(labels.names[labels.values[node]])}"

    fractions = [name for name in labels.names if (_number(name) or 0) % 1 > 0]
    if len(fractions) > FEW_NUMBERS:
        raise UserError(f"{first_with(fractions)} is one of {len(fractions):,} different fractions.\n{AS_NUMBERS}")
    lists = _lists(labels.names)
    if lists:
        raise UserError(f"{first_with(lists)} names several classes.\n{AS_SEVERAL}")


def _lists(classes: Sequence[str]) -> list[str]:
    """The names that list classes. A class's own name may hold a comma or a semicolon, or be a range: (0, 5].

    >>> _lists(["a", "b", "a;b", "R&amp;D", "a, c"]), _lists(["[0, 1]", "[2]"]), _lists(["[0, 5)", "[5, 9]"])
    (['a;b'], ['[0, 1]'], [])
    """
    has_ranges = any(HALF_OPEN_RANGE.fullmatch(name) for name in classes)
    names = set(classes)
    movable = _movable_parts(classes)
    members = movable.members if movable.are_usual else movable.members & names

    def is_list(name: str) -> bool:
        parts = LIST_SEPARATOR.split(name)
        has_several = len([part for part in parts if part.strip("[]{}()")]) > 1
        if BRACKETED.fullmatch(name) and not has_ranges:
            return has_several or "' '" in name  # as NumPy prints texts
        return has_several and (names.issuperset(parts) or not members.isdisjoint(parts))

    return [name for name in classes if is_list(name)]


class _MovableParts(NamedTuple):
    members: set[str]
    are_usual: bool


def _movable_parts(classes: Sequence[str]) -> _MovableParts:
    """The parts that stand in several positions, as a list's members do. In a path such as a;b, each has its one."""
    placings: set[tuple[int, str]] = set()
    for name in classes:
        if ";" in name or "|" in name:
            placings.update(enumerate(LIST_SEPARATOR.split(name)))
    positions = Counter(part for _, part in placings if part)
    members = {part for part, count in positions.items() if count > 1}
    return _MovableParts(members, are_usual=len(members) > len(placings) / 8)


def _number(name: str) -> float | None:
    dressed = DRESSED_NUMBER.fullmatch(name.replace("−", "-"))
    if dressed is None:
        return None
    return float(dressed["number"].replace(",", "."))


def _sizes(labels: Labels) -> np.ndarray:
    return np.bincount(labels.values[labels.values != UNLABELLED], minlength=len(labels.names))


def require_classes(labels: Labels, source: "LabelTable | LabelArray", offer: str = "") -> None:
    """Training, unlike prediction, needs classes to tell apart. `offer` says where else they may be."""
    classes = labels.names
    cure = f"Label nodes of at least two classes ({source.blank} is no label)."
    if not classes:
        raise UserError(f"{source.title} has no labels.\n{cure} {AS_LINKS}")
    if len(classes) == 1:
        raise UserError(f"{source.title} has only one class, {quoted(classes[0])}.\n{cure}")

    sizes = _sizes(labels)
    if len(classes) > max(FEW_CLASSES, sizes.sum() / 2):
        are_numbers = all(_number(name) is not None for name in classes)
        different = "a different" if len(classes) == sizes.sum() else "nearly a different"
        noun = "number" if are_numbers else "name"
        cure = f"{AS_NUMBERS} {offer}" if are_numbers else offer
        raise UserError(
            f"{source.title} has {different} {noun} for each node, such as {quoted(classes[0])}.\n"
            f"These are not classes. {cure}".strip()
        )
    slip = misspelling(classes, sizes)
    if slip:
        place = source.place(int((labels.values == slip.rare).argmax()))
        raise UserError(
            f"{place}: the label {quoted(classes[slip.rare])}, of {counted(int(sizes[slip.rare]), 'node')}, is nearly "
            f"{quoted(classes[slip.usual])}, of {sizes[slip.usual]:,}.\n"
            "Spell them alike. If they are two classes, give one a more distinct name."
        )


def doubt_numbers(labels: Labels, title: str, declaration: str) -> list[str]:
    """Class numbers count up and repeat. Numbers that do neither are refused, and doubtful ones get a warning."""
    numbers = [number for number in map(_number, labels.names) if number is not None]
    if len(numbers) < len(labels.names) or len(numbers) <= FEW_NUMBERS:
        return []
    are_rare = (_sizes(labels) < FEW_USES).mean() > MOSTLY_RARE
    are_scattered = max(numbers) - min(numbers) > 2 * len(numbers)
    cure = f"{AS_NUMBERS} If they are classes, {declaration}."
    if are_rare and are_scattered:
        raise UserError(
            f"{title} has {len(numbers):,} different numbers from {min(numbers):,.10g} to {max(numbers):,.10g}, "
            f"as measurements do.\n{cure}"
        )
    if are_rare or (are_scattered and len(numbers) > MANY_NUMBERS):
        return [Caution(f"{title} has {len(numbers):,} numbers that may be measurements. {AS_NUMBERS}")]
    return []


def refuse_piece_of_label(table: "LabelTable", labels: Labels) -> None:
    """The other columns of a one-hot label would be features, and give this one away."""
    from gcn_runner.data.advice.label_columns import is_named_as_piece  # imports DuckDB

    if len(labels.names) != 2:
        return
    (name,) = table.names
    for pieces in table.pieces():
        if name in pieces and (len(pieces) > 2 or is_named_as_piece(name)):
            rest = [piece for piece in pieces if piece != name]
            raise UserError(
                f"In {table.sheet.path}, {some(pieces)} are a one-hot label, with a column for each class.\n"
                f"Put each node's one class in a column named label in their place. To tell only {quoted(name)} "
                f"from the rest, add {without(rest)}. To predict each of them, add problem=multilabel "
                f"{label_setting(pieces)}."
            )


def gives_class_away(feature: np.ndarray, labels: np.ndarray, ordered: bool) -> bool:
    """Whether each value has one class, or each class a range of its own, or one class a value of its own."""
    classes_present = len(np.unique(labels))
    if classes_present < 2:
        return False
    values, codes = np.unique(feature, return_inverse=True)
    classes = labels.max() + 1
    pairs = np.unique(codes * classes + labels)  # of a value and a class, sorted by the value
    if len(pairs) > len(values):
        return len(values) == 2 and _marks_one_class(codes == 1, labels)
    if len(values) <= len(feature) / 4:
        return True
    changes_of_class = np.count_nonzero(np.diff(pairs % classes))
    return ordered and len(feature) >= FEW_FOR_RANGES and changes_of_class == classes_present - 1


def _marks_one_class(flags: np.ndarray, labels: np.ndarray) -> bool:
    rarer = flags if flags.mean() < 0.5 else ~flags
    if len(flags) < FEW_NODES or rarer.sum() < FEW_IN_CLASS:
        return False
    return np.array_equal(rarer, labels == labels[rarer.argmax()])
