"""What `explain=` finds out."""

from typing import NamedTuple

import numpy as np

ROUNDING = 1e-9


class FeatureEffect(NamedTuple):
    """A column, either in the node's own row or in all others. Only its own has a `cell` to show."""

    column: str
    is_own: bool
    cell: str
    effect: float


class Neighbour(NamedTuple):
    """Another node, and its own `prediction`. `parent` is the place in the list of the one that it is reached through.

    A direct neighbour has no parent. One that was not tried alone has no effect.
    """

    id: str
    parent: int | None
    prediction: float
    effect: float | None


class Explanation(NamedTuple):
    """Of one number that is predicted for one node. An *effect* is that number, less what it is without a cause.

    Attributes:
        heading: The number's, in `predictions.csv`.
        decimals: How many are worth showing.
        features: Those with an effect, the largest first.
        neighbours: Those worth drawing.
        edges: `[edges, 2]`, between places in `neighbours`.
        degree: How many direct neighbours the node has in all.
    """

    id: str
    heading: str
    prediction: float
    decimals: int
    features: list[FeatureEffect]
    neighbours: list[Neighbour]
    edges: np.ndarray
    degree: int


class Cost(NamedTuple):
    """How much worse the loss and the score get when a column is shuffled. An undefined score has no cost."""

    column: str
    loss: float
    score: float | None


class Importance(NamedTuple):
    """`costs` has the highest first. It lists all the `columns`, unless they are very many.

    `items` names those that were scored, as in "500 validation nodes".
    """

    costs: list[Cost]
    columns: int
    items: str

    @property
    def has_costs(self) -> bool:
        """A model that reads no features has none."""
        return any(abs(cost.loss) > ROUNDING for cost in self.costs)
