"""From the arguments of a Python call to the words that a user would type for it."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from gcn_runner.errors import UserError


def module_of(keywords: Mapping[str, Any]) -> Callable[..., Any] | None:
    """What makes the torch module, if `model=` is not the name of a YAML file."""
    model = keywords.get("model")
    if model is None or isinstance(model, str):
        return None
    if not (inspect.isclass(model) or inspect.isroutine(model) or isinstance(model, partial)):
        kind = type(model).__name__
        raise UserError(f"Each seed needs a new module, so pass the class, as model={kind}, with args={{...}}.")
    return model


def words_of(overrides: Sequence[str], keywords: Mapping[str, Any]) -> list[str]:
    keywords = dict(keywords)
    module = module_of(keywords)
    module_args = keywords.pop("args", {})
    words = []
    if module is not None:
        del keywords["model"]
        words += _naming(module)
    words += overrides
    for key, value in keywords.items():
        words.append(f"{key}=null" if value is None else f"{key}={value}")
    return words + _module_arguments(module_args)


def _naming(module: Callable[..., Any]) -> list[str]:
    """The words for a model that is only a module."""
    from gcn_runner.words import spelled

    if isinstance(module, partial):
        module = module.func
    place = f"{module.__module__}:{module.__name__}"
    return [
        "model=mlp",
        "model.filter=null",
        "~model.space",
        f"model.name={spelled(module.__name__)}",
        f"model.module={spelled(place)}",
    ]


def _module_arguments(args: Mapping[str, Any]) -> list[str]:
    from gcn_runner.words import spelled

    try:
        json.dumps(args)
    except TypeError as error:
        raise UserError(
            "args= takes numbers, text and lists. Bind others with model=functools.partial(Net, ...)."
        ) from error
    return [f"model.args.{key}={spelled(value)}" for key, value in args.items()]
