"""Finds the filter that a model names: one of the catalog, or the user's own function of λ."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, validate_call

from gcn_runner.assembly.code import Code, load_code
from gcn_runner.errors import UserError
from gcn_runner.settings.base import Group, NonNegative, Positive
from gcn_runner.settings.messages import suggestion
from gcn_runner.settings.model import Options, Order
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
    per_channel: bool = False
    gains: str | None = None
    eta: tuple[float, ...] = ()


# Filter files may be older than these keys, so a function that takes an argument of the same name gets it.
YIELDING = {*Options.model_fields, "per_channel", "gains", "eta"}


def built_in(name: str, arguments: dict[str, Any]) -> Filter:
    if name not in catalog.__all__:
        raise UserError(
            f"There is no built-in filter {name!r}.{suggestion(name, catalog.__all__)}\n"
            "Name your own as file.py:function."
        )
    return validate_call(config=STRICT)(getattr(catalog, name))(**arguments)


def own_function(key: str, name: str, config_dirs: Sequence[Path]) -> Code:
    try:
        return load_code(key, name, config_dirs)
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            f"{key}={name}: {name.rpartition(':')[0]} does not load ({type(error).__name__}: {error})."
        ) from error


def keys_taken(function: Callable[..., Any], values: Mapping[str, Any]) -> Collection[str]:
    """Those of our keys that are this function's arguments. A search space may come from an inherited file."""
    parameters = inspect.signature(function).parameters
    takes_any = any(own.kind is own.VAR_KEYWORD for own in parameters.values())
    loose = {key for key in YIELDING if takes_any and not (key == "space" and isinstance(values.get(key), dict))}
    return loose | YIELDING & set(parameters)


def own_filter(
    name: str, function: Callable[..., Any], arguments: dict[str, Any], config_dirs: Sequence[Path]
) -> tuple[Filter, str | None]:
    """The filter, and the hash of its gains' source if it has any."""
    if "degree" not in arguments:
        raise UserError(f"Declare the degree of {name} in its YAML file, or degree: null if it is no polynomial.")
    ours = set(Declaration.model_fields) - set(keys_taken(function, arguments))
    declared = Declaration(**{key: value for key, value in arguments.items() if key in ours})
    ours |= {"K"} - set(inspect.signature(function).parameters)

    def basis(lam: np.ndarray) -> Any:
        try:
            return function(lam, **{key: value for key, value in arguments.items() if key not in ours})
        except Exception as error:
            raise UserError(f"{name} fails on a NumPy array of λ ({type(error).__name__}: {error}).") from error

    fields, terms = declared.model_dump(), Filter(basis, None).terms
    if isinstance(declared.theta, float):
        fields["theta"] = [declared.theta] * terms
    gains = own_function("model.gains", declared.gains, config_dirs) if declared.gains else None
    fields["gains"] = _checked_gains(gains.object, terms) if gains else None
    filter = Filter(basis, **fields)
    if filter.degree is not None and filter.true_degree < filter.degree:
        raise UserError(f"{name} has degree {filter.true_degree}, not {filter.degree}. Declare its true degree.")
    return filter, gains.hash if gains else None


def _checked_gains(function: Callable[..., Any], terms: int) -> Callable[[Any], Any]:
    def gains(eta: Any) -> Any:
        eta.sum().item()  # a step that reads a value is not replayed, so the function may do whatever it likes
        factors = function(eta)
        if not isinstance(factors, type(eta)) or factors.shape != (terms,):
            raise UserError(f"model.gains should return a torch tensor with a factor for each of the {terms} terms.")
        return factors

    return gains
