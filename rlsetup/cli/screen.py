"""The terminal. Text from users and programs is shown as text: never as markup, escape codes or with a password."""

from __future__ import annotations

import contextlib
import io
import json
import re
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from rlsetup.system import errors, language, redaction, shell
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _

SCHEMA = 1
_AFTER_FULL_WIDTH_PUNCTUATION = re.compile("(?<=[，。：；！？）]) ")
_YES = ("y", "yes", "是", "好")


def safe(text: object, style: str = "") -> Text:
    return Text(redaction.without_credentials(redaction.without_escapes(str(text))), style)


def tolerate_any_code_page() -> None:
    """A character that the code page lacks must not end the run."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


class Screen:
    """One command's output. With `--json`, stdout is kept for the reply and all else goes to stderr."""

    def __init__(
        self, *, as_json: bool = False, lang: str | None = None, stderr: bool = False, yes: bool = False
    ) -> None:
        self.as_json, self.yes = as_json, yes
        self._noted: dict[str, object] = {}
        self.console = Console(stderr=as_json or stderr, markup=False, highlight=False, emoji=False)
        if as_json or lang:
            language.select("en" if as_json else lang)

    @property
    def live(self) -> bool:
        """Whether progress can be redrawn in place."""
        return self.console.is_terminal and not self.console.is_dumb_terminal

    @property
    def can_ask(self) -> bool:
        return bool(sys.stdin and sys.stdin.isatty() and self.console.is_terminal)

    def say(self, *parts: str | Text, style: str = "", indent: int = 0) -> None:
        """Print prose, wrapped to a terminal's width and left whole in a pipe."""
        line = Text.assemble(*(part if isinstance(part, Text) else safe(part) for part in parts), style=style)
        for space in (
            reversed(list(_AFTER_FULL_WIDTH_PUNCTUATION.finditer(line.plain))) if language.is_chinese() else ()
        ):
            line = line[: space.start()] + line[space.end() :]
        if self.live and line:
            line.overflow = "fold"
            self.console.print(Padding(line, (0, 0, 0, indent), expand=False))
        else:
            self.console.print(textwrap.indent(line.plain, " " * indent), soft_wrap=True)

    def verbatim(self, text: str, *, style: str = "", indent: int = 4) -> None:
        """Print lines that get copied, so are never broken."""
        self.console.print(safe(textwrap.indent(text, " " * indent), style), soft_wrap=True)

    def command(self, argv: Sequence[str | Path], *, indent: int = 4) -> None:
        self.verbatim(shell.join(argv), style="cyan", indent=indent)

    def target(self, command: str, where: Path, reason: str = "") -> None:
        """The first line of every command that works on an environment, and why it is that one."""
        self.verbatim(f"rlsetup {command}: {where}", style="bold", indent=0)
        if reason:
            self.say(reason, style="dim")
        self.say()

    def problem(self, problem: Problem) -> None:
        self.say(safe(_("Error:") + " ", "bold red"), problem.message)
        if problem.hint:
            self.say(problem.hint)
        for argv in problem.commands:
            self.command(argv)

    @contextlib.contextmanager
    def working(self, activity: str) -> Iterator[None]:
        """Show what is going on: a spinner on a terminal, one line in a pipe."""
        if self.live:
            with self.console.status(safe(activity), spinner="line"):
                yield
        else:
            self.say(activity)
            yield

    def agrees(self, question: str) -> bool:
        """Ask before a change. Without a terminal nobody can answer, so that takes `--yes`."""
        if self.yes:
            return True
        if not self.can_ask:
            raise BadInput(_("Nothing was changed: there is no terminal to ask on."), _("Add --yes to go ahead."))
        try:
            return self.console.input(safe(f"{question} [y/N] ", "bold")).strip().lower() in _YES
        except EOFError:
            return False

    def confirm(self, question: str) -> None:
        if not self.agrees(question):
            raise Problem(_("Cancelled. Nothing was changed."), id="cancelled")

    @contextlib.contextmanager
    def replying(self, **fields: object) -> Iterator[None]:
        """Reply with these fields, as `note` has updated them, however the block ends."""
        self.note(**fields)
        try:
            yield
        except (Problem, OSError, KeyboardInterrupt) as error:
            problem = errors.as_problem(error)
            problem.fields = self._noted | problem.fields
            raise problem from error.__cause__
        self.reply(self._noted)

    def note(self, **fields: object) -> None:
        self._noted |= fields

    def reply(self, fields: Mapping[str, object]) -> None:
        """Write the one JSON object, if it was asked for. It is ASCII, so it survives every code page."""
        if self.as_json:
            print(json.dumps(_scrubbed({"schema": SCHEMA, **fields}), indent=2, allow_nan=False), flush=True)


def _scrubbed(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _scrubbed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_scrubbed(item) for item in value]
    if isinstance(value, float) and not abs(value) < float("inf"):
        return None
    return safe(value).plain if isinstance(value, str | Path) else value
