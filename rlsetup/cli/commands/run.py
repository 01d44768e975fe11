"""rlsetup run"""

from __future__ import annotations

import functools
from typing import Annotated

import typer

from rlsetup.cli import options, targets
from rlsetup.cli.screen import Screen
from rlsetup.environment import interpreter
from rlsetup.environment.location import Location
from rlsetup.system.errors import Problem
from rlsetup.system.language import _
from rlsetup.system.running import statuses
from rlsetup.workflows.run import Launch, Run

# Whatever follows the program is the program's, even where it looks like an option of ours.
SETTINGS = {"context_settings": {"allow_interspersed_args": False}}

Name = Annotated[str, typer.Argument(metavar="PROGRAM", help="A script, a notebook, or a command of the environment.")]
Arguments = Annotated[list[str] | None, typer.Argument(metavar="[ARGS]...", help="Passed to the program as they are.")]
Module = Annotated[bool, typer.Option("-m", help="PROGRAM is a module, as after python -m.")]
Fix = Annotated[bool, typer.Option("--fix", help="If other packages would cure a failure, install them and try again.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="With --fix, go ahead without asking.")]


def command(
    name: Name,
    arguments: Arguments = None,
    is_module: Module = False,
    fix: Fix = False,
    yes: Yes = False,
    python: options.Python = None,
    mirror: options.Mirror = None,
    torch_index: options.TorchIndex = None,
    lang: options.Lang = None,
) -> int:
    """Run a program in the environment, with no activation needed. If it fails, explain why and offer a repair.

    Input, output and exit status are the program's own. rlsetup's options go before the program.

    \b
    Examples:
      rlsetup run train.py --seed 3
      rlsetup run --fix --yes train.py
      rlsetup run -m rl_zoo3.train --algo ppo
      rlsetup run tensorboard --logdir runs
      rlsetup run --python C:\\rl\\.venv lesson.ipynb
    """
    location = targets.to_read(Screen(stderr=True, lang=lang), "run", python)
    launch = Launch(interpreter.describe(location), name, arguments or (), is_module)
    ended = launch.run()
    if ended.explanation:
        ended = _after_a_failure(launch, ended, location, (mirror, torch_index), fix=fix, yes=fix and yes)
    return statuses.for_the_shell(ended.status)


def _after_a_failure(
    launch: Launch, ended: Run, location: Location, indexes: tuple[str | None, str | None], *, fix: bool, yes: bool
) -> Run:
    from rlsetup.cli.terminal import Terminal
    from rlsetup.indexes import settings
    from rlsetup.workflows import rerun

    screen, target = Terminal(stderr=True, yes=yes), launch.target
    words = [*["-m"] * launch.is_module, launch.name, *launch.arguments]
    repairing = ["rlsetup", "run", "--fix", "--python", str(location.shown), *words]
    if not (rerun.repair_for(ended) and (fix or (screen.can_ask and not location.is_guess))):
        screen.show(ended)
        if rerun.repair_for(ended):
            screen.say(_("rlsetup can make this change, and try again:"), style="bold")
            screen.command(repairing)
        return ended
    try:
        targets.confirm_a_guess(screen, location, repairing)
    except Problem as problem:
        screen.show(ended)
        screen.problem(problem)
        return ended
    sources = functools.partial(settings.load, mirror=indexes[0], torch_index=indexes[1], prefix=target.prefix)
    loop = rerun.Rerun(screen, launch, functools.cache(sources), wanted=fix)
    ended = loop.run(ended)
    if loop.kept:
        _conclude(screen, ended, location)
    return ended


def _conclude(screen: Screen, ended: Run, location: Location) -> None:
    screen.say()
    if statuses.was_interrupted(ended.status):
        screen.say(_("The program was interrupted. The changes stay."), style="bold")
    elif ended.status:
        screen.say(_("The program got past its earlier error, so the changes stay. It now fails as shown above."))
    else:
        screen.say(_("Repaired: the program got past its error, and ran to its end."), style="bold green")
    screen.say(_("To take the changes back:"))
    screen.command(["rlsetup", "fix", "--undo", "--python", location.shown])
