"""From a model's settings to a Model on a graph."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import ValidationError

from gcn_runner.assembly.code import Code, load_code
from gcn_runner.assembly.filters import chosen_filter
from gcn_runner.assembly.signals import signal_network
from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError
from gcn_runner.nn.architectures import architecture_of, traits_of
from gcn_runner.settings.messages import problems
from gcn_runner.settings.model import Design, ModelSettings
from gcn_runner.settings.predictors import ARGUMENTS
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter

if TYPE_CHECKING:  # torch comes last, so that mistakes are quick to show
    from gcn_runner.nn.model import Encoder
    from gcn_runner.ops.backend import Backend
    from gcn_runner.propagation.interface import Propagator

SHIPPED = ("gcn_runner.nn.baselines:GAT", "gcn_runner.nn.baselines:SAGE")

# A filter is identified by its response at these λ, rounded so that it is the same on any machine.
IDENTIFYING_FREQUENCIES = np.linspace(0, 2, 257)
IDENTIFYING_DECIMALS = 8


@dataclass(frozen=True, eq=False)
class Blueprint:
    """A model before it meets a graph: a design, with its filter or its torch module if it has either.

    Attributes:
        arguments: The filter's.
        code_hash: Of the user's source, where no samples can stand for it.
    """

    design: Design
    filter: Filter | None = None
    module: Callable[..., Any] | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    code_hash: str | None = None

    def identity(self) -> tuple[dict[str, Any], np.ndarray | None]:
        """The settings that differ from their neutral values, and the response, as its function may be edited."""
        values = self.design.model_dump(exclude={"filter", "space"}, exclude_defaults=True) | self.arguments
        for key, value in values.items():
            if type(value) is int:  # 1 and 1.0 are the same setting
                values[key] = float(value)
        if self.code_hash:
            values["code hash"] = self.code_hash
        if self.filter is None or self.filter.basis is None:
            return values, None
        response = self.filter.sample(IDENTIFYING_FREQUENCIES).round(IDENTIFYING_DECIMALS)
        return values, response + 0.0  # which turns -0.0 into 0.0


def blueprint_of(model: ModelSettings, config_dirs: Sequence[Path], module: Code | None = None) -> Blueprint:
    """`module` is one that came through the Python API."""
    names_module = bool((model.model_extra or {}).get("module"))
    is_users_filter = ":" in (model.filter or "")  # which may have an argument named `module`
    try:
        if str((model.model_extra or {}).get("predictor")) in ARGUMENTS and not is_users_filter:
            return _of_arguments(model)
        if model.filter is None or (names_module and not is_users_filter):
            return _of_module(model, config_dirs, module)
        design, filter, arguments, code_hash = chosen_filter(model, config_dirs)
        return Blueprint(design, filter, arguments=arguments, code_hash=code_hash)
    except ValidationError as error:
        first_problem, *_ = problems(error, "model.").values()
        raise UserError(first_problem) from error


def _of_arguments(model: ModelSettings) -> Blueprint:
    """For a predictor with settings of its own, which its design keeps as `args`."""
    design, given = model.divided()
    arguments = ARGUMENTS[design.predictor].model_validate(given)
    return Blueprint(design.model_copy(update={"args": arguments.model_dump(), "filter": None, "module": None}))


def _of_module(model: ModelSettings, config_dirs: Sequence[Path], code: Code | None) -> Blueprint:
    design, unknown_keys = model.divided()
    architecture_of(design)  # a module uses no network, but a misspelt name is still a mistake
    if design.module is None or design.filter is not None:
        raise UserError(f"The model {model.name} needs either a filter: or a module:, and not both.")
    if unknown_keys:
        key = next(iter(unknown_keys))
        raise UserError(f"There is no setting model.{key}. A module's arguments go under model.args.")
    code = code or load_code("model.module", design.module, config_dirs)
    try:
        inspect.signature(code.object).bind(in_channels=1, out_channels=1, **design.args)
    except TypeError as error:
        raise UserError(
            f"{design.module} does not fit model.args: {error}.\n"
            "It is built as Net(in_channels=, out_channels=, **args)."
        ) from error
    if design.module in SHIPPED:  # our own code is no part of a run's identity
        return Blueprint(design, module=code.object)
    return Blueprint(design, module=code.object, code_hash=code.hash)


def backend_of(settings: Settings) -> "Backend":
    from gcn_runner.ops.backend import Backend

    return Backend.choose(**settings.device.model_dump(), cache_dir=settings.cache_dir)


def build(
    blueprint: Blueprint,
    graph: Graph,
    outputs: int,
    backend: "Backend",
    cache_dir: Path | None,
    lambda_max: float | None = None,
) -> tuple["Encoder", "Propagator | None"]:
    """The model, and its filter as bound to the graph. A `lambda_max` spares computing it."""
    from gcn_runner.nn.adapter import Adapter
    from gcn_runner.nn.network import Network
    from gcn_runner.nn.row_network import RowNetwork
    from gcn_runner.ops.backend import short_of_memory
    from gcn_runner.propagation.bind import bind
    from gcn_runner.propagation.precomputed import Precomputed

    design = blueprint.design
    with short_of_memory():
        if blueprint.module is not None:
            matrices = (graph.adjacency, graph.features)
            return Adapter(blueprint.module, design.args, *matrices, outputs, backend.plain(), design.sparse), None
        assert blueprint.filter is not None
        if traits_of(design).reads_signals:
            network = signal_network(design, blueprint.filter, graph, outputs, backend.ready())
            return network, network.propagator
        if traits_of(design).reads_hops:
            hops = Precomputed(blueprint.filter, graph, design.K or 0, backend.ready(), cache_dir)
            return RowNetwork.on_hops(design, hops, outputs, backend.ready()), hops
        propagator = bind(blueprint.filter, graph.adjacency, backend, design, cache_dir, lambda_max)
        return Network.of(design, propagator, graph.features, outputs, backend.ready()), propagator
