"""z = z₀ + Σ_t tree_t(row), where each round of trees takes a Newton step on the loss (Friedman 2001)."""

from functools import cached_property

import numpy as np

from gcn_runner.data.graph import Split
from gcn_runner.data.signals import Signals
from gcn_runner.errors import UserError
from gcn_runner.files import fingerprint
from gcn_runner.predictors.estimator import Attempt, Estimator, Fit
from gcn_runner.predictors.interface import Setup
from gcn_runner.predictors.labels import require_labelled_nodes
from gcn_runner.predictors.likelihood import Likelihood
from gcn_runner.predictors.trees.columns import Matrix, projection_of, table_of
from gcn_runner.predictors.trees.text import text_of
from gcn_runner.results.checkpoint import TrainedRun
from gcn_runner.settings.model import Design
from gcn_runner.settings.predictors import TreeSettings
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.targets.target import Target
from gcn_runner.training.course import Course
from gcn_runner.training.records import Row

# The names of a run's weights. It has no text if no column tells its training rows apart.
START = "start"
TEXT = "trees"
PROJECTION = "projection"

RULES = ("epochs", "lr", "stop", "window", "patience", "min_epochs", "keep", "class_weight")  # of `train`


class Trees(Estimator):
    """An epoch is a round of trees, so the rules of stopping are those of any network."""

    description = "grows trees on the labels of nodes"
    reads = tuple(f"train.{key}" for key in RULES)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._settings = TreeSettings.model_validate(setup.design.args)
        self._tables: dict[str, Matrix] = {}  # by the fingerprint of a projection

    @classmethod
    def check(cls, design: Design, filter: Filter | None, settings: Settings, target: Target) -> None:
        if not isinstance(target.graph, Signals):
            require_labelled_nodes(target, f"model={design.name} {cls.description}")
        elif design.args["hops"]:
            raise UserError(f"The examples of {target.graph.name} are signals, with no neighbours. Set model.hops=0.")
        if settings.train.lr == 0:
            raise UserError("With train.lr=0 no tree would count. Set a rate above 0.")

    @cached_property
    def _projection(self) -> np.ndarray | None:
        return projection_of(self.setup.graph, self._settings.components, self._settings.hops)

    def _table(self, projection: np.ndarray | None) -> Matrix:
        key = fingerprint(projection)
        if key not in self._tables:
            self._tables[key] = table_of(self.setup.graph, projection, self._settings.hops)
        return self._tables[key]

    def fit(self, attempt: Attempt) -> Fit:
        from gcn_runner.predictors.trees.forest import Forest, can_cut, parameters_of

        split = attempt.split
        target = self.setup.target
        rules = self.setup.settings.train
        parts = [items for items in (split.train, split.val) if len(items)]
        tables = [self._table(self._projection)[items] for items in parts]
        likelihoods = [self.likelihood(split, items) for items in parts]
        training = likelihoods[0]
        start = self.family.outputs(training.mean_values())
        weights = {START: start}
        parameters = parameters_of(self._settings, rules.lr, attempt.seed, attempt.threads)
        if not can_cut(tables[0], parameters):
            return Fit(weights, start.size)

        forest = Forest(tables, target.outputs, parameters)
        course = Course(rules, target.monitored(rules.monitor), place=0)
        kept_rounds = 0
        while not course.is_over:
            outputs = start + forest.sums[0]
            forest.grow(training.gradients(outputs), training.curvatures(outputs))
            course.observe(self._row(split, [start + sums for sums in forest.sums], likelihoods))
            if course.should_keep:
                kept_rounds = forest.rounds
            attempt.tick(1)

        trees = forest.trees(kept_rounds)
        text = text_of(trees, tables[0].shape[1], target.outputs)
        weights[TEXT] = np.frombuffer(text.encode(), np.uint8)
        if self._projection is not None:
            weights[PROJECTION] = self._projection
        leaves = sum(len(tree.leaf_value) for tree in trees)
        return Fit(weights, start.size + leaves, course.rows, course.kept_epoch)

    def _row(self, split: Split, outputs: list[np.ndarray], likelihoods: list[Likelihood]) -> Row:
        """Both lists hold the training items' and then, if there are any, the validation items'."""
        target = self.setup.target
        row = Row(likelihoods[0].mean_loss(outputs[0]), self._tally(outputs[0], split.train))
        if not len(split.val):
            return row
        monitored = target.monitored(self.setup.settings.train.monitor)
        return row._replace(
            val_loss=likelihoods[1].mean_loss(outputs[1]),
            val_tally=self._tally(outputs[1], split.val),
            val_score=target.validation_score(monitored, split, outputs[1]),
        )

    def _tally(self, outputs: np.ndarray, items: np.ndarray) -> float:
        target = self.setup.target
        if target.tallied is None:
            return np.nan
        return target.tallied.compute(outputs, target.truth(items)) or 0.0

    def outputs(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        from gcn_runner.predictors.trees.forest import sums_of

        start = np.tile(run.weights[START], (len(items), 1))
        if TEXT not in run.weights:
            return start
        table = self._table(run.weights.get(PROJECTION))[items]
        return start + sums_of(run.weights[TEXT].tobytes(), table, start.shape[1], self.setup.backend.threads)
