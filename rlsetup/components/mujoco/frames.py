"""The picture that checks/rendering.py draws: whether it shows what it should, and the file that keeps it."""

from __future__ import annotations

import base64
import struct
import zlib
from dataclasses import dataclass
from typing import Literal

from rlsetup.model.probes import ProbeResult

Verdict = Literal["right", "black", "wrong"]

# Each ball's centre as a share of the width and height, and which of red, green and blue it has.
_BALLS = {
    (0.25, 0.25): (True, False, False),
    (0.75, 0.25): (False, True, False),
    (0.25, 0.75): (False, False, True),
    (0.75, 0.75): (True, True, False),
}
_AROUND = (-0.03, 0.0, 0.03)
_LIT, _DARK = 120, 60


@dataclass(frozen=True)
class Frame:
    width: int
    height: int
    pixels: bytes
    """Red, green and blue, from the top left."""

    def verdict(self) -> Verdict:
        """Brightness alone would pass noise, and fail a healthy dark scene."""
        if all(self._shows(x + dx, y + dy, hue) for (x, y), hue in _BALLS.items() for dx in _AROUND for dy in _AROUND):
            return "right"
        return "black" if max(self.pixels) < _DARK else "wrong"

    def png(self) -> bytes:
        row = self.width * 3
        rows = b"".join(b"\0" + self.pixels[start : start + row] for start in range(0, len(self.pixels), row))
        header = struct.pack(">IIBBBBB", self.width, self.height, 8, 2, 0, 0, 0)  # 8 bits each of red, green and blue
        chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
        framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
        return b"\x89PNG\r\n\x1a\n" + b"".join(framed)

    def _shows(self, x: float, y: float, hue: tuple[bool, bool, bool]) -> bool:
        start = (int(y * self.height) * self.width + int(x * self.width)) * 3
        levels = self.pixels[start : start + 3]
        return all(level > _LIT if lit else level < _DARK for level, lit in zip(levels, hue, strict=True))


def frame_of(result: ProbeResult | None) -> Frame | None:
    """The frame that a rendering probe handed over, if it got that far."""
    if result is None or "pixels" not in result.facts:
        return None
    frame = Frame(
        result.facts["width"], result.facts["height"], zlib.decompress(base64.b64decode(result.facts["pixels"]))
    )
    return frame if frame.pixels else None


def rendered(result: ProbeResult | None) -> bool:
    frame = frame_of(result)
    return frame is not None and frame.verdict() == "right"
