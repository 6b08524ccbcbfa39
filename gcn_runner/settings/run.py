"""The settings of one job. Their defaults are in conf/, and docs/configuration.md explains each."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, InstanceOf, model_validator

from gcn_runner.settings.base import SEEDS, AbsolutePath, Count, Group, Seed, Whole
from gcn_runner.settings.datasets import Dataset
from gcn_runner.settings.model import ModelSettings, Order
from gcn_runner.settings.origin import Origin
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.splits import Splitting
from gcn_runner.settings.train import Train
from gcn_runner.settings.tune import Tune


class Device(Group):
    name: Literal["auto", "cpu", "cuda"]
    index: Whole
    threads: Annotated[Count, Field(le=1024)] | None
    kernels: bool


def _as_ids(value: Any) -> list[str] | None:
    """Hydra reads an id such as 12 as a number. One id needs no brackets."""
    if value is None:
        return None
    ids = value if isinstance(value, list) else [value]
    return [str(name) for name in ids]


class Settings(Group):
    """A new key or group needs a neutral default here, since stored runs lack it."""

    task: Literal["train", "predict", "report", "spectrum", "describe", "timing", "karate"]
    dataset: Dataset
    model: ModelSettings
    K: Order | None
    train: Train
    problem: Problem = Field(default_factory=Problem)
    split: Annotated[Splitting, Field(discriminator="name")]
    device: Device
    tune: Tune = Field(default_factory=Tune)
    seed: Seed
    runs: Annotated[Count, Field(le=1_000_000)]
    save_weights: bool
    calibrate: bool = False
    embeddings: bool
    explain: Annotated[list[str] | None, BeforeValidator(_as_ids)] = None
    top: Annotated[Whole, Field(le=1000)] = 10
    pairs: AbsolutePath | None = None
    source: AbsolutePath | None
    resume: AbsolutePath | None
    rerun: AbsolutePath | None = None
    against: str | None = None
    data_dir: AbsolutePath
    cache_dir: AbsolutePath
    experiment: str | None
    # These two are not keys of the config. They say how it came about.
    origin: InstanceOf[Origin] = Field(exclude=True, repr=False)
    known_dataset: bool | None = Field(exclude=True)  # whether a `known` had an entry; None if there was none

    @classmethod
    def of(cls, values: dict[str, Any], origin: Origin | None = None, known_dataset: bool | None = None) -> "Settings":
        """Check resolved values, such as those of a stored `config.yaml`. Raises a ValidationError."""
        return cls.model_validate(values | {"origin": origin or Origin(), "known_dataset": known_dataset})

    @model_validator(mode="after")
    def _check_seeds(self) -> "Settings":
        if self.seed + self.runs > SEEDS:
            raise ValueError(f"seed + runs should be at most {SEEDS}")
        return self

    @property
    def given(self) -> dict[str, str]:
        """The keys that were typed, each with its value as text."""
        return self.origin.given

    @property
    def config_dirs(self) -> tuple[Path, ...]:
        return self.origin.config_dirs

    @property
    def effective_model(self) -> ModelSettings:
        """The model with the top-level K in place of its own, if it has an order at all."""
        if self.K is None or not self.model.has_order:
            return self.model
        return self.model.model_copy(update={"K": self.K})

    def record(self) -> dict[str, Any]:
        """What decides a result besides the seeds, in plain JSON values."""
        groups: dict[str, Group] = {
            "dataset": self.dataset,
            "model": self.effective_model,
            "train": self.train,
            "split": self.split,
        }
        if self.problem.in_effect():
            groups["problem"] = self.problem
        return {name: group.model_dump(mode="json") for name, group in groups.items()}
