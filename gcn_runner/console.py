"""Progress and warnings, on standard error."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gcn_runner.files import write_text

LOGGER = logging.getLogger("gcn_runner")


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a name cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


class _Terminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        print(printable(prefix + record.getMessage()), file=sys.stderr, flush=True)


class _Transcript(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(self.format(record) + "\n")


def log_to_terminal() -> None:
    """Show our messages. Each process of the command calls this; the Python API does not."""
    LOGGER.handlers = [_Terminal(logging.INFO)]
    LOGGER.setLevel(logging.DEBUG)
    LOGGER.propagate = False


@contextmanager
def log_to_file(path: Path) -> Iterator[None]:
    """Write the messages of this block to `path` when it ends, however it ends."""
    transcript = _Transcript()
    LOGGER.addHandler(transcript)
    try:
        yield
    finally:
        LOGGER.removeHandler(transcript)
        write_text(path, "".join(transcript.lines))


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar. Off a terminal there is no bar."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bars:
        bar = bars.add_task(escape(printable(description)), total=total)
        yield lambda amount: bars.advance(bar, amount)
