"""All that the rest of the product knows of what is predicted."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from gcn_runner.data.graph import Graph, Split, is_labelled
from gcn_runner.data.labels import LabelReader
from gcn_runner.errors import UserError
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.run import Settings
from gcn_runner.settings.splits import Splitting
from gcn_runner.settings.train import Train
from gcn_runner.targets import splits as drawing
from gcn_runner.targets.families import Family, Probabilities
from gcn_runner.targets.measure import Measure

Scores = dict[str, float | None]  # by the field of each measure
LOSS_RULES = ("loss", "both")  # the values of `train.monitor` that name no measure


class Calibration(NamedTuple):
    """What one run fits beside its weights. The measures read `outputs * scale + shift`."""

    scale: np.ndarray
    shift: np.ndarray


class Assessment(NamedTuple):
    """One run's scores by part of the split, and its `breakdown` on the test items."""

    scores: dict[str, Scores]
    breakdown: Any
    calibration: Calibration | None


class Scatter(NamedTuple):
    """One run's predicted values beside the true ones, for some test items."""

    title: str
    true: np.ndarray
    predicted: np.ndarray


@dataclass(frozen=True)
class Findings:
    """What a target has to say of some runs, besides their scores.

    Attributes:
        fields: JSON values, for the top level of `metrics.json`.
        yardsticks: What a trivial method scores on the test items, a phrase each.
        rows: A table with a row for each label. A float in it is a share.
        cautions: Reasons to distrust the scores, each with a cure.
    """

    fields: dict[str, Any]
    yardsticks: list[str]
    rows: list[dict[str, Any]] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    scatters: list[Scatter] = field(default_factory=list)


class Description(NamedTuple):
    """The labels' statistics, as JSON values and in words."""

    fields: dict[str, Any]
    sentences: list[str]


