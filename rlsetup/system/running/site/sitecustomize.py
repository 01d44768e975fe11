"""Imported by the user's Python (3.8 or newer) as it starts. It notes how the program fails, and leaves no other trace.

`-X faulthandler` would write to stderr, and on Windows also of exceptions that a library goes on to handle.
"""

# ruff: noqa: PTH118, PTH120, PTH123 - importing pathlib would change which modules the program can shadow.
import atexit
import faulthandler
import os
import sys


def _note_exception(path: str) -> None:
    error = getattr(sys, "last_value", None)
    # An import at this point would make Python forget that it was interrupted, and exit with 1.
    if isinstance(error, Exception) and os.path.isdir(os.path.dirname(path)):  # noqa: PTH112
        import traceback

        with open(path, "w", encoding="utf-8", errors="replace") as file:
            traceback.print_exception(type(error), error, error.__traceback__, file=file)


def _take_notes(folder: str) -> None:
    if not faulthandler.is_enabled():
        faulthandler.enable(os.open(os.path.join(folder, "crashes"), os.O_WRONLY | os.O_CREAT | os.O_APPEND))
    atexit.register(_note_exception, os.path.join(folder, "exception"))


def _step_aside() -> None:
    """Restore the search path, and import the sitecustomize that this one hid. Python expects there may be none."""
    sys.path.remove(os.path.dirname(__file__))
    users_own = os.environ.pop("PYTHONPATH").partition(os.pathsep)[2]
    if users_own:
        os.environ["PYTHONPATH"] = users_own
    del sys.modules[__name__]
    __import__(__name__)


_take_notes(os.environ.pop("RLSETUP_NOTES"))
_step_aside()
