"""Cells that hold several numbers: a node's values, or the numbers of the features that it has."""

import re
from collections.abc import Sequence

import numpy as np

WRAPPED = re.compile(r"(?:array\(|tensor\()?[\[({](?P<inside>.*?)[\])}]\)?", re.DOTALL)
NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")  # as NumPy prints the items of a list
BLANK_ENTRY = re.compile(r"\b(?:null|none|n/?a)\b|<NA>|#N/A", re.IGNORECASE)
# One number whose marks could be taken for separators: 1,200 or 1 200,5.
ONE_NUMBER = re.compile(r"[-+−]?(\d{1,3}(,\d\d)*([.,'\s]\d{3})+([.,]\d+)?|\d*,\d+([eE][-+]?\d+)?)")
MOSTLY_EQUAL = 0.9  # lists are of one length if this share of them is


def entries(text: str) -> np.ndarray | None:
    """The numbers in a cell, or None if it holds anything else.

    >>> entries("[0.5, NULL]").tolist(), entries("1 0 1").tolist(), entries("[a, b]")
    ([0.5, nan], [1.0, 0.0, 1.0], None)
    """
    text = NUMPY_SCALAR.sub(r"\1", text)
    wrapped = WRAPPED.fullmatch(text)
    if wrapped:
        text = wrapped["inside"]
    if "_" in text:  # NumPy would read 1_2 as 12
        return None
    text = re.sub("[,;|]", " ", text).replace("−", "-")
    numbers = _numbers(text)
    if numbers is None:
        return _numbers(BLANK_ENTRY.sub("nan", text))
    return numbers


def _numbers(text: str) -> np.ndarray | None:
    try:
        return np.array(text.split(), np.float64)
    except ValueError:
        return None


def is_vector(text: str) -> bool:
    numbers = entries(text.replace("...", ""))  # NumPy prints a long one with a gap
    if numbers is None:
        return False
    return WRAPPED.fullmatch(text) is not None or (len(numbers) > 1 and not ONE_NUMBER.fullmatch(text))


def are_feature_numbers(values: np.ndarray) -> np.ndarray:
    return np.isnan(values) | ((values >= 0) & (values == np.floor(values)))


def are_sets(lists: Sequence[np.ndarray], from_json: bool) -> bool:
    """Whether lists say which features a node has. Then they hold whole numbers, and few hold one twice."""
    lists = [numbers for numbers in lists if len(numbers)]
    if not lists:
        return False
    pool = np.unique(np.concatenate(lists))
    if not are_feature_numbers(pool).all() or np.isnan(pool).all():
        return False
    has_repeats = [len(np.unique(numbers)) < len(numbers) for numbers in lists]
    if np.mean(has_repeats) > 0.5:
        return False
    lists_by_length = np.bincount([len(numbers) for numbers in lists])
    if lists_by_length.max() < MOSTLY_EQUAL * len(lists):
        return True

    # Lists of one length are values, unless they are JSON's and draw on one pool of numbers without a repeat.
    if not from_json or any(has_repeats) or np.isnan(pool).any():
        return False
    are_single = lists_by_length.argmax() == 1
    ends_overlap = max(numbers[0] for numbers in lists) >= min(numbers[-1] for numbers in lists)
    return bool((are_single or ends_overlap) and len(pool) > pool.max() / 2)
