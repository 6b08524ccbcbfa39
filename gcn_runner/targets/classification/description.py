"""The sizes of the classes, and how far the edges stay within them."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import UNLABELLED
from gcn_runner.data.wording import quoted
from gcn_runner.targets.target import Description

MOST_CLASSES_SHOWN = 10


def describe(adjacency: sp.csr_array, labels: np.ndarray, classes: Sequence[str]) -> Description:
    """Homophily is the share of edges between labelled nodes that stay within a class.

    By chance it would be Σ_c p_c², where p_c is the share of those edges' ends that lie in class c.
    """
    counts = np.bincount(labels[labels != UNLABELLED], minlength=len(classes))
    sizes = dict(zip(classes, counts.tolist(), strict=True))
    sentences = []
    if sizes:
        sentences.append(_balance(sizes))

    edges = sp.triu(adjacency, k=1, format="coo")
    ends = np.stack([labels[edges.row], labels[edges.col]])
    ends = ends[:, (ends != UNLABELLED).all(axis=0)]
    homophily = None
    by_chance = None
    if ends.size:
        homophily = float(np.mean(ends[0] == ends[1]))
        shares = np.bincount(ends.ravel()) / ends.size
        by_chance = float(np.sum(shares**2))
        sentences.append(
            f"Edge homophily: {homophily:.3f} of the edges between labelled nodes stay within a class, "
            f"against {by_chance:.3f} by chance."
        )
    return Description({"class_sizes": sizes, "homophily": homophily, "chance_homophily": by_chance}, sentences)


def _balance(sizes: dict[str, int]) -> str:
    total = sum(sizes.values())
    largest = sorted(sizes, key=lambda name: -sizes[name])[:MOST_CLASSES_SHOWN]
    phrases = [f"{quoted(name)} {sizes[name]:,} ({sizes[name] / total:.1%})" for name in largest]
    if len(sizes) > len(largest):
        phrases.append(f"and {len(sizes) - len(largest):,} more, down to {min(sizes.values()):,}")
    return f"Class balance: {', '.join(phrases)}."
