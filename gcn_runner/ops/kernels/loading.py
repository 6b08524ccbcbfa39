"""Compiles the kernels or reads them from the cache, and finds out whether they can be trusted."""

import importlib
import logging
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from gcn_runner.files import Arrays, cached, fingerprint

log = logging.getLogger(__name__)

OPS = Path(__file__).parent.parent
# The files whose code or constants go into the compiled kernels
COMPILED = (
    "dropout.py",
    "primitives.py",
    "kernels/codegen.py",
    "kernels/compiling.py",
    "kernels/dense.py",
    "kernels/dropping.py",
    "kernels/learning.py",
    "kernels/pointwise.py",
    "kernels/recurrence.py",
    "kernels/simd.py",
    "kernels/sparse.py",
    "replay/calls.py",
    "replay/player.py",
)
HOST = "gcn_runner.ops.kernels.host"  # it imports every kernel

_loading = threading.Lock()
_usable: bool | None = None


def load(cache: Path) -> bool:
    """Whether the kernels can be used. The first call in a process loads them, with `cache` to spare it compiling."""
    global _usable
    with _loading:
        if _usable is None:
            _usable = _try_to_load(cache)
        return _usable


def _try_to_load(cache: Path) -> bool:
    try:
        compilation = _compilation_key()
        _import_kernels(cache / f"{compilation}.safetensors")
        agree = _agree_with_twins(cache, compilation)
    except Exception as error:  # a new numba, LLVM or torch can fail in any way, and the twins need none of this
        log.debug("The CPU kernels failed to load.", exc_info=True)
        cause = str(error).strip().partition("\n")[0]
        log.warning(
            "The CPU kernels cannot be loaded (%s: %s), so slower plain torch is used. "
            "device.kernels=false skips the attempt.",
            type(error).__name__,
            cause,
        )
        return False
    if not agree:
        log.warning("The CPU kernels give wrong results on this machine, so slower plain torch is used.")
    return agree


def _compilation_key() -> str:
    """A hash of all that the machine code depends on."""
    import numba
    from llvmlite import binding

    paths = [OPS / name for name in COMPILED]
    stamps = [(str(path), path.stat().st_mtime) for path in paths]  # numba takes no files made for another stamp
    processor = [binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), numba.config.CPU_NAME]
    return fingerprint(_texts(paths), stamps, processor, numba.__version__, sys.version)


def _texts(paths: Iterable[Path]) -> list[str]:
    return [path.read_text("utf-8") for path in paths]


def _import_kernels(archive: Path) -> None:
    """Import them from the files in `archive`, or else compile them and keep numba's files there."""
    from gcn_runner.ops.replay.calls import require_known_array_struct

    require_known_array_struct()
    if HOST in sys.modules:
        return
    with _private_numba_cache() as folder:
        files = cached(archive, lambda: _compile(folder))
        if HOST not in sys.modules:
            _unpack(files, folder)
            importlib.import_module(HOST)


@contextmanager
def _private_numba_cache() -> Iterator[Path]:
    """numba checks none of its files, and wants to write beside them. So it only ever sees a private copy."""
    import numba

    users_setting = numba.config.CACHE_DIR
    with tempfile.TemporaryDirectory(prefix="gcn-run-") as folder:
        numba.config.CACHE_DIR = folder
        try:
            yield Path(folder)
        finally:
            numba.config.CACHE_DIR = users_setting


def _compile(folder: Path) -> Arrays:
    """The bytes of the files that numba writes into `folder`, by their names."""
    log.info("Compiling the CPU kernels. This happens once, and takes 10 to 40 seconds.")
    importlib.import_module(HOST)
    files = {}
    for path in folder.glob("*/*.nb?"):
        files[path.relative_to(folder).as_posix()] = np.frombuffer(path.read_bytes(), np.uint8)
    return files


def _unpack(files: Arrays, folder: Path) -> None:
    for name, content in files.items():
        stored = Path(name)
        path = folder / stored.parent.name / stored.name  # so that no name leads out of the folder
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.tobytes())


def _agree_with_twins(cache: Path, compilation: str) -> bool:
    """The check's verdict. A replay rests on torch's internals, so it holds only for one version of torch."""
    from gcn_runner.ops.kernels import check

    sources = _texts(sorted(OPS.rglob("*.py")))
    key = fingerprint(compilation, sources, torch.__version__, np.__version__)
    verdict = cached(cache / f"{key}.verdict.safetensors", lambda: {"agree": np.array([check.agree()])})
    return bool(verdict["agree"].item())
