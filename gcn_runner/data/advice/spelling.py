"""Names that differ only as slips of typing do."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gcn_runner.data.wording import Caution, quoted

RARE = 0.05  # a spelling with at most this share of another's uses
FEW_USES = 3  # a name that is used less often may be any slip of another
MOST_COMPARED = 500  # each rare name is compared with this many of the commonest
ACCENTS = re.compile("[\u0300-\u036f]")
WORD_GAP = re.compile(r"(?<=\D)[\s_-]+(?=\w)")


class Misspelling(NamedTuple):
    """The positions of a rare name, and of the common one that it nearly is."""

    rare: int
    usual: int


def lookalikes(names: Sequence[str], what: str) -> list[str]:
    """A warning if two names differ only in case, accents or spacing. They stay apart: 'a' and 'A' may be meant."""
    first_spellings: dict[str, str] = {}
    for name in names:
        first = first_spellings.setdefault(_loose(name), name)
        if first != name:
            return [Caution(f"{quoted(first)} and {quoted(name)} are two {what}. If they are one, spell them alike.")]
    return []


def misspelling(names: Sequence[str], uses: np.ndarray) -> Misspelling | None:
    loose = [_loose(name) for name in names]
    commonest = np.argsort(-uses)[:MOST_COMPARED]
    commonest = commonest[uses[commonest] >= FEW_USES]
    is_tiny = uses < FEW_USES
    for rare in np.flatnonzero(is_tiny | (uses <= RARE * uses.max())).tolist():
        for usual in commonest.tolist():
            if loose[rare] == loose[usual] and (is_tiny[rare] or uses[rare] <= RARE * uses[usual]):
                return Misspelling(rare, usual)
            if is_tiny[rare] and _one_slip(names[rare].casefold(), names[usual].casefold()):
                return Misspelling(rare, usual)
    return None


def _loose(name: str) -> str:
    """
    >>> _loose("Neural_Networks."), _loose("Café"), _loose("1.0"), _loose("-1"), _loose("A-")
    ('neuralnetworks', 'cafe', '1', '-1', 'a-')
    """
    name = ACCENTS.sub("", unicodedata.normalize("NFKD", name)).casefold()
    name = name.removesuffix(".0").rstrip(".,;")
    return WORD_GAP.sub("", name)


def _one_slip(typed: str, meant: str) -> bool:
    """Whether one letter of one word is added, lost, changed or swapped.

    >>> [_one_slip(typed, "green") for typed in ("gren", "grene", "greeen", "graen", "green2", "greet")]
    [True, True, True, True, False, False]
    """
    if len(typed.split()) != len(meant.split()):
        return False
    differing = [(one, other) for one, other in zip(typed.split(), meant.split(), strict=True) if one != other]
    return len(differing) == 1 and _one_slip_in_word(*differing[0])


def _one_slip_in_word(typed: str, meant: str) -> bool:
    """Names in a series differ by a letter on purpose: by a digit, a Roman numeral, or their first or last letter."""
    start = _common_start(typed, meant)
    end = _common_start(typed[start:][::-1], meant[start:][::-1])
    wrong = typed[start : len(typed) - end]
    right = meant[start : len(meant) - end]
    are_numerals = set(typed + meant) <= set("ivx")
    if len(meant) < 3 or are_numerals or not (wrong + right).isalpha():
        return False
    if len(wrong) == len(right) == 1:
        return len(meant) > 4 and start > 0 and end > 0
    is_added_or_lost = len(wrong + right) == 1
    is_swapped = len(wrong) == 2 and wrong == right[::-1]
    return is_added_or_lost or is_swapped


def _common_start(one: str, other: str) -> int:
    """How many letters both start with."""
    length = min(len(one), len(other))
    return next((index for index in range(length) if one[index] != other[index]), length)
