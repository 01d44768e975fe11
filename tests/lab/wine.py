"""A Wine prefix with a virtual screen, and Windows Pythons from conda-forge. Wine's quirks end here."""

import contextlib
import functools
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
from filelock import FileLock

from tests.lab import cache

# Each test worker has a Windows of its own, so that none sees another's registry, processes or locked files.
_HOME = cache.ROOT / f"wine-{os.environ.get('PYTEST_XDIST_WORKER', 'gw0')}"
PREFIX = _HOME / "prefix"
MINGW = "x86_64-w64-mingw32-gcc"
_TOOLS = ("wine", "wineserver", "Xvfb", MINGW, "micromamba")
_SCREEN = _HOME / "screen"

# Wine's own C and C++ runtimes lack functions that NumPy and TorchRL call; Python brings Microsoft's.
_NATIVE_FIRST = "ucrtbase,msvcp140,msvcp140_1,msvcp140_2,msvcp140_atomic_wait,vcruntime140,vcruntime140_1"
OVERRIDES = f"{_NATIVE_FIRST}=n,b;winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d"

# uv.exe imports this, and Wine 8 doesn't have it.
_BCRYPT_PRIMITIVES = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(void *buffer, ULONG length);
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T length) {
    return SystemFunction036(buffer, (ULONG)length);
}
"""
_DETACHED = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
# What Wine's loader says when it gives up before the program's first instruction.
NOT_STARTED = re.compile(
    r"^wine(: failed to (map the shared user data|start|initialize)|: could not load kernel32| client error:)",
    re.MULTILINE,
)


class WineStartFailure(Exception):
    """Wine didn't get as far as the program. This says nothing of rlsetup, so the test is run again."""


def missing_tools():
    return [tool for tool in _TOOLS if not shutil.which(tool)] if sys.platform == "linux" else ["Linux"]


def variables():
    return {
        "WINEPREFIX": str(PREFIX),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": OVERRIDES,
        "KMP_AFFINITY": "disabled",  # Otherwise torch stops with OpenMP error 179.
        "LC_ALL": "C.UTF-8",
        "DISPLAY": f":{_SCREEN.read_text().split()[1]}",
    }


@contextlib.contextmanager
def running():
    """Keep Wine's server and the screen up. Test runs share them, and the last one to leave ends them."""
    import fcntl

    PREFIX.mkdir(parents=True, exist_ok=True)
    with (_HOME / "users").open("w") as users:
        with FileLock(_HOME / "lock"):
            fcntl.flock(users, fcntl.LOCK_SH)
            _start()
        try:
            yield
        finally:
            with FileLock(_HOME / "lock"), contextlib.suppress(BlockingIOError):
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _stop()


def compile_c(source, output, *flags):
    """Build a Windows program, or with `-shared` a DLL."""
    subprocess.run([MINGW, "-x", "c", "-", "-x", "none", "-o", output, *flags], input=source.encode(), check=True)


@functools.cache
def conda_packages(*specs):
    """A folder with these win-64 packages from conda-forge unpacked in it."""

    def make(folder):
        create = ["micromamba", "create", "-qy", "--platform=win-64", "--always-copy", "-c", "conda-forge"]
        cache.install([*create, "-p", folder, *specs])
        # `lib` beside `Lib` would be one folder on Windows; here it hides the standard library.
        shutil.rmtree(folder / "lib", ignore_errors=True)

    return cache.made_once("win-" + specs[0].replace("=", ""), make, specs)


def python(series):
    """A Windows Python that looks like one from python.org rather than a conda environment."""

    def make(folder):
        shutil.copytree(conda_packages(f"python={series}"), folder, ignore=shutil.ignore_patterns("conda-meta"))

    return cache.made_once(f"windows-python{series}", make) / "python.exe"


def system32_tools():
    """Give this Windows the curl, tar and certutil that real ones have. Returns the variables that they need."""
    source = Path(__file__).with_name("system32.c").read_text()
    for name in ("curl", "tar", "certutil"):
        compile_c(source, PREFIX / f"drive_c/windows/system32/{name}.exe", f"-D{name.upper()}")
    tools = conda_packages("libcurl", "libarchive") / "Library" / "bin"
    return {"STAND_IN_TOOLS": tools, "WINEDLLOVERRIDES": f"{OVERRIDES};certutil.exe=n"}


def _start():
    if _screen_process() is None:
        _start_screen()
    fresh = not (PREFIX / "ready").exists()
    # Started apart from any test, since Wine's services hold their first caller's pipes open for ever.
    if _call("wineserver", "-p") == 0:
        _call("wine", "wineboot")
        # So does its desktop, which the first program with a window starts.
        subprocess.Popen(["wine", "notepad"], env={**os.environ, **variables()}, start_new_session=True, **_DETACHED)
    if fresh:
        assert _call("wine", "winecfg", "-v", "win10") == 0
        library = PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
        compile_c(_BCRYPT_PRIMITIVES, library, "-shared", "-ladvapi32")
        (PREFIX / "ready").touch()


def _start_screen():
    ours, theirs = os.pipe()
    argv = ["Xvfb", "-displayfd", str(theirs), "-screen", "0", "1280x1024x24", "-nolisten", "tcp", "-noreset"]
    screen = subprocess.Popen(argv, pass_fds=[theirs], start_new_session=True, **_DETACHED)
    os.close(theirs)
    with os.fdopen(ours) as answer:
        _SCREEN.write_text(f"{screen.pid} {answer.readline()}")


def _screen_process():
    with contextlib.suppress(OSError, psutil.Error):
        screen = psutil.Process(int(_SCREEN.read_text().split()[0]))
        if screen.name() == "Xvfb" and screen.status() != psutil.STATUS_ZOMBIE:
            return screen
    return None


def _stop():
    _call("wineserver", "-k")
    _call("wineserver", "-w")
    if screen := _screen_process():
        screen.send_signal(signal.SIGTERM)
    _SCREEN.unlink()


def _call(*argv):
    return subprocess.call(argv, env={**os.environ, **variables()}, start_new_session=True, timeout=600, **_DETACHED)
