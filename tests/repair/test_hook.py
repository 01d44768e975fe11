"""The start-up hook, in real Pythons."""

import json
from pathlib import Path

from rlsetup.doctor import upkeep
from rlsetup.environment import startup_hook
from rlsetup.environment.interpreter import describe
from rlsetup.environment.location import Location
from rlsetup.environment.startup_hook import Override, Settings
from rlsetup.installer.file_repairs import escaped
from rlsetup.model.remedies import Unhook
from tests.lab.hosts import CHINESE
from tests.lab.libraries import described_target, dll

BACKEND = "import os; print(os.environ.get('MUJOCO_GL'))"


def hooked(environment, settings):
    (environment.site_packages / "hook.pth").write_bytes(startup_hook.render(settings, environment.root))
    return environment


def test_settings_are_read_back_from_pure_ascii(tmp_path):
    target = described_target(tmp_path)
    settings = Settings((Override("A", "值'\"\n", ("旧",)),), (tmp_path / CHINESE,), (target.prefix / "图/gl.dll",))
    content = startup_hook.render(settings, target.prefix)
    startup_hook.hook_path(target).write_bytes(content)
    assert content.isascii()
    assert startup_hook.load(target) == settings


def test_the_same_repair_twice_changes_nothing():
    def repaired(settings):
        return settings.overriding("MUJOCO_GL", None, "egl").searching(Path("bin")).preloading(Path("gl.dll"))

    assert repaired(repaired(Settings())) == repaired(Settings())


def test_a_value_that_the_user_chooses_later_is_respected(native):
    environment = hooked(native.venv(), Settings().overriding("MUJOCO_GL", "egl", current="wgl"))
    seen = [environment.run(BACKEND, env={"MUJOCO_GL": value}).out.strip() for value in (None, "wgl", "osmesa")]
    assert seen == ["egl", "egl", "osmesa"]


def test_steps_that_fail_are_named_and_spare_the_rest(native):
    gone = native.folder / "gone"
    variables = (Override("A=B\0", "x"), Override("MUJOCO_GL", "egl"))
    environment = hooked(native.venv(), Settings(variables, (gone,), (gone / "opengl32.dll",)))
    (environment.site_packages / "glfw.py").touch()
    result = environment.run(f"import glfw, importlib.metadata as m; list(m.distributions()); {BACKEND}")
    assert (result.status, result.out.strip()) == (0, "egl")
    assert all(part in result.err for part in ("A=B", f"{gone}: ", f"{gone / 'opengl32.dll'}: ", "rlsetup fix"))


def test_the_hook_imports_nothing_at_start(native):
    """Which is what keeps it quick; benchmarks/hook.py has the time."""
    environment, modules = native.venv(), "import sys; print(sorted(sys.modules))"
    (environment.site_packages / "empty.pth").write_text("import sys\n")
    plain = environment.run(modules).out
    hooked(environment, Settings((Override("A", "b"),), (native.folder,), (native.folder / "opengl32.dll",)))
    assert environment.run(modules).out == plain


def test_an_old_windows_python_finds_and_preloads_dlls_in_a_chinese_folder(windows):
    environment = windows.venv(series="3.9")
    folder = windows.folder / CHINESE
    dll(folder / "solver.dll", ["solve"])
    early = dll(environment.root / CHINESE / "early.dll", ["draw"])
    hooked(environment, Settings().searching(Path(windows.path(folder))).preloading(early))
    (environment.site_packages / "glfw.py").touch()
    program = """
import ctypes
loaded = lambda: bool(ctypes.windll.kernel32.GetModuleHandleW("early.dll"))
before = loaded()
import glfw
print(ctypes.CDLL("solver.dll").solve(), before, loaded())
"""
    assert environment.run(program).succeeded().out.split() == ["1", "False", "True"]


def test_an_escaped_path_file_means_the_same(native):
    environment = native.venv()
    folder = environment.site_packages / CHINESE
    folder.mkdir()
    lines = f"# 注释\n{CHINESE}\nimport sys; sys.note = '好'\n"
    (environment.site_packages / "project.pth").write_bytes(escaped(lines, environment.site_packages))
    path, note = json.loads(environment.run("import json, sys; print(json.dumps([sys.path, sys.note]))").out)
    assert (path.count(str(folder)), note) == (1, "好")


def test_what_the_hook_can_no_longer_use_is_found_and_dropped(native, cli):
    environment = native.venv(".venv")
    target = describe(Location(environment.python))
    (spoilt := environment.root / "spoilt.dll").write_text("no library")
    kept = Settings((Override("A", "b"),))
    settings = kept.searching(native.folder / "gone").preloading(spoilt)
    startup_hook.hook_path(target).write_bytes(startup_hook.render(settings, target.prefix))
    fixed = cli("fix", "startup-hook-failed", "--yes").succeeded()
    assert f"can't use {native.folder / 'gone'}, {spoilt}" in fixed.out
    assert startup_hook.load(target) == kept


def test_a_released_hook_is_read_and_its_failure_is_found(native):
    environment = native.venv()
    target = describe(Location(environment.python))
    startup_hook.hook_path(target).write_bytes(Path(__file__).with_name("released-hook.txt").read_bytes())
    assert startup_hook.load(target) == Settings(libraries=(startup_hook.software_opengl(target),))
    assert [finding.remedy for finding in upkeep.faults(target)] == [Unhook((startup_hook.software_opengl(target),))]
