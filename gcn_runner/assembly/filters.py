"""Finds the filter that a model names: one of the catalog, or the user's own function of λ."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import ConfigDict, validate_call

from gcn_runner.assembly.code import Code, load_code
from gcn_runner.assembly.learning import filter_in_torch
from gcn_runner.errors import UserError
from gcn_runner.nn.architectures import traits_of
from gcn_runner.settings.base import Group, NonNegative, Positive
from gcn_runner.settings.messages import suggestion
from gcn_runner.settings.model import Design, ModelSettings, Options, Order
from gcn_runner.spectral import catalog
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.response import Response

Function = Callable[..., Any]
_checking_arguments = validate_call(config=ConfigDict(allow_inf_nan=False))


class Declaration(Group):
    """What a model's YAML file says about a function of λ. See `Filter`."""

    degree: Order | Literal["auto"] | None
    self_loops: NonNegative = 0.0
    lambda_max: Positive | None = 2.0
    theta: float | list[float] | None = None
    nonnegative: bool = False
    per_channel: bool = False
    gains: str | None = None
    eta: tuple[float, ...] = ()


# A filter's file may be older than these keys, so a function with a parameter of the same name gets the value.
YIELDING_KEYS = {*Options.model_fields, "per_channel", "gains", "eta"}


class ChosenFilter(NamedTuple):
    """`code_hash` is of the user's source, where samples of the response cannot stand for it."""

    design: Design
    filter: Filter
    arguments: dict[str, Any]
    code_hash: str | None = None


def chosen_filter(model: ModelSettings, config_dirs: Sequence[Path]) -> ChosenFilter:
    assert model.filter is not None
    if ":" in model.filter:
        code = _users_code("model.filter", model.filter, config_dirs)
        return _of_response(model, code.object, code.hash, config_dirs)
    if model.filter not in catalog.__all__:
        raise UserError(
            f"There is no built-in filter {model.filter!r}.{suggestion(model.filter, catalog.__all__)}\n"
            "Name your own as file.py:function."
        )
    function = getattr(catalog, model.filter)
    if _takes(function, "lam"):
        return _of_response(model, function, None, config_dirs)
    return _of_factory(model, function)


def _of_factory(model: ModelSettings, factory: Function) -> ChosenFilter:
    """For a function of the catalog that returns a whole `Filter`."""
    design, arguments = model.divided()
    if design.learn:
        raise UserError(f"model.learn goes with a function of λ, such as model=heat, and {model.filter} is none.")
    order = _order(design)
    if design.method == "chebyshev" and not _takes(factory, "K"):
        filter = _checking_arguments(factory)(**arguments)
        return ChosenFilter(design, replace(filter, fit_order=order), arguments)
    if order is None:
        return ChosenFilter(design, _checking_arguments(factory)(**arguments), arguments)
    return ChosenFilter(design, _checking_arguments(factory)(**arguments, K=order), arguments)


def _of_response(
    model: ModelSettings, function: Function, source_hash: str | None, config_dirs: Sequence[Path]
) -> ChosenFilter:
    """For a function of λ and the `Declaration` beside it. One of the catalog has no `source_hash`."""
    name = str(model.filter)
    keys_taken = _keys_taken(function, dict(model))
    design, given = model.divided(keys_taken)
    if traits_of(design).reads_signals:  # their graphs are small, so a response needs no YAML file to run exactly
        given.setdefault("degree", None)
    declaration, arguments = _declaration_and_arguments(name, given, keys_taken)
    fit_order = _order(design)
    if fit_order is not None and _takes(function, "K"):
        arguments["K"] = fit_order
        fit_order = None
    if declaration.degree == "auto" and design.method == "auto":
        design = design.model_copy(update={"method": "chebyshev"})

    if source_hash is None:
        _require_valid(function, arguments)
    if design.learn is None:
        filter = Filter(_in_numpy(name, function, arguments), None)
    else:
        filter = filter_in_torch(name, function, arguments, design.learn)
    gains = _users_code("model.gains", declaration.gains, config_dirs) if declaration.gains else None
    filter = _as_declared(replace(filter, fit_order=fit_order), declaration, gains)
    _require_true_degree(name, filter)

    code_hash = gains.hash if gains else None
    if filter.learned and source_hash:
        code_hash = source_hash + (code_hash or "")
    return ChosenFilter(design, filter, given, code_hash)


