"""Differentiable operations on a seed axis, and the only choice of backend.

Activations are `[seeds, nodes, channels]` and weights `[seeds, ...]`. A first axis of length 1 is shared
by all seeds. No operation here knows a model.

Layers call `autograd.Ops`, which adds gradients to the `Primitives`. Those are written twice: as `kernels/` for the
CPU, and as their `twins` in plain torch. `replay/` repeats a step of kernel calls without the interpreter.
"""
