"""`rlsetup bundle`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from rlsetup.accelerators import detection, machine_files
from rlsetup.cli import options
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import downloads
from rlsetup.cli.screens.bundle import show_contents, show_next_steps
from rlsetup.cli.screens.install import show_plan
from rlsetup.indexes import settings
from rlsetup.installer import bundle
from rlsetup.installer.available import IndexedVersions
from rlsetup.model.plan import InstalledVersions, InstallOptions
from rlsetup.planning import planner
from rlsetup.system import paths
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_FOLDER = Path("rlsetup-bundle")


def command(
    machine_file: options.MachineFile = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to make, or a bundle to update.")] = _FOLDER,
    cpu: options.Cpu = False,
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
      rlsetup bundle --machine lab-pc.json
      rlsetup bundle --machine lab-pc.json --cpu --out E:\\rl --mirror nju
      python E:\\rl\\install.py        on the other computer
    """
    screen = Screen(as_json=as_json, lang=lang)
    folder = paths.typed(out)
    screen.target("bundle", folder)
    machine = machine_files.load(machine_file) if machine_file else detection.detect(None)
    replacing = bundle.check_folder(folder)
    sources = settings.load(mirror=mirror, torch_index=torch_index)
    wishes = InstallOptions(cpu=cpu, cuda=cuda, torch=torch, nightly=nightly, profile=profile)
    with screen.working(_("Asking the package sources...")), _advice_for_bundles(machine_file, out):
        offers = IndexedVersions(sources, machine)
        plan = planner.plan(machine, wishes, InstalledVersions(offers=offers))
        contents = bundle.choose(machine, plan, sources)
    show_plan(screen, plan)
    show_contents(screen, contents, offers.warnings())
    size = None
    if not dry_run:
        if replacing:
            screen.confirm(_("Replace the bundle that is there?"), yes=yes)
        bundle.check_space(contents, folder, sources)
        fetched = downloads.fetch(screen, contents.wheels, sources)
        with screen.working(_("Writing the bundle...")):
            size = bundle.write(contents, fetched, folder)
        show_next_steps(screen, contents, folder, size)
    screen.reply({"plan": plan.to_json(), "machine": machine_files.to_json(machine), "bundle": folder, "bytes": size})
    return 0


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
