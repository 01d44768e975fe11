"""Real environments on Linux, each broken in one way."""

import shutil
import subprocess
from ctypes.util import find_library
from pathlib import Path

import pytest

from tests.lab import cache
from tests.lab.gallery import LEARN, RENDER, SIMULATE, Exhibit, simulator
from tests.lab.hosts import CHINESE
from tests.lab.libraries import overwrite

pytestmark = pytest.mark.slow


def test_a_library_deleted_from_torch(linux):
    environment = linux.clone(name=CHINESE)
    (environment.site_packages / "torch/lib/libshm.so").unlink()
    Exhibit(environment, LEARN).is_diagnosed("dll-missing", "torch -> ", "libshm.so: not found")


def test_a_truncated_library_which_crashes_the_loader(linux):
    environment = simulator(linux)
    (library,) = environment.site_packages.glob("mujoco/libmujoco.so*")
    overwrite(library, library.read_bytes()[:200_000])
    Exhibit(environment, SIMULATE).is_repaired("dll-wrong-arch", f"{library.name}: cut short")


def test_a_missing_system_library(linux):
    environment, absent = simulator(linux), linux.folder / "libnuma.so.99"
    plugin = environment.site_packages / "mujoco/plugin/libgripper.so"
    if not shutil.which("gcc"):
        cache.unavailable("needs gcc")
    build = ["gcc", "-shared", "-x", "c", "/dev/null", "-x", "none", "-o"]
    subprocess.run([*build, absent, f"-Wl,-soname,{absent.name}"], check=True)
    subprocess.run([*build, plugin, "-Wl,--no-as-needed", absent], check=True)
    exhibit = Exhibit(environment, SIMULATE).is_diagnosed("dll-missing", "libnuma.so.99: not found", remedy=False)
    assert "numa" in exhibit.finding["fix"]


def test_a_source_file_that_a_power_cut_left_empty(linux):
    environment = simulator(linux)
    overwrite(environment.site_packages / "gymnasium/spaces/box.py", b"")
    Exhibit(environment, SIMULATE).is_repaired("package-damaged", "gymnasium/spaces/box.py")


def test_a_missing_file_is_blamed_and_a_harmless_edit_beside_it_stays(linux):
    environment = simulator(linux)
    edited = environment.site_packages / "gymnasium/__init__.py"
    overwrite(edited, edited.read_bytes() + b"# mine")
    (environment.site_packages / "gymnasium/spaces/box.py").unlink()
    exhibit = Exhibit(environment, SIMULATE).is_diagnosed("package-damaged", "box.py is not found")
    linux.rlsetup("fix", exhibit.finding["id"], "--yes", "--python", environment.root).succeeded()
    environment.run(SIMULATE).succeeded()
    assert edited.read_bytes().endswith(b"# mine")


def test_only_the_edit_that_breaks_a_package_is_reverted_and_it_is_saved(linux):
    environment = simulator(linux)
    harmless, fatal = (environment.site_packages / "gymnasium" / name for name in ("__init__.py", "spaces/box.py"))
    overwrite(harmless, harmless.read_bytes() + b"# mine")
    overwrite(fatal, fatal.read_bytes() + b"a week of work(")
    fixed = linux.rlsetup("fix", "package-damaged", "--yes", "--json", "--python", environment.root).succeeded()
    environment.run(SIMULATE).succeeded()
    [saved] = map(Path, fixed.json["saved"])
    assert (harmless.read_bytes()[-6:], saved.read_bytes()[-15:]) == (b"# mine", b"a week of work(")


def test_pips_upgrade_from_mujoco_3(linux):
    environment = simulator(linux).uninstall("mujoco", "mujoco-core", "mujoco-studio")
    environment.install("mujoco==3.17.0", "pip==26.3", dependencies=True)
    linux.run(environment.python, "-m", "pip", "install", "--no-compile", "mujoco==4.2.0").succeeded()
    Exhibit(environment, SIMULATE).is_repaired("mujoco-upgrade-broken", "mujoco-core")


def test_a_dependency_that_was_uninstalled(linux):
    environment = simulator(linux).uninstall("imageio")
    Exhibit(environment, SIMULATE).is_repaired("dependency-missing", "imageio")


def test_a_tensordict_from_another_year(linux):
    environment = linux.clone().install("tensordict==0.8.3")
    Exhibit(environment, "import torchrl.envs").is_repaired("tensordict-mismatch", "0.8.3")


def test_a_dm_control_that_was_made_for_an_older_mujoco(linux):
    environment = simulator(linux).install("dm-control==1.0.28", "mujoco==4.2.0", dependencies=True)
    script = "from dm_control import suite; suite.load('cartpole', 'balance').reset()"
    Exhibit(environment, script).is_repaired("dependency-too-new", "dm-control 1.0.28", "mujoco 4.2.0")


def test_robotics_beside_a_mujoco_that_breaks_fetch(linux):
    environment = simulator(linux).install("gymnasium-robotics==1.4.2", "mujoco==4.2.0", dependencies=True)
    script = "import gymnasium, gymnasium_robotics; gymnasium.make('FetchReach-v4').reset()"
    Exhibit(environment, script).is_repaired("dependency-too-new", "gymnasium-robotics 1.4.2", "mujoco 4.2.0")


def test_two_pygames_in_one_folder(linux):
    environment = simulator(linux).install("pygame-ce==2.5.9").install("pygame==2.6.1")
    script = "import pygame, importlib.metadata as m; assert len(m.packages_distributions()['pygame']) == 1"
    Exhibit(environment, script).is_repaired("duplicate-package", "pygame-ce, pygame", status="warn")


def test_a_file_that_hides_mujoco(linux):
    environment = simulator(linux)
    overwrite(linux.folder / "mujoco.py", b"print('my first simulation')")
    Exhibit(environment, SIMULATE).is_diagnosed("module-shadowed", str(linux.folder / "mujoco.py"), remedy=False)


def test_a_variable_that_breaks_numpy(linux):
    exhibit = Exhibit(simulator(linux), SIMULATE, {"NPY_DISABLE_CPU_FEATURES": "X86_V2 NEON"})
    exhibit.is_repaired("harmful-variable", "NPY_DISABLE_CPU_FEATURES")


def test_a_server_with_no_display(linux):
    if not find_library("EGL_mesa"):
        cache.unavailable("needs Mesa's EGL")
    exhibit = Exhibit(simulator(linux, CHINESE), RENDER, {"DISPLAY": None, "WAYLAND_DISPLAY": None})
    exhibit.is_repaired("no-display", "no display", status="warn")


def test_a_deleted_plugin_that_no_probe_loads(linux):
    environment = simulator(linux)
    (environment.site_packages / "mujoco/plugin/libsensor.so").unlink()
    Exhibit(environment, SIMULATE).is_diagnosed("dll-missing", "libsensor.so", status="warn")
