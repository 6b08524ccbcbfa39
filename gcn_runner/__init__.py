"""Spectral graph convolutions: train them, and filter signals with them."""

__version__ = "0.1.0"
