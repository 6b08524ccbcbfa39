"""A step that records itself on its first call, and is replayed on the others."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from gcn_runner.ops.kernels.workspace import Workspace
from gcn_runner.ops.replay import player
from gcn_runner.ops.replay.calls import PARTS
from gcn_runner.ops.replay.recording import Add, Recording

log = logging.getLogger(__name__)

WORTH_WAKING = 12  # parts that helpers could take in one replay


class Tape:
    """Call it as `step`. `add` stands in for torch's sum of two large tensors, by which autograd joins gradients."""

    def __init__(self, workspace: Workspace, step: Callable[[], Any], add: Add) -> None:
        self._workspace = workspace
        self._step = step
        self._add = add
        self._replay: _Replay | None = None
        self._result: Any = None  # its tensors are written anew by each replay
        self.obstacle: str | None = None  # why the step cannot be replayed

    def __call__(self) -> Any:
        if self.obstacle:
            return self._step()
        if self._replay is None:
            return self._record()
        self._replay.run()
        return self._result

    def _record(self) -> Any:
        recording = Recording(self._workspace, self._add)
        result = recording.of(self._step)
        if recording.obstacle:
            self.obstacle = recording.obstacle
            log.debug("The step is not replayed, because %s.", self.obstacle)
        else:
            self._replay = _Replay(self._workspace, recording)
            self._result = result
            log.debug("The step is replayed, as %d calls.", len(recording.rows))
        return result


class _Replay:
    def __init__(self, workspace: Workspace, recording: Recording) -> None:
        self._workspace = workspace
        self._recording = recording  # it keeps alive the memory that the calls point to
        self._calls = np.array(recording.rows, np.int64)
        self._yielder = player.yield_address()
        self._helpers = self._helpers_worth_waking()

    def _helpers_worth_waking(self) -> int:
        spare_parts = np.maximum(self._calls[:, PARTS] - 1, 0)
        if spare_parts.sum() >= WORTH_WAKING or self._workspace.has_large_calls:
            return int(spare_parts.max())
        return 0

    def run(self) -> None:
        end = len(self._calls)
        progress = player.new_progress(end, self._workspace.threads)
        try:
            for thread in range(1, self._helpers + 1):
                self._workspace.helpers.submit(player.play, thread, 0, end, self._calls, progress, self._yielder)
            start = 0
            for row, operations in self._recording.torch_operations.items():
                if row > start:
                    player.play(player.INTERPRETER, start, row, self._calls, progress, self._yielder)
                for operation in operations:
                    operation()
                start = row + 1
            player.play(player.INTERPRETER, start, end, self._calls, progress, self._yielder)
        except BaseException:
            player.abandon(progress)
            raise
