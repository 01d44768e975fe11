"""Bring one file over a connection that may break, going on from where it stopped."""

from __future__ import annotations

import hashlib
import itertools
import re
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import requests

from rlsetup.indexes import failures, web
from rlsetup.indexes.model import Progress, Wheel
from rlsetup.indexes.settings import Sources

_BLOCK_BYTES = 1 << 20
_STALL_SECONDS = 20
# Far below the slowest real line: at this rate a megabyte takes four hours.
_LEAST_BYTES_A_SECOND = 64
_PARTIAL_CONTENT = 206
_RANGE_NOT_SATISFIABLE = 416


class Abandoned(Exception):
    """The download isn't wanted any more."""


class Transfer:
    """Appends to the file at `path`, which may hold the beginning from an earlier run."""

    def __init__(
        self,
        wheel: Wheel,
        url: str,
        path: Path,
        sources: Sources,
        report: Callable[[Progress], None],
        stop: threading.Event,
    ) -> None:
        self._wheel, self._path, self._sources, self._report, self._stop = wheel, path, sources, report, stop
        self._url, self._client = url, web.client(sources)
        self._total = wheel.size
        self._unanswered = self._crawled = False
        self._received = path.stat().st_size if path.exists() else 0
        self._digest = sha256_of(path) if self._received else hashlib.sha256()

    def complete(self) -> str:
        """Returns the file's SHA-256. Only tries that get next to nothing count against the limit on retries."""
        furthest, fruitless = self._received, 0
        while True:
            start = time.monotonic()
            try:
                self._try()
            except web.Failure as failure:
                fruitless = fruitless + 1 if _crawls(self._received - furthest, start) else 0
                furthest = max(furthest, self._received)
                if not failure.transient or fruitless > self._sources.retries:
                    raise self._client.explain(failure) from None
            else:
                return self._digest.hexdigest()
            self._report(Progress(self._wheel, "retrying", self._received, self._total))
            if self._stop.wait(web.pause(fruitless)):
                raise Abandoned

    def _try(self) -> None:
        headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={self._received}-"} if self._received else {})}
        # Resuming is cheap, so a stall is cut short. A long timeout of the user's is for the server that sends
        # nothing until it has fetched the whole file itself, and that one gets it on the next try.
        silence = self._sources.stall_seconds if self._unanswered else min(self._sources.stall_seconds, _STALL_SECONDS)
        self._unanswered = True
        try:
            with self._client.open(self._url, headers, silence=silence) as response:
                self._unanswered = False
                self._receive(response)
        except web.Failure as failure:
            # Nothing lies beyond what is here already. Whether that is the right file, the check will show.
            if failure.status != _RANGE_NOT_SATISFIABLE or not self._received:
                raise

    def _receive(self, response: requests.Response) -> None:
        blocks = self._blocks(response)
        first = b""
        if response.status_code != _PARTIAL_CONTENT:
            # Looked at before starting over, so that a login page doesn't cost the part that has come.
            web.check_is_archive(self._url, response, first := next(blocks, b""))
            self._digest, self._received = hashlib.sha256(), 0
        elif not re.match(rf"bytes {self._received}-", response.headers.get("Content-Range", "")):
            self._digest, self._received = hashlib.sha256(), 0
            raise web.Failure(self._url, "wrong Content-Range")
        if (length := web.length_of(response)) is not None:
            self._total = self._received + length
        self._report(Progress(self._wheel, "downloading", self._received, self._total))
        with self._path.open("ab" if self._received else "wb") as file:
            for block in itertools.chain([first], blocks):
                if self._stop.is_set():
                    raise Abandoned
                file.write(block)
                file.flush()
                self._digest.update(block)
                self._received += len(block)
                self._report(Progress(self._wheel, "downloading", self._received, self._total))
        if self._total and self._received < self._total:
            raise web.Failure(self._url, f"IncompleteRead: {self._received} of {self._total} bytes")

    def _blocks(self, response: requests.Response) -> Iterator[bytes]:
        """The body, while it keeps coming. One that only drips gets one new connection."""
        start, count = time.monotonic(), 0
        while block := response.raw.read1(_BLOCK_BYTES, decode_content=False):
            yield block
            count += len(block)
            if time.monotonic() - start > min(self._sources.stall_seconds, _STALL_SECONDS):
                again, self._crawled = self._crawled, _crawls(count, start)
                if self._crawled:
                    raise web.Failure(self._url, failures.CRAWL, transient=not again)
                start, count = time.monotonic(), 0


def _crawls(count: int, since: float) -> bool:
    return count <= _LEAST_BYTES_A_SECOND * (time.monotonic() - since)


def sha256_of(path: Path) -> hashlib._Hash:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
    return digest
