"""Where the arithmetic runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from gcn_runner import machine
from gcn_runner.errors import OutOfMemory, UserError
from gcn_runner.ops import kernels
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.twins import Twins

log = logging.getLogger(__name__)

SMALLER_MODEL = "Lower model.hidden, model.layers or K, or use fewer features."


@dataclass(frozen=True)
class Backend:
    """A device and a precision. With a `kernel_cache`, the CPU kernels run; without, their twins do."""

    device: torch.device
    threads: int = 1
    kernel_cache: Path | None = None
    dtype: torch.dtype = torch.float32

    @classmethod
    def choose(cls, name: str, index: int, kernels: bool, threads: int | None, cache_dir: Path) -> "Backend":
        """The backend for `device=name`, which is cpu, cuda or auto. auto takes a GPU only if that works."""
        kernel_cache = cache_dir / "kernels" if kernels else None
        cpu = cls(torch.device("cpu"), threads or machine.cores(), kernel_cache)
        if name == "cpu":
            return cpu
        if name == "auto" and not torch.cuda.is_available():
            return cpu

        card = _card(index)
        fault = _fault(card)
        if fault is None:
            return cls(card, cpu.threads)
        problem = f"torch {torch.__version__} cannot run on GPU {index} ({fault})"
        if name == "cuda":
            raise UserError(f"{problem}.\nInstall a build of torch for this card, or use device=cpu.")
        log.warning("%s, so the CPU is used.", problem)
        return cpu

    @property
    def uses_kernels(self) -> bool:
        return self.kernel_cache is not None

    @property
    def arithmetic(self) -> tuple[str, bool]:
        """Backends that differ in this round differently."""
        return self.device.type, not self.uses_kernels

    def plain(self) -> "Backend":
        """For a model that computes in torch, and has no use for the kernels."""
        return replace(self, kernel_cache=None)

    def ready(self) -> "Backend":
        """Compile or load the kernels now, so that no timing includes it. If they fail, the twins take over."""
        if self.kernel_cache is None or kernels.load(self.kernel_cache):
            return self
        return self.plain()

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        """On the device: real numbers in the backend's precision, and anything else as int64."""
        dtype = self.dtype if values.dtype.kind == "f" else torch.int64
        values = np.require(values, requirements=["WRITEABLE"])  # torch has no read-only tensors
        return torch.as_tensor(values, dtype=dtype, device=self.device).contiguous()

    def free_memory(self) -> int:
        """Bytes that tensors could still take. On a card, that includes what torch holds for reuse."""
        if self.device.type != "cuda":
            return machine.free_memory()
        reusable = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(self.device)
        free, _total = torch.cuda.mem_get_info(self.device)
        return free + reusable

    def require_memory(self, needed: float, what: str, cure: str) -> None:
        """Refuse now the tensors that would not fit later."""
        free = self.free_memory()
        if needed > free:
            kind = "GPU memory" if self.device.type == "cuda" else "memory"
            raise OutOfMemory(
                f"{what} needs about {needed / 1e9:,.1f} GB of {kind}, and {free / 1e9:,.1f} GB is free.\n{cure}"
            )

    @contextmanager
    def ops(self, threads: int | None = None) -> Iterator[Ops]:
        """Operations for the calling thread, which spread large products over `threads` threads."""
        with short_of_memory():
            if not self.ready().uses_kernels:
                yield Ops(Twins(self.device, self.dtype))
                return
            # Not at the top of the file, where importing the kernels would compile them without the cache.
            from gcn_runner.ops.kernels.host import Kernels
            from gcn_runner.ops.kernels.workspace import Workspace

            with Workspace(threads or self.threads) as workspace:
                yield Ops(Kernels(workspace))


def _card(index: int) -> torch.device:
    if not torch.cuda.is_available():
        cause = "finds no GPU" if torch.backends.cuda.is_built() else "was built without CUDA"
        raise UserError(f"device=cuda needs a GPU, and torch {torch.__version__} {cause}. Use device=cpu.")
    cards = torch.cuda.device_count()
    if index >= cards:
        raise UserError(f"device.index={index} names no GPU: there are {cards}, numbered from 0.")
    return torch.device("cuda", index)


def _fault(card: torch.device) -> str | None:
    """Why the card cannot compute. torch counts one as available even if it was built with no code for it."""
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
        on_host = isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error)
        if not (on_card or on_host):
            raise
        place = "GPU" if on_card else "machine"
        raise OutOfMemory(f"The {place} ran out of memory.\n{SMALLER_MODEL}") from None
