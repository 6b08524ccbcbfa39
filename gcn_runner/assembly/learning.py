"""Makes some arguments of a function of λ learnable, as `learn:` asks, and checks that gradients reach them."""

import inspect
import logging
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.settings.messages import suggestion
from gcn_runner.spectral import chebyshev
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.learned import LearnedResponse
from gcn_runner.spectral.response import sample

log = logging.getLogger(__name__)

Function = Callable[..., Any]
IN_TORCH = (
    "With learn:, λ and the learned arguments are torch tensors. Write torch.exp for np.exp or math.exp, and so on."
)
PROBES = chebyshev.points(64)  # the frequencies at which gradients are checked


def filter_in_torch(name: str, function: Function, arguments: Mapping[str, Any], learn: Sequence[str]) -> Filter:
    """`function(λ, **arguments)` in torch, where the arguments named in `learn` only start at their values."""
    from gcn_runner.propagation.learned import response_at  # only these filters need torch so early

    start = {key: _starting_value(name, function, arguments, key) for key in learn}

    def in_torch(lam: Any, **learned: Any) -> Any:
        try:
            return function(lam, **{**arguments, **learned})
        except Exception as error:
            reason = str(error).partition("\n")[0]
            raise UserError(f"{name} fails on torch tensors ({type(error).__name__}: {reason}).\n{IN_TORCH}") from error

    response = LearnedResponse(in_torch, start)
    basis = response_at(response, start)
    if not start:
        return Filter(basis, None)
    sample(basis, PROBES)  # which refuses any but finite terms of the right shape
    for key in start:
        _require_gradient(name, response, key)
    return Filter(basis, None, learned=response)


def _starting_value(name: str, function: Function, arguments: Mapping[str, Any], key: str) -> np.ndarray:
    """From the YAML file, or else the function's default."""
    values = {}
    for parameter in inspect.signature(function).parameters.values():
        if parameter.default is not parameter.empty:
            values[parameter.name] = parameter.default
    values |= arguments
    if key not in values or key == "K":
        raise UserError(
            f"model.learn names {key}, which is no argument of {name} with a value.{suggestion(key, values)}\n"
            "Give each learned argument its starting value in the YAML file."
        )
    value = values[key]
    items = value if isinstance(value, list | tuple) else [value]
    are_numbers = all(type(item) in (int, float) for item in items)
    if not items or not are_numbers or not np.isfinite(items).all():
        raise UserError(f"model.{key}={value} is learned, so it should be a number or a list of numbers.")
    return np.array(value, np.float64)


def _require_gradient(name: str, response: LearnedResponse, key: str) -> None:
    """Refuse an argument that no gradient reaches, and warn of one whose gradient is not the function's slope."""
    import torch

    from gcn_runner.propagation.learned import sample_in_torch

    start = {argument: torch.tensor(value) for argument, value in response.start.items()}

    def response_to(value: torch.Tensor) -> torch.Tensor:
        return sample_in_torch(response, torch.from_numpy(PROBES), start | {key: value})

    value = start[key].clone().requires_grad_()
    with warnings.catch_warnings(), torch.enable_grad():
        warnings.simplefilter("ignore")  # torch's own, about a tensor that is read as a number
        if not response_to(value).requires_grad:
            raise UserError(
                f"No gradient reaches {key} in {name}, so it cannot be learned.\n{IN_TORCH} "
                "In place of a comparison such as lam < cutoff, use torch.sigmoid."
            )
        is_the_slope = torch.autograd.gradcheck(response_to, value, atol=1e-3, rtol=1e-2, raise_exception=False)
    if not is_the_slope:
        log.warning(
            "The gradient that torch finds for %s is not the slope of %s, so it may be learned badly. "
            "Look for math functions, float() or .item(), and do not start it on a corner.",
            key,
            name,
        )
