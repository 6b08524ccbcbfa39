"""The ways in which a cell lists labels: `a;b`, `['a', 'b']`, `3 7`, or an answer for each label, as in `[0, 1, 1]`."""

import re
from collections import Counter
from collections.abc import Sequence

from gcn_runner.data.graph import UNLABELLED

SEPARATORS = ";|,"  # the first that a column uses is its separator, and the others may be part of a name
WRAPPED = re.compile(r"(?:array\(|tensor\()\[(.*)\]\)|\[(.*)\]|\{(.*)\}|\((.*)\)|set\(()\)", re.DOTALL)
QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")
NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")  # as NumPy prints the items of a list
WHOLE_NUMBER = re.compile(r"(\d+)\.0*")
ANSWERS = {"1": 1, "true": 1, "0": 0, "false": 0}
COLUMN_ANSWERS = {
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y", "x", "wahr", "vrai"), 1),
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n", "falsch", "faux"), 0),
    **dict.fromkeys(("", "na", "n/a", "#n/a", "nan", "null", "?"), UNLABELLED),
}


def answer_of(cell: str) -> int | None:
    """What a cell in a label's own column says: 1, 0, `UNLABELLED`, or None if it is none of them."""
    return COLUMN_ANSWERS.get(cell.lower())


def members_of(cells: Sequence[str]) -> list[list[str] | None]:
    """What each cell of a column lists, or None if it is blank.

    >>> members_of(["a;b, c", "", "[]"]), members_of(["['a, b', 'c']"]), members_of(["3 7", "[1. 2.]"])
    ([['a', 'b, c'], None, []], [['a, b', 'c']], [['3', '7'], ['1', '2']])
    """
    insides = [_inside(cell) for cell in cells]
    separator = _separator(insides)
    return [_members(inside, separator) if cell else None for cell, inside in zip(cells, insides, strict=True)]


def _inside(cell: str) -> str:
    """A cell without its brackets. In "(a);(b)" they belong to the names."""
    cell = NUMPY_SCALAR.sub(r"\1", cell)
    wrapped = WRAPPED.fullmatch(cell)
    if wrapped is None:
        return cell
    inside = wrapped[wrapped.lastindex or 0].strip()
    if re.match(r"[^(\[]*[)\]]", QUOTED.sub("", inside)):  # the first bracket closes before the end
        return cell
    return inside


def _separator(insides: Sequence[str]) -> str:
    unquoted = [QUOTED.sub("", inside) if _is_quoted(inside) else inside for inside in insides]
    return next((mark for mark in SEPARATORS if any(mark in inside for inside in unquoted)), SEPARATORS[0])


def _is_quoted(inside: str) -> bool:
    """Whether every member is in quotes."""
    return inside.startswith(("'", '"')) and not QUOTED.sub("", inside).strip(f"{SEPARATORS} \n")


def _members(inside: str, separator: str) -> list[str]:
    if _is_quoted(inside):
        names = [re.sub(r"\\(['\"\\])", r"\1", single + double) for single, double in QUOTED.findall(inside)]
    elif all(_is_number_or_answer(word) for word in inside.split()):
        names = inside.split()
    else:
        names = [name.strip().strip("'\"") for name in inside.split(separator)]
    return [_without_decimals(name.strip()) for name in names if name.strip()]


def _is_number_or_answer(word: str) -> bool:
    return _without_decimals(word).isdecimal() or word.lower() in ANSWERS


def _without_decimals(name: str) -> str:
    """A column of whole numbers with a blank in it is often saved as 1.0, 2.0."""
    whole = WHOLE_NUMBER.fullmatch(name)
    return whole[1] if whole else name


def indicator_width(members: Sequence[list[str] | None]) -> int:
    """The number of labels if the lists have an answer for each, and 0 if they name the labels.

    >>> indicator_width([["0", "1"], ["1", "1"]]), indicator_width([["0", "1"], ["0"], ["1"]])
    (2, 0)
    """
    filled = [listed for listed in members if listed]
    if not filled or not all(name.lower() in ANSWERS for listed in filled for name in listed):
        return 0
    lengths = Counter(map(len, filled))
    repeats_an_answer = any(len(set(listed)) < len(listed) for listed in filled)
    if repeats_an_answer or set(lengths) == {2}:
        return lengths.most_common(1)[0][0]
    return 0
