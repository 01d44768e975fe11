"""rlsetup explain"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from rlsetup.cli import options
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import explain as drawing
from rlsetup.explain import explainer, reading
from rlsetup.explain.model import Explanation
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _

_SCRIPTS = (".py", ".pyw")

File = Annotated[
    str | None,
    typer.Argument(metavar="[FILE]", help="A log, a notebook or a .py script. Default: standard input, or a paste."),
]


def command(file: File = None, as_json: options.Json = False, lang: options.Lang = None) -> int:
    """Name the cause and the cure of an error, or read a script for trouble without running it.

    It works offline and needs no torch. The exit status is 1 if it names a problem.

    \b
    Examples:
      rlsetup explain error.txt
      rlsetup explain train.py
      python train.py 2>&1 | rlsetup explain
      rlsetup explain            then paste the error
    """
    screen = Screen(as_json=as_json, lang=lang)
    path = None if file in (None, "-") else Path(str(file))
    is_script = path is not None and path.suffix.lower() in _SCRIPTS
    try:
        explanation = _review(path) if path and is_script else _explain(path)
    except Problem as problem:
        problem.fields["matches"] = []
        raise
    if as_json:
        screen.reply(drawing.to_json(explanation))
    elif path and is_script:
        screen.target("explain", path)
        drawing.script(screen, explanation)
    else:
        if path:
            screen.target("explain", path)
        elif screen.live:
            screen.say()
        drawing.log(screen, explanation)
    return int(explanation.found_a_problem)


def _review(path: Path) -> Explanation:
    from rlsetup.explain.script.review import review

    return review(path)


def _explain(path: Path | None) -> Explanation:
    return explainer.explain(reading.read_file(path) if path else _standard_input())


def _standard_input() -> str:
    if sys.stdin is None:
        raise BadInput(_("There is no input to read."), commands=[["rlsetup", "explain", "error.txt"]])
    if sys.stdin.isatty():
        keys = _("Ctrl+Z and Enter") if sys.platform == "win32" else "Ctrl+D"
        Screen(stderr=True).say(_("Paste the error, then press {keys} on a new line.").format(keys=keys), style="bold")
    return reading.read_stream(sys.stdin.buffer, _("The input"))
