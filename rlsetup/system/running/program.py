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
_CRASH_START = re.compile(r"^(?=Fatal Python error|Windows fatal exception)", re.MULTILINE)


@dataclass(frozen=True)
class Ending:
    status: int
    errors: str
    """The error output, if the program failed."""
    crash: str
    """faulthandler's last report, which the user hasn't seen. On Windows, the program may have survived it."""


def run(argv: list[str], env: process.Changes) -> Ending:
    """Run a Python program on rlsetup's own streams. What it leaves running in the background lives on."""
    with (
        tempfile.TemporaryDirectory(prefix="rlsetup-", ignore_cleanup_errors=True) as notes,
        signals.redirected(argv) as redirection,
        contextlib.closing(streams.tap()) as tap,
    ):
        child = subprocess.Popen(
            argv,
            env=_with_our_site(process.environment(env), notes),
            stdout=tap.stdout,
            stderr=tap.stderr,
            close_fds=False,  # The shell may have opened more, as for `--config <(...)`.
            preexec_fn=redirection.undo,
        )
        with process.tied(child):
            status = redirection.wait(child, on_resize=tap.resize)
        errors = tap.collect(Path(notes, "exception"), wanted=status != 0)
        return Ending(status, errors, _last_crash(Path(notes, "crashes")))


def _with_our_site(variables: dict[str, str], notes: str) -> dict[str, str]:
    """See site/sitecustomize.py, which takes both changes back."""
    search_path = [str(_SITE), *filter(None, [variables.get("PYTHONPATH")])]
    return {**variables, "PYTHONPATH": os.pathsep.join(search_path), "RLSETUP_NOTES": notes}


def _last_crash(path: Path) -> str:
    return _CRASH_START.split(path.read_text("ascii", "replace"))[-1] if path.exists() else ""
