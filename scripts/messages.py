"""Bring the Chinese catalogue in step with the source: `python -m scripts.messages`.

New messages are added with an empty translation, and those that the source no longer has are dropped.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polib
import typer

from rlsetup.cli import app
from rlsetup.cli.help import reword
from rlsetup.components import rules
from rlsetup.known_issues import catalogue
from rlsetup.system import child
from rlsetup.system.language import CHINESE

_HEADER = {"Project-Id-Version": "rlsetup", "Language": "zh_CN", "Content-Type": "text/plain; charset=UTF-8"}


def messages() -> list[str]:
    sources = [*sorted(CHINESE.parents[1].rglob("*.py")), child.source_folder("ppo") / "diagnosis.py"]
    in_code = (message for path in sources for message in _marked_in(path))
    return list(dict.fromkeys(filter(None, (*in_code, *_of_known_issues(), *rules.texts(), *_of_help()))))


def _marked_in(path: Path) -> Iterator[str]:
    calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
        match call:
            case ast.Call(func=ast.Name(id="_" | "N_"), args=[ast.Constant(value=str(message))]):
                yield message
            case ast.Call(func=ast.Name(id="_" | "N_"), args=[ast.JoinedStr()]):
                raise ValueError(f"{path}:{call.lineno}: an f-string can't be translated")


def _of_known_issues() -> Iterator[str]:
    for issue in catalogue.by_id().values():
        yield from (
            issue.title,
            issue.cause,
            issue.remedy,
            issue.avoid,
            *(text for one in issue.signatures for text in (one.note, one.cure)),
        )


def _of_help() -> list[str]:
    found: list[str] = []

    def collect(text: str) -> str:
        found.append(text)
        return text

    group: Any = typer.main.get_command(app.build(list(app.COMMANDS)))
    for command in (group, *group.commands.values()):
        reword(command, collect)
    return found


def main() -> None:
    known = {entry.msgid: entry.msgstr for entry in polib.pofile(str(CHINESE)).translated_entries()}
    updated = polib.POFile(wrapwidth=0)
    updated.metadata = _HEADER
    updated.extend(polib.POEntry(msgid=message, msgstr=known.get(message, "")) for message in messages())
    CHINESE.write_bytes(str(updated).encode())
    print(f"{len(updated.untranslated_entries())} to translate")


if __name__ == "__main__":
    main()
