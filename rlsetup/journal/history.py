"""An environment's changes, oldest first, and the lock that lets one rlsetup at a time add to them."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from rlsetup.journal.change import Change
from rlsetup.system import state
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

KEPT_CHANGES = 5


class Busy(Problem):
    def __init__(self, prefix: Path) -> None:
        message = _("Another rlsetup is changing {path} right now.").format(path=prefix)
        super().__init__(message, _("Wait for it to finish, then try again."), id="environment-busy")


@contextlib.contextmanager
def begin(prefix: Path, command: str, continuing: Path | None = None) -> Iterator[Change]:
    """Open a change. It is kept if the block ends normally, and taken back if it raises.

    If `continuing` is the folder of the newest change, that is opened again, so that one undo takes back both.
    """
    with _locked(prefix):
        _recover(prefix)
        folders = _folders(prefix)
        new = _root(prefix) / str(int(folders[-1].name) + 1 if folders else 1)
        change = Change(prefix, folders[-1] if continuing in folders[-1:] else new, command)
        earlier_steps = change.reopen()
        try:
            yield change
            change.finish()
        except BaseException:
            _roll_back(change, earlier_steps)
            raise
        for folder in _folders(prefix)[:-KEPT_CHANGES]:
            with contextlib.suppress(OSError):  # It stays until the user's files in it can be saved.
                Change(prefix, folder).forget()


def interrupted(prefix: Path) -> bool:
    """Whether a change was cut short, and waits to be taken back."""
    if not _unfinished(prefix):
        return False
    try:
        with _locked(prefix):
            return True
    except Busy:
        return False
    except OSError:
        return True


def recover(prefix: Path) -> bool:
    """Take back a change that was cut short, and say whether there was one."""
    if not state.folder_in(prefix).is_dir():
        return False
    with _locked(prefix):
        return _recover(prefix)


def last_change(prefix: Path, command: str) -> Change | None:
    """The change that `undo` would take back. Changes build on each other, so only the newest can go."""
    changes = _changes(prefix)
    if not any(change.command == command for change in changes):
        return None
    if (newest := changes[-1]).command != command:
        raise Problem(
            _("`rlsetup {command}` changed this environment more recently.").format(command=newest.command),
            _("Undo that first:"),
            id="undo-order",
            commands=[["rlsetup", newest.command, "--undo", "--python", str(prefix)]],
        )
    return newest


def undo(prefix: Path, command: str, agree: Callable[[Change], bool] = lambda change: True) -> bool:
    """Take back the last change that `command` made, and say whether one was. No other can begin during `agree`."""
    if not _folders(prefix):
        return False
    with _locked(prefix):
        change = next(reversed(_unfinished(prefix)), None) or last_change(prefix, command)
        if change is None or not agree(change):
            return False
        _roll_back(change)
        return True


def _recover(prefix: Path) -> bool:
    unfinished = _unfinished(prefix)
    for change in reversed(unfinished):
        _roll_back(change)
    return bool(unfinished)


def _roll_back(change: Change, kept_steps: int = 0) -> None:
    try:
        with _deaf_to_ctrl_c():
            change.roll_back_to(kept_steps)
            if kept_steps:
                change.finish()
    except OSError as error:
        raise Problem(
            _("The earlier state could not be put back yet: {error}").format(error=error),
            _("Nothing is lost. Close programs that use this environment, then run:"),
            id="install-interrupted",
            commands=[["rlsetup", "install", "--undo", "--python", str(change.prefix)]],
        ) from error


@contextlib.contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """People press it twice, and the second press would leave the environment half restored."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _locked(prefix: Path) -> contextlib.AbstractContextManager[None]:
    state.folder_in(prefix).mkdir(exist_ok=True)
    return exclusive(state.folder_in(prefix) / "lock", prefix)


@contextlib.contextmanager
def exclusive(file: Path, prefix: Path) -> Iterator[None]:
    """The system releases this lock when its holder dies, so a killed run never leaves one behind."""
    lock = filelock.FileLock(file)
    try:
        lock.acquire(timeout=0.5)
    except filelock.Timeout:
        raise Busy(prefix) from None
    try:
        yield
    finally:
        lock.release()


def _unfinished(prefix: Path) -> list[Change]:
    return [change for change in _changes(prefix) if change.finished is None]


def _changes(prefix: Path) -> list[Change]:
    return [change for folder in _folders(prefix) if (change := Change(prefix, folder)).steps]


def _folders(prefix: Path) -> list[Path]:
    return sorted((path for path in _root(prefix).glob("*") if path.name.isdecimal()), key=lambda path: int(path.name))


def _root(prefix: Path) -> Path:
    return state.folder_in(prefix) / "undo"
