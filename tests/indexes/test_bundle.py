import json
import sys
import zipfile

import pytest
from packaging.requirements import Requirement

from rlsetup import __version__
from rlsetup.indexes import download, records, settings
from rlsetup.installer import own_wheel, pylock_file
from rlsetup.model.machine import Machine
from tests.lab.environments import Environment
from tests.lab.hosts import CHINESE, Host
from tests.lab.index import no_sources
from tests.lab.wheels import real_tool_wheels

RTX_3060 = {"driver": "552.22", "gpus": [{"name": "NVIDIA GeForce RTX 3060", "compute_capability": "8.6"}]}


def machine_file(folder, **fields):
    path = folder / "machine.json"
    path.write_text(json.dumps({"os": "windows", "arch": "x86_64", "python": "3.11", "gpus": [], **fields}))
    return path


def names_in(bundle):
    return {path.name for path in (bundle / "wheels").iterdir()}


@pytest.fixture
def stocked(index):
    """Stand-ins for the stack, and for what rlsetup needs at the versions that it runs with."""
    index.add_stack(variants=("cpu", "cu126"), pyyaml=None)
    in_use = {name.lower(): version for name, version in own_wheel.versions_in_use().items()}
    for line in own_wheel.requirements():
        index.add(name := Requirement(line).name, in_use[name])
    return index


def test_a_bundle_holds_the_machines_build_and_the_tools(cli, stocked, tmp_path):
    reply = cli("bundle", "--machine", machine_file(tmp_path, **RTX_3060), "--json").succeeded().json
    bundle = tmp_path / "rlsetup-bundle"
    assert (reply["plan"]["variant"], reply["bundle"]) == ("cu126", str(bundle))
    assert {"torch", "torchrl", "mujoco", "rlsetup", "uv", "pip"} <= {
        name.partition("-")[0] for name in names_in(bundle)
    }
    moved = bundle.rename(tmp_path / CHINESE)
    wheels = pylock_file.load(moved).wheels(Machine("windows", "x86_64", "3.11"), settings.load(offline=True))
    assert {"torch", "pip"} <= {wheel.name for wheel in wheels}
    assert all(item.path.parent == moved / "wheels" for item in download.fetch(wheels, settings.load(offline=True)))


def test_a_dry_run_writes_and_downloads_nothing(cli, stocked, tmp_path):
    assert "2.13.0+cpu" in cli("bundle", "--machine", machine_file(tmp_path), "--dry-run").succeeded().out
    assert (stocked.downloads(), (tmp_path / "rlsetup-bundle").exists()) == ([], False)


def test_a_refusal_suggests_another_bundle_and_not_an_install(cli, stocked, tmp_path):
    machine_file(tmp_path, driver="591.44", gpus=[{"name": "NVIDIA GeForce RTX 5070", "compute_capability": "12.0"}])
    refused = cli("bundle", "--machine", "machine.json", "--out", "kit", "--cuda", "12.6")
    assert refused.status == 1 and "rlsetup install" not in refused.text
    assert "rlsetup bundle --machine machine.json --out kit --cuda 1" in refused.err


def test_an_earlier_bundle_is_updated_with_consent_and_other_files_stay(cli, stocked, tmp_path):
    command = ["bundle", "--machine", machine_file(tmp_path, **RTX_3060), "--out", "kit"]
    cli(*command).succeeded()
    (tmp_path / "kit" / "wheels" / "mine-1-py3-none-any.whl").touch()
    assert cli(*command, "--cpu").status == 2
    cli(*command, "--cpu", "--yes").succeeded()
    assert {name for name in names_in(tmp_path / "kit") if name.startswith(("torch-", "mine"))} == {
        "torch-2.13.0+cpu-py3-none-any.whl",
        "mine-1-py3-none-any.whl",
    }
    assert pylock_file.load(tmp_path / "kit").notes.spec.cpu_beside_gpu


