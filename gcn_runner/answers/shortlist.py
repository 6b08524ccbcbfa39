"""Finds the few suspects that matter among thousands, by trying them in groups (Dorfman, 1943)."""

from collections.abc import Callable

import numpy as np

SHARE_KEPT = 0.25  # of the groups in a round


def shortlist(suspects: np.ndarray, strength: Callable[[np.ndarray], float], most: int) -> np.ndarray:
    """At most `most` of the suspects. Each round tries that many groups, and only the strongest groups go on.

    So it takes about most · log₄(suspects / most) tries. Suspects that cancel within a group can be missed.

    >>> 617 in shortlist(np.arange(1000), lambda group: float(617 in group), most=8)
    True
    """
    while len(suspects) > most:
        groups = sorted(np.array_split(suspects, most), key=strength, reverse=True)
        suspects = np.concatenate(groups[: round(SHARE_KEPT * most)])
    return suspects
