"""How a model is trained. docs/configuration.md explains each setting."""

from typing import Annotated, Any, Literal

from pydantic import Field

from gcn_runner.settings.base import Count, Group, NonNegative, Positive, Share, Whole


class Train(Group):
    """A new setting needs a neutral default here. At that value it is no part of a run's identity."""

    name: str
    epochs: Annotated[Count, Field(le=1_000_000)]
    lr: Annotated[Positive, Field(lt=1e30)]
    weight_decay: Annotated[NonNegative, Field(lt=1e30)]
    decay: Literal["first", "all"]
    stop: Literal["window", "patience", "either", "none"]
    window: Count
    patience: Count
    monitor: Literal["acc", "loss", "both", "auc", "f1"]
    keep: Literal["auto", "last", "best"]
    min_epochs: Whole = 0
    val_penalty: bool = True
    class_weight: Literal["none", "balanced"] = "none"
    consistency: NonNegative = 0.0
    views: Annotated[Count, Field(le=64)] = 2
    temperature: Annotated[Positive, Field(le=1)] = 0.5
    node_dropout: Share = 0.5

    @property
    def keeps_best(self) -> bool:
        return self.keep == "best" or (self.keep == "auto" and self.stop in ("patience", "either"))

    def idle(self) -> dict[str, str]:
        """The settings that bear on no result, each with the reason."""
        used = {"window": {"window", "min_epochs"}, "none": set()}.get(self.stop, {"patience", "min_epochs"})
        reasons = dict.fromkeys({"window", "patience", "min_epochs"} - used, f"train.stop is {self.stop}")
        if not self.keeps_best and self.stop != "patience" and self.monitor not in ("auc", "f1"):
            reasons["monitor"] = f"train.stop is {self.stop}"
        if not self.consistency:
            reasons |= dict.fromkeys(("views", "temperature", "node_dropout"), "it goes with train=consistency")
        return reasons

    def in_effect(self) -> dict[str, Any]:
        """The values that bear on a result."""
        values = self.model_dump(exclude={"name", "keep", *self.idle()}, exclude_defaults=True)
        return values | {"keeps_best": self.keeps_best}
