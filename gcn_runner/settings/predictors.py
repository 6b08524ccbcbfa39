"""The settings of the predictors that are no networks. They stand in the `model` group: see docs/predictors.md."""

from typing import Annotated, Literal

from pydantic import Field

from gcn_runner.settings.base import Count, Group, NonNegative, Positive, Share, Whole

Part = Annotated[Positive, Field(le=1)]


class TreeSettings(Group):
    hops: Annotated[Whole, Field(le=2)] = 2
    components: Annotated[Count, Field(le=4096)] = 64
    leaves: Annotated[Count, Field(ge=2, le=4096)] = 31
    leaf_size: Annotated[Count, Field(le=1_000_000)] = 5
    leaf_decay: NonNegative = 1.0
    column_share: Part = 0.3
    row_share: Part = 0.8
    random_cuts: bool = False


class PropagationSettings(Group):
    alpha: Share = 0.1


class IcaSettings(Group):
    aggregate: Literal["sum", "mean"] = "mean"
    penalty: Positive = 0.3
    neighbour_penalty: Positive = 1.0
    sweeps: Annotated[Whole, Field(le=1000)] = 10


# By `model.predictor`. Any other predictor has a filter or a module, and takes the arguments of that.
ARGUMENTS: dict[str, type[Group]] = {"trees": TreeSettings, "lp": PropagationSettings, "ica": IcaSettings}
