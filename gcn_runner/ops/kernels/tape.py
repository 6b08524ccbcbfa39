"""Records a training step once, and replays it on the same buffers for the other epochs.

A step is kernel calls with a few torch operations between them. A replay skips the layers, autograd and
allocation, which take longer than the arithmetic of a small model.
"""

import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from gcn_runner.ops.kernels import player
from gcn_runner.ops.kernels.workspace import Workspace

# With one of these, a step may take another course each time, so it is not replayed.
UNPREDICTABLE = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape, torch.Tag.nondeterministic_seeded}
FILLS = {torch.ops.aten.ones_like.default, torch.ops.aten.new_zeros.default, torch.ops.aten.eye.default}
LARGE = 2**12  # items of a result from which it takes a buffer of the workspace, which later ones reuse
WORTH_WAKING = 12  # parts that helpers could take in one replay
IN_TORCH = [0] * (player.WORDS + 2)  # the row that stands for some torch operations
_recording = threading.Lock()  # torch keeps one flag for all threads of whether a mode is on


class Tape(TorchDispatchMode):
    """Call it as `step`. `add` stands in for torch's sum of two large tensors, by which autograd joins gradients."""

    def __init__(self, workspace: Workspace, step: Callable[[], Any], add: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__()
        self._workspace, self._step, self._add = workspace, step, add
        self._rows = [IN_TORCH]
        self._in_torch: dict[int, list[Callable[[], Any]]] = {0: []}  # by the row that stands for them
        self._held: list[np.ndarray] = []
        self._fills: dict[int, tuple[Tensor, Callable[[], Any]]] = {}  # results that are replayed only if written to
        self._result: Any = None
        self._predictable = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch would import its compiler, which takes seconds

    def __call__(self) -> Any:
        if not self._predictable:
            return self._step()
        if self._result is None:
            self._record()
        else:
            self._replay()
        return self._result

    def _record(self) -> None:
        with _recording, self._workspace.watched(self._note_kernel), self:
            self._result = self._step()
        self._calls, self._yielder = np.array(self._rows), player.yield_address()
        helped = (self._calls[:, 1] - 1).clip(0)
        self._helpers = int(helped.max()) if helped.sum() >= WORTH_WAKING or self._workspace.busy else 0

    def _replay(self) -> None:
        calls, start = self._calls, 0
        progress = np.zeros((len(calls), 1 + self._workspace.threads), np.int64)
        for thread in range(self._helpers):
            self._workspace.helpers.submit(player.play, thread + 1, 0, calls, progress, len(calls), self._yielder)
        try:
            for row, operations in self._in_torch.items():
                if row:
                    player.play(0, start, calls, progress, row, self._yielder)
                for operation in operations:
                    operation()
                start = row + 1
            player.play(0, start, calls, progress, len(calls), self._yielder)
        except BaseException:  # the helpers must find every part taken, and then every call done
            progress[:, 1:] = 1
            progress[:, 0] = progress.shape[1]
            raise

    def _note_kernel(self, kernel: Any, parts: int, args: tuple[Any, ...]) -> None:
        self._rows.append(player.row_of(kernel, parts, args))
        self._held += [self._workspace.alias(arg) for arg in args if isinstance(arg, np.ndarray) and arg.size]

    def _note_torch(self, operation: Callable[[], Any]) -> None:
        if len(self._rows) - 1 not in self._in_torch:
            self._rows.append(IN_TORCH)
        self._in_torch.setdefault(len(self._rows) - 1, []).append(operation)

    def _alias(self, tensor: Tensor) -> Tensor:
        return torch.from_numpy(self._workspace.alias(tensor.detach().numpy()))

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func.is_view or torch.Tag.inplace_view in func.tags:
            return func(*args, **kwargs)
        if func is torch.ops.aten.add.Tensor and not kwargs and all(_is_large(x, args[0]) for x in args):
            return self._add(*(x.detach().view(1, -1, x.shape[-1]) for x in args)).view(args[0].shape)
        result = func(*args, **kwargs)
        if UNPREDICTABLE.intersection(func.tags):
            self._predictable = False
            return result
        same, options = tree_map_only(Tensor, self._alias, (args, kwargs))
        if func in FILLS:
            self._fills[_storage(result)] = (
                result,
                partial(_into, [self._alias(result)], partial(func, *same, **options)),
            )
        elif func._schema.is_mutable:
            for written in tree_leaves((args[0], kwargs)):
                if isinstance(written, Tensor) and _storage(written) in self._fills:
                    self._in_torch.setdefault(0, []).append(self._fills[_storage(written)][1])
            self._note_torch(partial(func, *same, **options))
        elif not _shares_memory(result, args):
            if _is_large(result, result):
                result = torch.from_numpy(self._workspace.empty(*result.shape)).copy_(result)
            target = tree_map_only(Tensor, self._alias, result)
            if isinstance(result, Tensor) and (writer := _with_out(func)):
                self._note_torch(partial(writer, *same, **options, out=target))
            else:
                self._note_torch(partial(_into, tree_leaves(target), partial(func, *same, **options)))
        return result


def _is_large(x: Any, like: Tensor) -> bool:
    plain = isinstance(x, Tensor) and x.dtype == torch.float32 and x.is_contiguous()
    return plain and x.numel() >= LARGE and x.shape == like.shape


def _storage(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _shares_memory(result: Any, args: Any) -> bool:
    """Some views do not declare themselves."""
    first = args[0] if args else None
    return isinstance(result, Tensor) and isinstance(first, Tensor) and result.data_ptr() == first.data_ptr()


@cache
def _with_out(func: Any) -> Any:
    """The form of a torch operation that writes into `out=`, if it has one."""

    def arguments(form: Any) -> list[tuple[str, str]]:
        return [(argument.name, str(argument.type)) for argument in form._schema.arguments]

    forms = (getattr(func.overloadpacket, name) for name in func.overloadpacket.overloads())
    return next((form for form in forms if arguments(form) == [*arguments(func), ("out", "Tensor")]), None)


def _into(targets: list[Tensor | None], operation: Callable[[], Any]) -> None:
    for target, value in zip(targets, tree_leaves(operation()), strict=True):
        if target is not None:
            target.copy_(value)
