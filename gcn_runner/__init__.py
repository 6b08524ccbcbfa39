"""Spectral graph convolutions: train them, and filter signals with them.

The names in `__all__` are the public API. The modules behind them may change in any release.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gcn_runner.api import FourierBasis, Result, UserError, apply_filter, fourier_basis, laplacian, load, train

__version__ = "0.2.0"
__all__ = ["FourierBasis", "Result", "UserError", "apply_filter", "fourier_basis", "laplacian", "load", "train"]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that the command starts without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("gcn_runner.api"), name)
