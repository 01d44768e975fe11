"""Installs with the real uv, from a loopback index of stand-in wheels."""

import json

import pytest

from rlsetup.environment import location, stored_spec
from tests.lab import driver
from tests.lab.environments import Environment
from tests.lab.hosts import CHINESE, Host
from tests.lab.snapshots import snapshot
from tests.lab.wheels import build_wheel

INSTALL = ("install", "--yes", "--no-verify", "--json")
GTX_1080 = ("NVIDIA GeForce GTX 1080", "6.1")


def test_a_new_environment_gets_the_stack_pip_and_a_lock(cli, stocked, here):
    reply = cli(*INSTALL).succeeded().json
    assert (reply["plan"]["variant"], reply["verified"]) == ("cpu", False)
    assert reply["target"]["python"] == str(here.python)
    assert {"torch": "2.14.1+cpu", "mujoco": "4.2.0", "pip": "26.0"}.items() <= here.versions().items()
    assert "torch-2.14.1+cpu" in (here.root / "pylock.toml").read_text()
    assert not list(here.site_packages.glob("*/direct_url.json"))


def test_the_new_environment_is_the_target_from_anywhere(cli, stocked, tmp_path):
    cli(*INSTALL, "--env", f"{CHINESE} [1]").succeeded()
    assert location.locate().root == tmp_path / f"{CHINESE} [1]"


def test_a_second_run_changes_nothing_and_needs_no_source(cli, stocked, here):
    cli(*INSTALL).succeeded()
    before = snapshot(here.root)
    stocked.add_torch("2.16.0", "cpu")
    stocked.requests.clear()
    assert cli("install", "--no-verify", "--json").succeeded().json["changes"]["added"] == {}
    assert (snapshot(here.root), stocked.requests) == (before, [])


def test_upgrade_takes_the_newest_and_undo_goes_back_offline(cli, stocked, here):
    cli(*INSTALL).succeeded()
    before = snapshot(here.root)
    stocked.add_torch("2.16.0", "cpu")
    assert cli(*INSTALL, "--upgrade").succeeded().json["changes"]["removed"] == {"torch": "2.14.1+cpu"}
    assert here.versions()["torch"] == "2.16.0+cpu"
    stocked.close()
    assert cli("install", "--undo", "--yes", "--json").succeeded().json["undone"]
    assert snapshot(here.root) == before


def test_undo_removes_scripts_and_data_files_too(cli, native, index, monkeypatch):
    extras = {"torch-2.14.1+cpu.dist-info/entry_points.txt": "[console_scripts]\ntorchRun = torch:main\n"}
    index.add_torch("2.14.1", "cpu", files={**extras, "torch-2.14.1+cpu.data/data/share/torch/notes.txt": ""})
    index.add_stack(variants=())
    index.serve_here(monkeypatch)
    environment = native.venv()
    before = snapshot(environment.root)
    cli(*INSTALL, "--python", environment.root).succeeded()
    assert list(environment.python.parent.glob("torchRun*"))
    cli("install", "--undo", "--yes", "--python", environment.root).succeeded()
    assert snapshot(environment.root) == before


def test_the_users_packages_and_files_stay(cli, stocked, native):
    environment = native.venv()
    environment.install(
        build_wheel(native.folder, "numpy", "2.1.0"),
        build_wheel(native.folder, "mine", "1.0", requires=["gymnasium<1"]),
        build_wheel(native.folder, "gymnasium", "1.0.0"),
    )
    robot = environment.site_packages / "gymnasium" / "robot.xml"
    robot.write_text("<mujoco/>")
    reply = cli(*INSTALL, "--python", environment.root).succeeded().json
    assert {"numpy": "2.1.0", "mine": "1.0", "gymnasium": "1.4.0"}.items() <= environment.versions().items()
    assert robot.read_text() == "<mujoco/>"
    assert "mine 1.0" in reply["changes"]["warnings"][0]


def test_condas_torch_is_removed_with_its_records_and_comes_back(cli, stocked, native):
    environment = native.venv()
    site = environment.site_packages.relative_to(environment.root).as_posix()
    owned = {
        "pytorch": [f"{site}/torch/old.py", f"{site}/torch-1.12.0-py3.11.egg-info/PKG-INFO"],
        "libtorch": ["Library/bin/c10.dll"],
        "zlib": ["Library/bin/zlib.dll"],
    }
    records = {f"conda-meta/{name}-1-0.json": json.dumps({"name": name, "files": owned[name]}) for name in owned}
    contents = {**records, "conda-meta/history": "", **{file: "" for files in owned.values() for file in files}}
    for name, content in contents.items():
        (environment.root / name).parent.mkdir(parents=True, exist_ok=True)
        (environment.root / name).write_text(content)
    before = snapshot(environment.root)
    cli(*INSTALL, "--python", environment.root).succeeded()
    assert before.keys() - snapshot(environment.root).keys() == {
        *owned["pytorch"],
        *owned["libtorch"],
        "conda-meta/pytorch-1-0.json",
        "conda-meta/libtorch-1-0.json",
    }
    assert "# remove specs: ['libtorch', 'pytorch']" in (environment.root / "conda-meta/history").read_text()
    cli("install", "--undo", "--yes", "--python", environment.root).succeeded()
    assert snapshot(environment.root) == before


