"""Bring the Chinese catalogues in step with the source: `python -m scripts.messages [AREA...]`.

New messages are added with an empty translation, and those that the source no longer has are dropped.
"""

from __future__ import annotations

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import polib

from rlsetup.system.language import CATALOGUES

SOURCE = CATALOGUES.parents[1]
_HEADER = {"Project-Id-Version": "rlsetup", "Language": "zh_CN", "Content-Type": "text/plain; charset=UTF-8"}


def area_of(path: Path) -> str:
    """Each package has a catalogue, and the top-level modules share one."""
    parts = path.relative_to(SOURCE).parts
    return parts[0] if len(parts) > 1 else "core"


def messages_in(path: Path) -> Iterator[str]:
    calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
        match call:
            case ast.Call(func=ast.Name(id="_" | "N_"), args=[ast.Constant(value=str(message))]):
                yield message
            case ast.Call(func=ast.Name(id="_" | "N_"), args=[ast.JoinedStr()]):
                raise ValueError(f"{path}:{call.lineno}: an f-string can't be translated")


def messages_by_area() -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for path in sorted(SOURCE.rglob("*.py")):
        found[area_of(path)].update(dict.fromkeys(messages_in(path)))
    return {area: list(messages) for area, messages in found.items() if messages}


def main(areas: list[str]) -> None:
    catalogues = [polib.pofile(str(path)) for path in sorted(CATALOGUES.glob("*.po"))]
    known = {entry.msgid: entry.msgstr for catalogue in catalogues for entry in catalogue.translated_entries()}
    for area, messages in messages_by_area().items():
        if area in areas or not areas:
            catalogue = polib.POFile(wrapwidth=0)
            catalogue.metadata = _HEADER
            catalogue.extend(polib.POEntry(msgid=message, msgstr=known.get(message, "")) for message in messages)
            (CATALOGUES / f"{area}.po").write_bytes(str(catalogue).encode())
            if missing := len(catalogue.untranslated_entries()):
                print(f"{area}.po: {missing} to translate")


if __name__ == "__main__":
    main(sys.argv[1:])
