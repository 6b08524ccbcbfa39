"""The settings of one job. Their defaults are in conf/, and docs/configuration.md explains each."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from gcn_runner.settings.base import AbsolutePath, Count, Group, Seed, Whole
from gcn_runner.settings.datasets import Dataset
from gcn_runner.settings.model import ModelSettings, Order
from gcn_runner.settings.splits import Splitting
from gcn_runner.settings.train import Train
from gcn_runner.settings.tune import Tune


class Device(Group):
    name: Literal["auto", "cpu", "cuda"]
    index: Whole
    threads: Annotated[Count, Field(le=1024)] | None
    kernels: bool


class Origin(Group):
    """What settings were composed of, so that `config` can compose them again with changes."""

    words: tuple[str, ...]
    tree: dict[str, Any]  # with its interpolations unresolved
    sources: tuple[tuple[str, str], ...]  # the provider and the address of each place that has YAML files
    name: str | None  # of the main file


class Settings(Group):
    task: Literal["train", "predict", "report", "spectrum", "describe", "timing", "karate"]
    dataset: Dataset
    model: ModelSettings
    K: Order | None
    train: Train
    split: Annotated[Splitting, Field(discriminator="name")]
    device: Device
    tune: Tune = Field(default_factory=Tune)
    seed: Seed
    runs: Annotated[Count, Field(le=1_000_000)]
    save_weights: bool
    embeddings: bool
    source: AbsolutePath | None
    resume: AbsolutePath | None
    rerun: AbsolutePath | None = None
    data_dir: AbsolutePath
    cache_dir: AbsolutePath
    experiment: str | None
    # These are not keys of the config. They say how it came about.
    given: dict[str, str] = Field(exclude=True)  # the overrides, as typed
    config_dirs: tuple[AbsolutePath, ...] = Field(exclude=True)
    known_dataset: bool | None = Field(None, exclude=True)  # whether a `known` had an entry; None if there was none
    origin: Origin = Field(exclude=True, repr=False)

    @model_validator(mode="after")
    def _check_seeds(self) -> "Settings":
        if self.seed + self.runs > 2**32:
            raise ValueError(f"seed + runs should be at most {2**32}")
        return self

    @property
    def effective_model(self) -> ModelSettings:
        """The model with the top-level K in place of its own, if it has an order at all."""
        ignored = self.model.K is None or self.K is None
        return self.model if ignored else self.model.model_copy(update={"K": self.K})

    def record(self) -> dict[str, Any]:
        """What decides a result besides the seeds, in plain JSON values."""
        groups = {
            "dataset": self.dataset,
            "model": self.effective_model,
            "train": self.train,
            "split": self.split,
        }
        return {name: group.model_dump(mode="json") for name, group in groups.items()}
