"""Started by path as `launch.py PACKAGE.MODULE REQUEST_JSON`: calls that module's `main(request, emit)`.

`emit(name, **fields)` sends one event to rlsetup. An exception that escapes becomes the event `exception`.
"""

# ruff: noqa: E402, PTH100, PTH120 - until sys.path is clean, only modules that are already loaded are safe.
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_UNSAFE = {os.path.normcase(os.path.realpath(folder)) for folder in (_HERE, os.curdir)}
# The user's json.py or torch.py must never run, even when PYTHONPATH names the working directory.
sys.path[:] = [
    entry
    for entry in sys.path
    if os.path.normcase(os.path.realpath(entry)) not in _UNSAFE
    or os.path.basename(entry).lower() in ("site-packages", "lib", "dlls")  # noqa: PTH119
]

import faulthandler
import gc
import importlib
import json
import traceback
import types

_MARKER = "@rlsetup "
_PRIVATE_ROOT = "_rlsetup"
_SEM_NO_DIALOGS = 0x8003


def _load(module: str) -> types.ModuleType:
    """Import from beside this folder under a private name, which no module of the user's can collide with."""
    root = types.ModuleType(_PRIVATE_ROOT)
    root.__path__ = [os.path.dirname(_HERE)]
    sys.modules[_PRIVATE_ROOT] = root
    return importlib.import_module(f"{_PRIVATE_ROOT}.{module}")


def _suppress_error_dialogs() -> None:
    """A missing DLL or a crash would otherwise open a message box and wait for a click."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.SetErrorMode(_SEM_NO_DIALOGS)


def main(module: str, request: str) -> int:
    # Events keep the real stdout to themselves; whatever libraries print goes to stderr.
    channel = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)

    def emit(event: str, /, **fields: object) -> None:
        channel.write(f"\n{_MARKER}{json.dumps({**fields, 'event': event}, default=str)}\n")
        channel.flush()

    # Importing torch makes a million objects that all stay. Searching them for garbage is a quarter of its time.
    gc.set_threshold(gc.get_threshold()[0], 10**9)
    faulthandler.enable()
    _suppress_error_dialogs()
    try:
        _load(module).main(json.loads(request), emit)
    except KeyboardInterrupt:
        return 130
    except BaseException as error:
        emit("exception", type=type(error).__name__, message=str(error), traceback=traceback.format_exc())
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # Tearing torch down takes longer than most probes.
