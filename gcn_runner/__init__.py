"""Spectral graph convolutions: train them, and filter signals with them.

The public API is the names in `__all__`, and `open`. The modules behind them may change in any release.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gcn_runner.api import FourierBasis, Result, UserError, apply_filter, fourier_basis, laplacian, load, train
    from gcn_runner.api import open as open

__version__ = "0.2.0"
__all__ = ["FourierBasis", "Result", "UserError", "apply_filter", "fourier_basis", "laplacian", "load", "train"]
_NOT_STARRED = ["open"]  # `from gcn_runner import *` would hide Python's own


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that the command starts without it."""
    if name not in __all__ + _NOT_STARRED:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("gcn_runner.api"), name)
