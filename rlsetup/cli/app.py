"""Find the command, run it, and turn every way of ending into a message and an exit status."""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import re
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from rlsetup import __version__
from rlsetup.cli import options
from rlsetup.cli.help import Command, Group
from rlsetup.cli.screen import Screen, tolerate_any_code_page
from rlsetup.system import errors, language, process, redaction, state
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _

COMMANDS = {
    "install": "Install the builds that fit this machine, and prove that they work.",
    "doctor": "Check the whole stack and name the cause of what is wrong.",
    "fix": "Repair what the doctor finds.",
    "smoke-train": "Train a small PPO agent as proof that the stack learns.",
    "explain": "Explain an error log, or read code for trouble.",
    "run": "Run a program in the environment; explain and repair it if it fails.",
    "new": "Create a PPO project of your own.",
    "report": "Write a bug report with personal details removed.",
    "bundle": "Gather all that an offline computer needs.",
    "completion": "Print a tab-completion script for your shell.",
}
COMPLETION_VARIABLE = "_RLSETUP_COMPLETE"

_HELP = """Make PyTorch, TorchRL and MuJoCo work, and prove it by training an agent.

\b
Examples:
  rlsetup install             from nothing to a trained pendulum
  rlsetup doctor              what is wrong with this environment?
  rlsetup explain error.txt   what does this error mean?
"""


def main() -> NoReturn:
    tolerate_any_code_page()
    try:
        status = run(sys.argv[1:])
    finally:
        process.end_all()
    gc.freeze()  # Spares the interpreter a search for garbage on its way out.
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    name = next((word for word in arguments if word in COMMANDS), None)
    # What follows `run` may be meant for the user's script.
    as_json = "--json" in arguments and name != "run"
    language.select("en" if as_json else _language_in(arguments) if name != "run" else None)
    try:
        return _invoke(arguments, name)
    except typer.Exit as end:
        return end.exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Exception, KeyboardInterrupt) as error:
        problem = _as_problem(error, name)
    screen = Screen(stderr=True)
    screen.problem(problem)
    if as_json:
        failure = {"id": problem.id, "message": problem.message, "hint": problem.hint}
        Screen(as_json=True).reply({**problem.fields, "error": failure})
    return problem.exit_status


def _language_in(arguments: Sequence[str]) -> str | None:
    """Read ahead, because `--help` is answered before any other option."""
    given = re.search(r"(?:^|\0)--lang[=\0]([^\0]+)", "\0".join(arguments))
    return given[1] if given else None


def _invoke(arguments: Sequence[str], name: str | None) -> int:
    completing = COMPLETION_VARIABLE in os.environ
    group = typer.main.get_command(build(list(COMMANDS) if completing else [name]))
    if completing:
        importlib.import_module("rlsetup.cli.commands.completion").answer(group)
        return 0
    with group.make_context("rlsetup", list(arguments) or ["--help"]) as context:
        return group.invoke(context) or 0


def build(wanted: Sequence[str | None]) -> typer.Typer:
    """Only the wanted commands are imported, which keeps `--help` and the first line of output quick."""
    app = typer.Typer(
        cls=Group,
        help=_HELP,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_global_options)
    for name, summary in COMMANDS.items():
        module = importlib.import_module(f"rlsetup.cli.commands.{name.replace('-', '_')}") if name in wanted else None
        register = app.command(name, cls=Command, short_help=summary, **getattr(module, "SETTINGS", {}))
        register(module.command if module else lambda: None)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"rlsetup {__version__}")
        raise typer.Exit


def _global_options(
    lang: options.Lang = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    if lang:
        language.select(lang)


def _as_problem(error: BaseException, command: str | None) -> Problem:
    if isinstance(error, Problem | OSError | KeyboardInterrupt):
        return errors.as_problem(error)
    if isinstance(error, typer.TyperException):
        return BadInput(error.format_message(), commands=[["rlsetup", *filter(None, [command]), "--help"]])
    return _unexpected(error)


def _unexpected(error: BaseException) -> Problem:
    """A fault in rlsetup itself: the traceback goes to a file."""
    log, hint = state.home() / "last-error.log", ""
    with contextlib.suppress(OSError):
        state.write_whole(log, redaction.without_credentials("".join(traceback.format_exception(error))).encode())
        hint = _("Please report it, with the details in {path}.").format(path=log)
    message = _("rlsetup itself failed: {error}").format(error=f"{type(error).__name__}: {error}")
    return Problem(message, hint, id="internal-error")
