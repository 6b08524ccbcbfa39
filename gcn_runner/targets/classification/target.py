"""A node's outputs are its logits, one for each class, and its prediction is their softmax."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from gcn_runner.data.graph import UNLABELLED, Graph, Split
from gcn_runner.errors import UserError
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.run import Settings
from gcn_runner.settings.splits import Splitting
from gcn_runner.targets.classification.description import describe
from gcn_runner.targets.classification.findings import findings
from gcn_runner.targets.classification.labels import ClassReader
from gcn_runner.targets.classification.measures import ACCURACY, MEASURES, ROC_AUC, Counts
from gcn_runner.targets.families import Categorical
from gcn_runner.targets.measure import Measure
from gcn_runner.targets.splits import Strata
from gcn_runner.targets.target import Calibration, Colouring, Description, Findings, Target, calibrated

PUBLISHED_WITH_AUC = ("minesweeper", "tolokers")
LEAST_PROBABILITY = np.finfo(np.float64).tiny


class Classification(Target):
    measures = MEASURES
    tallied = ACCURACY
    family = Categorical()

    @classmethod
    def label_reader(cls, problem: Problem) -> ClassReader:
        return ClassReader()

    @classmethod
    def restored(cls, problem: Problem, graph: Graph, names: Sequence[str]) -> Self:
        """Classes are matched by name. Those that the run never saw share the position after its last."""
        position_of = {name: position for position, name in enumerate(names)}
        positions = np.array([position_of.get(name, len(names)) for name in graph.label_names], np.int64)
        labels = np.full(len(graph.labels), UNLABELLED)
        labels[graph.labelled] = positions[graph.labels[graph.labelled]]
        return cls(problem, graph, tuple(names), labels)

    @property
    def summary(self) -> str:
        return f"{super().summary}, {len(self.graph.label_names):,} classes"

    def label_columns(self) -> np.ndarray:
        """One for each class that occurs: 1 on its nodes, and 0 on the others."""
        labelled = self.graph.labelled
        columns = (self.labels[:, None] == np.unique(self.labels[labelled])).astype(np.float64)
        columns[~labelled] = np.nan
        return columns

    def values_of(self, truth: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        """A row has a 1 for its class. It is all 0 for a class that the run never saw."""
        return (truth[:, None] == np.arange(self.outputs)).astype(np.float64)

    def strata(self, splitting: Splitting) -> Strata:
        if len(self.names) < 2:
            labels = f"only the class {self.names[0]!r}" if self.names else "no labels"
            raise UserError(f"{self.graph.name} has {labels}. Label nodes of at least two classes.")
        return Strata(self.labels, self.names)

    def ranked_by(self, settings: Settings) -> Measure:
        """A data set is ranked by the measure that it is published with, unless the user names another."""
        monitored = self.monitored(settings.train.monitor)
        names_accuracy = settings.train.monitor == ACCURACY.key and "train.monitor" in settings.given
        if monitored is ACCURACY and not names_accuracy and settings.dataset.name in PUBLISHED_WITH_AUC:
            return ROC_AUC
        return monitored

    def search_measure(self, splits: Sequence[Split]) -> Measure:
        if len(self.names) == 2 and self._validates_two_classes(splits):
            return ROC_AUC
        return ACCURACY

    def require_defined(self, measure: Measure, splits: Sequence[Split]) -> None:
        if measure is not ROC_AUC:
            return
        if len(self.names) != 2:
            raise UserError(
                "train.monitor=auc ranks one class against another, so it needs two classes, and there are "
                f"{len(self.names)}.\nUse train.monitor=f1, which weighs all classes alike."
            )
        if not self._validates_two_classes(splits):
            raise UserError("train.monitor=auc needs validation nodes of both classes. Add some, or monitor acc.")

    def _validates_two_classes(self, splits: Sequence[Split]) -> bool:
        return all(len(np.unique(self.truth(split.val))) == 2 for split in splits)

    def sizes(self, items: np.ndarray) -> np.ndarray:
        """How many of the items each class has."""
        return np.bincount(self.truth(items), minlength=len(self.names))

    def breakdown(self, outputs: np.ndarray, items: np.ndarray) -> Counts:
        return Counts.of(outputs, self.truth(items))

    def trivial_outputs(self, split: Split, items: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        sizes = self.sizes(split.train)[: self.outputs]
        yield "majority class", np.tile(sizes, (len(items), 1))

    def findings(self, settings: Settings, splits: Sequence[Split], breakdowns: Sequence[Counts]) -> Findings:
        test_sizes = np.array([self.sizes(split.test) for split in splits])
        return findings(settings, self.names, test_sizes, breakdowns)

    def describe(self) -> Description:
        return describe(self.graph.adjacency, self.labels, self.names)

    def predictions(self, outputs: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        """p_c = exp(z_c) / Σ_k exp(z_k), for the logits z."""
        logits = calibrated(outputs.astype(np.float64), calibration)
        powers = np.exp(logits - logits.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)

    def outputs_of(self, predictions: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        return np.log(np.maximum(predictions, LEAST_PROBABILITY))

    @property
    def prediction_columns(self) -> list[str]:
        return [f"p_{name}" for name in self.names]

    def answers(self, outputs: np.ndarray) -> dict[str, Sequence[str]]:
        return {"label": [self.names[guess] for guess in outputs.argmax(axis=1).tolist()]}

    def true_answers(self) -> dict[str, Sequence[str]]:
        name_of = dict(enumerate(self.graph.label_names)) | {UNLABELLED: ""}
        return {"true_label": [name_of[label] for label in self.graph.labels.tolist()]}

    def outputs_to_explain(self, outputs: np.ndarray) -> list[int]:
        return [int(outputs.argmax())]

    def colouring(self, outputs: np.ndarray) -> Colouring:
        """Predicted classes look well separated however wrong they are, so true ones come first."""
        if self.graph.labelled.any():
            return Colouring("True label", self.graph.labels, self.graph.label_names)
        return Colouring("Predicted", outputs.argmax(axis=1), self.names)
