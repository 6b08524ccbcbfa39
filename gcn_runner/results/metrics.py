"""The record of a finished training job, which is stored as `metrics.json`.

Scores are named `{part}_{measure.field}`, for whatever measures the job's problem has.
"""

from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from gcn_runner.results.record import Record, Result, ScoredRun, observations
from gcn_runner.results.statistics import Spread, summarise
from gcn_runner.settings.problem import Problem
from gcn_runner.targets.catalog import TARGETS, measures_of
from gcn_runner.targets.measure import Measure

DEFAULT_PROBLEM = Problem().name
NAMED_GROUPS = ("dataset", "model", "train", "split")  # of settings
HEAD = ("format", "dataset", "model", "K", "problem", "measure")  # what the file starts with, before the scores


class Run(ScoredRun):
    """One seed on one split. `kept_epoch` is that of the weights which were tested."""

    epochs: Annotated[int, Field(ge=0, le=1_000_000)]
    kept_epoch: int
    diverged: bool
    stopped_early: bool
    learned: dict[str, Any] | None = None  # its filter's arguments, if it learns any: numbers, lists or null
    smoothing: dict[str, float] | None = None  # the strengths of Correct and Smooth, if tried. All 0 is skipped


class Seconds(Record):
    load: float
    prepare: float
    compile: float
    train: float


class Splits(Record):
    """There are `count` of them. The undeclared fields are the sizes of the first one's parts."""

    name: str
    hash: str
    count: int


class Data(Record):
    """The undeclared fields are the graph's counts of nodes, edges and so on."""

    hash: str


class FitRecord(Record):
    """A fitted filter's order, and its largest error as a share of the response's size."""

    order: int
    error: float


class Chosen(Record):
    """What one search chose: the settings of its best single model, and perhaps the weights of an ensemble."""

    chosen: dict[str, Any]
    ensemble: dict[str, float] | None = None


class Tuning(Chosen):
    """How a search went.

    Attributes:
        budget: The trials that it planned. `capped` says that time ran out first.
        splits: What each split's own search chose, if each had one. The other fields are then of the first.
    """

    name: str = ""
    trials: int
    budget: int | None = None
    capped: bool = False
    splits: list[Chosen] | None = None


class CalibrationRecord(Record):
    """The runs' mean temperature, and the expected calibration error on the test items with it and without."""

    temperature: float
    error: float
    uncalibrated_error: float


class Interval(Record):
    """A test score, and the ends of its 95% interval."""

    score: float
    low: float
    high: float


class Rival(Record):
    """The best model that ignores the edges. The `difference` is the chosen model's score less its own."""

    model: str
    test: Interval
    difference: Interval


class Verdict(Record):
    """What `model=auto` chose, on this many test `items` and by the measure that ranks the job."""

    items: int
    chosen: Interval
    without_graph: Rival | None


class Metrics(Result):
    """The undeclared fields are each score's `Spread` over the runs, and the target's own findings.

    Attributes:
        measure: The key of the one that ranks this job. Without it, that is the problem's default.
        stopped_early: How many runs did, as for `diverged`.
        best_single: Beside an ensemble, each score's `Spread` for the best single model of its search.
        rank: How many frequencies were kept, if not all. With a rank or a `fit`, the filter is `approximate`.
        configuration: A hash of all that decides the scores, but for the seeds.
        settings: Those that took effect, by group.
        overrides: The settings that were typed, as they were typed.
    """

    task: ClassVar[str] = "train"

    model: str
    K: int | None
    problem: str = DEFAULT_PROBLEM
    measure: str | None = None
    stopped_early: int
    diverged: int
    tuning: Tuning | None = None
    best_single: dict[str, Any] | None = None
    calibration: CalibrationRecord | None = None
    verdict: Verdict | None = None
    seconds: Seconds
    parameters: int
    lambda_max: float | None
    rank: int | None
    fit: FitRecord | None = None
    approximate: bool
    device: str
    threads: int
    split: Splits
    data: Data
    versions: dict[str, str]
    configuration: str
    settings: dict[str, Any]
    overrides: dict[str, str]
    runs: Annotated[list[Run], Field(min_length=1)]

    @property
    def measures(self) -> tuple[Measure, ...]:
        return measures_of(self.problem)

    @property
    def default_measure(self) -> Measure:
        return self.measures[0]

    @property
    def ranked_by(self) -> Measure:
        by_key = {measure.key: measure for measure in self.measures}
        return self.default_measure if self.measure is None else by_key[self.measure]

    @property
    def all_diverged(self) -> bool:
        return all(run.diverged for run in self.runs)

    @property
    def searched_each_split(self) -> bool:
        return self.tuning is not None and self.tuning.splits is not None

    @property
    def is_ensemble(self) -> bool:
        """Whether several models answer together, on any split."""
        if self.tuning is None:
            return False
        return any(len(search.ensemble or ()) > 1 for search in self.tuning.splits or [self.tuning])

    def spread(self, score: str) -> Spread:
        """Of the score with this name, such as `val_mae`."""
        return summarise(observations(self.runs, score))

    def content(self) -> dict[str, Any]:
        content = super().content()
        first = [key for key in (*HEAD, *self.undeclared) if key in content]
        return dict.fromkeys(first) | content

    @model_validator(mode="after")
    def _check_the_groups(self) -> Self:
        for group in NAMED_GROUPS:
            values = self.settings.get(group)
            if not isinstance(values, dict) or not isinstance(values.get("name"), str):
                raise ValueError(f"it lacks settings.{group}.name")
        return self

    @model_validator(mode="after")
    def _check_the_scores(self) -> Self:
        if self.problem not in TARGETS:
            raise ValueError(f"there is no problem {self.problem!r}, unless in a later gcn-run")
        if self.measure not in (None, *(measure.key for measure in self.measures)):
            raise ValueError(f"there is no measure {self.measure!r}, unless in a later gcn-run")
        needed = (self.ranked_by.val, self.ranked_by.test)
        for number, run in enumerate(self.runs):
            for score in needed:
                if score not in run.undeclared:
                    raise ValueError(f"it lacks runs.{number}.{score}")
        return self
