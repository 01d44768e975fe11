"""From no environment to a trained agent, with the real packages and an rlsetup that is installed elsewhere."""

import shutil
import zipfile

import pytest

from tests.lab import cache, environments, wine
from tests.lab.hosts import CHINESE

pytestmark = pytest.mark.slow


def test_the_wheel_adds_one_top_level_name(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names if ".dist-info" not in name} == {"rlsetup"}
    assert {"rlsetup/checks/launch.py", "rlsetup/ppo/__init__.py", "rlsetup/locale/zh_CN.po"} <= set(names)


def test_from_nothing_to_a_trained_pendulum(native, wheel):
    """On Windows Python, tests/addons does the same with every add-on."""
    host, rlsetup = native, native.install_tool(wheel)
    environments.cpu_torch(host)
    work = host.folder / CHINESE
    work.mkdir()
    for name in ("ppo", "checks", "json"):
        (work / f"{name}.py").write_text("open('executed', 'w')")
    reply = host.run(rlsetup, "install", "--yes", "--json", cwd=work, timeout=1800).succeeded().json
    assert reply["verified"]
    assert [training["mean_return"] >= 950 for training in reply["trainings"]] == [True, True]
    assert [finding["id"] for finding in reply["findings"] if finding["status"] == "warn"] == ["module-shadowed"]
    host.run(rlsetup, "doctor", cwd=work).succeeded()
    assert sorted(path.name for path in work.iterdir()) == [".venv", "checks.py", "json.py", "ppo.py"]


def test_installed_from_a_git_url_it_trains(native):
    if not (shutil.which("git") and (cache.CHECKOUT / ".git").exists()):
        cache.unavailable("needs git and a clone")
    rlsetup = native.install_tool(f"git+{cache.CHECKOUT.as_uri()}")
    assert native.run(rlsetup, "smoke-train", "--json", "--python", native.stack().python).succeeded().json["passed"]


def test_the_legacy_profile_in_a_conda_environment_on_windows(windows):
    if not shutil.which("micromamba"):
        cache.unavailable("needs micromamba")
    root = shutil.copytree(wine.conda_packages("python=3.9"), windows.folder / "conda")
    result = windows.rlsetup("install", "--yes", "--json", "--profile", "legacy", "--python", root, timeout=1800)
    reply = result.succeeded().json
    assert (reply["verified"], reply["target"]["kind"], reply["plan"]["packages"]["gym"]) == (True, "conda", "0.26.2")


def test_a_named_conda_environment_is_made_and_trains_without_torchrl(linux):
    if "-cp311-" not in environments.cpu_torch(linux):
        cache.unavailable("needs a +cpu wheel for Python 3.11, which a new conda environment gets")
    micromamba = shutil.which("micromamba") or cache.unavailable("needs micromamba")
    conda = {"MAMBA_ROOT_PREFIX": linux.folder / "mamba", "MAMBA_EXE": micromamba, "CONDA_EXE": None}
    options = ["--yes", "--json", "--conda", "rl", "--without", "torchrl"]
    reply = linux.rlsetup("install", *options, env=conda, timeout=1800).succeeded().json
    assert len(reply["trainings"]) == 1 and "torchrl" not in reply["plan"]["packages"]
    assert (reply["verified"], reply["target"]["prefix"]) == (True, str(linux.folder / "mamba/envs/rl"))
