"""How a job searches its own settings."""

from typing import Literal

from pydantic import Field, JsonValue

from gcn_runner.settings.base import Count, Group, Positive, Seed


class Tune(Group):
    name: Literal["none", "quick", "full"] = "none"
    trials: Count | None = None
    minutes: Positive | None = None
    seed: Seed = 0
    ensemble: bool = False
    each_split: bool = False
    space: dict[str, JsonValue] = Field(default_factory=dict)  # by the names of settings, such as "train.lr"
