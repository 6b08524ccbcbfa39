"""The memory and the helper threads of one thread that runs kernels."""

import bisect
import math
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

CACHE_LINE = 64
WORTH_A_THREAD = 8_000_000  # multiply-adds; waking a thread costs about as much as a tenth of that


class Workspace:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._helpers = ThreadPoolExecutor(threads, initializer=torch.set_flush_denormal, initargs=(True,))
        self._sizes: list[int] = []
        self._buffers: list[np.ndarray] = []
        self._tenants: list[Callable[[], np.ndarray | None]] = []

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *error: object) -> None:
        self._helpers.shutdown()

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
            self._sizes.insert(slot, size)
            self._buffers.insert(slot, raw[-raw.ctypes.data % CACHE_LINE :])
            self._tenants.insert(slot, lambda: None)
        array: np.ndarray = np.ndarray(shape, dtype, self._buffers[slot])
        self._tenants[slot] = weakref.ref(array)
        return array

    def parts(self, work: int) -> int:
        return max(1, min(self.threads, work // WORTH_A_THREAD))

    def run(self, kernel: Callable[..., None], parts: int, *args: Any) -> None:
        others = [self._helpers.submit(kernel, part, parts, *args) for part in range(1, parts)]
        kernel(0, parts, *args)
        for other in others:
            other.result()
