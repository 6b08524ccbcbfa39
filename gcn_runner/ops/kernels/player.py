"""Runs a list of recorded kernel calls without the interpreter, on one thread or several.

A call is a row of integers: the kernel's address, its number of parts, and its arguments as numba passes them.
Every thread walks the whole list. It takes its own part of each call, then any that no thread has started, and
waits for the rest. So a helper that is late or has no core holds nothing up.
"""

import ctypes
import sys
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gcn_runner.ops.kernels.simd import I32, X86, kernel, llvm

WORDS = 128  # every call passes this many, and a kernel reads those that it has
SPINS = 200  # between offers of the core to another thread
I64 = ir.IntType(64)


def row_of(function: Any, parts: int, args: tuple[Any, ...]) -> list[int]:
    """A call as `play` takes it. The arrays have to outlive it."""
    words = []
    for arg in args:
        if isinstance(arg, np.ndarray):  # the first two stand for its owners, which kernels never touch
            words += [0, 0, arg.size, arg.itemsize, arg.size and arg.ctypes.data, *arg.shape, *arg.strides]
        else:
            words.append(int(arg))
    assert len(words) <= WORDS
    return [_address(function), parts, *words, *[0] * (WORDS - len(words))]


@cache
def _address(function: Any) -> int:
    (compiled,) = function.overloads.values()
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


@cache
def yield_address() -> int:
    """Of the system's function that lets another thread run."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@intrinsic
def _call(_: Any, row: Any, part: Any) -> Any:
    def generate(context: Any, b: Any, signature: Any, args: Any) -> None:
        data = context.make_array(row)(context, b, args[0]).data
        address, *words = (b.load(b.gep(data, [I64(i)])) for i in range(WORDS + 2))
        with b.goto_entry_block():
            outcome = [b.alloca(I64), b.alloca(I64)]  # numba's places for a result and an error
        values = [*outcome, args[1], *words]
        b.call(b.inttoptr(address, ir.FunctionType(I32, [value.type for value in values]).as_pointer()), values)

    return types.void(row, types.int64), generate


@intrinsic
def _count(_: Any, counters: Any, index: Any) -> Any:
    """Add 1 to a counter, atomically, and return what it was."""

    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        address = b.gep(context.make_array(counters)(context, b, args[0]).data, [args[1]])
        return b.atomic_rmw("add", address, I64(1), "acq_rel")

    return types.int64(counters, types.intp), generate


@intrinsic
def _first(_: Any, counters: Any) -> Any:
    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        return b.load_atomic(context.make_array(counters)(context, b, args[0]).data, "acquire", 8)

    return types.int64(counters), generate


@intrinsic
def _rest(_: Any, address: Any, yields: Any) -> Any:
    def generate(context: Any, b: Any, signature: Any, args: Any) -> None:
        if X86:
            llvm(b, "x86.sse2.pause", ir.VoidType())
        with b.if_then(args[1]):
            b.call(b.inttoptr(args[0], ir.FunctionType(I32, []).as_pointer()), [])

    return types.void(types.int64, types.boolean), generate


@kernel("i8[:, ::1], i8[:, ::1], i8, i8")
def play(thread: int, start: int, calls: np.ndarray, progress: np.ndarray, stop: int, yielder: int) -> None:
    """Calls start..stop. A row of `progress` counts a call's finished parts, and then each part's takers.

    Thread 0 is the interpreter's, and has done whatever lies before `start`.
    """
    if thread == 0 and start:
        _count(progress[start - 1], 0)
    for i in range(start, stop):
        parts = calls[i, 1]
        for turn in range(parts if thread < parts else 0):
            part = (thread + turn) % parts
            if _count(progress[i], 1 + part) == 0:
                _call(calls[i], part)
                _count(progress[i], 0)
        spins = 0
        while _first(progress[i]) < max(1, parts):  # a call of no parts is the interpreter's
            spins += 1
            _rest(yielder, spins % SPINS == 0)
