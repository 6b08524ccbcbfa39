"""What a class of `torch_geometric.datasets` is held to while it loads: no pickles, and no chance."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

from gcn_runner.errors import UserError

_guarded_class: ContextVar[str | None] = ContextVar("guarded_class", default=None)


@contextmanager
def no_pickles(class_name: str) -> Iterator[None]:
    """Some classes unpickle what they download. Stop them at the first object, before it can run code."""
    _watch_pickles()
    token = _guarded_class.set(class_name)
    try:
        yield
    finally:
        _guarded_class.reset(token)


@cache  # an audit hook cannot be removed, so there is only ever one
def _watch_pickles() -> None:
    sys.addaudithook(_refuse_pickled_object)


def _refuse_pickled_object(event: str, _arguments: tuple[Any, ...]) -> None:
    if event != "pickle.find_class":
        return
    class_name = _guarded_class.get()
    if class_name is not None:
        raise UserError(
            f"{class_name} loads a pickled file that has no pinned checksum, and could run code.\n"
            "If you trust the file, load the graph yourself and pass it from Python."
        )


@contextmanager
def seeded() -> Iterator[None]:
    """Some classes draw from the global generators, and a later prediction must see the same graph."""
    import torch

    python_state = random.getstate()
    numpy_state = np.random.get_state()
    with torch.random.fork_rng(devices=[]):
        random.seed(0)
        np.random.seed(0)
        torch.default_generator.manual_seed(0)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
