"""Where the arithmetic runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from gcn_runner import machine
from gcn_runner.errors import UserError
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.twins import Twins


@dataclass(frozen=True)
class Backend:
    """A device and a precision. With a `kernel_cache`, the CPU kernels run; without, their twins do."""

    device: torch.device
    threads: int = 1
    kernel_cache: Path | None = None
    dtype: torch.dtype = torch.float32

    @classmethod
    def choose(cls, name: str, index: int, kernels: bool, threads: int | None, cache_dir: Path) -> "Backend":
        threads = threads or machine.cores()
        if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
            return cls(torch.device("cpu"), threads, cache_dir / "kernels" if kernels else None)
        if not torch.cuda.is_available():
            cause = "finds no GPU" if torch.backends.cuda.is_built() else "was built without CUDA"
            raise UserError(f"device=cuda needs a GPU, and torch {torch.__version__} {cause}. Use device=cpu.")
        if index >= (cards := torch.cuda.device_count()):
            raise UserError(f"device.index={index} names no GPU: there are {cards}, numbered from 0.")
        return cls(torch.device("cuda", index), threads)

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        dtype = self.dtype if values.dtype.kind == "f" else torch.int64
        return torch.as_tensor(values, dtype=dtype, device=self.device).contiguous()

    def free_memory(self) -> int:
        return torch.cuda.mem_get_info(self.device)[0] if self.device.type == "cuda" else machine.free_memory()

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that no timing includes it."""
        with self.ops(1):
            pass

    @contextmanager
    def ops(self, threads: int | None = None) -> Iterator[Ops]:
        """Operations for the calling thread, which spread large products over `threads` threads."""
        if self.kernel_cache is None:
            yield Ops(Twins(self.device, self.dtype))
            return
        from gcn_runner.ops import kernels

        kernels.load(self.kernel_cache)
        from gcn_runner.ops.kernels.host import Kernels
        from gcn_runner.ops.kernels.workspace import Workspace

        with Workspace(threads or self.threads) as workspace:
            yield Ops(Kernels(workspace))
