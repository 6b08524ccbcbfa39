"""The primitives as numba kernels for the CPU, in float32.

A kernel takes `(part, parts, ...)` and does that share of the work without the GIL. Every sum runs in an
order that the share does not affect, so results are the same to the bit for any batch and thread count.
Inner loops index by `np.uint64`, which spares them numba's test for a negative index.

Importing a module of kernels compiles it, so `load` has to come first.
"""

from gcn_runner.ops.kernels.loading import load

__all__ = ["load"]