def test_nightlies_replace_the_stable_packages(cli, stocked, here):
    cli(*INSTALL).succeeded()
    stocked.add("tensordict-nightly", "2026.10.26", requires=["torch"])
    stocked.add("torchrl-nightly", "2026.10.27", requires=["torch", "tensordict-nightly"])
    cli(*INSTALL, "--nightly").succeeded()
    assert {name for name in here.versions() if name.startswith(("torchrl", "tensordict"))} == {
        "torchrl-nightly",
        "tensordict-nightly",
    }


def test_a_lock_reproduces_an_install(cli, stocked, here, native):
    cli(*INSTALL).succeeded()
    stocked.add_torch("2.16.0", "cpu")
    cli(*INSTALL, "--from", here.root / "pylock.toml", "--env", "twin").succeeded()
    assert Environment(native, native.folder / "twin", here.series).versions() == here.versions()


def test_a_lock_whose_build_cannot_run_here_is_refused(cli, stocked, here, tmp_path):
    cli(*INSTALL, "--cuda", "13.0").succeeded()
    gpus = [{"name": GTX_1080[0], "compute_capability": GTX_1080[1]}]
    machine = {"os": Host(tmp_path).name, "arch": "x86_64", "python": here.series, "driver": "581.29", "gpus": gpus}
    (tmp_path / "pc.json").write_text(json.dumps(machine))
    result = cli(*INSTALL, "--from", here.root, "--env", "twin", "--machine", "pc.json")
    assert (result.status, result.json["error"]["id"]) == (1, "no-kernel-image")


@pytest.mark.parametrize("fault", ["no file", "no file but metadata", "no dependency"])
def test_a_release_that_cannot_be_installed_gives_way_to_the_next_best(cli, stocked, fault):
    stocked.add_torch("2.16.0", "cpu", requires=["nowhere"] if fault == "no dependency" else [])
    stocked.metadata = fault != "no file"
    if fault != "no dependency":
        stocked.fail(r"torch-2.16.*whl$", 404)
    plan = cli(*INSTALL).succeeded().json["plan"]
    assert plan["packages"]["torch"] == "2.14.1+cpu"
    assert "torch 2.16.0+cpu is passed over" in plan["warnings"][-1]


def test_the_old_variants_cuda_libraries_go_with_it(cli, index, here, monkeypatch):
    index.serve_here(monkeypatch).add_stack(variants=())
    for variant in ("cu126", "cu130"):
        index.add_torch("2.14.1", variant, requires=[f"nvidia-cudnn-{variant[:4]}"])
        index.add(f"nvidia-cudnn-{variant[:4]}", "9.0", files={"nvidia/cudnn/libcudnn.so.9": variant})
    for cuda in ("12.6", "13.0", "12.6"):
        cli(*INSTALL, "--cuda", cuda).succeeded()
    assert (here.site_packages / "nvidia/cudnn/libcudnn.so.9").read_text() == "cu126"
    assert "nvidia-cudnn-cu13" not in here.versions()


def test_a_torch_that_has_lost_its_record_is_removed_all_the_same(cli, stocked, native):
    environment = native.venv().install(build_wheel(native.folder, "torch", "2.9.0+cpu", files={"torch/old.dll": ""}))
    (environment.site_packages / "torch-2.9.0+cpu.dist-info/RECORD").unlink()
    cli(*INSTALL, "--upgrade", "--python", environment.root).succeeded()
    assert not (environment.site_packages / "torch/old.dll").exists()


def test_undo_names_what_another_tool_has_replaced_since(cli, stocked, here, native):
    cli(*INSTALL).succeeded()
    here.install(build_wheel(native.folder, "torch", "2.11.0+cpu"))
    assert cli("install", "--undo", "--yes", "--json").succeeded().json["left"] == ["torch"]
    assert here.versions() == {"torch": "2.11.0+cpu"}


def test_two_installs_at_once_leave_one_good_environment(native, stocked, here):
    stocked.serve(native)
    programs = [native.start(*native.rlsetup_argv(), *INSTALL) for _ in range(2)]
    replies = [json.loads(program.communicate()[0]) for program in programs]
    assert {reply.get("error", {}).get("id") for reply in replies} in ({None}, {None, "environment-busy"}), replies
    here.run("import torch").succeeded()


