"""A model's settings. docs/models.md explains each."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, JsonValue

from gcn_runner.settings.base import Count, Group, NonNegative, Positive, Seed, Share, Whole

Order = Annotated[Whole, Field(le=1000)]


class Shared(Group):
    """The keys that conf/config.yaml gives every model. This list is closed: a new setting goes in `Options`."""

    name: str
    filter: str | None
    K: Order | None
    hidden: Count
    layers: Annotated[Count, Field(le=256)]
    dropout: Share
    dropout_at: Literal["all", "ends"]
    filter_dropout: Share
    bias: bool
    residual: bool
    propagate: Literal["each", "first", "last"]
    method: Literal["auto", "exact", "chebyshev"]
    rank: Count | None
    response_lr: NonNegative | None
    response_decay: NonNegative


class Options(Group):
    """Keys that any model may set. Each default is neutral: with it, the model is as if the key did not exist.

    So a key at its default is no part of a run's identity, and a new one changes no stored hash. A user's
    filter that takes an argument of the same name gets the key instead.
    """

    predictor: str = "network"  # one of assembly/predictors.py, which checks the name
    network: str = "stack"  # one of nn/architectures.py, which checks the name
    norm: Literal["none", "batch", "layer"] = "none"
    skip: Literal["none", "linear", "initial"] = "none"
    skip_weight: Annotated[NonNegative, Field(le=1)] = 0.1
    identity_lambda: Positive = 0.5
    input_dropout: Share | None = None
    filter_bias: Literal["before", "after"] = "before"
    init: Literal["glorot", "torch", "pyg", "grand", "defferrard"] = "glorot"
    hidden_decay: NonNegative | None = None
    eta_lr: NonNegative | None = None
    eta_decay: NonNegative = 0.0
    tolerance: Annotated[Positive, Field(lt=1)] = 1e-4
    learn: tuple[str, ...] | None = None
    widths: Annotated[tuple[Count, ...], Field(min_length=1, max_length=16)] = (32, 64)
    pooling: tuple[Annotated[Count, Field(le=1024)], ...] = (4, 4)
    coarsening_seed: Seed = 0
    smooth: bool = False
    latent: Count = 16
    variational: bool = False
    decoder: Literal["dot", "neighbours"] | None = None  # None is `dot` for links, and none for any other problem
    decoder_hidden: Count = 64
    decoder_dropout: Share = 0.0
    module: str | None = None
    args: dict[str, JsonValue] = Field(default_factory=dict)
    sparse: tuple[Literal["features", "adjacency"], ...] = ()  # what a module takes as sparse tensors
    portfolio: bool = False
    space: dict[str, JsonValue] = Field(default_factory=dict)  # what to tune, which is no part of the model


class Design(Shared, Options):
    """All of a model's settings but the arguments of its filter."""

    @property
    def filtering_layers(self) -> Sequence[int]:
        if self.propagate == "first":
            return [0]
        if self.propagate == "last":
            return [self.layers - 1]
        return range(self.layers)


class ModelSettings(Shared):
    """The `model` group as it was given. Its further keys are options, or arguments of the filter's function."""

    model_config = ConfigDict(extra="allow")

    @property
    def has_order(self) -> bool:
        """Whether `K=` applies: the model has a K of its own, or its response is fitted at some order."""
        if self.K is not None:
            return True
        if self.method == "exact" or self.rank is not None:
            return False
        return self.method == "chebyshev" or (self.model_extra or {}).get("degree") == "auto"

    def divided(self, taken: Collection[str] = ()) -> tuple[Design, dict[str, Any]]:
        """The design, and the arguments for a filter whose function has parameters with the names in `taken`."""
        further = self.model_extra or {}
        arguments = {key: value for key, value in further.items() if key in taken or key not in Options.model_fields}
        design = Design(**{key: value for key, value in self if key not in arguments})
        return design, arguments
