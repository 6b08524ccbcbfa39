"""The memory and the helper threads of one thread that runs kernels."""

import bisect
import math
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

import numpy as np
import torch

CACHE_LINE = 64  # bytes
HUGE_PAGE = 2**21  # bytes. NumPy asks the system for such pages in large arrays, and they take far fewer faults
SLAB = 4 * HUGE_PAGE  # small buffers are cut from arrays of this size
MOST_OVERSIZE = 4  # an array takes no buffer of more than this many times its size
# Work is counted in multiply-adds.
WORTH_A_THREAD = 8_000_000  # waking a thread costs about a tenth of this
WORTH_A_PART = 100_000  # in a replay, where the helpers are awake

Watcher = Callable[[Any, int, tuple[Any, ...]], None]  # it is told a kernel, its parts and its arguments

_by_size = attrgetter("size")
_by_address = attrgetter("address")


def array_of(tensor: torch.Tensor) -> np.ndarray:
    """`tensor.numpy()`, hidden from a recording, which would take it for a step that computes in NumPy."""
    with torch._C.DisableTorchFunction():
        return tensor.numpy()


def _aligned(size: int) -> np.ndarray:
    """Bytes that start on a huge page."""
    unaligned = np.empty(size + HUGE_PAGE, np.uint8)
    offset = -unaligned.ctypes.data % HUGE_PAGE
    return unaligned[offset : offset + size]


class _Buffer:
    """Aligned memory that holds one array at a time."""

    def __init__(self, memory: np.ndarray, size: int) -> None:
        self.size = size
        self.memory = memory
        self.address = self.memory.ctypes.data
        self._tenant: weakref.ref[np.ndarray] | None = None

    def is_free(self) -> bool:
        return self._tenant is None or self._tenant() is None

    def lend(self, shape: tuple[int, ...], dtype: type) -> np.ndarray:
        array: np.ndarray = np.ndarray(shape, dtype, self.memory)
        self._tenant = weakref.ref(array)
        return array


class Workspace:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.helpers = ThreadPoolExecutor(threads, initializer=torch.set_flush_denormal, initargs=(True,))
        self.has_large_calls = False  # whether some call was worth waking a thread for
        self._watcher: Watcher | None = None
        self._rest_of_slab = np.empty(0, np.uint8)
        self._buffers_by_size: list[_Buffer] = []
        self._buffers_by_address: list[_Buffer] = []

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *error: object) -> None:
        self.helpers.shutdown()

    def empty(self, *shape: int, dtype: type = np.float32) -> np.ndarray:
        """An aligned array, in the smallest buffer whose last array has been let go.

        Fresh pages from the system cost more than the arithmetic on them. Hold the array itself, or a
        tensor made from it: a NumPy view of it does not keep the buffer reserved.
        """
        size = np.dtype(dtype).itemsize * math.prod(shape)
        first = bisect.bisect_left(self._buffers_by_size, size, key=_by_size)
        stop = bisect.bisect_right(self._buffers_by_size, MOST_OVERSIZE * size, key=_by_size)
        for buffer in self._buffers_by_size[first:stop]:
            if buffer.is_free():
                return buffer.lend(shape, dtype)
        buffer = _Buffer(self._new_memory(size), size)
        self._buffers_by_size.insert(first, buffer)
        bisect.insort(self._buffers_by_address, buffer, key=_by_address)
        return buffer.lend(shape, dtype)

    def _new_memory(self, size: int) -> np.ndarray:
        """Whole cache lines, and at least one."""
        length = CACHE_LINE * (size // CACHE_LINE + 1)
        if length > SLAB:
            return _aligned(length)
        if length > len(self._rest_of_slab):
            self._rest_of_slab = _aligned(SLAB)
        memory = self._rest_of_slab[:length]
        self._rest_of_slab = self._rest_of_slab[length:]
        return memory

    def owns(self, tensor: torch.Tensor) -> bool:
        return self._buffer_at(tensor.data_ptr()) is not None

    def alias(self, array: np.ndarray) -> np.ndarray:
        """An array on the same memory, which keeps that alive but reserves no buffer."""
        address = array.ctypes.data
        buffer = self._buffer_at(address)
        if buffer is None or array.size == 0:
            return array
        return np.ndarray(array.shape, array.dtype, buffer.memory, address - buffer.address, array.strides)

    def _buffer_at(self, address: int) -> _Buffer | None:
        index = bisect.bisect_right(self._buffers_by_address, address, key=_by_address) - 1
        if index < 0:
            return None
        buffer = self._buffers_by_address[index]
        return buffer if address < buffer.address + len(buffer.memory) else None

    def parts(self, work: int) -> int:
        """Into how many parts to divide a call of `work` multiply-adds."""
        if work >= 2 * WORTH_A_THREAD:
            self.has_large_calls = True
        least_work = WORTH_A_PART if self._watcher else WORTH_A_THREAD
        return max(1, min(self.threads, work // least_work))

    def run(self, kernel: Callable[..., None], parts: int, *args: Any) -> None:
        """Run the first part on this thread, and the others on helpers."""
        other_parts = [self.helpers.submit(kernel, part, parts, *args) for part in range(1, parts)]
        kernel(0, parts, *args)
        for other_part in other_parts:
            other_part.result()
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
