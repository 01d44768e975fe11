"""The analysis on the real Windows wheels, whose tables are far larger than any that a test builds."""

from dataclasses import replace

import pytest

from rlsetup.doctor.dlls import images
from rlsetup.doctor.dlls.analysis import diagnose, unresolved_imports
from rlsetup.doctor.dlls.symptoms import ImportFailure
from tests.lab import wine
from tests.lab.gallery import LEARN, Exhibit
from tests.lab.hosts import WineHost
from tests.lab.libraries import described_target


@pytest.fixture
def target_of(windows, monkeypatch):
    if isinstance(windows, WineHost):
        monkeypatch.setenv("SYSTEMROOT", str(wine.PREFIX / "drive_c/windows"))

    def describe(environment):
        layout = {"prefix": environment.root, "site_packages": environment.site_packages}
        return replace(described_target(windows.folder), base_prefix=windows.python().parent, **layout)

    return describe


def crash(module):
    return ImportFailure("torch", module, status=0xC0000005)


def test_nothing_in_a_healthy_stack_is_blamed(windows, target_of):
    target = target_of(windows.stack())
    site = target.site_packages
    assert [diagnose(target, crash(module)) for module in ("torch", "mujoco", "numpy", "glfw")] == [None] * 4
    assert unresolved_imports(target, next(site.glob("torchrl/_torchrl*.pyd")), [site / "torch/lib"]) == []
    assert "c10.dll" in images.read(site / "torch/lib/torch_python.dll").imports  # Past pefile's default limit.


def test_an_extension_for_another_torch_lacks_symbols(windows, target_of):
    target = target_of(windows.stack())
    old_extension = windows.stack("legacy").site_packages / "torchrl/_torchrl.pyd"
    links = unresolved_imports(target, old_extension, [target.site_packages / "torch/lib"])
    assert "c10.dll" in [link.name for link in links]


def test_any_dll_that_is_removed_is_named(windows, target_of):
    target = target_of(windows.clone())
    libraries = sorted(target.site_packages.rglob("*.dll"))
    assert len(libraries) > 15
    for library in libraries:
        module = library.relative_to(target.site_packages).parts[0].removesuffix(".libs")
        away = library.rename(windows.folder / "quarantine")
        finding = diagnose(target, crash(module))
        away.rename(library)
        assert finding.id == "dll-missing"
        assert finding.summary.lower().endswith(f"-> {library.name.lower()}: not found")


def test_the_doctor_names_a_deleted_dll_although_torch_names_none(windows):
    environment = windows.clone()
    (environment.site_packages / "torch/lib/uv.dll").unlink()
    Exhibit(environment, LEARN).is_diagnosed("dll-missing", "torch -> _C.", "torch_cpu.dll -> uv.dll: not found")
