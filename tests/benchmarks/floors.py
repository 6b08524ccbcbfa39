"""The floor of some work: its dense products at this machine's best speed, plus its bytes at its memory's bandwidth.

The bytes are those that each primitive has to read and write, once each. Scratch space does not count.
"""

import inspect
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import wraps
from typing import NamedTuple
from unittest.mock import patch

import torch
from torch.utils._pytree import tree_leaves

import gcn_runner
from gcn_runner.machine import cores

MATRIX_SIZE = 2048
STREAMED_FLOATS = 2**27  # far more than any cache holds
TRIES = 10
FLOAT_BYTES = 4
ENTRY_BYTES = 8  # of a sparse matrix: an index and a value
PRIMITIVES = (
    "sparse_product",
    "sparse_product_t",
    "matmul",
    "combine",
    "column_sums",
    "clenshaw",
    "clenshaw_t",
    "cross_entropy",
    "adam",
)


class Machine(NamedTuple):
    flops: float  # in a second
    bandwidth: float  # bytes read or written in a second

    @classmethod
    def measure(cls):
        torch.set_num_threads(cores())
        a, b, product = torch.rand(3, MATRIX_SIZE, MATRIX_SIZE)
        source, target = torch.rand(2, STREAMED_FLOATS)
        multiplying = _best_seconds(lambda: torch.mm(a, b, out=product))
        streaming = _best_seconds(lambda: torch.neg(source, out=target))
        return cls(2 * MATRIX_SIZE**3 / multiplying, (source.nbytes + target.nbytes) / streaming)

    def __str__(self):
        return f"{self.flops / 1e9:.0f} GFLOPS and {self.bandwidth / 1e9:.0f} GB/s"


def _best_seconds(work):
    times = []
    for _ in range(TRIES):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@dataclass
class Work:
    flops: float = 0
    bytes: float = 0

    def seconds_on(self, machine):
        return self.flops / machine.flops + self.bytes / machine.bandwidth


class Meter:
    """Adds up the work of the primitives that it wraps. One that another calls is part of that one's."""

    def __init__(self):
        self.work = Work()
        self._is_inside = False
        self._entries_by_saved = {}

    def wrap(self, primitive):
        @wraps(primitive)
        def counted(*args, **kwargs):
            if self._is_inside:
                return primitive(*args, **kwargs)
            self._is_inside = True
            result = primitive(*args, **kwargs)
            self._is_inside = False
            self._add(primitive.__name__, inspect.signature(primitive).bind(*args, **kwargs).arguments, result)
            return result

        return counted

    def _add(self, name, arguments, result):
        tensors = [leaf for leaf in tree_leaves((list(arguments.values()), result)) if torch.is_tensor(leaf)]
        self.work.bytes += sum(tensor.nbytes for tensor in tensors)
        if name == "matmul":
            self.work.flops += 2 * result.numel() * arguments["a"].shape[2]
        elif name == "adam":  # which writes back the weights and both moments
            self.work.bytes += 3 * arguments["w"].nbytes
        elif name == "sparse_product":
            _, saved = result
            self._entries_by_saved[id(saved)] = arguments["x"].matrix.nnz
            self.work.bytes += ENTRY_BYTES * arguments["x"].matrix.nnz
        elif name == "sparse_product_t":
            self.work.bytes += ENTRY_BYTES * self._entries_by_saved[id(arguments["saved"])]
        elif name in ("clenshaw", "clenshaw_t"):
            self._add_hops(arguments["operator"].matrix, arguments["sizes"], signal=arguments.get("g", result))

    def _add_hops(self, operator, sizes, signal):
        """Each hop reads its rows of the operator. The steps in between are each written once, and read once."""
        seeds, _, width = signal.shape
        self.work.bytes += ENTRY_BYTES * sum(int(operator.indptr[rows]) for rows in sizes[:-1])
        self.work.bytes += 2 * FLOAT_BYTES * seeds * width * sum(sizes[1:-1])


def work_of_an_epoch(data, settings):
    """Of all the runs together. It is what a second epoch adds to a first."""
    gcn_runner.train(gcn_runner.load("dataset=karate"), "train.epochs=1", "device=cpu")  # which loads the kernels
    first, both = (_work_of(data, [*settings, "train.stop=none", f"train.epochs={epochs}"]) for epochs in (1, 2))
    return Work(both.flops - first.flops, both.bytes - first.bytes)


def _work_of(data, settings):
    from gcn_runner.ops.kernels.host import Kernels

    meter = Meter()
    with ExitStack() as patches:
        patches.enter_context(patch.object(Kernels, "repeated", lambda kernels, step: step))
        for name in PRIMITIVES:
            patches.enter_context(patch.object(Kernels, name, meter.wrap(getattr(Kernels, name))))
        gcn_runner.train(data, *settings, "device.threads=1", scaling="none")
    return meter.work
