"""Layers, the models that are made of them, and the adapter for any torch module."""
