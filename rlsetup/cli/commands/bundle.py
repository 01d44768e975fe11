"""`rlsetup bundle`."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich import filesize

from rlsetup.accelerators import detection, machine_files
from rlsetup.cli import options
from rlsetup.cli.screen import Screen, safe
from rlsetup.cli.terminal import Terminal
from rlsetup.indexes import settings
from rlsetup.indexes.settings import Sources
from rlsetup.installer import bundle
from rlsetup.installer.bundle import Contents
from rlsetup.model.plan import InstallOptions
from rlsetup.projects import indexes, reading
from rlsetup.system import paths
from rlsetup.system.errors import Problem
from rlsetup.system.language import _
from rlsetup.workflows import changes

_FOLDER = Path("rlsetup-bundle")


def command(
    machine_file: options.MachineFile = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to make, or a bundle to update.")] = _FOLDER,
    with_python: Annotated[
        bool, typer.Option("--with-python", help="Put Python in too, for a Windows that has none.")
    ] = False,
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
    mirror: options.Mirror = None,
    torch_index: options.TorchIndex = None,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
    lang: options.Lang = None,
) -> int:
    """Gather the whole stack, rlsetup, uv and pip as wheels, for a classroom or a computer without a network.

    The other computer may run another system. Without --machine, the bundle is for computers like this one.

    \b
    Examples:
      rlsetup bundle --machine lab-pc.json --with-python
      rlsetup bundle --machine lab-pc.json --cpu --out E:\\rl --mirror nju
      rlsetup bundle --project course
      E:\\rl\\start.cmd        on the other computer
    """
    screen = Terminal(as_json=as_json, lang=lang, yes=yes)
    folder = paths.typed(out)
    screen.target("bundle", folder)
    machine = machine_files.load(machine_file) if machine_file else detection.detect(None)
    replacing = bundle.check_folder(folder)
    project = reading.read(project_path, requirements or ()) if project_path or requirements else None
    sources = settings.load(mirror=mirror, torch_index=torch_index, of_project=indexes.used(project) if project else ())
    chosen = InstallOptions(
        cpu,
        cuda,
        torch,
        nightly,
        profile,
        adding=tuple(adding or ()),
        dropping=tuple(dropping or ()),
        accelerator=accelerator,
    )
    choose = functools.partial(bundle.choose, machine, sources, chosen, project, with_python=with_python)
    with _advice_for_bundles(machine_file, out):
        make = functools.partial(_make, screen, choose, sources, folder, replacing=replacing, dry_run=dry_run)
        contents, size = changes.around_failed_builds(screen, sources, make) if project else make()
    described = machine_files.to_json(contents.machine)
    screen.reply({"plan": contents.plan.to_json(), "machine": described, "bundle": folder, "bytes": size})
    return 0


def _make(
    screen: Terminal, choose: Callable[[], Contents], sources: Sources, folder: Path, *, replacing: bool, dry_run: bool
) -> tuple[Contents, int | None]:
    with screen.working(_("Asking the package sources...")):
        contents = choose()
    screen.show(contents.plan)
    counts = {"stack": len(contents.stack), "tools": len(contents.wheels) - len(contents.stack)}
    screen.say(_("Wheels for the stack: {stack}. More for rlsetup and uv: {tools}.").format(**counts))
    if dry_run:
        return contents, None
    if replacing:
        screen.confirm(_("Replace the bundle that is there?"))
    bundle.check_space(contents, folder, sources)
    fetched = changes.fetch(screen, contents.wheels, sources)
    with screen.working(_("Writing the bundle...")):
        size = bundle.write(contents, fetched, bundle.fetch_pythons(contents, sources), folder)
    _show_next_steps(screen, contents, folder, size)
    return contents, size


@contextlib.contextmanager
def _advice_for_bundles(machine_file: Path | None, out: Path) -> Iterator[None]:
    """The planner's refusals suggest `rlsetup install ...`, which would change this computer and make no bundle."""
    again = ["rlsetup", "bundle", *(["--machine", str(machine_file)] if machine_file else [])]
    again += ["--out", str(out)] if out != _FOLDER else []
    try:
        yield
    except Problem as refusal:
        refusal.commands = [
            [*again, *argv[2:]] if list(argv[:2]) == ["rlsetup", "install"] else argv for argv in refusal.commands
        ]
        raise


def _show_next_steps(screen: Screen, contents: Contents, folder: Path, size: int) -> None:
    screen.say()
    screen.say(safe(_("The bundle is ready: {path} ({size})").format(path=folder, size=filesize.decimal(size)), "bold"))
    screen.say(bundle.requirements_there(contents))
    screen.say(_("Copy the folder to the other computer, and run this in it:"))
    screen.command(bundle.first_command(contents))
