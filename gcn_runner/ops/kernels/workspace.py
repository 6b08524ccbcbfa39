"""The memory and the helper threads of one thread that runs kernels."""

import bisect
import math
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

CACHE_LINE = 64
# In multiply-adds. Waking a thread costs about a tenth of the first. In a replay the helpers are awake.
WORTH_A_THREAD, WORTH_A_PART = 8_000_000, 100_000

Watcher = Callable[[Any, int, tuple[Any, ...]], None]


class Workspace:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.helpers = ThreadPoolExecutor(threads, initializer=torch.set_flush_denormal, initargs=(True,))
        self.busy = False  # whether some call was worth waking a thread for
        self._watcher: Watcher | None = None
        self._sizes: list[int] = []
        self._buffers: list[np.ndarray] = []
        self._tenants: list[Callable[[], np.ndarray | None]] = []
        self._by_address: list[tuple[int, np.ndarray]] = []

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *error: object) -> None:
        self.helpers.shutdown()

    def empty(self, *shape: int, dtype: type = np.float32) -> np.ndarray:
        """An aligned array of 4-byte items, in the smallest buffer whose last array has been let go.

        Fresh pages from the system cost more than the arithmetic on them. Hold the array itself, or a
        tensor made from it: a numpy view of it does not keep the buffer reserved.
        """
        size = 4 * math.prod(shape)
        first = bisect.bisect_left(self._sizes, size)
        for slot in range(first, bisect.bisect_right(self._sizes, 4 * size)):
            if self._tenants[slot]() is None:
                break
        else:
            slot, raw = first, np.empty(size + CACHE_LINE, np.uint8)
            buffer = raw[-raw.ctypes.data % CACHE_LINE :]
            self._sizes.insert(slot, size)
            self._buffers.insert(slot, buffer)
            self._tenants.insert(slot, lambda: None)
            bisect.insort(self._by_address, (buffer.ctypes.data, buffer))
        array: np.ndarray = np.ndarray(shape, dtype, self._buffers[slot])
        self._tenants[slot] = weakref.ref(array)
        return array

    def alias(self, array: np.ndarray) -> np.ndarray:
        """An array on the same memory, which keeps that alive but reserves no buffer."""
        address = array.ctypes.data
        if after := bisect.bisect(self._by_address, address, key=lambda entry: entry[0]):
            start, buffer = self._by_address[after - 1]
            if array.size and address - start < len(buffer):
                return np.ndarray(array.shape, array.dtype, buffer, address - start, array.strides)
        return array

    def parts(self, work: int) -> int:
        self.busy |= work >= 2 * WORTH_A_THREAD
        return max(1, min(self.threads, work // (WORTH_A_PART if self._watcher else WORTH_A_THREAD)))

    def run(self, kernel: Callable[..., None], parts: int, *args: Any) -> None:
        others = [self.helpers.submit(kernel, part, parts, *args) for part in range(1, parts)]
        kernel(0, parts, *args)
        for other in others:
            other.result()
        if self._watcher:
            self._watcher(kernel, parts, args)

    @contextmanager
    def watched(self, watcher: Watcher) -> Iterator[None]:
        """`watcher` hears of each kernel that runs in this block."""
        self._watcher = watcher
        try:
            yield
        finally:
            self._watcher = None
