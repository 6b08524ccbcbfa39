"""Where the arithmetic runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from gcn_runner import machine
from gcn_runner.errors import UserError
from gcn_runner.ops import kernels
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.twins import Twins

log = logging.getLogger(__name__)


class OutOfMemory(UserError):
    """The work does not fit in the memory of the host or of the card."""


@dataclass(frozen=True)
class Backend:
    """A device and a precision. With a `kernel_cache`, the CPU kernels run; without, their twins do."""

    device: torch.device
    threads: int = 1
    kernel_cache: Path | None = None
    dtype: torch.dtype = torch.float32

    @classmethod
    def choose(cls, name: str, index: int, kernels: bool, threads: int | None, cache_dir: Path) -> "Backend":
        cpu = cls(torch.device("cpu"), threads or machine.cores(), cache_dir / "kernels" if kernels else None)
        if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
            return cpu
        if not torch.cuda.is_available():
            cause = "finds no GPU" if torch.backends.cuda.is_built() else "was built without CUDA"
            raise UserError(f"device=cuda needs a GPU, and torch {torch.__version__} {cause}. Use device=cpu.")
        if index >= (cards := torch.cuda.device_count()):
            raise UserError(f"device.index={index} names no GPU: there are {cards}, numbered from 0.")
        if fault := _fault(card := torch.device("cuda", index)):
            problem = f"torch {torch.__version__} cannot run on GPU {index} ({fault})"
            if name == "cuda":
                raise UserError(f"{problem}.\nInstall a build of torch for this card, or use device=cpu.")
            log.warning("%s, so the CPU is used.", problem)
            return cpu
        return cls(card, cpu.threads)

    @property
    def arithmetic(self) -> tuple[str, bool]:
        """Backends that differ in this round differently."""
        return self.device.type, self.kernel_cache is None

    def plain(self) -> "Backend":
        """For a model that computes in torch, and has no use for the kernels."""
        return replace(self, kernel_cache=None)

    def ready(self) -> "Backend":
        """Compile or load the kernels now, so that no timing includes it. If they are unsound, do without."""
        return self if self.kernel_cache is None or kernels.load(self.kernel_cache) else self.plain()

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        dtype = self.dtype if values.dtype.kind == "f" else torch.int64
        return torch.as_tensor(values, dtype=dtype, device=self.device).contiguous()

    def free_memory(self) -> int:
        """Bytes that tensors could still take. On a card, that includes what torch holds for reuse."""
        if self.device.type != "cuda":
            return machine.free_memory()
        reusable = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(self.device)
        return torch.cuda.mem_get_info(self.device)[0] + reusable

    def require_memory(self, needed: float, what: str, cure: str) -> None:
        """Refuse now the tensors that would not fit later."""
        if needed > (free := self.free_memory()):
            kind = "GPU memory" if self.device.type == "cuda" else "memory"
            raise OutOfMemory(
                f"{what} needs about {needed / 1e9:,.1f} GB of {kind}, and {free / 1e9:,.1f} GB is free.\n{cure}"
            )

    @contextmanager
    def ops(self, threads: int | None = None) -> Iterator[Ops]:
        """Operations for the calling thread, which spread large products over `threads` threads."""
        with short_of_memory():
            if self.ready().kernel_cache is None:
                yield Ops(Twins(self.device, self.dtype))
                return
            from gcn_runner.ops.kernels.host import Kernels
            from gcn_runner.ops.kernels.workspace import Workspace

            with Workspace(threads or self.threads) as workspace:
                yield Ops(Kernels(workspace))


def _fault(card: torch.device) -> str | None:
    """torch counts a card as available even if it was built with no code for it."""
    try:
        torch.ones(1, device=card).add(1).item()
    except RuntimeError as error:
        return str(error).strip().split("\n")[0]
    return None


@contextmanager
def short_of_memory() -> Iterator[None]:
    """Give one name to the ways in which NumPy and torch say that they have run out."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        on_card = isinstance(error, torch.OutOfMemoryError)
        if not (on_card or isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error)):
            raise
        cure = "Lower model.hidden, model.layers or K, or use fewer features."
        raise OutOfMemory(f"The {'GPU' if on_card else 'machine'} ran out of memory.\n{cure}") from None
