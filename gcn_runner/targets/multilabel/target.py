"""A node's outputs are a logit for each label, and its prediction is their sigmoids."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import Self

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import UNLABELLED, Graph, Split
from gcn_runner.data.wording import counted, quoted
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.run import Settings
from gcn_runner.settings.splits import Splitting
from gcn_runner.settings.train import Train
from gcn_runner.targets.families import Bernoulli
from gcn_runner.targets.measure import Measure, mean_of_defined
from gcn_runner.targets.multilabel.labels import MembershipReader
from gcn_runner.targets.multilabel.measures import AVERAGE_PRECISION, MEASURES, MICRO_F1, ROC_AUC, by_label
from gcn_runner.targets.multilabel.thresholds import EVEN_ODDS, best_threshold
from gcn_runner.targets.ranking import average_precision, roc_auc
from gcn_runner.targets.splits import Strata, refuse_draws_by_class, with_small_ones_pooled
from gcn_runner.targets.target import Calibration, Colouring, Description, Findings, Target

SEPARATOR = ";"  # of the labels in a cell
LEAST_PROBABILITY = 1e-15
BY_LABEL = {ROC_AUC.field: roc_auc, AVERAGE_PRECISION.field: average_precision}

LabelScores = dict[str, list[float | None]]  # by the field of a measure, a score for each label


class Multilabel(Target):
    measures = MEASURES
    family = Bernoulli()

    @classmethod
    def label_reader(cls, problem: Problem) -> MembershipReader:
        return MembershipReader()

    @classmethod
    def restored(cls, problem: Problem, graph: Graph, names: Sequence[str]) -> Self:
        """Labels are matched by name. No labelled node has one that the graph never mentions."""
        labels = np.zeros((len(graph.labels), len(names)), np.int8)
        position_of = {name: position for position, name in enumerate(graph.label_names)}
        for column, name in enumerate(names):
            if name in position_of:
                labels[:, column] = graph.labels[:, position_of[name]]
        labels[~graph.labelled] = UNLABELLED
        return cls(problem, graph, tuple(names), labels)

    @property
    def summary(self) -> str:
        return f"{super().summary}, {counted(self.outputs, 'label')}"

    def sizes(self, items: np.ndarray) -> np.ndarray:
        """How many of the items have each label."""
        return (self.labels[items] == 1).sum(axis=0)

    def label_columns(self) -> np.ndarray:
        return np.where(self.labels == UNLABELLED, np.nan, self.labels)

    def strata(self, splitting: Splitting) -> Strata:
        """A node goes by its rarest label, so that every part gets its share of those."""
        refuse_draws_by_class(splitting, self.problem)
        rarest_first = np.argsort(self.sizes(self.known_items), kind="stable")
        has_label = self.labels[:, rarest_first] == 1
        of_item = np.where(has_label.any(axis=1), rarest_first[has_label.argmax(axis=1)], self.outputs)
        of_item[~self.graph.labelled] = UNLABELLED
        return with_small_ones_pooled(Strata(of_item, [*self.names, "no label"]), splitting)

    def prior_outputs(self, train_items: np.ndarray, train: Train) -> np.ndarray:
        """Each label's log-odds, ln((n + 1) / (N - n + 1)) where n of the N items have it. Balanced weights even them.

        Without this, a network spends its first hundreds of epochs on learning that most labels are rare.
        """
        if train.class_weight == "balanced":
            return np.zeros(self.outputs)
        sizes = self.sizes(train_items)
        return np.log((sizes + 1) / (len(train_items) - sizes + 1))

    def calibrate(self, split: Split, val_outputs: np.ndarray | None) -> Calibration:
        """Each label's threshold is chosen on the validation nodes, and taken off its logit."""
        thresholds = np.full(self.outputs, EVEN_ODDS)
        if val_outputs is not None:
            thresholds = np.array(by_label(best_threshold, val_outputs, self.truth(split.val)))
        return Calibration(scale=np.ones(self.outputs), shift=-thresholds)

    def validation_score(self, measure: Measure, split: Split, val_outputs: np.ndarray) -> float | None:
        if measure is MICRO_F1:
            return super().validation_score(measure, split, val_outputs)
        return measure.compute(val_outputs, self.truth(split.val))  # thresholds change no label's ranking

    def breakdown(self, outputs: np.ndarray, items: np.ndarray) -> LabelScores:
        return {field: by_label(measure, outputs, self.truth(items)) for field, measure in BY_LABEL.items()}

    def trivial_outputs(self, split: Split, items: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """Every node gets the same labels: the commonest, and as many as give the training nodes the best F1."""
        sizes = self.sizes(split.train)
        truth = self.truth(split.train)
        threshold = best_threshold(np.tile(sizes, len(truth)), truth.ravel() == 1)
        yield "commonest labels", np.tile(sizes - threshold, (len(items), 1))

    def findings(self, settings: Settings, splits: Sequence[Split], breakdowns: Sequence[LabelScores]) -> Findings:
        test_nodes = np.mean([self.sizes(split.test) for split in splits], axis=0).tolist()
        per_label = {}
        rows = []
        for column, name in enumerate(self.names):
            scores = {field: mean_of_defined(run[field][column] for run in breakdowns) for field in BY_LABEL}
            per_label[name] = scores | {"test_nodes": test_nodes[column]}
            rows.append({"label": name, "test nodes": round(test_nodes[column]), **scores})
        overall = mean_of_defined(scores[ROC_AUC.field] for scores in per_label.values())
        findings = self.against_baselines(settings, splits, overall)
        return replace(findings, fields=findings.fields | {"per_label": per_label}, rows=rows)

    def describe(self) -> Description:
        items = self.known_items
        if not len(items) or not self.names:
            return Description({"label_sizes": {}}, [])
        sizes = self.sizes(items)
        per_node = float(sizes.sum() / len(items))
        sentences = [
            f"A labelled node has {per_node:.2f} labels on average. The commonest is "
            f"{quoted(self.names[sizes.argmax()])}, of {sizes.max():,} nodes, and the rarest "
            f"{quoted(self.names[sizes.argmin()])}, of {sizes.min():,}."
        ]
        homophily = self._homophily()
        if homophily is not None:
            sentences.append(f"Edge homophily: {homophily:.3f} of the edges between labelled nodes share a label.")
        label_sizes = dict(zip(self.names, sizes.tolist(), strict=True))
        return Description({"label_sizes": label_sizes, "labels_per_node": per_node, "homophily": homophily}, sentences)

    def _homophily(self) -> float | None:
        edges = sp.triu(self.graph.adjacency, k=1, format="coo")
        is_known = self.graph.labelled[edges.row] & self.graph.labelled[edges.col]
        if not is_known.any():
            return None
        bits = np.packbits(self.labels == 1, axis=1)
        shared = bits[edges.row[is_known]] & bits[edges.col[is_known]]
        return float(shared.any(axis=1).mean())

    def predictions(self, outputs: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        """p = 1 / (1 + exp(-z)), for the scaled logit z. The shift is a threshold, and no part of a probability."""
        logits = outputs.astype(np.float64)
        if calibration:
            logits = logits * calibration.scale
        return np.exp(-np.logaddexp(0, -logits))

    def outputs_of(self, predictions: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        probabilities = predictions.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        logits = np.log(probabilities / (1 - probabilities))
        return logits + calibration.shift if calibration else logits

    @property
    def prediction_columns(self) -> list[str]:
        return [f"p_{name}" for name in self.names]

    def answers(self, outputs: np.ndarray) -> dict[str, Sequence[str]]:
        return {"label": _lists(self.names, outputs > 0)}

    def true_answers(self) -> dict[str, Sequence[str]]:
        return {"true_label": _lists(self.graph.label_names, self.graph.labels == 1)}

    def outputs_to_explain(self, outputs: np.ndarray) -> list[int]:
        """The predicted labels or, if there is none, the one that comes nearest."""
        predicted = max(1, int((outputs > 0).sum()))
        return np.argsort(-outputs)[:predicted].tolist()

    def colouring(self, outputs: np.ndarray) -> Colouring | None:
        """A node has one colour, so it shows the commonest label alone."""
        if not len(self.known_items):
            return None
        commonest = self.sizes(self.known_items).argmax()
        return Colouring(f"Has {self.names[commonest]}", self.labels[:, commonest], ("no", "yes"))


def _lists(names: Sequence[str], has_label: np.ndarray) -> list[str]:
    """
    >>> _lists("abc", np.array([[True, False, True], [False, False, False]]))
    ['a;c', '']
    """
    return [SEPARATOR.join(compress(names, row)) for row in has_label.tolist()]
