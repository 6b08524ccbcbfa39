"""Progress and warnings, on standard error."""

import logging
import math
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LOGGER = logging.getLogger("gcn_runner")
SECONDS_TO_FIRST_LINE = 60  # of progress, where there is no bar
SECONDS_BETWEEN_LINES = 120


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a name cannot drive the terminal."""
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable() or character == "\n":
        return character
    return character.encode("unicode_escape").decode()


class _Terminal(logging.Handler):
    """Shows each message once, since a sweep's jobs have much the same to say."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        text = printable(prefix + record.getMessage())
        if text not in self.said:
            self.said.add(text)
            print(text, file=sys.stderr, flush=True)


class _Transcripts(logging.Handler):
    """Gives each message to the transcripts of its own context. It is on the logger while any transcript is open."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        self.current: ContextVar[tuple[list[str], ...]] = ContextVar("transcripts", default=())
        self._counting = threading.Lock()
        self._open_transcripts = 0
        self._level_before = logging.NOTSET

    def emit(self, record: logging.LogRecord) -> None:
        for lines in self.current.get():
            lines.append(self.format(record) + "\n")
        is_only_handler = LOGGER.handlers == [self] and not logging.root.handlers
        if is_only_handler and record.levelno > logging.INFO:  # Python would have shown it, but for this handler
            print(printable(record.getMessage()), file=sys.stderr)

    @contextmanager
    def attached(self) -> Iterator[None]:
        with self._counting:
            if not self._open_transcripts:
                self._level_before = LOGGER.level
                LOGGER.addHandler(self)
                LOGGER.setLevel(logging.INFO)
            self._open_transcripts += 1
        try:
            yield
        finally:
            with self._counting:
                self._open_transcripts -= 1
                if not self._open_transcripts:
                    LOGGER.removeHandler(self)
                    LOGGER.setLevel(self._level_before)


_TRANSCRIPTS = _Transcripts()


def log_to_terminal() -> None:
    """Show our messages. Each process of the command calls this; the Python API does not."""
    if not any(isinstance(handler, _Terminal) for handler in LOGGER.handlers):
        LOGGER.addHandler(_Terminal())
    LOGGER.setLevel(logging.DEBUG)
    LOGGER.propagate = False


@contextmanager
def transcript() -> Iterator[list[str]]:
    """Yield a list that gathers the messages of this block, a line each, and none of another thread's.

    A worker thread adds to it if it runs in a copy of this context: `pool.submit(copy_context().run, work)`.
    """
    lines: list[str] = []
    token = _TRANSCRIPTS.current.set((*_TRANSCRIPTS.current.get(), lines))
    try:
        with _TRANSCRIPTS.attached():
            yield lines
    finally:
        _TRANSCRIPTS.current.reset(token)


@contextmanager
def progress(description: str, total: float, status: Callable[[], str] = str) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar, which shows the time left and a `status`.

    Off a terminal, or in a worker, long work gets a line now and then instead.
    """
    if not _has_the_terminal():
        yield _ProgressLines(description, total).advance
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bars:
        title = escape(printable(description))
        bar = bars.add_task(title, total=total)
        yield lambda amount: bars.update(bar, advance=amount, description=f"{title} {status()}")


class _ProgressLines:
    def __init__(self, description: str, total: float) -> None:
        self._description = description
        self._total = total
        self._done = 0.0
        self._start = time.monotonic()
        self._next_line = self._start + SECONDS_TO_FIRST_LINE
        self._lock = threading.Lock()

    def advance(self, amount: float) -> None:
        with self._lock:
            self._done += amount
            now = time.monotonic()
            if now < self._next_line or not 0 < self._done < self._total:
                return
            self._next_line = now + SECONDS_BETWEEN_LINES
            share = self._done / self._total
        minutes_left = math.ceil((now - self._start) * (self._total - self._done) / self._done / 60)
        LOGGER.info("%s: %d%% done, with about %s min left.", self._description, 100 * share, f"{minutes_left:,}")


def _has_the_terminal() -> bool:
    in_main_process = multiprocessing.current_process().name == "MainProcess"
    in_main_thread = threading.current_thread() is threading.main_thread()
    return in_main_process and in_main_thread and sys.stderr is not None and sys.stderr.isatty()