def test_a_folder_with_other_files_is_left_alone(cli, tmp_path):
    result = cli("bundle", "--machine", machine_file(tmp_path), "--out", tmp_path)
    assert (result.status, "holds other files" in result.err) == (2, True)


def test_a_legacy_bundle_has_gym_as_a_wheel_and_tools_for_newer_pythons(cli, stocked, tmp_path):
    stocked.add_torch("1.13.1", "cpu")
    stocked.add("gym", "0.26.2", sdist=True)
    legacy = {"torchrl": "0.0.5", "tensordict": "0.0.3", "mujoco": "2.2.2", "glfw": "1.12.0", "numpy": "1.23.5"}
    for name, version in legacy.items():
        stocked.add(name, version)
    result = cli("bundle", "--machine", machine_file(tmp_path, python="3.9"), "--profile", "legacy").succeeded()
    bundle = tmp_path / "rlsetup-bundle"
    assert "gym-0.26.2-py3-none-any.whl" in names_in(bundle)
    assert "a second Python of 3.10 or newer" in result.out
    assert list(json.loads((bundle / "bundle.json").read_text())["tools"])[:2] == ["3.10", "3.11"]


def test_the_script_refuses_another_system_and_a_damaged_copy(cli, native, stocked, tmp_path):
    here = {"os": {"darwin": "macos"}.get(native.name, native.name), "python": "{}.{}".format(*sys.version_info)}
    for out, fields in {"other": {"os": "linux" if native.is_windows else "windows"}, "damaged": here}.items():
        cli("bundle", "--machine", machine_file(tmp_path, **fields), "--out", out).succeeded()
    next((tmp_path / "damaged" / "wheels").glob("rlsetup-*")).write_bytes(b"")
    assert "This bundle is for" in native.run(native.python(), "other/install.py").err
    assert "missing or damaged" in native.run(native.python(), "damaged/install.py").err


def test_rlsetups_own_wheel_is_whole_and_has_one_top_level_name(tmp_path):
    path = own_wheel.write(tmp_path)
    records.check(path)
    with zipfile.ZipFile(path) as wheel:
        names = wheel.namelist()
    assert {name.partition("/")[0] for name in names} == {"rlsetup", f"rlsetup-{__version__}.dist-info"}
    assert {"rlsetup/checks/launch.py", "rlsetup/ppo/__init__.py", "rlsetup/locale/zh_CN.po"} <= set(names)


@pytest.mark.slow
def test_a_bundle_made_here_installs_there_with_no_network(real_sources, host, index, nobody, tmp_path):
    series = host.venv("probe").series
    machine = Machine("windows" if host.is_windows else "linux", "x86_64", series)
    index.add_stack(pip=None, pyyaml=None)
    for wheel in real_tool_wheels(machine):
        index.add_file(wheel)
    index.serve(here := Host(tmp_path))
    here.rlsetup("bundle", "--machine", machine_file(tmp_path, os=machine.os, python=series)).succeeded()
    bundle = (tmp_path / "rlsetup-bundle").rename(tmp_path / CHINESE)

    index.requests.clear()
    host.variables |= no_sources(tmp_path / "empty-cache") | {
        "PIP_INDEX_URL": index.simple,
        "RLSETUP_TORCH_INDEX": index.torch,
    }
    host.variables |= {"HTTPS_PROXY": nobody}
    host.run(host.python(), bundle / "install.py", "--yes", "--no-verify", "--env", "env").succeeded()
    environment = Environment(host, tmp_path / "env", series)
    assert environment.run("import pip, torch; print(torch.__version__)").out.strip() == "2.13.0+cpu"
    assert index.requests == []

    if not host.is_windows:
        # From there, an installed rlsetup can pack itself again.
        index.serve(host)
        host.run(
            host.python(), bundle / "install.py", "bundle", "--machine", "machine.json", "--out", "again"
        ).succeeded()
        assert names_in(tmp_path / "again") == names_in(bundle)
