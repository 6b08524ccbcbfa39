"""How many seeds train together, and on how many threads. A chunk is the seeds that share one seed axis."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gcn_runner.ops.backend import SMALLER_MODEL, Backend
from gcn_runner.ops.primitives import SEEDS_AT_ONCE

# A replayed epoch costs the interpreter tens of microseconds, so a chunk can be small enough for the cache.
CACHED_CHUNK_BYTES = 16e6
# An eigenbasis is read once for the whole chunk.
BLAS_CHUNK_BYTES = 400e6
# With the twins an epoch costs the interpreter milliseconds, and only one chunk trains at a time.
TWINS_CHUNK_BYTES = 800e6

USABLE_SHARE = 0.9  # of the free memory
VIEWS = 3  # for training, validation and testing, each of which may hold all the inputs
PARAMETER_COPIES = 6  # the weights, their gradients, Adam's two moments, the kept weights, and a temporary
# The twins hash for dropout in int64, and in temporaries.
TWINS_INPUT_COPIES = 8
TWINS_ACTIVATION_COPIES = 4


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
        """For a step that holds several forward passes at once. Each further pass has its own dropout of the inputs."""
        further_inputs = (passes - 1) * self.inputs
        return replace(self, activations=passes * self.activations + further_inputs)


@dataclass(frozen=True)
class Layout:
    """`workers` chunks train at a time. Each has `threads` threads for kernels, and `torch_threads` for torch."""

    chunks: list[np.ndarray]
    workers: int
    threads: int
    torch_threads: int


def seed_bytes(backend: Backend, footprint: Footprint) -> int:
    """About the most memory that one seed takes in training."""
    inputs = footprint.inputs
    activations = footprint.activations
    if not backend.uses_kernels and footprint.engine != "module":
        inputs *= TWINS_INPUT_COPIES
        activations *= TWINS_ACTIVATION_COPIES
    return backend.dtype.itemsize * (PARAMETER_COPIES * footprint.parameters + activations + inputs)


def lay_out(backend: Backend, footprint: Footprint, seeds: np.ndarray, splits: int) -> Layout:
    """The layout for training `seeds` on each of a number of splits. It refuses if not even one seed fits."""
    seeds_that_fit = _seeds_that_fit(backend, footprint)
    workers = 1
    if backend.uses_kernels and footprint.engine != "module":
        workers = max(1, min(backend.threads, len(seeds) * splits, seeds_that_fit // 2))

    best_size = _best_chunk_size(backend, footprint, seeds_that_fit)
    chunk_size = max(1, min(best_size, seeds_that_fit // workers))
    chunk_count = math.ceil(len(seeds) / chunk_size)
    if splits < workers:  # then a multiple of the workers lets them finish together
        chunk_count = math.ceil(chunk_count / workers) * workers
    chunks = np.array_split(seeds, min(chunk_count, len(seeds)))

    # Only one kind gets a worker's threads, since idle ones would spin beside those of the other kind.
    threads = backend.threads // workers
    if backend.uses_kernels and footprint.engine == "ops":
        return Layout(chunks, workers, threads=threads, torch_threads=1)
    return Layout(chunks, workers, threads=1, torch_threads=threads)


def _seeds_that_fit(backend: Backend, footprint: Footprint) -> int:
    bytes_of_a_seed = seed_bytes(backend, footprint)
    bytes_of_views = VIEWS * backend.dtype.itemsize * footprint.inputs
    room = USABLE_SHARE * backend.free_memory() - bytes_of_views
    if room < bytes_of_a_seed:
        backend.require_memory((bytes_of_a_seed + bytes_of_views) / USABLE_SHARE, "Training", SMALLER_MODEL)
    return max(1, int(room // bytes_of_a_seed))


def _best_chunk_size(backend: Backend, footprint: Footprint, seeds_that_fit: int) -> int:
    if footprint.engine == "module":
        return 1
    if backend.device.type == "cuda":
        return seeds_that_fit // 2
    bytes_of_a_seed = seed_bytes(backend, footprint)
    if not backend.uses_kernels:
        return int(TWINS_CHUNK_BYTES / bytes_of_a_seed)
    if footprint.engine == "blas":
        return int(BLAS_CHUNK_BYTES / bytes_of_a_seed)
    cached_seeds = int(CACHED_CHUNK_BYTES / bytes_of_a_seed)
    return math.ceil(cached_seeds / SEEDS_AT_ONCE) * SEEDS_AT_ONCE
