"""Makes Hydra safe to call from a thread of someone else's program."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from hydra import version

_LOCK = threading.RLock()


@contextmanager
def guarded() -> Iterator[None]:
    """Hydra's parsers and plugins are shared, and merely reading a `version_base` that is not set sets it."""
    with _LOCK:
        before = version.getbase()
        try:
            yield
        finally:
            if before is version._UNSPECIFIED_ and version.getbase() is version.__compat_version__:
                version.VersionBase.instance().version_base = before
