"""Finds the filter that a model names: one of the catalog, or the user's own function of λ."""

import importlib
import inspect
import runpy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, ValidationError, validate_call

from gcn_runner.errors import UserError
from gcn_runner.settings.base import Group, NonNegative, Positive
from gcn_runner.settings.messages import problems, suggestion
from gcn_runner.settings.model import Model, Order
from gcn_runner.spectral import catalog
from gcn_runner.spectral.filter import Filter

STRICT = ConfigDict(allow_inf_nan=False)


class Declaration(Group):
    """What a model's YAML file says about a function of λ. See `Filter`."""

    degree: Order | None
    self_loops: NonNegative = 0.0
    lambda_max: Positive | None = 2.0
    theta: float | list[float] | None = None
    nonnegative: bool = False


def load_filter(model: Model, config_dirs: Sequence[Path]) -> Filter:
    arguments = dict(model.model_extra or {}) | ({} if model.K is None else {"K": model.K})
    try:
        if ":" in model.filter:
            return _own(model.filter, _function(model.filter, config_dirs), arguments)
        if model.filter not in catalog.__all__:
            raise UserError(
                f"There is no built-in filter {model.filter!r}.{suggestion(model.filter, catalog.__all__)}\n"
                "Name your own as file.py:function."
            )
        return validate_call(config=STRICT)(getattr(catalog, model.filter))(**arguments)
    except ValidationError as error:
        raise UserError(next(iter(problems(error, "model.").values()))) from error


def _function(name: str, config_dirs: Sequence[Path]) -> Callable[..., Any]:
    """`file.py:function` is looked for beside the configs, and `module:function` is imported."""
    place, _, function = name.rpartition(":")
    folders = [folder / inner for folder in config_dirs for inner in ("", "model")] + [Path.cwd()]
    paths = [folder / place for folder in folders if (folder / place).is_file()]
    if place.endswith(".py") and not paths:
        raise UserError(f"model.filter={name}: there is no {place} in the --config-dir or in this folder.")
    try:
        names = runpy.run_path(str(paths[0])) if place.endswith(".py") else vars(importlib.import_module(place))
    except Exception as error:
        raise UserError(f"model.filter={name}: {place} does not load ({type(error).__name__}: {error}).") from error
    if not callable(names.get(function)):
        raise UserError(f"model.filter={name}: {place} has no function {function}.{suggestion(function, names)}")
    return names[function]


def _own(name: str, function: Callable[..., Any], arguments: dict[str, Any]) -> Filter:
    if "degree" not in arguments:
        raise UserError(f"Declare the degree of {name} in its YAML file, or degree: null if it is no polynomial.")
    declared = Declaration(**{key: arguments.pop(key) for key in Declaration.model_fields if key in arguments})
    if "K" not in inspect.signature(function).parameters:
        arguments.pop("K", None)

    def basis(lam: np.ndarray) -> Any:
        try:
            return function(lam, **arguments)
        except Exception as error:
            raise UserError(f"{name} fails on a NumPy array of λ ({type(error).__name__}: {error}).") from error

    fields = declared.model_dump()
    if isinstance(declared.theta, float):
        fields["theta"] = [declared.theta] * Filter(basis, None).terms
    filter = Filter(basis, **fields)
    if filter.degree is not None and filter.true_degree < filter.degree:
        raise UserError(f"{name} has degree {filter.true_degree}, not {filter.degree}. Declare its true degree.")
    return filter
