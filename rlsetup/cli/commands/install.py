"""`rlsetup install`."""

from pathlib import Path
from typing import Annotated

import typer
from packaging.requirements import Requirement

from rlsetup.accelerators import machine_files
from rlsetup.cli import options, targets
from rlsetup.cli.screens.install import show_ending
from rlsetup.cli.terminal import Terminal
from rlsetup.components import registry
from rlsetup.environment import interpreter, stored_spec
from rlsetup.installer import destination, pylock_file
from rlsetup.installer.destination import EnvLocation
from rlsetup.model.plan import InstallOptions
from rlsetup.projects import reading
from rlsetup.system.errors import Problem
from rlsetup.system.language import _
from rlsetup.workflows import changes
from rlsetup.workflows.install import Install

_ADD_ONS = (
    f"  {one.name:<12} {', '.join(Requirement(line).name for line in one.requirements)}" for one in registry.ADD_ONS
)
SETTINGS = {"epilog": "\n".join(["\b", "Add-ons:", *_ADD_ONS])}


def command(
    env: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Make or reuse this venv. Default: the active environment, else .venv."),
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="PATH", help="Install into this Python; with --env, make the venv from it.")
    ] = None,
    conda: Annotated[str | None, typer.Option(metavar="NAME", help="Make or reuse this conda environment.")] = None,
    project_path: options.Project = None,
    requirements: options.Requirements = None,
    adding: options.With = None,
    dropping: options.Without = None,
    cpu: options.Cpu = False,
    accelerator: options.Accelerator = None,
    cuda: options.Cuda = None,
    torch: options.Torch = None,
    nightly: options.Nightly = False,
    profile: options.Profile = None,
    upgrade: Annotated[bool, typer.Option("--upgrade", help="Replace versions that work by the newest.")] = False,
    lock: Annotated[
        Path | None, typer.Option("--from", metavar="PATH", help="Install exactly what this lock or bundle holds.")
    ] = None,
    machine_file: options.MachineFile = None,
    mirror: options.Mirror = None,
    torch_index: options.TorchIndex = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use local sources only; with --dry-run, the built-in tables only.")
    ] = False,
    no_verify: Annotated[bool, typer.Option("--no-verify", help="Leave out the doctor and the training.")] = False,
    write_pyproject: Annotated[
        bool, typer.Option("--write-pyproject", help="In a uv project, record the build in pyproject.toml.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Bring back the packages from before the last install.")] = False,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
    lang: options.Lang = None,
) -> int:
    """Install the PyTorch, TorchRL, MuJoCo and Gymnasium that fit this GPU, driver and Python, then prove them.

    The plan is shown first. What already works is kept, and a failed install leaves the environment as it was.

    \b
    Examples:
      rlsetup install
      rlsetup install --project TD3
      rlsetup install --with sb3 --with atari
      rlsetup install --conda rl --mirror tuna
      rlsetup install --profile legacy --env C:\\rl2023
      rlsetup install --dry-run --offline --machine lab-pc.json
    """
    screen = Terminal(as_json=as_json, lang=lang, yes=yes)
    with screen.replying(plan=None, target=None, verified=False):
        if undo:
            own = reading.folder_of(project_path) / ".venv" if project_path and not (python or conda) else None
            return _undo(screen, env or own, python, conda, dry_run=dry_run)
        project = reading.read(project_path, requirements or ()) if project_path or requirements else None
        install = Install(
            screen,
            InstallOptions(
                cpu,
                cuda,
                torch,
                nightly,
                profile,
                upgrade,
                tuple(adding or ()),
                tuple(dropping or ()),
                accelerator=accelerator,
            ),
            machine=machine_files.load(machine_file) if machine_file else None,
            lock=pylock_file.load(lock) if lock else None,
            mirror=mirror,
            torch_index=torch_index,
            offline=offline,
            dry_run=dry_run,
            verify=not no_verify,
            write_pyproject=write_pyproject,
            project=project,
        )
        if machine_file and install.machine and dry_run and not (env or python or conda):
            screen.target("install", machine_file)
            install.plan_for(install.machine)
            return 0
        return _install(
            screen,
            install,
            destination.find_place(env, python, conda, project.folder if project and project_path else None),
        )


def _install(screen: Terminal, install: Install, place: EnvLocation) -> int:
    screen.target("install", place.root)
    if not (install.project or install.lock) and reading.looks_like_one(Path.cwd()) and not _serves_a_project(place):
        screen.say(_("This installs rlsetup's own stack. For what the code in this folder needs, add: --project ."))
    with changes.telling_of_saved_files(screen, place.root):
        done = install.run(place)
    if done is None:
        return 0
    transaction, verification = done
    show_ending(screen, transaction, verification.passed if verification else None)
    return 1 if verification and not verification.passed else 0


def _serves_a_project(place: EnvLocation) -> bool:
    spec = stored_spec.load(place.root)
    return bool(spec and spec.project)


def _undo(screen: Terminal, env: Path | None, python: str | None, conda: str | None, *, dry_run: bool) -> int:
    if env or python or conda:
        root = destination.find_place(env, python, conda).root
        screen.target("install --undo", root)
    else:
        root = interpreter.prefix_of(targets.to_change(screen, "install --undo", None, dry_run=dry_run))
    screen.note(target={"prefix": root}, undone=False)
    if not changes.take_back(screen, root, "install", dry_run=dry_run):
        raise Problem(_("There is no install to undo in {path}.").format(path=root), id="nothing-to-undo")
    screen.note(undone=not dry_run)
    return 0
