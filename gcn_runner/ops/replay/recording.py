"""Runs a step, and notes each kernel call and torch operation in it, or else what stands in the way of a replay."""

import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from gcn_runner.ops.kernels.workspace import Workspace, array_of
from gcn_runner.ops.replay.calls import TORCH_ROW, flattened, row_of

aten = torch.ops.aten

Add = Callable[[Tensor, Tensor], Tensor]
Operation = Callable[..., Any]

# With one of these, a step may take another course each time.
UNPREDICTABLE = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape, torch.Tag.nondeterministic_seeded}
# These hand a tensor's values to Python without any operation that torch would dispatch.
READERS = {Tensor.tolist, Tensor.numpy, Tensor.__array__, Tensor.__dlpack__}
# Their results are constants, which a replay has to make again only if the step writes to them.
FILLS = {aten.ones_like.default, aten.new_zeros.default, aten.eye.default}
LARGE = 2**12  # items of a result from which it takes a buffer of the workspace, which later ones reuse
OPENING_ROW = 0

_one_at_a_time = threading.Lock()  # torch keeps one flag for all threads of whether a mode is on


class Recording(TorchDispatchMode):
    """One run of a step.

    Attributes:
        rows: The calls, as `calls.py` describes them.
        torch_operations: For each row that stands for torch operations, those operations.
        obstacle: Why a replay could differ from running the step, if it could.
    """

    def __init__(self, workspace: Workspace, add: Add) -> None:
        super().__init__()
        self.rows = [TORCH_ROW]
        self.torch_operations: dict[int, list[Operation]] = {OPENING_ROW: []}
        self.obstacle: str | None = None
        self._workspace = workspace
        self._add = add
        self._kept_alive: list[np.ndarray | Tensor] = []
        self._refills: dict[int, Operation] = {}  # by the address of the constant that each makes again

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch would import its compiler, which takes seconds

    def of(self, step: Callable[[], Any]) -> Any:
        """Record `step`, and return its result."""
        with _one_at_a_time, self._workspace.watched(self._note_kernel), _ReaderWatch(self), self:
            return step()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if self.obstacle is None:
            self.obstacle = self._obstacle_in(func, args)
        if self.obstacle or func.is_view or torch.Tag.inplace_view in func.tags:
            return func(*args, **kwargs)
        if _is_large_sum(func, args, kwargs):
            return self._sum_in_kernel(*args)

        result = func(*args, **kwargs)
        if not all(_is_dense_or_none(leaf) for leaf in tree_leaves(result)):
            self.obstacle = f"{func} gives something other than dense tensors"
        elif func in FILLS:
            self._note_fill(func, args, kwargs, result)
        elif func._schema.is_mutable:
            self._note_write(func, args, kwargs)
        elif not _is_undeclared_view(result, args):
            return self._note_computation(func, args, kwargs, result)
        return result

    def _obstacle_in(self, func: Any, args: Any) -> str | None:
        if func is aten.lift_fresh.default:  # torch's notice of a tensor made from an array or from numbers
            return self._obstacle_in_making(*args)
        if UNPREDICTABLE.intersection(func.tags) and not _is_indexing_by_integers(func, args):
            return f"{func} may take another course each time"
        if any(isinstance(arg, Tensor) and arg.layout != torch.strided for arg in args):
            return f"{func} takes a sparse tensor"
        return None

    def _obstacle_in_making(self, tensor: Tensor) -> str | None:
        if tensor.numel() == 0 or self._workspace.owns(tensor):  # a kernel's result
            return None
        if tensor.dim() > 0:
            return "it makes a tensor from an array or from a list"
        # One number, as in `x[0] = 1`, is a constant like any other Python number.
        self._kept_alive.append(tensor)
        self._refills[_storage_address(tensor)] = partial(self._alias(tensor).fill_, tensor.item())
        return None

    def _sum_in_kernel(self, x: Tensor, y: Tensor) -> Tensor:
        as_signal = (1, -1, x.shape[-1])
        return self._add(x.detach().view(as_signal), y.detach().view(as_signal)).view(x.shape)

    def _note_kernel(self, kernel: Any, parts: int, args: tuple[Any, ...]) -> None:
        if self.obstacle:
            return
        flat_args = list(flattened(args))
        self.rows.append(row_of(kernel, parts, flat_args))
        for arg in flat_args:
            if isinstance(arg, np.ndarray) and arg.size:
                self._kept_alive.append(self._workspace.alias(arg))

    def _note_fill(self, func: Any, args: Any, kwargs: Any, result: Tensor) -> None:
        self._kept_alive.append(result)
        self._refills[_storage_address(result)] = partial(
            _compute_into, [self._alias(result)], self._bound(func, args, kwargs)
        )

    def _note_write(self, func: Any, args: Any, kwargs: Any) -> None:
        """An operation in place writes to its first argument, or to one such as `out=`."""
        for written in tree_leaves((args[:1], kwargs)):
            if isinstance(written, Tensor) and _storage_address(written) in self._refills:
                self.torch_operations[OPENING_ROW].append(self._refills[_storage_address(written)])
        self._note_torch(self._bound(func, args, kwargs))

    def _note_computation(self, func: Any, args: Any, kwargs: Any, result: Any) -> Any:
        """Returns the result that the step is to go on with, whose memory each replay fills."""
        if _is_large(result):
            result = torch.from_numpy(self._workspace.empty(*result.shape)).copy_(result)
        target = tree_map_only(Tensor, self._alias, result)
        writer = _form_with_out(func) if isinstance(result, Tensor) else None
        if writer is None:
            self._note_torch(partial(_compute_into, tree_leaves(target), self._bound(func, args, kwargs)))
        else:
            self._note_torch(partial(self._bound(writer, args, kwargs), out=target))
        return result

    def _note_torch(self, operation: Operation) -> None:
        if self.rows[-1] is not TORCH_ROW:
            self.torch_operations[len(self.rows)] = []
            self.rows.append(TORCH_ROW)
        self.torch_operations[len(self.rows) - 1].append(operation)

    def _bound(self, func: Any, args: Any, kwargs: Any) -> Operation:
        """The operation on the same memory, with no hold on autograd's graph or on the workspace's buffers."""
        aliased_args, aliased_kwargs = tree_map_only(Tensor, self._alias, (args, kwargs))
        return partial(func, *aliased_args, **aliased_kwargs)

    def _alias(self, tensor: Tensor) -> Tensor:
        return torch.from_numpy(self._workspace.alias(array_of(tensor.detach())))