def _order(design: Design) -> int | None:
    """K, unless the network counts its passes by it."""
    return None if traits_of(design).repeats_filter else design.K


def _takes(function: Function, parameter: str) -> bool:
    return parameter in inspect.signature(function).parameters


def _users_code(key: str, name: str, config_dirs: Sequence[Path]) -> Code:
    try:
        return load_code(key, name, config_dirs)
    except UserError:
        raise
    except Exception as error:
        file = name.rpartition(":")[0]
        raise UserError(f"{key}={name}: {file} does not load ({type(error).__name__}: {error}).") from error


def _keys_taken(function: Function, values: Mapping[str, Any]) -> set[str]:
    """Those of the `YIELDING_KEYS` that go to this function."""
    parameters = inspect.signature(function).parameters
    named = YIELDING_KEYS & set(parameters)
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    if not takes_any:
        return named
    keys = set(YIELDING_KEYS)
    if isinstance(values.get("space"), dict):  # a search space, which may come from an inherited file
        keys.remove("space")
    if isinstance(values.get("learn"), list):
        keys.remove("learn")
    return keys | named


def _declaration_and_arguments(
    name: str, given: Mapping[str, Any], keys_taken: set[str]
) -> tuple[Declaration, dict[str, Any]]:
    if "degree" not in given:
        raise UserError(f"Declare the degree of {name} in its YAML file, or degree: auto if it is no polynomial.")
    declared = {}
    arguments = {}
    for key, value in given.items():
        if key in Declaration.model_fields and key not in keys_taken:
            declared[key] = value
        else:
            arguments[key] = value
    return Declaration(**declared), arguments


def _require_valid(function: Function, arguments: Mapping[str, Any]) -> None:
    """The catalog's annotations give the range of each argument."""
    _checking_arguments(function)(np.ones(1), **arguments)


def _in_numpy(name: str, function: Function, arguments: Mapping[str, Any]) -> Response:
    def response(lam: np.ndarray) -> Any:
        try:
            return function(lam, **arguments)
        except Exception as error:
            message = f"{name} fails on a NumPy array of λ ({type(error).__name__}: {error})."
            if "Tensor" in str(error):
                message += "\nFor torch tensors, name the arguments to learn, as in learn: [t], or none with learn: []."
            raise UserError(message) from error

    return response


def _as_declared(filter: Filter, declaration: Declaration, gains: Code | None) -> Filter:
    fields = declaration.model_dump()
    if declaration.degree == "auto":
        fields["degree"] = None
    if isinstance(declaration.theta, float):
        fields["theta"] = [declaration.theta] * filter.terms
    if gains:
        fields["gains"] = partial(_checked_gains, gains.object, filter.terms)
    else:
        fields["gains"] = None
    return replace(filter, **fields)


def _checked_gains(function: Function, terms: int, eta: Any) -> Any:
    eta.sum().item()  # a step that reads a value is not replayed, so the function may do whatever it likes
    factors = function(eta)
    if not isinstance(factors, type(eta)) or factors.shape != (terms,):
        raise UserError(f"model.gains should return a torch tensor with a factor for each of the {terms} terms.")
    return factors


def _require_true_degree(name: str, filter: Filter) -> None:
    if filter.degree is None:
        return
    true_degree = filter.true_degree
    if true_degree < filter.degree and not filter.learned:  # a learned coefficient may start as 0
        raise UserError(f"{name} has degree {true_degree}, not {filter.degree}. Declare its true degree.")
