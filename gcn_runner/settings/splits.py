"""The settings of each way to split the nodes."""

from typing import Annotated, Literal

from pydantic import Field

from gcn_runner.settings.base import Count, Group, Seed, Share, Whole


class Drawn(Group):
    seed: Seed
    count: Annotated[Count, Field(le=10_000)] | None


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
    count: Annotated[Count, Field(ge=2, le=10_000)]
    val: Share


class BalancedSplit(Drawn):
    name: Literal["balanced"]


Splitting = AutoSplit | PublicSplit | RandomSplit | FractionSplit | KFoldSplit | BalancedSplit
