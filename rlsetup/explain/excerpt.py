"""Cut a log of any length down to the parts worth reading, in linear time and bounded memory."""

from __future__ import annotations

import codecs
import functools
import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterable

from rlsetup.known_issues import catalogue
from rlsetup.known_issues.phrases import phrase, squeeze
from rlsetup.system import redaction, textfiles

_WORD = 8
_SHORTEST_SIEVED = 2 * _WORD - 1
_BLOCK = 16_384
_ENDING_BLOCKS = 16
_MOST_EXCERPTS = 32
_OVERLAP = 512
_NOT_PLAIN = re.compile(rb"[^\x01-\x7f]")
_SAMPLE = 512
_GAP = "\n[...]\n"


class MultiSearch:
    """Reads a text as aligned 8-byte words and looks them up in one set operation.

    Any 15 bytes of the text hold one whole aligned word. So each string is filed under the eight words that its last
    15 bytes could show as, and is searched for only if one of them occurs. The few shorter strings always are.
    """

    def __init__(self, strings: Iterable[bytes]) -> None:
        self._wanted = set(strings)
        self._short = {string for string in self._wanted if len(string) < _SHORTEST_SIEVED}
        self._by_word: dict[int, list[bytes]] = defaultdict(list)
        for string in self._wanted - self._short:
            ending = string[-_SHORTEST_SIEVED:]
            for start in range(_WORD):
                self._by_word[int.from_bytes(ending[start : start + _WORD], sys.byteorder)].append(string)
        self._words = frozenset(self._by_word)

    def take(self, text: bytes) -> set[bytes]:
        """The strings in `text` that no earlier text had."""
        words = memoryview(text)[: len(text) // _WORD * _WORD].cast("Q")
        suspects = self._short.union(*(self._by_word[word] for word in self._words.intersection(words)))
        found = {string for string in suspects & self._wanted if string in text}
        self._wanted -= found
        return found


def for_the_catalogue() -> MultiSearch:
    sources = (
        source for issue in catalogue.by_id().values() for signature in issue.signatures for source in signature.phrases
    )
    return MultiSearch(anchor for source in sources for anchor in phrase(source).anchors)


class LogExcerpt:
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
        # A log may run for megabytes before the first line that tells its encoding.
        if self._encoding == "ascii" and (other := _NOT_PLAIN.search(data)):
            line = data.rfind(b"\n", 0, other.start()) + 1
            self._encoding = textfiles.encoding_of(data[line : other.start() + _SAMPLE])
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
    def _sieve(self) -> MultiSearch:
        return for_the_catalogue()
