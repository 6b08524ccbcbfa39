"""A node's outputs are its numbers, standardized by the training nodes.

A number is *on the scale* after `problem.scale` has been applied to it. Scores are measured there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from gcn_runner.data.graph import Graph, Split
from gcn_runner.data.wording import counted, quoted
from gcn_runner.errors import UserError
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.run import Settings
from gcn_runner.settings.splits import Splitting
from gcn_runner.settings.train import Train
from gcn_runner.targets.families import Gaussian
from gcn_runner.targets.measure import mean_of_defined
from gcn_runner.targets.regression import description
from gcn_runner.targets.regression.labels import NumberReader
from gcn_runner.targets.regression.measures import MEASURES, R2
from gcn_runner.targets.splits import Strata, one_stratum, refuse_draws_by_class
from gcn_runner.targets.target import Calibration, Colouring, Description, Findings, Scatter, Scores, Target, calibrated

MOST_POINTS = 2000  # of one run, in the plot of predicted against true
MOST_COLUMNS_SHOWN = 9
LARGEST_EXPONENT = 700.0  # whose power float64 still holds


class Points(NamedTuple):
    """One run's scores by column, and `[nodes, columns]` of some of its test nodes, on the scale."""

    scores: list[Scores]
    true: np.ndarray
    predicted: np.ndarray


