"""From a match's remedy to a command for this environment, and from its rewrite to the user's new line."""

from __future__ import annotations

import re
from dataclasses import replace

from packaging.requirements import Requirement

from rlsetup.environment import needs
from rlsetup.environment.interpreter import Target
from rlsetup.explain.surroundings import Surroundings
from rlsetup.model.findings import Finding
from rlsetup.model.plan import TIED_TO_TORCH
from rlsetup.model.remedies import Reinstall, Require
from rlsetup.system import shell
from rlsetup.system.language import _

Argv = tuple[str, ...]

_QUOTED_COMMAND = re.compile(r"`((?:python|pip|rlsetup) [^`]*)`")
_TAKE_A_PYTHON = ("doctor", "fix", "install", "report", "run")


def completed(match: Finding, around: Surroundings) -> Finding:
    match = _within_the_spec(match, around)
    commands = (*match.commands, *_commands_for(match))
    has_pip = not around.lacks("pip")
    return replace(match, commands=tuple(dict.fromkeys(naming(argv, around.target, has_pip) for argv in commands)))


def _within_the_spec(match: Finding, around: Surroundings) -> Finding:
    remedy = match.remedy
    while isinstance(remedy, Require) and any(_moves(line, around) for line in remedy.requirements):
        remedy = remedy.otherwise
    if remedy or not match.remedy:
        return replace(match, remedy=remedy)
    fix = _("That would move the stack that this environment was set up with, so give such code one of its own:")
    own = ("rlsetup", "install", "--project", str(around.program.script or "."), "--env", "project-env")
    return replace(match, fix=f"{match.fix} {fix}", commands=(own,), remedy=None)


def _moves(requirement: str, around: Surroundings) -> bool:
    return needs.project(Requirement(requirement)) in around.held and not around.meets(requirement)


def _commands_for(match: Finding) -> list[Argv]:
    match match.remedy:
        case Require(requirements) if any(map(_is_beyond_pip, requirements)):
            return [("rlsetup", "install", "--project", ".")]
        case Require(requirements):
            others = [line for line in requirements if needs.project(Requirement(line)) not in TIED_TO_TORCH]
            # A plain `pip install torch` is what gives Windows users the CPU build.
            companions = [line for line in requirements if line.startswith(("torchvision", "torchaudio"))]
            planned = ("rlsetup", "install", *(word for line in companions for word in ("--with", line)))
            return [planned] * (len(others) < len(requirements)) + [("pip", "install", *others)] * bool(others)
        case Reinstall(names) if not {*names} & {*TIED_TO_TORCH}:
            return [("pip", "install", "--force-reinstall", "--no-deps", *names)]
        case Reinstall():
            return [("rlsetup", "fix")]
    return []


def _is_beyond_pip(line: str) -> bool:
    """gym before 0.22 no longer builds as it is, and needs an older Python."""
    requirement = Requirement(line)
    return requirement.name == "gym" and (requirement.specifier & ">=0.22").is_unsatisfiable()


def naming(argv: Argv, target: Target | None, has_pip: bool = True) -> Argv:
    """A bare `python`, `pip` or `rlsetup` may well reach another environment."""
    argv = ("python", "-m", *argv) if argv[0] == "pip" else argv
    if target is None:
        return argv
    python = str(target.python)
    if argv[:4] == ("python", "-m", "pip", "install") and not has_pip:
        return ("uv", "pip", "install", "--python", python, *argv[4:])
    if argv[0] == "python":
        return (python, *argv[1:])
    makes_its_own = not {"--project", "--env", "-r", "--python"}.isdisjoint(argv)
    if argv[0] == "rlsetup" and argv[1] in _TAKE_A_PYTHON and not makes_its_own:
        return (*argv[:2], "--python", python, *argv[2:])
    return argv


def naming_in(prose: str, target: Target | None) -> str:
    """The same for the commands that a sentence quotes."""

    def named(found: re.Match[str]) -> str:
        words = tuple(found[1].split())
        argv = naming(words, target, has_pip=bool(target and (target.site_packages / "pip").is_dir()))
        return f"`{shell.join(argv)}`" if argv != words else found[0]

    return _QUOTED_COMMAND.sub(named, prose) if target else prose


def edited(match: Finding) -> str | None:
    """The user's line as it should be."""
    code = match.place.code if match.place else ""
    new = re.sub(*match.rewrite, code) if match.rewrite and code else code
    return new if new != code else None
