"""`rlsetup doctor`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from rlsetup.cli import options, targets
from rlsetup.cli.screen import Screen
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

SaveFrame = Annotated[
    Path | None, typer.Option("--save-frame", metavar="FILE.png", help="Write the rendered test scene to this file.")
]
Timeout = Annotated[
    int | None,
    typer.Option(
        "--timeout",
        metavar="SECONDS",
        min=1,
        max=86_400,
        help="Give up on a test that makes no progress for this long. Default: 60.",
    ),
]


def command(
    python: options.Python = None,
    save_frame: SaveFrame = None,
    timeout: Timeout = None,
    verbose: options.Verbose = False,
    as_json: options.Json = False,
    lang: options.Lang = None,
) -> int:
    """Check Python, the GPU, PyTorch, TorchRL, MuJoCo, Gymnasium and rendering by running them. Changes nothing.

    Exits with 1 if something stops training, and with 0 if there are only warnings.

    \b
    Examples:
      rlsetup doctor
      rlsetup doctor --python C:\\rl --verbose
      rlsetup doctor --save-frame frame.png
    """
    screen = Screen(as_json=as_json, lang=lang)
    with screen.replying(machine=None, target=None, findings=[]):
        return _examine(screen, python, save_frame, timeout, verbose)


def _examine(screen: Screen, python: str | None, save_frame: Path | None, timeout: int | None, verbose: bool) -> int:
    if save_frame and (save_frame.is_dir() or not save_frame.parent.is_dir()):
        raise BadInput(_("--save-frame needs a file name in a folder that exists, not {path}.").format(path=save_frame))
    location = targets.to_read(screen, "doctor", python)

    # Imported only now, so that the first line appears at once.
    from rlsetup.cli.screens import doctor
    from rlsetup.doctor import checkup

    with doctor.unfolding(screen, verbose) as show:
        result = checkup.run_doctor(location, save_frame=save_frame, on_finding=show, idle_timeout=timeout)
    doctor.conclude(screen, result.findings, verbose, python)
    if save_frame:
        doctor.frame_note(screen, save_frame, saved=result.frame is not None)
    screen.note(**result.to_json())
    return 1 if result.failures else 0
