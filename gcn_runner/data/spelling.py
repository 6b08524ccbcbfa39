"""Names that differ only as slips of typing do."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from gcn_runner.data.graph import SMALLEST_CLASS
from gcn_runner.data.wording import Caution, quoted

RARE = 0.05  # a spelling with at most this share of another's nodes
MOST_COMPARED = 500  # each rare name is compared with this many of the commonest


def lookalikes(names: Sequence[str], what: str) -> list[str]:
    """A warning if two names differ only in case, accents or spacing. They stay apart: 'a' and 'A' may be meant."""
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(_loose(name), name)) != name:
            return [Caution(f"{quoted(other)} and {quoted(name)} are two {what}. If they are one, spell them alike.")]
    return []


def misspelling(names: Sequence[str], sizes: np.ndarray) -> tuple[int, int] | None:
    """The positions of a rare name, and of the common one that it is nearly."""
    loose = list(map(_loose, names))
    common = [at for at in np.argsort(-sizes)[:MOST_COMPARED].tolist() if sizes[at] >= SMALLEST_CLASS]
    for rare, size in enumerate(sizes.tolist()):
        tiny = size < SMALLEST_CLASS
        for usual in common if tiny or size <= RARE * sizes.max() else ():
            if loose[rare] == loose[usual] and (tiny or size <= RARE * sizes[usual]):
                return rare, usual
            if tiny and _one_slip(names[rare].casefold(), names[usual].casefold()):
                return rare, usual
    return None


def _loose(name: str) -> str:
    """
    >>> _loose("Neural_Networks."), _loose("Café"), _loose("1.0"), _loose("-1"), _loose("A-")
    ('neuralnetworks', 'cafe', '1', '-1', 'a-')
    """
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)).casefold()
    return re.sub(r"(?<=\D)[\s_-]+(?=\w)", "", plain.removesuffix(".0").rstrip(".,;"))


def _shared(one: str, other: str) -> int:
    """How many letters both start with."""
    length = min(len(one), len(other))
    return next((at for at in range(length) if one[at] != other[at]), length)


def _one_slip(typed: str, meant: str) -> bool:
    """Whether one letter of a word is added, lost, changed or swapped. Names in a series differ so on purpose.

    >>> [_one_slip(typed, "green") for typed in ("gren", "grene", "greeen", "graen", "green2", "greet")]
    [True, True, True, True, False, False]
    """
    words = [(one, other) for one, other in zip(typed.split(), meant.split(), strict=False) if one != other]
    if len(words) != 1 or len(typed.split()) != len(meant.split()):
        return False
    ((one, other),) = words
    start = _shared(one, other)
    end = _shared(one[start:][::-1], other[start:][::-1])
    wrong, right = one[start : len(one) - end], other[start : len(other) - end]
    if len(other) < 3 or not (wrong + right).isalpha() or set(one + other) <= set("ivx"):
        return False
    if len(wrong) == len(right) == 1:
        return len(other) > 4 and start > 0 and end > 0
    return len(wrong + right) == 1 or (len(wrong) == 2 and wrong == right[::-1])
