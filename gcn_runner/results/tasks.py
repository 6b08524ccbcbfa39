"""The records of the tasks that train no model to keep. Each declares the fields that are read back."""

from typing import Annotated, ClassVar

from pydantic import Field

from gcn_runner.results.record import Record, Result, ScoredRun


class Prediction(Result):
    """The undeclared fields are each test score's `Spread` over the runs, and the scores on another graph's labels."""

    task: ClassVar[str] = "predict"

    model: str
    nodes: int
    runs: list[ScoredRun]


class Description(Result):
    """`train`, `val` and `test` are the sizes of the graph's own first split. The target describes the labels."""

    task: ClassVar[str] = "describe"

    nodes: int
    edges: int | None  # signals that come without edges have none until they are split
    self_loops: int | None
    isolated: int | None
    unlabelled: int
    features: int
    train: int | None
    val: int | None
    test: int | None


class Timing(Result):
    task: ClassVar[str] = "timing"

    model: str
    K: int | None
    nodes: int
    edges: int
    epochs: int
    runs: int
    seconds_per_epoch: float
    device: str
    threads: int
    versions: dict[str, str]
    overrides: dict[str, str] = Field(default_factory=dict)


class Karate(Result):
    """The figures of the karate club. Each run has one score, whose `Spread` is the undeclared field.

    Attributes:
        train: The nodes that were trained on.
        embeddings: The first seed's `[nodes, 2]`, by the step at which they were taken.
    """

    task: ClassVar[str] = "karate"

    epochs: int
    runs: Annotated[list[ScoredRun], Field(min_length=1)]
    labels: list[int]
    train: list[int]
    edges: list[list[int]]
    embeddings: dict[str, list[list[float]]]
    overrides: dict[str, str] = Field(default_factory=dict)


class Energy(Record):
    """How a signal's energy is spread over the graph's frequencies."""

    mean_frequency: float


class Spectrum(Result):
    """The undeclared fields are the curves that `task=spectrum` draws."""

    task: ClassVar[str] = "spectrum"

    lambda_max: float
    lambda_max_self_loops: float
    labels: Energy | None
