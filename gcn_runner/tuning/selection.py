"""Selects a weighted ensemble among some models, from their outputs on validation items (Caruana et al. 2004)."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from gcn_runner.targets.families import Family

VOTES = 20  # at most, so no weight is under 1/20


def select(
    family: Family,
    outputs: Sequence[np.ndarray],
    values: np.ndarray,
    first: int,
    is_affordable: Callable[[Collection[int]], bool],
) -> dict[int, float]:
    """The weights of the members, by their places in `outputs` and in the order that they joined.

    The model `first` has the first vote. Each further vote goes to the model that gives the lowest loss, and a
    model can get many. The votes stand as they were when the loss was least.

    Args:
        outputs: `[items, outputs]` for each model.
        values: `[items, outputs]`, the truth.
        is_affordable: Whether these places may be members together.
    """
    means = [family.means(of_model.astype(np.float64)) for of_model in outputs]
    votes = [first]
    total = means[first]
    losses = [family.loss(outputs[first], values)]
    while len(votes) < VOTES:
        loss_with = {}
        for place, of_model in enumerate(means):
            if place in votes or is_affordable({*votes, place}):
                loss_with[place] = family.loss(family.outputs((total + of_model) / (len(votes) + 1)), values)
        chosen = min(loss_with, key=loss_with.__getitem__)
        votes.append(chosen)
        total = total + means[chosen]
        losses.append(loss_with[chosen])

    count = 1 + int(np.argmin(losses))
    return {place: own_votes / count for place, own_votes in Counter(votes[:count]).items()}
