import sys

import pytest

from rlsetup.doctor import integrity
from rlsetup.doctor.dlls import linux
from rlsetup.doctor.dlls.analysis import diagnose
from rlsetup.doctor.dlls.symptoms import ImportFailure
from rlsetup.model.remedies import Reinstall, Require
from tests.lab.libraries import described_target, overwrite, register


@pytest.fixture
def target(tmp_path):
    return described_target(tmp_path, "linux-x86_64")


def installed(target, name, *files, version="1.0"):
    paths = [overwrite(target.site_packages / file, b"original") for file in files]
    register(target.site_packages, name, *paths, version=version)
    return paths


def failed(target, module, message="", **facts):
    return diagnose(target, ImportFailure("mujoco", module, "ImportError", message, **facts))


@pytest.mark.parametrize(
    ("content", "words"), [(None, "not found"), (b"orig", "cut short"), (b"ORIGINAL", "changed")], ids=str
)
def test_a_damaged_file_is_named(target, content, words):
    _sound, file = installed(target, "demo", "demo/__init__.py", "demo/core.py")
    file.unlink() if content is None else overwrite(file, content)
    finding = failed(target, "demo")
    assert (finding.id, finding.evidence) == ("package-damaged", (f"{file}: {words}",))
    assert finding.remedy == Reinstall(("demo",), revert=(file,) if content else ())


def test_only_packages_that_the_import_went_through_are_compared(target):
    installed(target, "demo", "demo/__init__.py")
    installed(target, "numpy", "numpy/core.py")[0].unlink()
    assert failed(target, "demo") is None
    assert failed(target, "demo", traceback='File "/env/site-packages/numpy/a.py"').remedy == Reinstall(("numpy",))


def test_bytecode_and_files_that_conda_rewrote_are_not_damage(target):
    rewritten, bytecode = installed(target, "demo", "demo/config.py", "demo/__pycache__/config.pyc")
    (target.site_packages / "demo-1.0.dist-info/INSTALLER").write_text("conda\n")
    overwrite(rewritten, b"prefix = '/opt/conda'")
    bytecode.unlink()
    assert failed(target, "demo") is None


def test_a_library_that_nothing_has_asked_for_is_still_missed(target):
    _code, plugin = installed(target, "demo", "demo/__init__.py", "demo/plugin/sensor.dll")
    plugin.unlink()
    lost = integrity.lost_libraries(integrity.Records(target).installed.values())
    assert lost == [integrity.Damage("demo", plugin, "missing")]


def test_pips_upgrade_of_mujoco_is_told_from_one_lost_library(target):
    installed(target, "mujoco", "mujoco/__init__.py", version="4.2.0")
    library, code = installed(target, "mujoco-core", "mujoco/_specs.so", "mujoco/renderer.py", version="4.2.0")
    library.unlink()
    assert failed(target, "mujoco").id == "dll-missing"
    code.unlink()
    finding = failed(target, "mujoco")
    assert (finding.id, finding.remedy) == ("mujoco-upgrade-broken", Reinstall(("mujoco", "mujoco-core")))


def test_parts_of_mujoco_at_two_versions_are_brought_to_one(target):
    installed(target, "mujoco", "mujoco/__init__.py", version="4.2.0")
    installed(target, "mujoco-core", "mujoco/_specs.so", version="4.1.0")
    assert failed(target, "mujoco").remedy == Require(("mujoco==4.2.0",), remove=("mujoco", "mujoco-core"))


@pytest.mark.parametrize(
    ("library", "family", "command"),
    [
        ("libGL.so.1", "debian", "sudo apt-get install libgl1"),
        ("libgomp.so.1", "fedora", "sudo dnf install libgomp"),
        ("libOSMesa.so.8", "arch", "sudo pacman -S mesa"),
        ("librare.so.3", "debian", "apt-file search librare.so.3"),
    ],
)
def test_a_missing_system_library_gets_its_package(target, monkeypatch, library, family, command):
    monkeypatch.setattr(linux.platform, "freedesktop_os_release", lambda: {"ID": "derived", "ID_LIKE": family})
    finding = failed(target, "demo", f"{library}: cannot open shared object file: No such file or directory")
    assert (finding.id, finding.summary) == ("dll-missing", f"demo -> {library}: not found")
    assert finding.commands == (tuple(command.split()),)


@pytest.mark.skipif(sys.platform == "win32", reason="the message holds a Linux path")
@pytest.mark.parametrize(
    ("package", "detail", "id"),
    [
        ("torchrl", "undefined symbol: _ZN3c104cuda", "torchrl-extension"),
        ("demo", "version `GLIBCXX_3.4.30' not found", "dll-wrong-version"),
        ("demo", "wrong ELF class", "dll-wrong-arch"),
    ],
)
def test_an_unfit_shared_library_is_named(target, package, detail, id):
    (library,) = installed(target, package, f"{package}/_core.so")
    finding = failed(target, package, f"{library}: {detail}")
    assert (finding.id, finding.summary) == (id, f"{package} -> _core.so: {detail}")
