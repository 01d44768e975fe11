import shutil
from dataclasses import replace

import pytest

from rlsetup.doctor.dlls.analysis import diagnose
from rlsetup.doctor.dlls.symptoms import ImportFailure
from tests.lab import libraries

# Chinese on purpose: no verdict may depend on Windows' words.
_MESSAGE = "DLL load failed while importing _core: 找不到指定的模块。"


class Package:
    """`demo`, whose extension needs lib/engine.dll, which needs lib/maths.dll, in a Windows layout."""

    def __init__(self, folder, built):
        self.folder = folder
        self.target = libraries.described_target(folder)
        self.site = self.target.site_packages
        self.home = shutil.copytree(built, self.site / "demo")
        self.extension = self.home / "_core.pyd"
        self.engine, self.maths = self.home / "lib/engine.dll", self.home / "lib/maths.dll"
        self.register()

    def register(self):
        """Make the present files the installed ones."""
        self.metadata = libraries.register(self.site, "demo", *filter(lambda p: p.is_file(), self.home.rglob("*")))

    def need(self, name, *symbols, **options):
        """Give the engine a need of a library that the package doesn't bring."""
        libraries.dll(self.engine, ["run"], {"maths.dll": ["add"], name: symbols}, **options)
        self.register()

    def diagnose(self, **changes):
        failure = ImportFailure(
            "torch", "demo", "ImportError", _MESSAGE, extension=self.extension, dll_folders=(self.home / "lib",)
        )
        return diagnose(self.target, replace(failure, **changes))


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "__init__.py").write_text("from . import _core\n")
    windows = {"KERNEL32.dll": ["Sleep"], "api-ms-win-crt-heap-l1-1-0.dll": ["_set_new_mode"]}
    libraries.dll(folder / "_core.pyd", ["PyInit__core"], {"ENGINE.dll": ["run"], **windows})
    libraries.dll(folder / "lib/engine.dll", ["run"], {"maths.dll": ["add"]})
    libraries.dll(folder / "lib/maths.dll", ["add"])
    return folder


@pytest.fixture
def demo(tmp_path, built, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path / "Windows"))
    return Package(tmp_path, built)