class _ReaderWatch(TorchFunctionMode):
    """Tells a recording when the step calls one of the `READERS`."""

    def __init__(self, recording: Recording) -> None:
        super().__init__()
        self._recording = recording

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in READERS:
            self._recording.obstacle = f"it reads a tensor with {func.__name__}"
        return func(*args, **(kwargs or {}))


def _is_dense_or_none(value: Any) -> bool:
    return value is None or (isinstance(value, Tensor) and value.layout == torch.strided)


def _is_large(value: Any) -> bool:
    if not isinstance(value, Tensor):
        return False
    return value.dtype == torch.float32 and value.is_contiguous() and value.numel() >= LARGE


def _is_large_sum(func: Any, args: Any, kwargs: Any) -> bool:
    if func is not aten.add.Tensor or kwargs:
        return False
    x, y = args
    return _is_large(x) and _is_large(y) and x.shape == y.shape


def _is_indexing_by_integers(func: Any, args: Any) -> bool:
    """torch marks all indexing as having a shape that depends on values, though only a mask's has."""
    if func is not aten.index.Tensor:
        return False
    _, indices = args
    return all(index is None or index.dtype in (torch.int32, torch.int64) for index in indices)


def _is_undeclared_view(result: Any, args: Any) -> bool:
    if not (args and isinstance(args[0], Tensor) and isinstance(result, Tensor)):
        return False
    return result.data_ptr() == args[0].data_ptr()


def _storage_address(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


@cache
def _form_with_out(func: Any) -> Any:
    """The form of a torch operation that writes into `out=`, or None."""
    wanted = [*_parameters(func), ("out", "Tensor")]
    for name in func.overloadpacket.overloads():
        form = getattr(func.overloadpacket, name)
        if _parameters(form) == wanted:
            return form
    return None


def _parameters(func: Any) -> list[tuple[str, str]]:
    return [(argument.name, str(argument.type)) for argument in func._schema.arguments]


def _compute_into(targets: list[Tensor | None], operation: Operation) -> None:
    for target, value in zip(targets, tree_leaves(operation()), strict=True):
        if target is not None:
            target.copy_(value)
