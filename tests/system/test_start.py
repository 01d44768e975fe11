import shutil
import sys

import pytest

import start
from rlsetup import __version__
from tests.lab import cache


@pytest.mark.parametrize("arguments", [["--mirror", "tuna"], ["install", "--mirror=TUNA"]])
def test_the_mirror_serves_rlsetups_own_set_up_too(arguments):
    assert "tuna.tsinghua" in start.mirror_options(arguments)[1]
    assert start.mirror_options(["--mirror", "nowhere"]) == []


@pytest.mark.parametrize("options", [[], ["--yes"], ["--lang", "zh"], ["--lang", "zh", "--env", "doctor"]])
def test_options_alone_mean_install(options):
    assert start.with_command(options) == ["install", *options]


@pytest.mark.parametrize("arguments", [["doctor", "-v"], ["--lang", "zh", "doctor"], ["--help"]])
def test_a_command_is_passed_on(arguments):
    assert start.with_command(arguments) == arguments


@pytest.mark.slow
def test_a_fresh_clone_sets_itself_up_once(host):
    clone = host.folder / "克隆 clone"
    shutil.copytree(cache.CHECKOUT, clone, ignore=shutil.ignore_patterns(".*", "tests", "__pycache__"))
    first = host.run(host.python(), "start.py", "--version", cwd=clone).succeeded()
    assert (first.out, "Setting up" in first.err) == (f"rlsetup {__version__}\n", True)
    second = host.run(host.python(), "start.py", "--python", "absent", cwd=clone)
    assert (second.status, "Setting up" in second.err) == (2, False), second


@pytest.mark.skipif(sys.platform == "win32", reason="a link stands in for the Store's redirection")
def test_a_bundle_sets_up_where_the_stores_python_really_writes(tmp_path, monkeypatch):
    (tmp_path / "LocalCache").mkdir()
    (tmp_path / "AppData").symlink_to("LocalCache")
    monkeypatch.setenv("RLSETUP_HOME", str(tmp_path / "AppData" / "rlsetup"))
    assert start.own_folder() == tmp_path / "LocalCache" / "rlsetup"
