"""Boil a log of any length down to the parts worth reading, in linear time and bounded memory."""

from __future__ import annotations

import codecs
import functools
from collections import deque

from rlsetup import redaction, textfiles
from rlsetup.explain import sieve
from rlsetup.explain.phrases import squeeze

_BLOCK = 16_384
_ENDING_BLOCKS = 16
_MOST_EXCERPTS = 32
_OVERLAP = 512
_GAP = "\n[...]\n"


class Digest:
    """Keeps a log's beginning, its ending, and the surroundings of each known phrase's first appearance."""

    def __init__(self) -> None:
        self._encoding = "ascii"
        self._decoder = codecs.getincrementaldecoder(self._encoding)()
        self._pending = ""
        self._ending: deque[str] = deque()
        self._kept: list[str] = []
        self._before = ""
        self._excerpts = 0
        self._keep_next = True
        self._skipped = False

    def feed(self, data: bytes) -> None:
        self.add(self._decode(data))

    def add(self, text: str) -> None:
        text = self._pending + text
        whole = len(text) - len(text) % _BLOCK
        self._ending.extend(text[start : start + _BLOCK] for start in range(0, whole, _BLOCK))
        self._pending = text[whole:]
        while len(self._ending) > _ENDING_BLOCKS:
            self._sift(self._ending.popleft())

    def text(self) -> str:
        return "".join((*self._kept, _GAP if self._skipped else "", self._before, *self._ending, self._pending))

    def _decode(self, data: bytes) -> str:
        if self._encoding == "ascii" and data:  # A log may run for megabytes before its first other character.
            self._encoding = textfiles.encoding_of(data)
            self._decoder = codecs.getincrementaldecoder(self._encoding)(errors="replace")
        return self._decoder.decode(data)

    def _sift(self, block: str) -> None:
        """Keep or drop a block that has left the ending. `_before` is the last block, if that wasn't kept."""
        telling = self._excerpts < _MOST_EXCERPTS and self._has_a_new_phrase(block + self._ending[0][:_OVERLAP])
        self._excerpts += telling
        if telling or self._keep_next:
            self._kept += [_GAP if self._skipped else "", self._before, block]
            self._before, self._skipped = "", False
        else:
            self._before, self._skipped = block, self._skipped or bool(self._before)
        self._keep_next = telling

    def _has_a_new_phrase(self, text: str) -> bool:
        return bool(self._sieve.take(squeeze(redaction.without_escapes(text) if "\x1b" in text else text)))

    @functools.cached_property
    def _sieve(self) -> sieve.Sieve:
        return sieve.for_the_catalogue()
