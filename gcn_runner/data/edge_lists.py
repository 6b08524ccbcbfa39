"""Edges before and after they are merged, whether that is done in memory or on disk."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp


class Listing(NamedTuple):
    """`ends[2, edges]`, and perhaps `weights[edges]`. Once checked, they are int32, and positive float64."""

    ends: np.ndarray
    weights: np.ndarray | None


class Merged(NamedTuple):
    """The symmetric matrix, and what it was made from.

    Attributes:
        listed: The edges, with any repeats.
        directed: Those of them that differ.
        pairs: Those that differ in more than their direction.
        differing: The pairs that are listed with several weights.
    """

    adjacency: sp.csr_array
    listed: int
    directed: int
    pairs: int
    differing: int
