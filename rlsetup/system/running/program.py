"""Start the program and wait for it."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rlsetup.system import process
from rlsetup.system.running import signals, streams

_SITE = Path(__file__).with_name("site")
NOTEBOOK_RUNNER = Path(__file__).with_name("notebook.py")
_TRACEBACK = "Traceback (most recent call last)"
_CRASH_START = re.compile(r"^(?=Fatal Python error|Windows fatal exception)", re.MULTILINE)


@dataclass(frozen=True)
class Ending:
    status: int
    errors: str
    """The error output, if the program failed."""
    crash: str
    """faulthandler's last report, which the user hasn't seen. On Windows, the program may have survived it."""


def run(argv: list[str], env: process.Changes, python: Path, folder: Path | None = None) -> Ending:
    """Run a program on rlsetup's own streams. What it leaves running in the background lives on."""
    with (
        tempfile.TemporaryDirectory(prefix="rlsetup-", ignore_cleanup_errors=True) as notes,
        signals.redirected([str(python), *argv]) as redirection,
        contextlib.closing(streams.tap()) as tap,
        contextlib.closing(streams.Output(is_tapped=tap.stdout is not None)) as output,
    ):
        child = subprocess.Popen(
            argv,
            env=_with_our_site(process.environment(env), notes),
            cwd=folder,
            stdout=tap.stdout or output.descriptor,
            stderr=tap.stderr,
            close_fds=False,  # The shell may have opened more, as for `--config <(...)`.
            preexec_fn=redirection.undo,
        )
        with process.tied(child):
            status = redirection.wait(child, on_resize=tap.resize)
        errors, printed = tap.collect(wanted=status != 0), output.collect(wanted=status != 0)
        noted = Path(notes, "exception")
        # A program may print its traceback to stdout, and Windows Terminal lets only the visible rows be read.
        if noted.exists() and (_TRACEBACK not in errors or isinstance(tap, streams.Console)):
            errors += "\n" + noted.read_text("utf-8")
        elif _TRACEBACK not in errors and _TRACEBACK in printed:
            errors += "\n" + printed[printed.find(_TRACEBACK) :]
        return Ending(status, errors, _last_crash(Path(notes, "crashes")))


def _with_our_site(variables: dict[str, str], notes: str) -> dict[str, str]:
    """See site/sitecustomize.py, which takes both changes back."""
    search_path = [str(_SITE), *filter(None, [variables.get("PYTHONPATH")])]
    return {**variables, "PYTHONPATH": os.pathsep.join(search_path), "RLSETUP_NOTES": notes}


def _last_crash(path: Path) -> str:
    return _CRASH_START.split(path.read_text("ascii", "replace"))[-1] if path.exists() else ""
