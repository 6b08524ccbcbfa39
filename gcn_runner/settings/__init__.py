"""Typed, checked settings, and how to change them as values. Nothing here knows Hydra, or reads a command."""
