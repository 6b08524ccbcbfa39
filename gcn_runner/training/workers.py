"""The threads that training runs in."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

T = TypeVar("T")

WAIT_SECONDS = 0.2  # on Windows, Ctrl-C cannot end a wait that has no time limit


class Workers:
    """They flush denormals, which Adam's moments decay into and which are slow."""

    def __init__(self, count: int, torch_threads: int, advance: Callable[[float], None]) -> None:
        def prepare() -> None:
            torch.set_flush_denormal(True)
            torch.get_num_threads()  # torch sets a thread up on first use, and would undo the next line
            torch.set_num_threads(torch_threads)

        self._pool = ThreadPoolExecutor(count, initializer=prepare)
        self._advance = advance
        self._cancelled = threading.Event()

    def submit(self, work: Callable[..., T], *args: Any) -> Future[T]:
        return self._pool.submit(contextvars.copy_context().run, work, *args)  # its messages are the caller's

    def tick(self, amount: float) -> None:
        """For the work to report progress with. It ends the work once the caller has left."""
        if self._cancelled.is_set():
            raise CancelledError
        self._advance(amount)

    def close(self) -> None:
        self._cancelled.set()
        self._pool.shutdown(cancel_futures=True)


@contextmanager
def workers(count: int, torch_threads: int, advance: Callable[[float], None]) -> Iterator[Workers]:
    users_threads = torch.get_num_threads()
    pool = Workers(count, torch_threads, advance)
    try:
        yield pool
    finally:
        pool.close()
        torch.set_num_threads(users_threads)


def result_of(future: Future[T]) -> T:
    while not wait([future], timeout=WAIT_SECONDS).done:
        pass
    return future.result()
