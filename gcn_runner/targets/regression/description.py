"""How a column of numbers is spread, and how alike it is across edges."""

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.wording import quoted

HEAVY_TAIL = 2.0  # the skewness of an exponential distribution


def statistics(values: np.ndarray, adjacency: sp.csr_array) -> dict[str, float | None]:
    """Of `values[nodes]`, in which NaN is a blank."""
    known = values[~np.isnan(values)]
    return {
        "labelled": len(known),
        "min": float(known.min()),
        "median": float(np.median(known)),
        "mean": float(known.mean()),
        "max": float(known.max()),
        "std": float(known.std()),
        "edge_correlation": edge_correlation(values, adjacency),
    }


def sentence(name: str, facts: dict[str, float | None]) -> str:
    text = (
        f"{quoted(name)} runs from {facts['min']:.4g} to {facts['max']:.4g} on {facts['labelled']:,} nodes, "
        f"with a median of {facts['median']:.4g} and a mean of {facts['mean']:.4g}."
    )
    if facts["edge_correlation"] is None:
        return text
    return f"{text} Its correlation between the two ends of an edge is {facts['edge_correlation']:.3f}."


def edge_correlation(values: np.ndarray, adjacency: sp.csr_array) -> float | None:
    """Pearson's, over the edges that join two different nodes with a value, each taken both ways."""
    edges = sp.triu(adjacency, k=1, format="coo")
    ends = np.stack([values[edges.row], values[edges.col]])
    ends = ends[:, ~np.isnan(ends).any(axis=0)]
    if not ends.size or np.ptp(ends) == 0:
        return None
    first, second = ends - ends.mean()
    return float(np.mean(first * second) / ends.var())


def suits_log_scale(values: np.ndarray) -> bool:
    """Whether a few large values dwarf the others, and would do so far less as log(1 + y).

    >>> suits_log_scale(np.exp(np.linspace(0, 20, 100))), suits_log_scale(np.linspace(0, 20, 100))
    (True, False)
    """
    known = values[~np.isnan(values)]
    if not len(known) or known.min() <= -1 or np.ptp(known) == 0:
        return False
    skewness = _skewness(known)
    return skewness > HEAVY_TAIL and abs(_skewness(np.log1p(known))) < skewness / 2


def _skewness(values: np.ndarray) -> float:
    """The mean of ((y - ȳ) / σ)³."""
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))
