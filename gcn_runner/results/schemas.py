"""What each task's result file has to hold: the keys that are read back, with their types. Others may be there too."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from gcn_runner.results.measures import MEASURES


class Record(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)


class Spread(Record):
    mean: float | None
    std: float | None
    median: float | None
    ci95: float | None


class Seeded(Record):
    seed: int
    split: int


class TrainedRun(Seeded):
    test_acc: float | None
    val_acc: float | None
    train_acc: float | None
    test_f1: float | None
    val_f1: float | None = None
    test_roc_auc: float | None
    val_roc_auc: float | None = None
    epochs: Annotated[int, Field(ge=0, le=1_000_000)]
    diverged: bool
    stopped_early: bool


class Named(Record):
    name: str


class Groups(Record):
    dataset: Named
    model: Named
    train: Named
    split: Named


class Hashed(Record):
    hash: str


class Splits(Named, Hashed):
    count: int


class Seconds(Record):
    train: float


class Tuning(Record):
    trials: int
    chosen: dict[str, Any]
    budget: int | None = None
    capped: bool = False
    name: str = ""


class Metrics(Record):
    dataset: str
    model: str
    K: int | None
    measure: str = "acc"
    test_acc: Spread
    val_acc: Spread
    seconds: Seconds
    parameters: int
    approximate: bool
    split: Splits
    data: Hashed
    configuration: str
    settings: Groups
    overrides: dict[str, str]
    tuning: Tuning | None = None
    runs: Annotated[list[TrainedRun], Field(min_length=1)]

    @model_validator(mode="after")
    def _has_its_measure(self) -> "Metrics":
        if self.measure not in MEASURES:
            raise ValueError(f"there is no measure {self.measure!r}")
        key = MEASURES[self.measure].val
        if any(key not in run.model_fields_set for run in self.runs):
            raise ValueError(f"a run lacks {key}")
        return self


class Prediction(Record):
    dataset: str
    model: str


class Description(Record):
    dataset: str
    nodes: int
    edges: int
    self_loops: int
    isolated: int
    unlabelled: int
    features: int
    classes: int
    train: int | None
    val: int | None
    test: int | None


class Timing(Record):
    dataset: str
    model: str
    K: int | None
    device: str
    nodes: int
    edges: int
    seconds_per_epoch: float
    overrides: dict[str, str] = {}


class Karate(Record):
    dataset: str
    epochs: int
    acc: Spread
    runs: Annotated[list[Seeded], Field(min_length=1)]
    labels: list[int]
    train: list[int]
    edges: list[list[int]]
    embeddings: dict[str, list[list[float]]]
    overrides: dict[str, str] = {}


class Energy(Record):
    mean_frequency: float


class Spectrum(Record):
    dataset: str
    lambda_max: float
    lambda_max_self_loops: float
    labels: Energy | None


SCHEMAS: dict[str, type[Record]] = {
    "train": Metrics,
    "predict": Prediction,
    "describe": Description,
    "timing": Timing,
    "karate": Karate,
    "spectrum": Spectrum,
}
