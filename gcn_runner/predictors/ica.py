"""The iterative classification algorithm (Lu and Getoor 2003), with a linear model that suits the problem."""

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import Graph, divide_rows
from gcn_runner.predictors.estimator import Attempt, Estimator, Fit
from gcn_runner.predictors.interface import Setup
from gcn_runner.predictors.labels import Labels, label_weights, labels_of, require_labelled_nodes
from gcn_runner.predictors.likelihood import Likelihood
from gcn_runner.results.checkpoint import TrainedRun
from gcn_runner.settings.model import Design
from gcn_runner.settings.predictors import IcaSettings
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.targets.target import Target

# The names of a run's weights. The last row of each is the bias.
LOCAL = "local"
RELATIONAL = "relational"

BATCHES = 32  # of a sweep. One node at a time would be as good, and far slower
MOST_ITERATIONS = 500  # of L-BFGS


class IterativeClassification(Estimator):
    """A *local* model guesses each node's labels Y from its features: z = [X, 1] W.

    A *relational* one also reads the neighbours' labels: z = [N Y, X, 1] V. It corrects the guesses in sweeps of
    random order, while the training nodes keep their true labels. N sums over the neighbours, or averages.
    """

    description = "fits linear models to a node's features and its neighbours' labels"
    reads = ("train.class_weight",)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._settings = IcaSettings.model_validate(setup.design.args)
        self._features = _features_of(setup.graph)
        self._neighbours = _without_loops(setup.graph.adjacency)  # or a training node would read its own label
        if self._settings.aggregate == "mean":
            self._neighbours = divide_rows(self._neighbours)

    @classmethod
    def check(cls, design: Design, filter: Filter | None, settings: Settings, target: Target) -> None:
        require_labelled_nodes(target, f"model={design.name} {cls.description}")

    def fit(self, attempt: Attempt) -> Fit:
        target = self.setup.target
        split = attempt.split
        likelihood = self.likelihood(split, split.train)
        features = self._features[split.train]
        # The features are penalized as if their rows had length 1, so that their units do not matter.
        mean_square = float((features**2).sum()) / len(split.train)
        of_features = np.full(features.shape[1], mean_square or 1.0)
        penalty = self._settings.penalty
        local = fitted_weights(features, likelihood, penalty * of_features)

        labels = Labels(split.train, target.label_values(split.train, target.calibrate(split, None)))
        guesses = labels.put_into(self._guesses(_linear(self._features, local)))
        summaries = sp.csr_array(self._neighbours[split.train] @ guesses)
        table = sp.hstack([summaries, sp.csr_array(features)], format="csr")
        penalties = np.concatenate([np.full(target.outputs, self._settings.neighbour_penalty), penalty * of_features])
        relational = fitted_weights(table, likelihood, penalties)
        weights = {LOCAL: local, RELATIONAL: relational} | label_weights(target, split)
        return Fit(weights, local.size + relational.size)

    def outputs(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        """On a graph of other nodes, every label is a guess."""
        of_neighbours, of_features = np.split(run.weights[RELATIONAL], [self.setup.target.outputs])
        from_features = _linear(self._features, of_features)
        guesses = self._guesses(_linear(self._features, run.weights[LOCAL]))
        free_nodes = np.arange(len(guesses))
        labels = labels_of(run, self.setup)
        if labels is not None:
            guesses = labels.put_into(guesses)
            free_nodes = np.setdiff1d(free_nodes, labels.nodes)

        def outputs_of(nodes: np.ndarray) -> np.ndarray:
            return from_features[nodes] + (self._neighbours[nodes] @ guesses) @ of_neighbours

        generator = np.random.default_rng(run.seed)
        for _ in range(self._settings.sweeps):
            for batch in np.array_split(generator.permutation(free_nodes), BATCHES):
                guesses[batch] = self._guesses(outputs_of(batch))
        return outputs_of(items)

    def _guesses(self, outputs: np.ndarray) -> np.ndarray:
        return self.family.guesses(self.family.means(outputs))


def fitted_weights(table: np.ndarray | sp.csr_array, likelihood: Likelihood, penalties: np.ndarray) -> np.ndarray:
    """The W, `[columns + 1, outputs]`, that minimizes L([X, 1] W) + ½ Σ_j penalty_j ‖W_j‖². The bias is free."""
    from scipy.optimize import minimize

    shape = (table.shape[1] + 1, likelihood.values.shape[1])
    units = np.append(penalties**-0.5, 1.0)[:, None]  # in which the penalty is ½ ‖U‖², for W = units · U
    is_penalized = np.append(np.ones(len(penalties)), 0.0)[:, None]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        penalized = is_penalized * flat.reshape(shape)
        outputs = _linear(table, units * flat.reshape(shape))
        in_outputs = likelihood.gradients(outputs)
        in_weights = np.vstack([table.T @ in_outputs, in_outputs.sum(axis=0)])
        return likelihood.loss(outputs) + (penalized**2).sum() / 2, (units * in_weights + penalized).ravel()

    start = np.zeros(shape).ravel()
    solution = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": MOST_ITERATIONS})
    return units * solution.x.reshape(shape)


def _linear(table: np.ndarray | sp.csr_array, weights: np.ndarray) -> np.ndarray:
    return table @ weights[:-1] + weights[-1]


def _features_of(graph: Graph) -> np.ndarray | sp.csr_array:
    """A column for each node says nothing of any other node, so identity features count as none."""
    if graph.has_identity_features:
        return np.zeros((graph.nodes, 0))
    return graph.features.astype(np.float64)


def _without_loops(adjacency: sp.csr_array) -> sp.csr_array:
    return sp.csr_array(adjacency - sp.diags_array(adjacency.diagonal()))
