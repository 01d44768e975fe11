"""The interpreter and what is around it: files that hide modules, other Pythons, variables and the disk."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from rlsetup.components import registry
from rlsetup.doctor import neighbours, shadows
from rlsetup.model.remedies import Replan, SetAside
from tests.lab.facts import PREFIX, SITE, WINDOWS, facts, judge, only_problem, package, problems, skipped

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="lays out environments as on Linux")


def touch(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"bits": 32, "platform": "win32"}, "32-bit"),
        ({"platform": "win-arm64"}, "Arm"),
        ({"version": "3.15.0"}, "newer"),
        ({"free_threaded": True}, "standard build"),
    ],
)
def test_a_python_without_wheels_is_the_one_failure(change, says):
    broken = facts(target=replace(WINDOWS, **change), without=("torch", "torchrl"))
    assert says in only_problem(broken, "no-matching-distribution").summary
    assert skipped(broken).keys() == {"torch", "torchrl", "mujoco", "gymnasium", "rendering", "packages"}


def test_the_shells_other_python_is_said_on_the_healthy_line():
    line = judge(facts(shell_python=Path("elsewhere")))[0]
    assert line.status == "ok" and "elsewhere" in line.summary


@pytest.mark.parametrize(
    ("change", "id"),
    [
        ({"stray_pip": Path("pip")}, "pip-other-python"),
        ({"variables": {"KMP_DUPLICATE_LIB_OK": "TRUE"}}, "harmful-variable"),
        ({"variables": {"PYTHONPATH": os.pathsep.join(["src", "/other/site-packages"])}}, "harmful-variable"),
        ({"variables": {"SSL_CERT_FILE": "gone.pem"}, "absent_files": ("SSL_CERT_FILE",)}, "download-failed"),
        ({"free_bytes": {PREFIX: 10_000_000}}, "disk-full"),
        ({"long_paths": False, "target": replace(WINDOWS, site_packages=Path("x" * 95))}, "long-path"),
    ],
)
def test_warnings(change, id):
    only_problem(facts(**change), id, "warn")


def test_harmless_settings_raise_no_warning():
    assert not problems(facts(variables={"CUDA_LAUNCH_BLOCKING": "0", "PYTHONPATH": "src"}, long_paths=False))


def test_what_a_failed_pip_left_can_be_set_aside():
    leftovers = (SITE / "~orch",)
    assert only_problem(facts(leftovers=leftovers), "install-access-denied", "warn").remedy == SetAside(leftovers)


def test_pips_copy_over_condas():
    mixed = facts(add=[package("torch", "2.14.1+cu130", installer="pip")], conda_versions={"torch": "2.5.1"})
    assert only_problem(mixed, "duplicate-package", "warn").remedy == Replan(("torch",))
    assert not problems(facts(add=[package("torch", "2.14.1", installer="conda")], conda_versions={"torch": "2.14.1"}))


def test_a_copy_from_outside_may_not_hide_the_environments_but_the_reverse_is_fine():
    outside, own = package("numpy", "1.26.4", site=Path("/user/site")), package("numpy", "2.4.6")
    only_problem(facts(add=[outside, own]), "duplicate-package", "warn")
    assert not problems(facts(add=[own, outside]))


def test_only_what_an_import_would_really_find_is_a_shadow(tmp_path):
    harmless = ("test.py", "os.py", "sys.py", "ppo.py", "gymnasium/notes.txt", "numpy.txt", "gym.py/inside", "torchrl")
    for name in ("torch.py", "random.py", "mujoco/__init__.py", *harmless):
        touch(tmp_path / name)
    assert [shadow.module for shadow in shadows.in_folder(tmp_path, registry.MODULES, [], ["sys"])] == [
        "mujoco",
        "random",
        "torch",
    ]


def test_site_packages_does_not_shadow_itself(tmp_path):
    site = touch(tmp_path / "site-packages/torch/__init__.py").parents[1]
    assert not list(shadows.in_folder(site, registry.MODULES, [site], []))


def test_an_editable_install_is_no_shadow_but_a_folder_before_the_package_is(tmp_path):
    origins = {"torchrl": str(tmp_path / "checkout/torchrl/__init__.py")}
    installed = [package("torchrl", "0.15.0", site=tmp_path)]
    assert not list(shadows.on_search_path(origins, installed))
    touch(tmp_path / "torchrl/__init__.py")
    assert [shadow.path for shadow in shadows.on_search_path(origins, installed)] == [tmp_path / "checkout/torchrl"]


@on_linux
def test_pip_is_judged_by_the_python_that_it_starts(tmp_path, monkeypatch):
    ours, theirs = touch(tmp_path / "ours/bin/python"), touch(tmp_path / "theirs/bin/python3.9")
    target = replace(WINDOWS, python=ours)
    monkeypatch.setenv("PATH", f"{tmp_path}/ours/bin:{tmp_path}/user/bin")
    pip = touch(tmp_path / "user/bin/pip", f"#!{theirs}\n")
    assert (neighbours.stray_pip(target), neighbours.shell_python(target)) == (pip, None)
    touch(pip, f"#!{ours}\n")
    assert neighbours.stray_pip(target) is None


@on_linux
def test_torch_is_found_in_a_venv_nearby_and_behind_a_notebook_kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in {"HOME": tmp_path, "XDG_DATA_HOME": tmp_path / "data", "PATH": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    venv, kernel = (touch(tmp_path / name / "bin/python") for name in ("venv", "kernel"))
    for name in ("venv", "kernel"):
        touch(tmp_path / name / "lib/python3.11/site-packages/torch/version.py")
    touch(tmp_path / "data/jupyter/kernels/rl/kernel.json", f'{{"argv": ["{kernel}", "-m", "ipykernel"]}}')
    touch(tmp_path / "data/jupyter/kernels/odd/kernel.json", f'{{"argv": ["/{"x" * 5000}/python"]}}')
    touch(tmp_path / "data/jupyter/kernels/broken/kernel.json", "{")
    assert neighbours.pythons_with_torch(WINDOWS)[:2] == (venv, kernel)
