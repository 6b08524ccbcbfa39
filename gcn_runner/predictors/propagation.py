"""Label propagation (Zhou et al. 2004): a smoothing filter, applied to the training labels. It reads no features."""

import numpy as np
import scipy.sparse as sp

from gcn_runner.errors import UserError
from gcn_runner.predictors.estimator import Attempt, Estimator, Fit
from gcn_runner.predictors.interface import Setup
from gcn_runner.predictors.labels import label_weights, labels_of, require_labelled_nodes
from gcn_runner.predictors.likelihood import Likelihood
from gcn_runner.results.checkpoint import TrainedRun
from gcn_runner.settings.model import Design
from gcn_runner.settings.predictors import PropagationSettings
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import normalized_adjacency
from gcn_runner.targets.target import Target

DOUBT = 0.01  # the training mean's share in every estimate, so that no answer is ruled out


class LacksLabels(UserError):
    """A graph has none of the labels that a run would spread."""


def spread(operator: sp.csr_array, signal: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    """F ← (1 - α) M F + α X, from F = X. M is `[nodes, nodes]` and X is `[nodes, columns]`."""
    teleported = alpha * signal
    for _ in range(steps):
        signal = (1 - alpha) * (operator @ signal) + teleported
    return signal


class LabelPropagation(Estimator):
    """μ = g(S) Y / g(S) K, where g is `spread`, Y holds the training values and K has a 1 for each of them.

    So a node gets a weighted mean of the training labels. One that none of them reaches gets their plain mean.
    """

    description = "spreads the training labels along the edges"
    reads = ("model.K",)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._alpha = PropagationSettings.model_validate(setup.design.args).alpha
        self._steps = setup.design.K or 0
        self._operator = normalized_adjacency(setup.graph.adjacency)

    @classmethod
    def check(cls, design: Design, filter: Filter | None, settings: Settings, target: Target) -> None:
        require_labelled_nodes(target, f"model={design.name} {cls.description}")
        if not design.K:
            raise UserError(f"model={design.name} {cls.description} for K steps. Set K=1 or more.")

    def fit(self, attempt: Attempt) -> Fit:
        return Fit(label_weights(self.setup.target, attempt.split))

    def outputs(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        labels = labels_of(run, self.setup)
        if labels is None:
            raise LacksLabels(
                f"{self.setup.design.name} {self.description}, and this graph lacks the nodes or the labels "
                "that it was trained on.\nTrain on the new graph."
            )
        known = Likelihood.of(self.family, labels.values)
        sums = self._filtered(labels.nodes, known.values)[items]
        masses = self._filtered(labels.nodes, known.weights)[items]
        overall = known.mean_values()
        nearby = np.divide(sums, masses, out=np.tile(overall, (len(items), 1)), where=masses > 0)
        return self.family.outputs((1 - DOUBT) * nearby + DOUBT * overall)

    def _filtered(self, nodes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """g(S) X, where X has these rows at these nodes, and 0 elsewhere."""
        signal = np.zeros((self.setup.graph.nodes, rows.shape[1]))
        signal[nodes] = rows
        return spread(self._operator, signal, self._alpha, self._steps)
