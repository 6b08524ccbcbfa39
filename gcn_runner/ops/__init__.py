"""Differentiable operations on a seed axis, and the only choice of backend.

Activations are `[seeds, nodes, channels]` and weights `[seeds, ...]`. A first axis of length 1 is shared
by all seeds. No operation here knows a model.
"""
