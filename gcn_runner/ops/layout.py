"""How many seeds train together, and on how many threads. A chunk is the seeds that share one seed axis."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gcn_runner.ops.backend import Backend

# A replayed epoch costs the interpreter tens of microseconds, so a chunk can be small enough for the cache.
CACHED_CHUNK_BYTES = 16e6
# In torch an epoch costs it milliseconds, and an eigenbasis is read once for the whole chunk.
LARGE_CHUNK_BYTES = 400e6


@dataclass(frozen=True)
class Footprint:
    """What one seed of a model holds at most, in numbers, and what does the bulk of its arithmetic.

    Attributes:
        inputs: The stored values of the features, with their indices.
        engine: "ops" is the primitives, "blas" is large dense products, and "module" has no seed axis.
    """

    parameters: int
    inputs: int
    activations: int
    engine: Literal["ops", "blas", "module"] = "ops"

    def times(self, passes: int) -> "Footprint":
        """For a step that holds several forward passes at once."""
        return replace(self, activations=passes * self.activations + (passes - 1) * self.inputs)


@dataclass(frozen=True)
class Layout:
    """`workers` chunks train at a time. Each has `threads` threads for kernels, and `torch_threads` for torch."""

    chunks: list[np.ndarray]
    workers: int
    threads: int
    torch_threads: int


def seed_bytes(backend: Backend, footprint: Footprint) -> int:
    inputs, activations = footprint.inputs, footprint.activations
    if backend.kernel_cache is None and footprint.engine != "module":  # the twins hash in int64, in temporaries
        inputs, activations = 8 * inputs, 4 * activations
    return backend.dtype.itemsize * (6 * footprint.parameters + activations + inputs)


def lay_out(backend: Backend, footprint: Footprint, seeds: np.ndarray, splits: int) -> Layout:
    each, views = seed_bytes(backend, footprint), 3 * backend.dtype.itemsize * footprint.inputs
    cure = "Lower model.hidden, model.layers or K, or use fewer features."
    backend.require_memory((each + views) / 0.9, "Training", cure)
    fitting = max(1, int((0.9 * backend.free_memory() - views) // each))
    in_kernels = backend.kernel_cache is not None and footprint.engine == "ops"
    workers = 1
    if footprint.engine == "module":
        size = 1.0
    elif backend.kernel_cache is None:
        size = fitting / 2 if backend.device.type == "cuda" else 2 * LARGE_CHUNK_BYTES / each
    else:
        workers = max(1, min(backend.threads, len(seeds) * splits, fitting // 2))
        size = (CACHED_CHUNK_BYTES if in_kernels else LARGE_CHUNK_BYTES) / each
    count = math.ceil(len(seeds) / max(1, min(int(size), fitting // workers)))
    if splits < workers or splits == 1:
        count += -count % workers  # so that the workers finish together
    threads = backend.threads // workers  # the idle threads of one kind would spin beside those of the other
    return Layout(
        np.array_split(seeds, min(count, len(seeds))), workers, *((threads, 1) if in_kernels else (1, threads))
    )