class Regression(Target):
    measures = MEASURES
    family = Gaussian()

    @classmethod
    def label_reader(cls, problem: Problem) -> NumberReader:
        return NumberReader(log=problem.scale == "log")

    @classmethod
    def restored(cls, problem: Problem, graph: Graph, names: Sequence[str]) -> Self:
        """Columns are matched by name, and a single one whatever its name. One that the graph lacks is blank."""
        if len(names) == len(graph.label_names) == 1:
            return cls(problem, graph, tuple(names), graph.labels)
        labels = np.full((len(graph.labels), len(names)), np.nan)
        for column, name in enumerate(names):
            if name in graph.label_names:
                labels[:, column] = graph.labels[:, graph.label_names.index(name)]
        return cls(problem, graph, tuple(names), labels)

    @property
    def summary(self) -> str:
        return f"{super().summary}, {counted(self.outputs, 'number')} to predict"

    @property
    def _is_log(self) -> bool:
        return self.problem.scale == "log"

    def _on_scale(self, numbers: np.ndarray) -> np.ndarray:
        return np.log1p(numbers) if self._is_log else numbers

    def _title_on_scale(self, name: str) -> str:
        return f"log(1 + {name})" if self._is_log else name

    def truth(self, items: np.ndarray) -> np.ndarray:
        return self._on_scale(self.labels[items])

    def label_columns(self) -> np.ndarray:
        """Each is standardized, so that none outweighs the others by its units."""
        columns = np.ma.masked_invalid(self._on_scale(self.labels))
        standardized = (columns - columns.mean(axis=0)) / columns.std(axis=0)  # masked where there is no spread
        return standardized.filled(np.nan)

    def values_of(self, truth: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        """Standardized, as the outputs are."""
        assert calibration is not None
        return (truth - calibration.shift) / calibration.scale

    def strata(self, splitting: Splitting) -> Strata:
        refuse_draws_by_class(splitting, self.problem)
        return one_stratum(self.graph.labelled)

    def check(self, train: Train, splits: Sequence[Split]) -> None:
        if train.class_weight != "none":
            raise UserError("train.class_weight weighs classes, and numbers have none. Leave it out.")
        for split in splits:
            is_blank = np.isnan(self.labels[split.train]).all(axis=0)
            if is_blank.any():
                name = quoted(self.names[is_blank.argmax()])
                raise UserError(f"No training node has a value of {name}. Label more nodes, or leave it out.")
        super().check(train, splits)

    def standardization(self, split: Split) -> Calibration:
        """y = σ z + μ, with each column's μ and σ over the training nodes."""
        truth = self.truth(split.train)
        deviation = np.nanstd(truth, axis=0)
        return Calibration(scale=np.where(deviation > 0, deviation, 1.0), shift=np.nanmean(truth, axis=0))

    def calibrate(self, split: Split, val_outputs: np.ndarray | None) -> Calibration:
        return self.standardization(split)

    def breakdown(self, outputs: np.ndarray, items: np.ndarray) -> Points:
        truth = self.truth(items)
        scores = []
        for column in range(self.outputs):
            pair = (outputs[:, [column]], truth[:, [column]])
            scores.append({measure.field: measure.compute(*pair) for measure in self.measures})
        shown = np.random.default_rng(0).permutation(len(items))[:MOST_POINTS]
        return Points(scores, truth[shown, :MOST_COLUMNS_SHOWN], outputs[shown, :MOST_COLUMNS_SHOWN])

    def trivial_outputs(self, split: Split, items: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        means = np.ma.masked_invalid(self.truth(split.train)).mean(axis=0).filled(0.0)
        yield "training mean", np.tile(means, (len(items), 1))

    def findings(self, settings: Settings, splits: Sequence[Split], breakdowns: Sequence[Points]) -> Findings:
        per_column = {name: self._mean_scores(column, breakdowns) for column, name in enumerate(self.names)}
        overall = mean_of_defined(scores[R2.field] for scores in per_column.values())
        findings = self.against_baselines(settings, splits, overall)
        return replace(
            findings,
            fields=findings.fields | {"per_column": per_column},
            rows=self._rows(per_column),
            cautions=findings.cautions + self._advice_on_scale(),
            scatters=self._scatters(breakdowns[0]) if breakdowns else [],
        )

    def _mean_scores(self, column: int, runs: Sequence[Points]) -> Scores:
        by_run = [points.scores[column] for points in runs]
        return {measure.field: mean_of_defined(scores[measure.field] for scores in by_run) for measure in self.measures}

    def _scatters(self, points: Points) -> list[Scatter]:
        scatters = []
        for column, name in enumerate(self.names[:MOST_COLUMNS_SHOWN]):
            scatters.append(Scatter(self._title_on_scale(name), points.true[:, column], points.predicted[:, column]))
        return scatters

    def _rows(self, per_column: dict[str, Scores]) -> list[dict[str, str]]:
        if len(per_column) == 1:  # its scores are the run's
            return []
        rows = []
        for name, scores in per_column.items():
            row = {"column": self._title_on_scale(name)}
            for measure in self.measures:
                score = scores[measure.field]
                row[measure.title] = "" if score is None else measure.text(score)
            rows.append(row)
        return rows

    def _advice_on_scale(self) -> list[str]:
        if self._is_log:
            return []
        for column, name in enumerate(self.names):
            if description.suits_log_scale(self.labels[:, column]):
                return [
                    f"{quoted(name)} has a heavy tail, so a few nodes decide its score. "
                    "Try problem.scale=log, which fits log(1 + y)."
                ]
        return []

    def describe(self) -> Description:
        truth = self._on_scale(self.labels)
        columns = {}
        sentences: list[str] = []
        for column, name in enumerate(self.names):
            if np.isnan(truth[:, column]).all():
                continue
            columns[name] = description.statistics(truth[:, column], self.graph.adjacency)
            if len(sentences) < MOST_COLUMNS_SHOWN:
                sentences.append(description.sentence(self._title_on_scale(name), columns[name]))
        return Description({"columns": columns}, sentences + self._advice_on_scale())

    def predictions(self, outputs: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        """In the user's units."""
        on_scale = calibrated(outputs, calibration)
        if self._is_log:
            return np.expm1(np.minimum(on_scale, LARGEST_EXPONENT))
        return on_scale

    def outputs_of(self, predictions: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        return self._on_scale(predictions)

    @property
    def prediction_columns(self) -> list[str]:
        return [f"predicted_{name}" for name in self.names]

    def answers(self, outputs: np.ndarray) -> dict[str, Sequence[str]]:
        return {}  # the numbers say it all

    def true_answers(self) -> dict[str, Sequence[str]]:
        columns: dict[str, Sequence[str]] = {}
        for name, values in zip(self.names, self.labels.T, strict=True):
            columns[f"true_{name}"] = ["" if np.isnan(value) else f"{value:.15g}" for value in values.tolist()]
        return columns

    def colouring(self, outputs: np.ndarray) -> Colouring:
        title = self._title_on_scale(self.names[0])
        truth = self._on_scale(self.labels[:, 0])
        if np.isnan(truth).all():
            return Colouring(f"Predicted {title}", outputs[:, 0])
        return Colouring(title, truth)
