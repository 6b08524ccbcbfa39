"""A model's settings."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from gcn_runner.settings.base import Count, Group, NonNegative, Positive, Share, Whole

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
