"""`--with` and `--without`, with the real uv and stand-in wheels."""

import json

import pytest

from rlsetup.environment import stored_spec
from rlsetup.model.spec import EnvironmentSpec
from tests.lab.environments import Environment
from tests.lab.snapshots import snapshot
from tests.lab.wheels import build_wheel

PASCAL = [{"name": "NVIDIA GeForce GTX 1080", "compute_capability": "6.1"}]


@pytest.fixture
def index(index, monkeypatch):
    index.add_stack("2.14.1", ("cpu", "cu126"))
    index.add("mujoco", "3.10.0", requires=["numpy"])
    index.add("gymnasium", "1.2.3")
    index.add("stable-baselines3", "2.8.0", requires=["torch>=2.3", "gymnasium<1.3"])
    index.add("stable-baselines3", "2.9.2", requires=["torch>=2.8", "gymnasium<2"])
    return index.serve_here(monkeypatch)


@pytest.fixture
def install(cli, index):
    def run(*names, flags=()):
        return cli("install", "--yes", "--no-verify", "--json", *(f"--with={name}" for name in names), *flags)

    return run


@pytest.fixture
def here(native):
    return native.venv(".venv")


@pytest.fixture
def plan_for(install, tmp_path):
    def run(*names, flags=(), **machine):
        basis = {"os": "windows", "arch": "x86_64", "python": "3.12", "driver": None, "gpus": []}
        (tmp_path / "pc.json").write_text(json.dumps(basis | machine))
        return install(*names, flags=("--dry-run", "--machine", "pc.json", *flags))

    return run


def test_an_add_on_takes_the_release_that_accepts_the_gpus_torch(index, plan_for):
    index.add_torch("2.7.1", "cu118")
    index.add("torch", "2.16.0")
    index.add("torchrl", "0.8.1", requires=["torch", "tensordict"])
    index.add("tensordict", "0.8.3")
    packages = plan_for("sb3", gpus=PASCAL, driver="472.12").succeeded().json["plan"]["packages"]
    chosen = [packages[name] for name in ("torch", "stable-baselines3", "gymnasium", "mujoco")]
    assert chosen == ["2.7.1+cu118", "2.8.0", "1.2.3", "3.10.0"]

    refused = plan_for("stable-baselines3>=2.9", gpus=PASCAL, driver="472.12")
    assert refused.status == 1 and "torch>=2.8" in refused.err and "2.7.1+cu118" in refused.err


def test_mujoco_gives_way_rather_than_a_package_going_back_to_an_ancient_release(index, install, here):
    index.add("metaworld", "3.0.0", requires=["mujoco"])
    index.add("metaworld", "3.1.2", requires=["mujoco==3.10.0"])
    install().succeeded()
    install("metaworld").succeeded()
    assert {"metaworld": "3.1.2", "mujoco": "3.10.0"}.items() <= here.versions().items()


def test_an_ancient_release_of_an_add_on_is_no_success(index, install, here):
    index.add("moviepy", "0.2.3")
    index.add("moviepy", "2.2.1", requires=["pillow<12"])
    index.add("pygame-ce", "2.5.9")
    refused = install("video")
    assert (refused.status, here.versions()) == (1, {}) and "pillow<12" in refused.err


def test_a_limit_that_clashes_is_named_with_the_other(index, install):
    index.add("gymnasium-robotics", "1.4.2", requires=["mujoco"])
    refused = install("robotics", "mujoco>=4")
    assert (refused.status, refused.json["error"]["id"]) == (1, "no-matching-distribution")
    assert "robotics needs mujoco<3.12" in refused.err and "--with needs mujoco>=4" in refused.err


def test_going_down_from_mujoco_4_and_back_leaves_no_stray_parts(index, install, cli, here):
    parts = ["mujoco-core", "mujoco-studio", "mujoco-studio-wasm"]
    index.add("mujoco", "4.2.1", requires=parts)
    for part in parts:
        index.add(part, "4.2.1", files={f"mujoco/{part}.dll": ""})
    index.add("gymnasium-robotics", "1.4.2", requires=["mujoco"])
    install().succeeded()
    before = snapshot(here.root)
    install("robotics").succeeded()
    assert {name: version for name, version in here.versions().items() if "mujoco" in name} == {"mujoco": "3.10.0"}
    cli("install", "--undo", "--yes").succeeded()
    assert (snapshot(here.root), stored_spec.load(here.root)) == (before, EnvironmentSpec(variant="cpu"))


def test_a_package_that_needs_torchvision_gets_the_one_from_torchs_index(index, plan_for):
    index.add("timm", "1.0", requires=["torchvision"])
    index.add("torchvision", "0.29.1")
    index.add("torchvision", "0.29.1+cu126", variant="cu126")
    for name in ("timm", "torchvision"):
        packages = plan_for(name, gpus=PASCAL, driver="581.29").succeeded().json["plan"]["packages"]
        assert (packages["torch"], packages["torchvision"]) == ("2.14.1+cu126", "0.29.1+cu126")


