"""rlsetup run"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from rlsetup.cli import options, targets
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import run as drawing
from rlsetup.environment import interpreter
from rlsetup.explain import endings, explainer
from rlsetup.explain.excerpt import LogExcerpt
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.system.running import program

# Whatever follows the script is the script's, even where it looks like an option of ours.
CONTEXT = {"allow_interspersed_args": False}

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
    ending = program.run([str(target.python), script, *(arguments or ())], target.activation())
    if ending.status and not endings.was_interrupted(ending.status):
        crash = ending.crash if endings.died_of(ending.crash, ending.status) else ""
        if crash:
            screen.verbatim(crash, indent=0)
        errors = LogExcerpt()
        errors.add(ending.errors + crash)
        explanation = endings.with_status(explainer.explain(errors.text()), ending.status)
        drawing.failure(screen, script, ending.status, explanation, python)
    return endings.for_the_shell(ending.status)
