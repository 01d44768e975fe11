"""Failures that are reported to the user in a few lines, never as a traceback."""

from __future__ import annotations

import errno
import re
from collections.abc import Mapping, Sequence

from rlsetup.system.language import _

_WINDOWS_DISK_FULL = (39, 112)
_WINDOWS_PATH_TOO_LONG = 206
# Smart App Control or WDAC, and AppLocker, as Python and uv number them.
_BLOCKED = re.compile(r"(?:WinError|os error) (?:4551|1260)\b")


class Problem(Exception):
    """The job can't be done: what happened, and what the user can do about it.

    `id` is a known issue's id where one fits, `commands` are shown ready to paste, and `fields` join the JSON reply.
    """

    exit_status = 1

    def __init__(
        self,
        message: str,
        hint: str = "",
        *,
        id: str = "failed",
        commands: Sequence[Sequence[str]] = (),
        fields: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.id = id
        self.commands = commands
        self.fields = dict(fields or {})


class BadInput(Problem):
    """Wrong usage, or a file that can't be read."""

    exit_status = 2

    def __init__(self, message: str, hint: str = "", *, commands: Sequence[Sequence[str]] = ()) -> None:
        super().__init__(message, hint, id="bad-input", commands=commands)


class Interrupted(Problem):
    exit_status = 130

    def __init__(self) -> None:
        super().__init__(_("Interrupted."), id="interrupted")


def as_problem(error: Problem | OSError | KeyboardInterrupt) -> Problem:
    if isinstance(error, KeyboardInterrupt):
        return Interrupted()
    return from_os_error(error) if isinstance(error, OSError) else error


def disk_full(message: str) -> Problem:
    hint = _("Free some space, or point UV_CACHE_DIR and the environment (--env) at a drive with room.")
    return Problem(message, hint, id="disk-full")


def blocked_start(said: str) -> Problem | None:
    """If these last words of a program mean that a policy refused to start it."""
    if not _BLOCKED.search(said):
        return None
    hint = _(
        "This is Smart App Control, or your organisation's policy. A Python from python.org is signed, and is "
        "refused less often. On a managed PC, ask the administrator for a rule, or for a folder that is allowed."
    )
    return Problem(_("A security policy blocks a program: {said}").format(said=said), hint, id="dll-blocked")


def from_os_error(error: OSError) -> Problem:
    """Word an error from the file system by its number, since Windows translates the text."""
    path = error.filename2 or error.filename or _("a file")
    winerror = getattr(error, "winerror", None)
    if error.errno in (errno.ENOSPC, errno.EDQUOT) or winerror in _WINDOWS_DISK_FULL:
        return disk_full(_("The disk filled up while writing {path}.").format(path=path))
    if error.errno == errno.ENAMETOOLONG or winerror == _WINDOWS_PATH_TOO_LONG:
        return Problem(_("The path is too long: {path}").format(path=path), _("Use a shorter folder."), id="long-path")
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return Problem(
            _("Can't write to {path}: it is read-only or in use.").format(path=path),
            _("Close programs that use it, or work in a folder of your own."),
            id="install-access-denied",
        )
    return blocked_start(str(error)) or Problem(f"{path}: {error.strerror or error}")
