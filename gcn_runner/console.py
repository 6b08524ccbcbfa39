"""Progress and warnings, on standard error."""

import logging
import multiprocessing
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOGGER = logging.getLogger("gcn_runner")


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a name cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


class _Terminal(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        text = printable(prefix + record.getMessage())
        if text not in self.said:  # a sweep's jobs have much the same to say
            self.said.add(text)
            print(text, file=sys.stderr, flush=True)


class _Transcript(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(self.format(record) + "\n")
        others = [*LOGGER.handlers, *logging.root.handlers]
        if others == [self] and record.levelno > logging.INFO:  # Python would have shown it, but for this handler
            print(printable(record.getMessage()), file=sys.stderr)


def log_to_terminal() -> None:
    """Show our messages. Each process of the command calls this; the Python API does not."""
    if not any(isinstance(handler, _Terminal) for handler in LOGGER.handlers):
        LOGGER.addHandler(_Terminal())
    LOGGER.setLevel(logging.DEBUG)
    LOGGER.propagate = False


@contextmanager
def transcript() -> Iterator[list[str]]:
    """Yield a list that gathers the messages of this block, a line each."""
    handler, level = _Transcript(), LOGGER.level
    LOGGER.addHandler(handler)
    LOGGER.setLevel(logging.INFO)
    try:
        yield handler.lines
    finally:
        LOGGER.removeHandler(handler)
        LOGGER.setLevel(level)


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar. There is none off a terminal, or in a launcher's worker."""
    if not sys.stderr.isatty() or multiprocessing.current_process().name != "MainProcess":
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bars:
        bar = bars.add_task(escape(printable(description)), total=total)
        yield lambda amount: bars.advance(bar, amount)
