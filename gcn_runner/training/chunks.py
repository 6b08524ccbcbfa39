"""How many seeds train together, and on how many threads."""

import math
from dataclasses import dataclass

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.nn.network import Network
from gcn_runner.propagation.exact import Exact

# The interpreter takes a millisecond or two of each epoch, which a chunk has to outweigh. The kernels work
# through it a seed at a time, so it need not fit the cache.
CHUNK_BYTES = 400e6
# Workers with less than this spend their time waiting for the GIL, and two are slower than one.
WORKER_BYTES = 8e6


@dataclass(frozen=True)
class Layout:
    """`workers` chunks train at a time, each on `threads` threads."""

    chunks: list[np.ndarray]
    workers: int
    threads: int


def seed_bytes(network: Network) -> int:
    """The most that training one seed holds, reckoned without pruning."""
    nodes, features = network.features.shape
    parameters = sum(math.prod(shape) for shape in network.shapes.values())
    channels = sum((terms + 3) * width for terms, width in zip(network.terms, network.widths[1:], strict=True))
    inputs = nodes * features if isinstance(network.features, np.ndarray) else 2 * network.features.nnz
    if network.backend.kernel_cache is None:  # the twins hash in int64, and keep more temporaries
        inputs, channels = 8 * inputs, 4 * channels
    elif isinstance(network.propagator, Exact):
        channels *= 3
    return 4 * (6 * parameters + nodes * channels + inputs)


def lay_out(network: Network, seeds: np.ndarray, splits: int) -> Layout:
    backend, each = network.backend, seed_bytes(network)
    views = 3 * 4 * network.features.size
    free = backend.free_memory()
    fitting = int((0.9 * free - views) // each)
    if fitting < 1:
        raise UserError(
            f"Training needs about {(each + views) / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free.\n"
            "Lower model.hidden, model.layers or K, or use fewer features."
        )
    if backend.kernel_cache is None:
        workers, size = 1, fitting // 2 if backend.device.type == "cuda" else int(2 * CHUNK_BYTES // each)
    else:
        worthwhile = len(seeds) // math.ceil(WORKER_BYTES / each) * splits
        workers = max(1, min(backend.threads, worthwhile, fitting // 2))
        size = int(CHUNK_BYTES // each)
    count = -(-len(seeds) // max(1, min(size, fitting // workers)))
    if splits < workers or splits == 1:
        count = -(-count // workers) * workers  # so that the workers finish together
    return Layout(np.array_split(seeds, min(count, len(seeds))), workers, backend.threads // workers)