def test_a_folder_may_be_named_with_a_tilde(cli, stocked, tmp_path, monkeypatch):
    build_wheel(tmp_path / "~no-such-user", "glfw", "9.0")
    monkeypatch.setenv("PIP_FIND_LINKS", "~no-such-user")
    reply = cli("install", "--dry-run", "--json", "--env", "~no-such-user/env").succeeded().json
    assert reply["target"]["prefix"] == str(tmp_path / "~no-such-user/env")
    assert reply["changes"]["added"]["glfw"] == "9.0"


def test_a_dry_run_and_a_run_with_nobody_to_ask_change_nothing(cli, stocked, here):
    assert cli("install", "--dry-run", "--json").succeeded().json["changes"]["added"]["torch"] == "2.14.1+cpu"
    unasked = cli("install", "--json")
    assert (unasked.status, unasked.json["plan"]["variant"]) == (2, "cpu")
    assert "--yes" in unasked.err
    assert not here.root.exists()
    assert stocked.downloads() == []


def test_a_machine_file_is_planned_for_from_the_tables_alone(cli, tmp_path):
    machine = {"os": "windows", "arch": "x86_64", "python": "3.11", "driver": "581.29"}
    gpus = [{"name": GTX_1080[0], "compute_capability": GTX_1080[1]}]
    (tmp_path / "pc.json").write_text(json.dumps({**machine, "gpus": gpus}), "utf-16")
    plan = cli("install", "--dry-run", "--offline", "--json", "--machine", "pc.json").succeeded().json["plan"]
    assert (plan["python"], plan["variant"], plan["packages"]["torch"]) == ("3.11", "cu126", "2.14.1+cu126")


def test_condas_base_is_not_changed_just_because_it_is_active(cli, stocked, native, here, monkeypatch):
    base = native.venv("base")
    (base.root / "condabin").mkdir()
    monkeypatch.setenv("CONDA_PREFIX", str(base.root))
    cli(*INSTALL).succeeded()
    assert (base.versions(), "torch" in here.versions()) == ({}, True)


def test_a_folder_with_other_files_is_refused(cli, stocked, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis/draft.tex").touch()
    assert cli(*INSTALL, "--env", "thesis").status == 2
    assert [path.name for path in (tmp_path / "thesis").iterdir()] == ["draft.tex"]


def test_a_uv_project_is_told_its_lines_or_gets_them(cli, stocked, tmp_path):
    project = tmp_path / "pyproject.toml"
    project.write_text(original := '[project]\nname = "mine"\nversion = "1"\n[tool.uv]\n')
    assert "[[tool.uv.index]]" in cli(*INSTALL).succeeded().err
    assert project.read_text() == original
    cli(*INSTALL, "--write-pyproject").succeeded()
    assert f"{stocked.torch}/cpu" in project.read_text()


def test_without_a_suitable_python_the_official_link_is_given(cli, stocked, monkeypatch, tmp_path):
    monkeypatch.setattr("rlsetup.installer.destination._installed_python", lambda wanted: None)
    monkeypatch.setenv("UV_PYTHON_INSTALL_DIR", str(tmp_path / "pythons"))
    monkeypatch.setenv("UV_PYTHON_INSTALL_MIRROR", f"{stocked.url}/pythons")
    result = cli(*INSTALL)
    assert (result.status, result.json["error"]["id"]) == (1, "python-missing")
    assert "https://www.python.org/downloads/" in result.err
    assert any(request.path.startswith("/pythons/") for request in stocked.requests)


@pytest.mark.slow
def test_a_gpu_gets_its_cuda_build_and_verification_tells_the_truth(host, index):
    index.add_stack("2.14.1", ("cpu", "cu126", "cu130"))
    index.serve(host)
    driver.install(host, [GTX_1080], "581.29")
    result = host.rlsetup("install", "--yes", "--json")
    assert (result.status, result.json["plan"]["variant"], result.json["verified"]) == (1, "cu126", False), result
    assert list(host.folder.glob(".venv/**/torch-2.14.1+cu126.dist-info"))


@pytest.mark.slow
def test_a_failing_driver_query_stops_the_install(host, index):
    index.add_stack("2.14.1", ("cpu", "cu126"))
    index.serve(host)
    driver.install(host, behaviour="fails")
    result = host.rlsetup(*INSTALL)
    assert result.status == 1
    assert "driver" in result.json["error"]["message"] + result.json["error"]["hint"]
    assert not (host.folder / ".venv").exists()


def test_a_cpu_build_beside_a_gpu_is_never_silent(linux, index, here):
    index.add_stack("2.14.1", ("cpu", "cu126"))
    index.serve(linux)
    driver.install(linux, [GTX_1080], "581.29")
    assert "doesn't use the GPU" in linux.rlsetup(*INSTALL, "--cpu").succeeded().err
    assert stored_spec.cpu_was_chosen(here.root)
    assert linux.rlsetup(*INSTALL, env={"RLSETUP_TORCH_INDEX": "none"}).status == 1
    linux.rlsetup(*INSTALL).succeeded()
    assert (here.versions()["torch"], stored_spec.cpu_was_chosen(here.root)) == ("2.14.1+cu126", False)