def test_dm_control_does_without_labmaze_where_that_has_no_wheel(index, plan_for):
    index.add("dm-control", "0.0.3")
    index.add("dm-control", "1.0.54", requires=["mujoco>=4.2.0", "labmaze"])
    index.add("shimmy", "2.1.0")
    assert plan_for("dm_control", python="3.13").succeeded().json["plan"]["packages"]["dm-control"] == "1.0.54"
    assert plan_for("dm-control", python="3.12").status == 1


def test_an_add_on_without_wheels_for_this_python_is_refused_and_the_tables_alone_list_the_others(plan_for):
    refused = plan_for("tianshou", python="3.10", flags=["--offline"])
    assert refused.status == 1 and ">=3.11" in refused.json["error"]["message"]
    assert plan_for("sb3", flags=["--offline"]).succeeded().json["plan"]["packages"]["stable-baselines3"] == ">=2"


def test_a_shared_folder_ends_with_one_owner(index, install, here, native):
    for name in ("pygame", "pygame-ce"):
        index.add(name, "2.6", files={"pygame/core.py": name})
    index.add("box2d", "2.3.10")
    here.install(build_wheel(native.folder, "pygame", "2.5", files={"pygame/core.py": "pygame"}))

    def owners():
        return [name for name in here.versions() if "pygame" in name]

    assert install("box2d").succeeded().json["plan"]["packages"]["pygame"] == "2.5"
    assert owners() == ["pygame"]
    install("pygame-ce").succeeded()
    assert (owners(), (here.site_packages / "pygame/core.py").read_text()) == (["pygame-ce"], "pygame-ce")


def test_what_was_asked_for_is_remembered_locked_and_missed(index, install, cli, here, native):
    index.add("wandb", "0.32")
    install("sb3", "wandb>=0.17").succeeded()
    index.requests.clear()
    again = install().succeeded().json
    assert (again["plan"]["packages"]["wandb"], again["changes"]["added"], index.requests) == ("0.32", {}, [])

    install(flags=["--from", here.root, "--env", "twin"]).succeeded()
    twin = Environment(native, native.folder / "twin", here.series)
    assert (twin.versions(), stored_spec.load(twin.root)) == (here.versions(), stored_spec.load(here.root))

    assert "stable-baselines3" in cli("report").succeeded().out
    here.uninstall("stable-baselines3", "wandb")
    missing = [found["summary"] for found in cli("doctor", "--json").json["findings"] if found["id"] == "extra-missing"]
    assert [summary.split()[0] for summary in missing] == ["wandb", "stable-baselines3"]
    assert install(flags=["--without=sb3", "--without=wandb"]).succeeded().json["changes"]["added"] == {}
    assert stored_spec.load(here.root) == EnvironmentSpec(variant="cpu")


def test_without_torchrl_the_newest_torch_is_not_held_back(index, install, here):
    index.add_torch("2.13.0", "cpu")
    index.add_torch("2.9.1", "cpu")
    index.add("torchrl", "0.10.1", requires=["torch", "tensordict"])
    index.add("tensordict", "0.10.0")
    limit = ["torch<2.14"]
    assert install(*limit, flags=["--dry-run"]).succeeded().json["plan"]["packages"]["torch"] == "2.9.1+cpu"
    install(*limit, flags=["--without", "torchrl"]).succeeded()
    install().succeeded()
    assert (here.versions()["torch"], "torchrl" in here.versions()) == ("2.13.0+cpu", False)


@pytest.mark.parametrize(
    "flag", ["--with=-e .", "--with=a @ https://x.test/t/s3cret/a.whl", "--without=torch", "--with="]
)
def test_what_is_no_requirement_is_refused(cli, flag):
    refused = cli("install", "--dry-run", "--offline", flag)
    assert (refused.status, "s3cret" in refused.text) == (2, False)


@pytest.mark.parametrize("cpu_chosen", [False, True])
def test_an_environment_from_before_specs_has_its_spec_read_from_the_lock(tmp_path, cpu_chosen):
    table = 'version = 1\nvariant = "cu126"\nprofile = "legacy"\ncpu-beside-gpu = false\n'
    (tmp_path / "pylock.toml").write_text(f"[tool.other]\n{table}")
    assert stored_spec.load(tmp_path) is None
    (tmp_path / "pylock.toml").write_text(f"[tool.rlsetup]\n{table}")
    if cpu_chosen:
        (tmp_path / ".rlsetup").mkdir()
        (tmp_path / ".rlsetup/cpu-choice.json").write_text('{"version": 1, "build": "cpu"}')
    variant = "cpu" if cpu_chosen else "cu126"
    assert stored_spec.load(tmp_path) == EnvironmentSpec(profile="legacy", variant=variant, cpu_beside_gpu=cpu_chosen)