class Colouring(NamedTuple):
    """A value for each node: a position in `names` if there are any, and else a number. Unknown is -1 or NaN."""

    title: str
    values: np.ndarray
    names: Sequence[str] | None = None


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """What is predicted on one graph.

    A split holds *items*, which are numbers. A model gives each item a row of *outputs*, and those are scored
    against the item's *truth*. Here the items are the nodes, and their truth is their labels.

    Attributes:
        names: Those of the outputs.
        labels: The graph's labels, in terms of `names`.
        measures: The first is the default.
        tallied: The measure that the loss counts on its way, so that every epoch has it at no cost.
        family: How outputs stand for `label_values`. There is none where the items have no labels of their own.
    """

    problem: Problem
    graph: Graph
    names: tuple[str, ...]
    labels: np.ndarray

    measures: ClassVar[tuple[Measure, ...]]
    tallied: ClassVar[Measure | None] = None
    items_are_pairs: ClassVar[bool] = False
    family: ClassVar[Family | None] = None

    @classmethod
    @abstractmethod
    def label_reader(cls, problem: Problem) -> LabelReader:
        """What makes a graph's labels out of those in its file."""

    @classmethod
    def of(cls, problem: Problem, graph: Graph) -> Self:
        return cls(problem, graph, graph.label_names, graph.labels)

    @classmethod
    @abstractmethod
    def restored(cls, problem: Problem, graph: Graph, names: Sequence[str]) -> Self:
        """The target of a stored run, whose outputs have these `names`, on any graph."""

    @classmethod
    def gives_probabilities(cls) -> bool:
        """A pair's score is none, since it is trained as if half of all pairs were edges."""
        return isinstance(cls.family, Probabilities) and not cls.items_are_pairs

    @property
    def outputs(self) -> int:
        """How many numbers a model gives each node."""
        return len(self.names)

    @property
    def summary(self) -> str:
        """One line on the graph, and on what there is to predict."""
        return f"{self.graph.name}: {self.graph.summary}"

    @property
    def item_noun(self) -> str:
        return self.graph.row_noun

    # Items and splits

    def truth(self, items: np.ndarray) -> np.ndarray:
        return self.labels[items]

    def label_columns(self) -> np.ndarray | None:
        """The labels as numbers to filter: `[nodes, columns]`, with NaN where unknown. None if nodes have none."""
        return None

    def label_values(self, items: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        return self.values_of(self.truth(items), calibration)

    def values_of(self, truth: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        """`[items, outputs]`: some truth as the numbers that a run with this calibration estimates. NaN is a blank."""
        return truth.astype(np.float64)

    @property
    def known_items(self) -> np.ndarray:
        """Those that have a truth."""
        return np.flatnonzero(is_labelled(self.labels))

    @abstractmethod
    def strata(self, splitting: Splitting) -> drawing.Strata:
        """The groups of items, of which each part of a split gets its share."""

    def resolve_split(self, splitting: Splitting) -> Splitting:
        """What `split=auto` means here."""
        return drawing.resolve(splitting, self.graph)

    def resolved(self, settings: Settings) -> Settings:
        """The settings as they hold here. A YAML file that monitors another problem's measure means the default."""
        train = settings.train
        is_ours = train.monitor in (*LOSS_RULES, *(measure.key for measure in self.measures))
        if not is_ours and settings.problem.in_effect() and "train.monitor" not in settings.given:
            train = train.model_copy(update={"monitor": self.measures[0].key})
        return settings.model_copy(update={"train": train, "split": self.resolve_split(settings.split)})

    def draw_splits(self, splitting: Splitting) -> list[Split]:
        splitting = self.resolve_split(splitting)
        return drawing.draw_splits(splitting, self.graph, self.strata(splitting))

    def graph_seen(self, split: Split) -> Graph:
        """The graph that a model may read while it is trained and tested on this split."""
        return self.graph.seen_in(split)

    def as_tested(self, split: Split) -> Self:
        """The target on which a stored run of this split gives the outputs that were scored."""
        return self

    def part_sizes(self, split: Split) -> dict[str, int]:
        return {part: len(items) for part, items in split.parts.items()}

    # Choosing by a measure

    def monitored(self, monitor: str) -> Measure:
        """The measure that training goes by, for a value of `train.monitor`."""
        if monitor in LOSS_RULES:
            return self.measures[0]
        for measure in self.measures:
            if measure.key == monitor:
                return measure
        choices = ", ".join([*(measure.key for measure in self.measures), *LOSS_RULES])
        raise UserError(f"train.monitor={monitor} is no measure of problem={self.problem.name}. Choose from {choices}.")

    def ranked_by(self, settings: Settings) -> Measure:
        """The measure by which runs are chosen and compared."""
        return self.monitored(settings.train.monitor)

    def search_measure(self, splits: Sequence[Split]) -> Measure:
        """The measure that `model=auto` chooses by, unless the user names one."""
        return self.measures[0]

    def check(self, train: Train, splits: Sequence[Split]) -> None:
        """Refuse rules of training that make no sense for this target, or that these splits cannot serve."""
        measure = self.monitored(train.monitor)
        if train.stop == "none" and not train.keeps_best and measure is self.measures[0]:
            return
        if not all(len(split.val) for split in splits):
            raise UserError("The split has no validation nodes. Add some, or set train.stop=none train.keep=last.")
        if train.monitor == measure.key:
            self.require_defined(measure, splits)

    def require_defined(self, measure: Measure, splits: Sequence[Split]) -> None:
        for split in splits:
            _, outputs = next(self.trivial_outputs(split, split.val))
            if measure.compute(outputs, self.truth(split.val)) is None:
                raise UserError(
                    f"The labels of the validation nodes are too much alike to have a {measure.title}.\n"
                    "Validate on more nodes, or set train.monitor=loss."
                )

    # Scoring

    def prior_outputs(self, train_items: np.ndarray, train: Train) -> np.ndarray | None:
        """`[outputs]` to add to those of a network, where outputs of 0 are a bad start."""
        return None

    def calibrate(self, split: Split, val_outputs: np.ndarray | None) -> Calibration | None:
        """It may read the truth of the training and validation items, and no other."""
        return None

    def score(self, outputs: np.ndarray, items: np.ndarray) -> Scores:
        """Every measure, for calibrated `outputs[items, outputs]`."""
        truth = self.truth(items)
        return {measure.field: measure.compute(outputs, truth) for measure in self.measures}

    def validation_score(self, measure: Measure, split: Split, val_outputs: np.ndarray) -> float | None:
        outputs = calibrated(val_outputs, self.calibrate(split, val_outputs))
        return measure.compute(outputs, self.truth(split.val))

    def assess(self, split: Split, outputs_by_part: dict[str, np.ndarray]) -> Assessment:
        """Calibrate and score one run, on the parts that it has outputs for."""
        calibration = self.calibrate(split, outputs_by_part.get("val"))
        scores = {}
        breakdown = None
        for part, raw_outputs in outputs_by_part.items():
            outputs = calibrated(raw_outputs, calibration)
            scores[part] = self.score(outputs, split.parts[part])
            if part == "test":
                breakdown = self.breakdown(outputs, split.test)
        return Assessment(scores, breakdown, calibration)

    def breakdown(self, outputs: np.ndarray, items: np.ndarray) -> Any:
        """What `findings` needs of one run's calibrated outputs on its test items."""
        return None

    @abstractmethod
    def trivial_outputs(self, split: Split, items: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """The title and the calibrated outputs of each method that needs no training."""

    def baselines(self, splits: Sequence[Split], part: str, measure: Measure) -> dict[str, float]:
        """Each trivial method's mean score on one part of the splits, by its title."""
        scores: dict[str, list[float]] = {}
        for split in splits:
            items = split.parts[part]
            for title, outputs in self.trivial_outputs(split, items):
                score = measure.compute(outputs, self.truth(items))
                if score is not None:
                    scores.setdefault(title, []).append(score)
        return {title: float(np.mean(values)) for title, values in scores.items()}

    @abstractmethod
    def findings(self, settings: Settings, splits: Sequence[Split], breakdowns: Sequence[Any]) -> Findings:
        """There is a breakdown for each run that did not diverge."""

    def against_baselines(self, settings: Settings, splits: Sequence[Split], ours: float | None) -> Findings:
        """How the trivial methods score, and whether `ours`, a test score by the default measure, beats them."""
        baselines: dict[str, Scores] = {}
        for measure in self.measures:
            for title, score in self.baselines(splits, "test", measure).items():
                baselines.setdefault(title, {})[measure.test] = score

        measure = self.measures[0]
        yardsticks = []
        cautions = []
        for title, scores in baselines.items():
            theirs = scores.get(measure.test)
            if theirs is None:
                continue
            yardsticks.append(f"{title} {measure.title} {measure.text(theirs)}")
            if ours is not None and measure.merit(ours) <= measure.merit(theirs):
                cure = "Check the data." if settings.model.name == "auto" else "Try model=auto."
                cautions.append(
                    f"the test {measure.title}, {measure.text(ours)}, is no better than that of the {title}, "
                    f"{measure.text(theirs)}. {cure}"
                )
        return Findings({"baselines": baselines}, yardsticks, cautions=cautions)

    @abstractmethod
    def describe(self) -> Description: ...

    # Predicting

    @abstractmethod
    def predictions(self, outputs: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        """One run's outputs as the user wants them. Several runs predict the mean of these."""

    @abstractmethod
    def outputs_of(self, predictions: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        """The calibrated outputs that some `predictions` stand for."""

    @property
    @abstractmethod
    def prediction_columns(self) -> list[str]:
        """The headings of `predictions` in a table."""

    @abstractmethod
    def answers(self, outputs: np.ndarray) -> dict[str, Sequence[str]]:
        """The columns of text that say what calibrated `outputs` predict, by their headings."""

    @abstractmethod
    def true_answers(self) -> dict[str, Sequence[str]]:
        """The columns of text that give each node's own labels, or a blank."""

    def outputs_to_explain(self, outputs: np.ndarray) -> list[int]:
        """The places in one item's calibrated outputs that make up its answer, the most telling first."""
        return list(range(self.outputs))

    def colouring(self, outputs: np.ndarray) -> Colouring | None:
        """What to colour the nodes' embeddings by. `outputs` are calibrated."""
        return None


def calibrated(outputs: np.ndarray, calibration: Calibration | None) -> np.ndarray:
    if calibration is None:
        return outputs
    return outputs * calibration.scale + calibration.shift
