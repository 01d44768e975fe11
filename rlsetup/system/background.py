"""Work on other threads, which Ctrl+C and the end of the program never wait for."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable
from concurrent import futures
from concurrent.futures import Future
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# On Windows, Ctrl+C doesn't interrupt a wait, so waits are short.
_POLL_SECONDS = 0.1


def start(work: Callable[[], Result]) -> Future[Result]:
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def result(future: Future[Result], deadline: float = float("inf")) -> Result:
    """Wait for the work's result or error; raises TimeoutError after `deadline` seconds."""
    expiry = time.monotonic() + deadline
    while not futures.wait([future], _POLL_SECONDS).done:
        if time.monotonic() > expiry:
            raise TimeoutError("timed out")
    return future.result()


def each(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """The results in the order of the items. The first error is raised at once, and no more work is begun."""
    waiting = list(enumerate(items))[::-1]
    results: dict[int, Result] = {}
    lock = threading.Lock()

    def take() -> tuple[int, Item] | None:
        with lock:
            return waiting.pop() if waiting else None

    def serve() -> None:
        for number, item in iter(take, None):
            results[number] = work(item)

    try:
        busy = {start(serve) for _ in range(min(threads, len(waiting)))}
        while busy:
            done, busy = futures.wait(busy, _POLL_SECONDS, futures.FIRST_EXCEPTION)
            for worker in done:
                worker.result()
    finally:
        with lock:
            waiting.clear()
    return [results[number] for number in sorted(results)]
