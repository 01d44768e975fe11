"""Whatever happens to an install, the old environment works: at once, or after the next run."""

import errno
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from rlsetup import journal
from rlsetup.installer import preflight
from rlsetup.system import process
from rlsetup.system.errors import Problem
from tests.lab import wine
from tests.lab.snapshots import snapshot
from tests.lab.wheels import build_wheel

INSTALL = ("install", "--yes", "--no-verify", "--json", "--upgrade", "--python", "env")

# Each kills rlsetup just after the function has returned for the given time.
PHASES = {
    "downloaded": ("rlsetup.indexes.download", "fetch", 1),
    "half moved aside": ("rlsetup.journal.files", "move", 1),
    "moved aside": ("rlsetup.installer.wheel_paths", "needed", 1),
    "unpacked": ("rlsetup.installer.apply", "_unpack", 1),
    "recorded": ("rlsetup.installer.apply", "record", 1),
}
KILLER = """
import importlib, itertools, psutil
module, calls = importlib.import_module({0!r}), itertools.count(1)
real = getattr(module, {1!r})
def deadly(*arguments, **options):
    result = real(*arguments, **options)
    return psutil.Process().kill() if next(calls) == {2} else result
setattr(module, {1!r}, deadly)
"""


def old_environment(host, index):
    index.add_torch("2.16.0", "cpu", padding=300_000)
    index.add_stack(variants=())
    index.serve(host)
    return host.venv().install(build_wheel(host.folder, "torch", "2.9.0+cpu"), build_wheel(host.folder, "mine", "1"))


@pytest.fixture
def old(native, index, monkeypatch):
    environment = old_environment(native, index.serve_here(monkeypatch))
    environment.before = snapshot(environment.root)
    return environment


def kill_and_recover(host, index, environment, phase):
    before = snapshot(environment.root)
    killed = host.run(*host.rlsetup_argv(KILLER.format(*PHASES[phase])), *INSTALL)
    assert killed.out == "", killed
    assert (snapshot(environment.root) == before) == (phase == "downloaded")
    index.close()
    assert ("cut short" in host.rlsetup(*INSTALL, "--offline").err) == (phase != "downloaded")
    assert snapshot(environment.root) == before
    assert environment.run("import torch; print(torch.__version__)").out == "2.9.0+cpu\n"


@pytest.mark.slow
@pytest.mark.parametrize("phase", PHASES)
def test_after_a_kill_the_next_run_restores(linux, index, phase):
    kill_and_recover(linux, index, old_environment(linux, index), phase)


def test_after_a_kill_the_next_run_restores_on_windows(windows, index):
    kill_and_recover(windows, index, old_environment(windows, index), "unpacked")


def test_a_cut_download_changes_nothing(cli, old, index, monkeypatch):
    monkeypatch.setenv("PIP_RETRIES", "0")
    index.ranges = False
    index.cut(r"torch-2.16.*whl$", after=1000)
    assert cli(*INSTALL).json["error"]["id"] == "download-failed"
    assert snapshot(old.root) == old.before


def test_a_failed_install_leaves_no_new_environment(cli, old, index, tmp_path):
    index.garble(r"torch-2.16.*whl$")
    assert cli("install", "--yes", "--env", "new").status == 1
    assert not (tmp_path / "new").exists()


def test_no_network_is_a_short_message(cli, old, index, monkeypatch):
    monkeypatch.setenv("PIP_RETRIES", "0")
    index.close()
    result = cli(*INSTALL)
    assert (result.status, result.json["error"]["id"]) == (1, "download-failed")
    assert "127.0.0.1" in result.json["error"]["message"]


def test_too_little_space_is_found_first(cli, old, index, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=1000))
    assert cli(*INSTALL).json["error"]["id"] == "disk-full"
    assert (snapshot(old.root), index.downloads()) == (old.before, [])


def test_a_disk_that_fills_up_half_way_is_rolled_back(cli, old, monkeypatch):
    real = process.run

    def fills_up(argv, **options):
        outcome = real(argv, **options)
        full = process.Outcome(2, stderr="error: No space left on device (os error 28)")
        return full if "--no-deps" in argv else outcome

    monkeypatch.setattr(process, "run", fills_up)
    assert cli(*INSTALL).json["error"]["id"] == "disk-full"
    assert snapshot(old.root) == old.before


def test_a_read_only_folder_is_named(cli, old, monkeypatch, tmp_path):
    def refuse(path, *arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    monkeypatch.setattr("pathlib.Path.mkdir", refuse)  # Permissions don't stop root, which CI runs as.
    result = cli("install", "--yes", "--env", "new")
    assert result.status == 1
    assert f"Can't write to {tmp_path}:" in " ".join(result.err.split())


def test_another_rlsetup_at_work_is_waited_for(cli, old):
    with journal.begin(old.root, "fix"):
        assert cli(*INSTALL).json["error"]["id"] == "environment-busy"


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl+C can't be sent to one process on Windows")
def test_ctrl_c_ends_with_130_and_no_traceback(native, old, index):
    index.stall(r"torch-2.16.*whl$", after=1000)
    hear_ctrl_c = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with native.start(*native.rlsetup_argv(hear_ctrl_c), *INSTALL) as program:
        assert index.stalled.wait(120)
        program.send_signal(signal.SIGINT)
        out, err = program.communicate(timeout=120)
    assert (program.returncode, b'"interrupted"' in out, b"Traceback" in err) == (130, True, False)
    assert snapshot(old.root) == old.before


def test_the_program_that_holds_a_library_is_named(windows, index):
    environment = old_environment(windows, index)
    wine.compile_c("__declspec(dllexport) int answer(void) { return 42; }", windows.folder / "c10.dll", "-shared")
    files = {"torch/c10.dll": (windows.folder / "c10.dll").read_bytes()}
    environment.install(build_wheel(windows.folder, "torch", "2.9.1+cpu", files=files))
    library = windows.path(environment.site_packages / "torch" / "c10.dll")
    hold = f"import ctypes, os, sys; ctypes.CDLL({library!r}); print(os.getpid(), flush=True); sys.stdin.read()"
    with windows.start(environment.python, "-c", hold, stdin=subprocess.PIPE) as holder:
        pid = int(holder.stdout.readline())
        result = windows.rlsetup(*INSTALL)
    assert f"python.exe (PID {pid})" in result.json["error"]["message"]
    assert index.downloads() == []


def test_a_path_that_windows_cannot_take_is_refused(monkeypatch):
    monkeypatch.setattr("rlsetup.environment.host.allows_long_paths", lambda: False)
    preflight.check_path_length(["x" * 259])
    with pytest.raises(Problem, match="260 characters"):
        preflight.check_path_length(["short", "x" * 260])


@pytest.mark.slow
def test_packages_that_break_what_worked_are_taken_back(native, index):
    environment = native.clone()
    index.add("mujoco", "4.3.0", files={"mujoco/__init__.py": "raise ImportError('a bad release')"})
    index.serve(native)
    before = environment.versions()
    index.add_stack(variants=(), mujoco=None, tensordict=before["tensordict"], glfw=before["glfw"])
    index.add_torch(before["torch"].partition("+")[0], "cpu")
    result = native.rlsetup("install", "--yes", "--json", "--upgrade", "--python", "env")
    assert (result.status, result.json["error"]["id"]) == (1, "install-reverted"), result
    assert environment.versions() == before
    environment.run("import mujoco; mujoco.MjModel").succeeded()
