"""The settings of one job. Their defaults are in conf/, and docs/configuration.md explains each."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, model_validator

from gcn_runner.settings.base import AbsolutePath, Count, Group, NonNegative, Positive, Seed, Share, Whole
from gcn_runner.settings.datasets import Dataset

Order = Annotated[Whole, Field(le=1000)]


class Architecture(Group):
    hidden: Count
    layers: Annotated[Count, Field(le=256)]
    dropout: Share
    dropout_at: Literal["all", "ends"]
    filter_dropout: Share
    bias: bool
    residual: bool
    propagate: Literal["each", "last"]


class Model(Architecture):
    """Further keys are arguments of the filter's function, which checks them."""

    model_config = ConfigDict(extra="allow")

    name: str
    filter: str
    K: Order | None
    method: Literal["auto", "exact"]
    rank: Count | None
    response_lr: Positive | None
    response_decay: NonNegative


class Train(Group):
    name: str
    epochs: Annotated[Count, Field(le=1_000_000)]
    lr: Annotated[Positive, Field(lt=1e30)]
    weight_decay: Annotated[NonNegative, Field(lt=1e30)]
    decay: Literal["first", "all"]
    stop: Literal["window", "patience", "none"]
    window: Count
    patience: Count
    monitor: Literal["acc", "loss"]
    keep: Literal["auto", "last", "best"]

    @property
    def keeps_best(self) -> bool:
        return self.keep == "best" or (self.keep == "auto" and self.stop == "patience")

    def in_effect(self) -> dict[str, Any]:
        """The values that bear on a result."""
        idle = {"name", "keep"} | {"window", "patience"} - {self.stop}
        if not self.keeps_best and self.stop != "patience":
            idle.add("monitor")
        return self.model_dump(exclude=idle) | {"keeps_best": self.keeps_best}


class Drawn(Group):
    seed: Seed
    count: Count | None


class AutoSplit(Drawn):
    name: Literal["auto"]
    train: Annotated[Share, Field(gt=0)] | None
    val: Share | None


class PublicSplit(Drawn):
    name: Literal["public"]


class RandomSplit(Drawn):
    name: Literal["random"]
    per_class: Count
    val: Whole
    test: Count


class FractionSplit(Drawn):
    name: Literal["fraction"]
    train: Annotated[Share, Field(gt=0)]
    val: Share


class KFoldSplit(Drawn):
    name: Literal["kfold"]
    count: Annotated[Count, Field(ge=2)]
    val: Share


Splitting = AutoSplit | PublicSplit | RandomSplit | FractionSplit | KFoldSplit


class Device(Group):
    name: Literal["auto", "cpu", "cuda"]
    index: Whole
    threads: Annotated[Count, Field(le=1024)] | None
    kernels: bool


class Settings(Group):
    task: Literal["train", "predict", "report", "spectrum", "describe", "timing", "karate"]
    dataset: Dataset
    model: Model
    K: Order | None
    train: Train
    split: Annotated[Splitting, Field(discriminator="name")]
    device: Device
    seed: Seed
    runs: Annotated[Count, Field(le=1_000_000)]
    save_weights: bool
    embeddings: bool
    source: AbsolutePath | None
    resume: AbsolutePath | None
    data_dir: AbsolutePath
    cache_dir: AbsolutePath
    experiment: str | None
    # These two are not keys of the config. They say how it came about.
    given: dict[str, str]  # the overrides, as typed
    config_dirs: tuple[AbsolutePath, ...]

    @model_validator(mode="after")
    def _check_seeds(self) -> "Settings":
        if self.seed + self.runs > 2**32:
            raise ValueError(f"seed + runs should be at most {2**32}")
        return self

    @property
    def effective_model(self) -> Model:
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
