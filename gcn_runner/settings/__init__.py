"""Typed, checked settings. Nothing here knows Hydra."""
