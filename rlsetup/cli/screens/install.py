"""The plan, what it changes, and how to use the result."""

from __future__ import annotations

import collections
import os
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from rlsetup.cli.screen import Screen, safe
from rlsetup.components import jupyter, registry
from rlsetup.environment.interpreter import Target
from rlsetup.installer.transaction import Transaction
from rlsetup.model.plan import Plan
from rlsetup.model.project import Account, ProjectSpec
from rlsetup.system import paths, shell
from rlsetup.system.language import _
from rlsetup.workflows.undo_preview import UndoPreview

_PATHS_SHOWN = 12


def show_plan(screen: Screen, plan: Plan) -> None:
    screen.say(_("Plan for Python {python} ({variant})").format(python=plan.python, variant=plan.variant), style="bold")
    if plan.account.sources:
        screen.say(_("Read: {files}").format(files=", ".join(plan.account.sources)), indent=2)
        screen.say()
    width = max(map(len, plan.packages), default=0)
    for name, version in plan.packages.items():
        screen.say(f"{name:<{width}}  ", safe(version, "cyan"), indent=2)
    screen.say()
    for reason in plan.reasons:
        screen.say(reason, indent=2)
    show_warnings(screen, plan.warnings)
    screen.say()
    _show_account(screen, plan.account)


def _show_account(screen: Screen, account: Account) -> None:
    """Departures with one reason stand together: a freeze can have dozens."""
    groups = collections.defaultdict(list)
    for one in account.substitutions:
        groups[one.reason, one.changes_results].append(f"{one.wanted} -> {one.used or _('left out')}")
    if groups:
        screen.say(_("Departures from what the project says"), style="bold")
    for (reason, changes_results), lines in groups.items():
        for line in lines:
            screen.say(line, style="cyan", indent=2)
        screen.say(reason, safe(" " + _("Results can differ."), "yellow") if changes_results else "", indent=4)
    if account.unresolved:
        screen.say(_("Not available"), style="bold")
    for missing in account.unresolved:
        screen.say(missing.name, style="yellow", indent=2)
        screen.say(missing.reason, indent=4)
    if groups or account.unresolved:
        screen.say()


def show_transaction(screen: Screen, transaction: Transaction) -> None:
    if transaction.changes_nothing:
        screen.say(_("Everything is installed already."))
        return
    coming = {wheel.name: wheel.version for wheel in transaction.wheels}
    show_replacements(screen, [(package.name, package.version) for package in transaction.leaving], coming)
    show_paths(screen, _("These edited files will be replaced, after a copy of each is saved:"), transaction.edits)
    show_paths(screen, _("These edited files stay as they are:"), transaction.kept_edits)
    if size := sum(wheel.size or 0 for wheel in transaction.wheels):
        unknown = any(wheel.size is None for wheel in transaction.wheels)
        message = _("Size: at least {size:,.0f} MB") if unknown else _("Size: {size:,.0f} MB")
        screen.say(message.format(size=max(size / 1e6, 1)))
    show_warnings(screen, transaction.warnings)
    screen.say()


def show_replacements(screen: Screen, going: Collection[tuple[str, str]], coming: Mapping[str, str]) -> None:
    for name, version in going:
        if name in coming:
            screen.say(_("Replace {old} with {version}").format(old=f"{name} {version}", version=coming[name]))
    if gone := sorted(f"{name} {version}" for name, version in going if name not in coming):
        screen.say(_("Remove ({count}): ").format(count=len(gone)), ", ".join(gone))
    if new := sorted(coming.keys() - {name for name, _version in going}):
        screen.say(_("Add ({count}): ").format(count=len(new)), safe(", ".join(new), "dim"))


def show_paths(screen: Screen, heading: str, paths: Sequence[Path]) -> None:
    if paths and heading:
        screen.say(heading)
    for path in paths[:_PATHS_SHOWN]:
        screen.verbatim(str(shell.nearby(path)), indent=2)
    if rest := paths[_PATHS_SHOWN:]:
        folder = shell.nearby(Path(os.path.commonpath(rest)))
        screen.say(_("and {count} more in {folder}").format(count=len(rest), folder=folder), indent=2)


