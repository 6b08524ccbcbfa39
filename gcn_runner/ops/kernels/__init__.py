"""The primitives as numba kernels for the CPU, in float32.

A kernel takes `(part, parts, ...)` and does that share of the work without the GIL. Every sum runs in an
order that the share does not affect, so results are the same to the bit for any batch and thread count.
"""

import importlib
import logging
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np

from gcn_runner.files import Arrays, cached, fingerprint

log = logging.getLogger(__name__)

COMPILED = ["dense", "dropping", "learning", "player", "pointwise", "recurrence", "simd", "sparse"]
COMPILED += ["../dropout", "../primitives"]  # for their constants
_loading = threading.Lock()
_sound: bool | None = None


def load(cache: Path) -> bool:
    """Import the kernels, which compiles them or reads them from `cache`. Returns whether they can be trusted."""
    global _sound
    with _loading:
        if _sound is None:
            _sound = _load(cache)
            if not _sound:
                log.warning("The CPU kernels compile wrongly for this processor, so slower plain torch is used.")
        return _sound


def _load(cache: Path) -> bool:
    """numba checks none of its files, and wants to write beside them. So it only ever sees a private copy."""
    import numba
    from llvmlite import binding

    here = Path(__file__).parent
    paths = [here / f"{name}.py" for name in COMPILED]
    sources = [(str(path), path.stat().st_mtime, path.read_text("utf-8")) for path in paths]
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), numba.config.CPU_NAME
    with tempfile.TemporaryDirectory(prefix="gcn-run-") as scratch:
        folder = Path(scratch)

        def build() -> Arrays:
            log.info("Compiling the CPU kernels. This happens once, and takes 10 to 40 seconds.")
            sound = importlib.import_module(f"{__name__}.check").agree()
            made = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob("*/*.nb?")}
            return {name: np.frombuffer(content, np.uint8) for name, content in made.items()} | {
                "sound": np.array([sound])
            }

        users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, scratch
        try:
            files = cached(
                cache / f"{fingerprint(sources, processor, numba.__version__, sys.version)}.safetensors", build
            )
            sound = bool(files.pop("sound")[0])
            if f"{__name__}.host" not in sys.modules:
                for name, content in files.items():
                    path = folder / Path(name).parent.name / Path(name).name
                    path.parent.mkdir(exist_ok=True)
                    path.write_bytes(content.tobytes())
                importlib.import_module(f"{__name__}.host")
        finally:
            numba.config.CACHE_DIR = users_setting
    return sound
