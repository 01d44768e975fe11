"""`--help` in the user's language. The texts are the commands' own docstrings and `help=` values."""

from __future__ import annotations

import inspect
import re
import shutil
from collections.abc import Callable
from typing import Any

from typer.core import TyperCommand, TyperGroup

from rlsetup.system import language
from rlsetup.system.language import N_, _

_HEADINGS = (N_("Usage:"), N_("Options:"), N_("Arguments:"), N_("Commands:"), N_("Examples:"), N_("Add-ons:"))
_HEADING = re.compile(rf"^( *)({'|'.join(_HEADINGS)})(?:(?<=:) (?=\S))?", re.MULTILINE)
_REMARK = re.compile(r"(?<=\S  ) *(?P<words>[a-z][a-z ?]+ [a-z?]+)$", re.MULTILINE)
_UNWRAPPED = "\b"
_FIRST_COLUMN = 34


def reword(command: Any, change: Callable[[str], str]) -> None:
    """Pass each sentence of a command's help through `change`. In examples, those are the remarks."""

    def paragraph(text: str) -> str:
        if not text.startswith(_UNWRAPPED):
            return change(" ".join(text.split()))
        return _REMARK.sub(lambda remark: remark[0].replace(remark["words"], change(remark["words"])), text)

    command.help = "\n\n".join(map(paragraph, inspect.cleandoc(command.help or "").split("\n\n")))
    for parameter in command.params:
        parameter.help = parameter.help and change(parameter.help)
    for other in getattr(command, "commands", {}).values():
        other.short_help = change(other.short_help)


class _Translated:
    def get_help(self, ctx: Any) -> str:
        if language.is_chinese():
            reword(self, _)
            # The formatter counts characters, and these take two columns each.
            ctx.terminal_width = (min(shutil.get_terminal_size().columns, 110) + _FIRST_COLUMN) // 2
        text: str = super().get_help(ctx)  # type: ignore[misc]
        text = text.replace("Show this message and exit.", _("Show this message and exit."))
        return _HEADING.sub(lambda found: found[1] + _(found[2]), text) if language.is_chinese() else text


class Command(_Translated, TyperCommand):
    pass


class Group(_Translated, TyperGroup):
    pass
