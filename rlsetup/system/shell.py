"""Commands written for the user's own shell, ready to paste."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from rlsetup.system import lifetime, paths

Shell = Literal["powershell", "cmd", "posix"]

_WINDOWS_SHELLS: dict[str, Shell] = {
    "powershell.exe": "powershell",
    "pwsh.exe": "powershell",
    "cmd.exe": "cmd",
    "bash.exe": "posix",
}
_PLAIN_WORD = re.compile(r"[\w.:/\\+=-]+")
_POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")


@functools.cache
def current() -> Shell:
    """The nearest shell among rlsetup's ancestors."""
    if sys.platform != "win32":
        return "posix"
    import psutil

    with contextlib.suppress(psutil.Error, OSError):
        for ancestor in psutil.Process().parents():
            shell = _WINDOWS_SHELLS.get(lifetime.name_of(ancestor).lower())
            # Other shells start a cmd of its own for start.cmd.
            if shell and not (shell == "cmd" and re.search(r"/c .*start\.cmd", " ".join(ancestor.cmdline()).lower())):
                return shell
    return "powershell"


def quote(word: str, shell: Shell) -> str:
    if shell == "posix":
        return shlex.quote(word)
    if _PLAIN_WORD.fullmatch(word):
        return word
    if shell == "cmd":
        return '"' + word.replace('"', '""') + '"'
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word) + "'"


def rlsetup_program() -> list[str]:
    """How this user starts rlsetup. From a clone it isn't on PATH, so a bare `rlsetup` couldn't be pasted."""
    if not (started_by := os.environ.get("RLSETUP_STARTED_BY")):
        return ["rlsetup"]
    script = nearby(Path(started_by))
    if script.suffix.lower() == ".cmd":  # PowerShell runs nothing from the working directory by its bare name.
        return [str(script) if script.is_absolute() else f".\\{script}"]
    found = ((name, shutil.which(name)) for name in ("python", "py", "python3"))
    working = (name for name, path in found if path and not paths.is_store_stub(Path(path)))
    return [next(working, os.environ.get("RLSETUP_STARTED_WITH", "python")), str(script)]


def nearby(path: Path) -> Path:
    """A path as it is typed from the working directory."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def join(argv: Sequence[str | Path], shell: Shell | None = None) -> str:
    shell = shell or current()
    words = [*rlsetup_program(), *argv[1:]] if argv[0] == "rlsetup" else argv
    if shell == "powershell" and str(words[0]).lower().endswith(".cmd"):
        # PowerShell drops the quotes, and cmd would take what is left for a redirection.
        words = [f'"{word}"' if re.fullmatch(r"\S*[<>|&]\S*", str(word)) else word for word in words]
    line = " ".join(quote(str(word), shell) for word in words)
    # To PowerShell, a line that starts with a quote is a string, not a command.
    return f"& {line}" if shell == "powershell" and line.startswith("'") else line


def set_variable(name: str, value: str | None, shell: Shell | None = None) -> str:
    """The line that sets a variable for this window, or removes it if `value` is None."""
    shell = shell or current()
    if shell == "cmd":
        return f'set "{name}={value or ""}"'
    if shell == "powershell":
        return f"Remove-Item Env:{name}" if value is None else f"$env:{name} = '" + value.replace("'", "''") + "'"
    return f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}"
