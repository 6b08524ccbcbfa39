"""How a model is trained. docs/configuration.md explains each setting."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field

from gcn_runner.settings.base import Count, Group, NonNegative, Positive, Share, Whole

# The settings that each stopping rule reads.
READ_BY_RULE = {
    "window": ("window", "min_epochs"),
    "patience": ("patience", "min_epochs"),
    "either": ("patience", "min_epochs"),
    "none": (),
}
ONLY_PICK_AN_EPOCH = ("acc", "loss", "both")  # any other monitor also becomes the measure that ranks the run


class Train(Group):
    """A new setting needs a neutral default here. At that value it is no part of a run's identity."""

    name: str
    epochs: Annotated[Count, Field(le=1_000_000)]
    lr: Annotated[NonNegative, Field(lt=1e30)]  # 0 freezes what learns at this rate
    weight_decay: Annotated[NonNegative, Field(lt=1e30)]
    decay: Literal["first", "all"]
    stop: Literal["window", "patience", "either", "none"]
    window: Count
    patience: Count
    monitor: str  # the target knows which there are
    keep: Literal["auto", "last", "best"]
    min_epochs: Whole = 0
    val_penalty: bool = True
    class_weight: Literal["none", "balanced"] = "none"
    consistency: NonNegative = 0.0
    views: Annotated[Count, Field(le=64)] = 2
    temperature: Annotated[Positive, Field(le=1)] = 0.5
    node_dropout: Share = 0.5
    batch_size: Count | None = None
    batches: Count = 1
    stretches: Count | None = None
    max_steps: Count | None = None
    negatives: Annotated[Count, Field(le=1000)] = 1
    self_pairs: bool = False
    optimizer: Literal["adam", "sgd"] = "adam"
    momentum: Share = 0.9
    lr_decay: Annotated[Positive, Field(le=1)] = 1.0
    loss: str | None = None
    loss_weight: NonNegative = 1.0

    @property
    def keeps_best(self) -> bool:
        if self.keep == "auto":
            return self.stop in ("patience", "either")
        return self.keep == "best"

    def steps_per_epoch(self, items: int) -> int:
        """How many batches this many training items make."""
        if self.batch_size is None:
            return max(1, min(self.batches, items))
        return math.ceil(items / self.batch_size)

    def epochs_for(self, items: int) -> int:
        """How many epochs this many training items get at most. The last is the one that reaches `max_steps`."""
        if self.max_steps is None:
            return self.epochs
        return min(self.epochs, math.ceil(self.max_steps / self.steps_per_epoch(items)))

    def idle(self) -> dict[str, str]:
        """The settings that bear on no result, each with the reason."""
        reasons = {}
        for name in ("window", "patience", "min_epochs"):
            if name not in READ_BY_RULE[self.stop]:
                reasons[name] = f"train.stop is {self.stop}"
        picks_an_epoch = self.keeps_best or self.stop == "patience"
        if not picks_an_epoch and self.monitor in ONLY_PICK_AN_EPOCH:
            reasons["monitor"] = f"train.stop is {self.stop}"
        if not self.consistency:
            for name in ("views", "temperature", "node_dropout"):
                reasons[name] = "it goes with train=consistency"
        if self.batch_size is not None:
            reasons["batches"] = "train.batch_size is set"
        elif self.batches == 1:
            reasons["stretches"] = "it goes with train.batch_size"
        if self.optimizer != "sgd":
            reasons["momentum"] = "it goes with train.optimizer=sgd"
        if self.loss is None:
            reasons["loss_weight"] = "it goes with train.loss"
        return reasons

    def in_effect(self) -> dict[str, Any]:
        """The values that bear on a result."""
        values = self.model_dump(exclude={"name", "keep", *self.idle()}, exclude_defaults=True)
        return values | {"keeps_best": self.keeps_best}
