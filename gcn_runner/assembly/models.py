"""From a model's settings to a Model on a graph."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import ValidationError

from gcn_runner.assembly import filters
from gcn_runner.assembly.code import Code, load_code
from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError
from gcn_runner.settings.messages import problems
from gcn_runner.settings.model import Design, ModelSettings
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter

if TYPE_CHECKING:  # torch comes last, so that mistakes are quick to show
    from gcn_runner.nn.model import Model
    from gcn_runner.ops.backend import Backend
    from gcn_runner.propagation.interface import Propagator

SHIPPED = ("gcn_runner.nn.baselines:GAT", "gcn_runner.nn.baselines:SAGE")


@dataclass(frozen=True, eq=False)
class Blueprint:
    """A model before it meets a graph: a design, with either its filter or its torch module.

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
        values = {key: float(value) if type(value) is int else value for key, value in values.items()}
        values |= {"code hash": self.code_hash} if self.code_hash else {}
        if self.filter is None or self.filter.basis is None:
            return values, None
        return values, self.filter.sample(np.linspace(0, 2, 257)).round(8) + 0.0


def blueprint_of(model: ModelSettings, config_dirs: Sequence[Path], module: Code | None = None) -> Blueprint:
    """`module` is one that came through the Python API."""
    try:
        if model.filter is None or (":" not in model.filter and (model.model_extra or {}).get("module")):
            return _of_module(model, config_dirs, module)
        function = (
            filters.own_function("model.filter", model.filter, config_dirs).object if ":" in model.filter else None
        )
        design, arguments = model.divided(filters.keys_taken(function, dict(model)) if function else ())
        ordered = arguments | ({} if model.K is None or design.network == "dagnn" else {"K": model.K})
        if function is None:
            return Blueprint(design, filters.built_in(model.filter, ordered), None, arguments)
        filter, code_hash = filters.own_filter(model.filter, function, ordered, config_dirs)
        return Blueprint(design, filter, None, arguments, code_hash)
    except ValidationError as error:
        raise UserError(next(iter(problems(error, "model.").values()))) from error


def _of_module(model: ModelSettings, config_dirs: Sequence[Path], code: Code | None) -> Blueprint:
    design, strays = model.divided()
    if design.module is None or design.filter is not None:
        raise UserError(f"The model {model.name} needs either a filter: or a module:, and not both.")
    if strays:
        raise UserError(f"There is no setting model.{next(iter(strays))}. A module's arguments go under model.args.")
    code = code or load_code("model.module", design.module, config_dirs)
    try:
        inspect.signature(code.object).bind(in_channels=1, out_channels=1, **design.args)
    except TypeError as error:
        raise UserError(
            f"{design.module} does not fit model.args: {error}.\n"
            "It is built as Net(in_channels=, out_channels=, **args)."
        ) from error
    return Blueprint(design, None, code.object, code_hash=None if design.module in SHIPPED else code.hash)


def backend_of(settings: Settings) -> "Backend":
    from gcn_runner.ops.backend import Backend

    return Backend.choose(**settings.device.model_dump(), cache_dir=settings.cache_dir)


def build(
    blueprint: Blueprint,
    graph: Graph,
    classes: int,
    backend: "Backend",
    cache_dir: Path,
    lambda_max: float | None = None,
) -> tuple["Model", "Propagator | None"]:
    """The model, and its filter as bound to the graph. A `lambda_max` spares computing it."""
    from gcn_runner.nn.adapter import Adapter
    from gcn_runner.nn.network import Network
    from gcn_runner.ops.backend import short_of_memory
    from gcn_runner.propagation.bind import bind

    design = blueprint.design
    with short_of_memory():
        if blueprint.module is not None:
            return Adapter(
                blueprint.module, design.args, graph.adjacency, graph.features, classes, backend.plain()
            ), None
        assert blueprint.filter is not None
        exact = design.method == "exact"
        bound = bind(blueprint.filter, graph.adjacency, backend, exact, design.rank, cache_dir, lambda_max)
        return Network.of(design, bound, graph.features, classes, backend.ready()), bound
