"""What Ctrl-C and SIGTERM do: they end the process at once, unless there is work to tidy up after."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130  # the exit code, as shells have it
STDERR = 2
GRACE = 3.0  # seconds for which tidying up is left in peace

_received: list[float] = []  # the time of the signal that is being obeyed


def exit_on_signals() -> None:
    _handle_with(_exit)


@contextmanager
def unwinding() -> Iterator[None]:
    """The first signal ends this block with a KeyboardInterrupt, which goes no further. After it, none is heeded."""
    try:
        _handle_with(_unwind)
        with insisting():
            yield
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
    finally:
        _handle_with(signal.SIG_IGN)


@contextmanager
def insisting() -> Iterator[None]:
    """Raise the KeyboardInterrupt again if a library has swallowed it, or made another error of it, as imports do."""
    try:
        yield
    finally:
        if _received:
            raise KeyboardInterrupt


def _unwind(number: int, frame: object) -> None:
    if not _received:
        _received.append(time.monotonic())
        raise KeyboardInterrupt
    if time.monotonic() > _received[0] + GRACE:
        _exit(number, frame)


def _exit(number: int, frame: object) -> None:
    os.write(STDERR, b"Interrupted.\n")
    os._exit(INTERRUPTED)  # an orderly exit would abort in any thread that is still computing


def _handle_with(handler: "signal._HANDLER") -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
