"""rlsetup run"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from rlsetup.cli import options, targets
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import explain
from rlsetup.environment import interpreter
from rlsetup.explain import endings
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.workflows import run

# Whatever follows the script is the script's, even where it looks like an option of ours.
SETTINGS = {"context_settings": {"allow_interspersed_args": False}}

Script = Annotated[str, typer.Argument(metavar="SCRIPT", help="The Python script.")]
Arguments = Annotated[list[str] | None, typer.Argument(metavar="[ARGS]...", help="Passed to the script as they are.")]


def command(
    script: Script, arguments: Arguments = None, python: options.Python = None, lang: options.Lang = None
) -> int:
    """Run a script in the environment, with no activation needed, and explain it if it fails.

    Input, output and exit status are the script's own. rlsetup's options go before the script.

    \b
    Examples:
      rlsetup run train.py --seed 3
      rlsetup run --python C:\\rl\\.venv train.py
    """
    screen = Screen(stderr=True, lang=lang)
    if not Path(script).exists():
        raise BadInput(_("There is no file {path}.").format(path=script))
    target = interpreter.describe(targets.to_read(screen, "run", python))
    ended = run.run(target, [script, *(arguments or ())])
    if ended.crash:
        screen.verbatim(ended.crash, indent=0)
    if explanation := ended.explanation:
        ending = _("rlsetup run: {script} ended with status {status}.")
        screen.say()
        screen.say(ending.format(script=script, status=endings.describe(ended.status)), style="bold")
        if explanation.matches or explanation.unexplained:
            screen.say()
            explain.log(screen, explanation, ["rlsetup", "doctor", *(["--python", python] if python else [])])
    return endings.for_the_shell(ended.status)