def show_ending(screen: Screen, transaction: Transaction, verified: bool | None) -> None:
    """`verified` is None if that wasn't tried."""
    screen.say()
    where = [
        "--python",
        str(
            shell.nearby(
                transaction.target.prefix if transaction.target.kind != "system" else transaction.target.python
            )
        ),
    ]
    project = transaction.plan.wanted.project if transaction.plan else None
    if verified is False and project and project.obstacles:
        sentence = _("The rest is installed, but the project's code can't run here without {names}. See above.")
        screen.say(sentence.format(names=", ".join(project.obstacles)), style="bold red")
        return
    if verified is False:
        screen.say(_("The packages are installed, but the stack doesn't work yet. See above."), style="bold red")
        screen.say(_("To check again:"))
        screen.command(["rlsetup", "doctor", *where])
        return
    if verified and project:
        screen.say(_("Ready: what the project needs is installed, and works."), style="bold green")
    elif verified:
        screen.say(_("Ready: the stack is installed, and has trained an agent."), style="bold green")
    else:
        screen.say(_("Installed, but not verified."), style="bold")
    if transaction.plan and transaction.plan.cpu_beside_gpu:
        screen.say(_("This is a CPU build: it doesn't use the GPU."), style="yellow")
    for component in registry.named(transaction.plan.wanted.components if transaction.plan else ()):
        for sentence, argv in component.usage(str(transaction.target.python)):
            screen.say(sentence)
            screen.command(argv)
    if project and project.start:
        _show_start(screen, transaction.target, project)
    else:
        _show_usage(screen, transaction.target)


def _show_start(screen: Screen, target: Target, project: ProjectSpec) -> None:
    folder, arguments = paths.typed(project.start[0], target.prefix / project.root), project.start[1:]
    if arguments and arguments[0].endswith(".ipynb"):
        for sentence, argv in jupyter.COMPONENT.usage(str(target.python)):
            screen.say(sentence)
            screen.command(argv)
        return
    screen.say(_("Start with:"))
    if folder != Path.cwd():
        screen.command(["cd", shell.nearby(folder)])
    python = (
        Path(os.path.relpath(target.python, folder)) if folder.is_relative_to(target.prefix.parent) else target.python
    )
    screen.command([python.as_posix() if shell.current() == "posix" else python, *arguments])


def _show_usage(screen: Screen, target: Target) -> None:
    """PowerShell's default execution policy blocks Activate.ps1, so what comes first needs no activation."""
    screen.say(_("Run your own scripts with:"))
    screen.command([_typed(target), "train.py"])
    if activation := _activation(target):
        screen.say(_("or activate the environment in this window:"))
        screen.verbatim(activation, style="cyan")
    screen.say(_("To start a project of your own:"))
    screen.command(["rlsetup", "new", "my-agent"])


def _typed(target: Target) -> str:
    python = shell.nearby(target.python)
    if target.os == "windows" and shell.current() == "posix":
        return python.as_posix()
    return str(python if len(python.parts) > 1 else target.python)


def _activation(target: Target) -> str | None:
    if target.kind == "system" or target.origin == "active":
        return None
    if target.kind == "conda":
        named = target.prefix.parent.name == "envs"
        program = "micromamba" if shutil.which("micromamba") and not shutil.which("conda") else "conda"
        return shell.join([program, "activate", target.prefix.name if named else target.prefix])
    scripts = shell.nearby(target.scripts)
    if shell.current() == "posix":
        return shell.join(["source", (scripts / "activate").as_posix()])
    if shell.current() == "cmd":
        return shell.join([scripts / "activate.bat"])
    folder = str(target.scripts).replace("'", "''")
    return f"$env:Path = '{folder};' + $env:Path"


def show_warnings(screen: Screen, warnings: Iterable[str]) -> None:
    for warning in warnings:
        screen.say(safe(_("Warning:") + " ", "yellow"), warning, indent=2)


def show_undo(screen: Screen, preview: UndoPreview) -> None:
    if preview.removed or preview.restored:
        show_replacements(screen, preview.removed.items(), preview.restored)
    else:
        show_paths(screen, _("Put these back as they were:"), preview.paths)
    if preview.left:
        message = _("These were installed by another tool since, and stay as they are: {packages}")
        screen.say(message.format(packages=", ".join(preview.left)))
    heading = _("These are your own work. They stay, or are saved if the earlier state needs their place:")
    show_paths(screen, heading, preview.users_files)
    warning = _("{package} stays, but will lack {requirements}.")
    show_warnings(
        screen, (warning.format(package=name, requirements=", ".join(lost)) for name, lost in preview.stranded.items())
    )
    screen.say()
