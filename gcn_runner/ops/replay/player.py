"""Makes recorded kernel calls without the interpreter, on one thread or several.

Every thread walks the whole list of calls. It takes its own part of each call, then any that no thread has started,
and waits for the rest. So a helper that is late or has no core holds nothing up.

The threads share a `progress` table with a row of counters for each call. The first counts the finished parts, and
each of the others counts the threads that have tried to take one part.
"""

import ctypes
import sys
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gcn_runner.ops.kernels import codegen
from gcn_runner.ops.kernels.codegen import I32, I64
from gcn_runner.ops.kernels.compiling import Integers1, Integers2, helper, kernel
from gcn_runner.ops.replay.calls import ADDRESS, PARTS, ROW_LENGTH

# The columns of `progress`
FINISHED = 0
FIRST_PART = 1

INTERPRETER = 0  # the number of the thread that also runs the torch operations
SPINS = 200  # between offers of the core to another thread


def new_progress(calls: int, threads: int) -> np.ndarray:
    return np.zeros((calls, FIRST_PART + threads), np.int64)


def abandon(progress: np.ndarray) -> None:
    """Send the helpers home: they find every part taken, and then every call done."""
    more_than_any_call_has = progress.shape[1]
    progress[:, FIRST_PART:] = 1
    progress[:, FINISHED] = more_than_any_call_has


@cache
def yield_address() -> int:
    """The address of the system's function that lets another thread run."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    address = ctypes.cast(function, ctypes.c_void_p).value
    assert address is not None
    return address


@intrinsic
def _call(_: Any, row_type: Any, part_type: Any) -> Any:
    """`_call(row, part)` does one part of the call in a row."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        row, part = args
        data = context.make_array(row_type)(context, builder, row).data
        words = [builder.load(builder.gep(data, [I64(column)])) for column in range(ROW_LENGTH)]
        with builder.goto_entry_block():  # numba's functions first take a place for a result, and one for an error
            result = builder.alloca(I64)
            error = builder.alloca(I64)
        arguments = [result, error, part, *words[PARTS:]]
        function_type = ir.FunctionType(I32, [argument.type for argument in arguments])
        builder.call(builder.inttoptr(words[ADDRESS], function_type.as_pointer()), arguments)

    return types.void(row_type, types.int64), generate


@intrinsic
def _increment(_: Any, counters_type: Any, index_type: Any) -> Any:
    """Add 1 to `counters[index]`, atomically, and return what it was."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counters, index = args
        address = codegen.item_address(context, builder, counters_type, counters, index)
        return builder.atomic_rmw("add", address, I64(1), "acq_rel")

    return types.int64(counters_type, types.intp), generate


@intrinsic
def _read(_: Any, counters_type: Any, index_type: Any) -> Any:
    """`counters[index]`, read so that this thread also sees what others wrote before they counted."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counters, index = args
        address = codegen.item_address(context, builder, counters_type, counters, index)
        return builder.load_atomic(address, "acquire", align=8)

    return types.int64(counters_type, types.intp), generate


@intrinsic
def _rest(_: Any, yielder_type: Any, yields_type: Any) -> Any:
    """`_rest(yielder, yields)` pauses for a moment. If it `yields`, it also calls the function at `yielder`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        yielder, yields = args
        if codegen.X86:
            codegen.call_llvm(builder, "x86.sse2.pause", ir.VoidType())
        with builder.if_then(yields):
            builder.call(builder.inttoptr(yielder, ir.FunctionType(I32, []).as_pointer()), [])

    return types.void(types.int64, types.boolean), generate


@helper
def _take_parts(thread: int, call: Integers1, counters: Integers1) -> None:
    parts = call[PARTS]
    for turn in range(parts):
        part = (thread + turn) % parts
        earlier_takers = _increment(counters, FIRST_PART + part)
        if earlier_takers == 0:
            _call(call, part)
            _increment(counters, FINISHED)


@kernel
def play(thread: int, start: int, stop: int, calls: Integers2, progress: Integers2, yielder: int) -> None:
    """Make `calls[start:stop]`. The interpreter comes here when it has done the torch operations before `start`."""
    if thread == INTERPRETER and start > 0:
        _increment(progress[start - 1], FINISHED)
    for i in range(start, stop):
        parts = calls[i, PARTS]
        if thread < parts:
            _take_parts(thread, calls[i], progress[i])
        awaited = max(1, parts)  # torch operations have no parts, and finish once
        spins = 0
        while _read(progress[i], FINISHED) < awaited:
            spins += 1
            _rest(yielder, spins % SPINS == 0)
