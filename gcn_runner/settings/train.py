"""How a model is trained."""

from typing import Annotated, Any, Literal

from pydantic import Field

from gcn_runner.settings.base import Count, Group, NonNegative, Positive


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
