"""Compare a signature's phrases with a log, whatever a console did to the log.

Both are squeezed to lower-case bytes without any white space, so it doesn't matter where a line was wrapped.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator

_LOOKALIKES = {"\u2018": "'", "\u2019": "'", "\u201c": "'", "\u201d": "'", "\uff1a": ":", "\xa0": "", "\u3000": ""}
_SAME_MEANING = bytes.maketrans(b'"`\\', b"''/")
_WHITE_SPACE = b" \t\n\r\f\v"
_CHOICE = re.compile(rb"\{([^{}]*)\}")
_OUTER_BAR = re.compile(rb"\|(?![^{}]*\})")
_WILDCARD = re.compile(rb"([*#])")
_WILDCARDS = {b"*": rb".{0,160}?", b"#": rb"[0-9][0-9.]{0,15}"}


def squeeze(text: str) -> bytes:
    return condense(text).lower()


def condense(text: str) -> bytes:
    """The same with its capitals, so that names can be read from it."""
    if not text.isascii():
        for lookalike, plain in _LOOKALIKES.items():
            text = text.replace(lookalike, plain)
    return text.encode(errors="replace").translate(_SAME_MEANING, _WHITE_SPACE).replace(b"//", b"/")


class Phrase:
    """A phrase as `Signature` describes it."""

    def __init__(self, source: str) -> None:
        wordings = (wording for part in _OUTER_BAR.split(squeeze(source)) for wording in _wordings(part))
        self._wordings = [(max(_WILDCARD.split(wording), key=len), wording) for wording in wordings]
        self.anchors = frozenset(anchor for anchor, _wording in self._wordings)
        """The longest fixed part of each wording. A text with none of these can't match."""

    def spans(self, squeezed: bytes) -> Iterator[tuple[int, int]]:
        for anchor, wording in self._wordings:
            if anchor in squeezed:
                yield from (match.span() for match in _pattern(wording).finditer(squeezed))

    def is_in(self, squeezed: bytes) -> bool:
        return any(self.spans(squeezed))


@functools.cache
def phrase(source: str) -> Phrase:
    return Phrase(source)


def _wordings(source: bytes) -> Iterator[bytes]:
    pieces = _CHOICE.split(source)
    choices = (piece.split(b"|") if index % 2 else [piece] for index, piece in enumerate(pieces))
    return map(b"".join, itertools.product(*choices))


@functools.cache
def _pattern(wording: bytes) -> re.Pattern[bytes]:
    return re.compile(b"".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in _WILDCARD.split(wording)))
