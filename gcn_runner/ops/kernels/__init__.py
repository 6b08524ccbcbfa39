"""The primitives as numba kernels for the CPU, in float32.

A kernel takes `(part, parts, ...)` and does that share of the work without the GIL. Every sum runs in an
order that the share does not affect, so results are the same to the bit for any batch and thread count.
"""

import importlib
import logging
import shutil
import sys
import tempfile
import threading
from pathlib import Path

from gcn_runner.files import fingerprint, locked, writable

log = logging.getLogger(__name__)

MODULES = [f"{__name__}.{name}" for name in ("sparse", "dense", "learning")]
_loading = threading.Lock()


def load(cache: Path) -> None:
    """Import the kernels, which compiles them or reads them from `cache`."""
    with _loading:
        if all(name in sys.modules for name in MODULES):
            return
        if writable(cache):
            _load_cached(cache)
        else:
            log.warning("Cannot write to %s, so each run compiles anew. Set cache_dir= to mend that.", cache)
            with tempfile.TemporaryDirectory() as scratch:
                _load_cached(Path(scratch))


def _load_cached(cache: Path) -> None:
    import numba

    # numba watches only a kernel's own file, so the folder's name covers what the kernels import.
    here = Path(__file__).parent
    sources = [path.read_text("utf-8") for path in [*sorted(here.glob("*.py")), here.parent / "dropout.py"]]
    folder = cache / fingerprint(sources, str(here), numba.__version__, sys.version)
    users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        with locked(folder):  # numba's index is not safe under concurrent writers
            if not folder.exists():
                log.info("Compiling the CPU kernels. This happens once, and takes 10 to 30 seconds.")
            try:
                _import_all()
            except Exception:  # a damaged cache fails in many ways, and a real fault will come again
                shutil.rmtree(folder, ignore_errors=True)
                _import_all()
    finally:
        numba.config.CACHE_DIR = users_setting


def _import_all() -> None:
    for name in MODULES:
        importlib.import_module(name)
