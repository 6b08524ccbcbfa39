"""What Ctrl-C and SIGTERM do."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
SIGNALS = (signal.SIGINT, signal.SIGTERM)
GRACE = 3.0  # seconds for which tidying up is left in peace


class Interrupts:
    """A signal ends the process at once, unless there is work to tidy up after."""

    def __init__(self) -> None:
        self._working = False
        self._first: float | None = None
        for number in SIGNALS:
            signal.signal(number, self._handle)

    @contextmanager
    def unwinding(self) -> Iterator[None]:
        """In this block the first signal raises KeyboardInterrupt, which ends the block. After it, none is heeded."""
        try:
            self._working = True
            yield
        except BaseException:
            if self._first is None:
                raise
            print("Interrupted.", file=sys.stderr)  # whatever a library has made of the KeyboardInterrupt
        finally:
            for number in SIGNALS:
                signal.signal(number, signal.SIG_IGN)

    def _handle(self, number: int, frame: object) -> None:
        if self._working and self._first is None:
            self._first = time.monotonic()
            raise KeyboardInterrupt
        if self._first is None or time.monotonic() > self._first + GRACE:
            os.write(2, b"Interrupted.\n")
            os._exit(INTERRUPTED)  # an orderly exit would abort in any thread that is still computing
