"""The public Python API."""

from gcn_runner.api.result import Result
from gcn_runner.api.signals import FourierBasis, apply_filter, fourier_basis, laplacian
from gcn_runner.api.stored import open
from gcn_runner.api.training import load, train
from gcn_runner.errors import UserError

__all__ = [
    "FourierBasis",
    "Result",
    "UserError",
    "apply_filter",
    "fourier_basis",
    "laplacian",
    "load",
    "open",
    "train",
]
