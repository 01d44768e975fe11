"""Finding the installed Pythons, and choosing one."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from rlsetup.environment import pythons
from rlsetup.environment.interpreter import Target
from tests.lab import cache, wine

_FIND_ON_WINDOWS = r"""
import os, sys, winreg
sys.path[0] = {checkout!r}
from rlsetup.environment import pythons

os.environ["PATH"] = {path!r}
# A private stand-in for both hives, which no other program reads.
hive = winreg.HKEY_CURRENT_USER
keys = ["rlsetup-test-pythons", "Software", "Python", "PythonCore", "3.9", "InstallPath"]
winreg.SetValue(hive, "\\".join(["Software", *keys]), winreg.REG_SZ, {registered!r})
winreg.HKEY_CURRENT_USER = winreg.HKEY_LOCAL_MACHINE = winreg.OpenKey(hive, "Software\\" + keys[0])
try:
    print(*sorted({{target.series for target in pythons.find()}}))
finally:
    for depth in range(len(keys), 0, -1):
        winreg.DeleteKey(hive, "\\".join(["Software", *keys[:depth]]))
"""
_PRINTS = "#include <stdio.h>\nint main(void) {{ return puts({text}) < 0; }}"


def python(version, **facts):
    root = Path("python", version)
    return replace(Target(root / "python.exe", "path", version, "system", root, root, root, root), **facts)


def test_the_best_series_wins_among_pythons_that_take_the_wheels():
    unfit = [
        python("3.12.1", bits=32),
        python("3.12.2", implementation="pypy"),
        python("3.12.3", free_threaded=True),
        python("3.12.4", platform="win-arm64"),
        python("3.15.0"),
    ]
    store = python("3.11.9", prefix=Path("Program Files/WindowsApps/Python"))
    wanted = ("3.12", "3.11", "3.10")
    assert pythons.choose(unfit, wanted) is None
    assert pythons.choose([*unfit, python("3.10.9"), store], wanted) == store
    assert pythons.choose([store, python("3.11.1", kind="conda"), python("3.11.2")], wanted) == python("3.11.2")


def test_pythons_are_found_on_path_in_uv_and_in_conda(linux, monkeypatch):
    def install(root, name="python"):
        """A Python that says that it is installed there."""
        (root / "bin").mkdir(parents=True)
        (root / "lib").symlink_to(Path(sys.base_prefix, "lib"))
        (root / "bin" / name).write_text(f'#!/bin/sh\nPYTHONHOME="{root}" exec "{linux.python()}" "$@"\n')
        (root / "bin" / name).chmod(0o755)
        return root

    home = linux.folder
    on_path, listed = install(home / "opt", "python3.12"), install(home / "elsewhere")
    managed = [install(home / "uv/cpython-3.12"), install(home / "miniforge3/envs/rl")]
    (home / ".conda").mkdir()
    (home / ".conda/environments.txt").write_text(f"{listed}\n{home / 'deleted'}\n")
    broken = install(home / "broken")
    (broken / "bin/python").write_text("#!/bin/sh\nexit 1\n")
    folders = [on_path / "bin", broken / "bin", linux.venv().python.parent]
    for name in ("CONDA_EXE", "MAMBA_ROOT_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("UV_PYTHON_INSTALL_DIR", str(home / "uv"))
    own, *others = (target.prefix for target in pythons.find())
    assert (own, sorted(others)) == (Path(sys.base_prefix), sorted([on_path, listed, *managed]))


@pytest.mark.skipif(sys.platform == "win32", reason="needs to know which Pythons the computer has")
@pytest.mark.parametrize("source", ["launcher", "registry"])
def test_windows_pythons_are_found_and_the_stores_stub_is_never_started(windows, source):
    folder, old = windows.folder / "WindowsApps", windows.python("3.9")
    folder.mkdir()
    wine.compile_c('#include <stdio.h>\nint main(void) { return !fopen("started", "w"); }', folder / "python.exe")
    if source == "launcher":
        line = f" -V:3.9 *        {windows.path(old)}".replace("\\", "\\\\")
        wine.compile_c(_PRINTS.format(text=f'"{line}"'), folder / "py.exe")
    registered = windows.path(old.parent if source == "registry" else windows.folder)
    code = _FIND_ON_WINDOWS.format(
        checkout=windows.path(cache.CHECKOUT), path=windows.path(folder), registered=registered
    )
    assert windows.run(windows.tool_python(), "-c", code).succeeded().out.split() == ["3.11", "3.9"]
    assert not (windows.folder / "started").exists()
