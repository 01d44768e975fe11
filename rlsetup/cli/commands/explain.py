"""rlsetup explain"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from rlsetup.cli import options
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import explain as drawing
from rlsetup.environment import interpreter, location
from rlsetup.explain import explainer, reading
from rlsetup.explain.model import Explanation
from rlsetup.explain.surroundings import Surroundings
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _

_CODE = (".py", ".pyw", ".ipynb")

File = Annotated[
    str | None,
    typer.Argument(metavar="[PATH]", help="A log, script, notebook or folder. Default: standard input, or a paste."),
]
Python = Annotated[
    str | None,
    typer.Option("--python", metavar="PATH", help="Judge by the packages of this interpreter or environment."),
]


def command(file: File = None, python: Python = None, as_json: options.Json = False, lang: options.Lang = None) -> int:
    """Name the cause and the cure of an error, or read code for trouble without running it.

    It works offline and needs no torch. The exit status is 1 if it names a problem.

    \b
    Examples:
      rlsetup explain error.txt
      rlsetup explain train.py --python .venv
      python train.py 2>&1 | rlsetup explain
      rlsetup explain            then paste the error
    """
    screen = Screen(as_json=as_json, lang=lang)
    path = None if file in (None, "-") else Path(str(file))
    is_code = path is not None and (path.is_dir() or path.suffix.lower() in _CODE)
    is_log = not is_code or (path is not None and path.is_file() and path.suffix.lower() == ".ipynb")
    try:
        target = interpreter.describe(location.named(python)) if python is not None else None
        around = Surroundings.of(target) if target else None
        text = (reading.read_file(path) if path else _standard_input()) if is_log else ""
        of_log = explainer.explain(text, around) if is_log else Explanation()
        of_code = _review(path, around) if path and is_code else Explanation()
    except Problem as problem:
        problem.fields["matches"] = []
        raise
    both = replace(of_log, matches=(*of_log.matches, *of_code.matches), unread=of_code.unread)
    if as_json:
        screen.reply(drawing.to_json(both, target))
        return int(both.found_a_problem)
    if path:
        screen.target("explain", path)
    elif screen.live:
        screen.say()
    shows_log = not is_code or of_log.matches or of_log.unexplained
    if shows_log:
        drawing.log(screen, of_log, target)
    if of_code.matches and shows_log:
        screen.say()
    if of_code.matches or not shows_log:
        drawing.script(screen, of_code, target)
    return int(both.found_a_problem)


def _review(path: Path, around: Surroundings | None) -> Explanation:
    from rlsetup.explain.script.review import review

    return review(path, around)


def _standard_input() -> str:
    if sys.stdin is None:
        raise BadInput(_("There is no input to read."), commands=[["rlsetup", "explain", "error.txt"]])
    if sys.stdin.isatty():
        keys = _("Ctrl+Z and Enter") if sys.platform == "win32" else "Ctrl+D"
        Screen(stderr=True).say(_("Paste the error, then press {keys} on a new line.").format(keys=keys), style="bold")
    return reading.read_stream(sys.stdin.buffer, _("The input"))
