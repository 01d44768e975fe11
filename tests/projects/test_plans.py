"""Plans for projects, from the tables alone."""

import json
import os

import pytest
from packaging.specifiers import SpecifierSet

from rlsetup.indexes import mirrors, uv
from rlsetup.projects import scripts
from tests.lab.projects import unresolved, used_for, write

OLD = "import gym\nenv = gym.make('CartPole-v1')\nobs, reward, done, info = env.step(0)\n"
NEW = "import gymnasium\nenv = gymnasium.make('CartPole-v1')\na, b, c, d, e = env.step(0)\n"
RTX_3060 = {"driver": "591.44", "gpus": [{"name": "NVIDIA GeForce RTX 3060", "compute_capability": "8.6"}]}
RTX_5070 = {"driver": "591.44", "gpus": [{"name": "NVIDIA GeForce RTX 5070", "compute_capability": "12.0"}]}


@pytest.fixture
def plan_for(cli, tmp_path):
    def run(files, *flags, scope="", **machine):
        (tmp_path / "pc.json").write_text(
            json.dumps({"os": "windows", "arch": "x86_64", "python": "3.12", "gpus": [], **machine})
        )
        where = write(tmp_path / "repo", files) / scope
        flags = ("--dry-run", "--offline", "--json", "--machine", "pc.json", *flags)
        return cli("install", "--project", where, *flags).succeeded().json["plan"]

    return run


def allows(plan, name, version):
    limit = plan["packages"][name]
    return limit == "*" or version in SpecifierSet(limit)


def test_only_what_the_code_needs_is_installed(plan_for):
    script = """
        import os, cv2, yaml, helper, frobnicate
        try:
            import pybullet_envs
        except ImportError:
            pass
        if os.environ.get("TRACK"):
            import wandb
        def plot():
            import matplotlib.pyplot
    """
    plan = plan_for({"train.py": script, "helper.py": "import numpy", "tests/test_it.py": "import pytest"})
    assert plan["packages"].keys() == {"opencv-python", "pyyaml", "numpy", "matplotlib"}
    assert list(unresolved(plan)) == ["frobnicate"]


def test_a_file_far_away_does_not_hide_a_package_but_one_beside_the_script_does(plan_for):
    files = {"train.py": "import envs.crafter, tqdm", "envs/crafter.py": "import crafter", "tqdm.py": ""}
    assert list(plan_for(files)["packages"]) == ["crafter"]


@pytest.mark.parametrize(
    "code, name, works, fails",
    [
        (OLD, "gym", "0.23.1", "0.25.2"),
        (OLD.replace("v1'", "v1', render_mode='human'"), "gym", "0.25.2", "0.23.1"),
        ("import gym\nenv.seed(1)", "gym", "0.23.1", "0.26.2"),
        (OLD.replace("done", "terminated, truncated"), "gym", "0.26.2", "0.25.2"),
        (OLD.replace("CartPole-v1", "Pendulum-v0"), "gym", "0.19.0", "0.21.0"),
        ("from gym import wrappers\nwrappers.Monitor(env)", "gym", "0.21.0", "0.23.1"),
        ("import numpy as np\nnp.float(1)", "numpy", "1.23.5", "1.24.4"),
        (NEW + "if 'final_info' in infos: pass", "gymnasium", "0.29.1", "1.0.0"),
        (NEW.replace("CartPole-v1", "LunarLander-v3"), "gymnasium", "1.1.1", "0.29.1"),
        (OLD + "import stable_baselines3", "stable-baselines3", "1.8.0", "2.0.0"),
        ("from moviepy.editor import ImageSequenceClip", "moviepy", "1.0.3", "2.0.0"),
        (OLD.replace("CartPole-v1", "Walker2d-v2"), "mujoco", "2.3.3", "2.3.7"),
    ],
)
def test_the_code_tells_its_releases(plan_for, code, name, works, fails):
    plan = plan_for({"train.py": code})
    assert allows(plan, name, works) and not allows(plan, name, fails)


def test_an_archives_file_times_date_it(plan_for, tmp_path):
    os.utime(write(tmp_path / "repo", {"train.py": NEW}) / "train.py", (0, 1_700_000_000))
    plan = plan_for({})
    assert "2023-11" in plan["reasons"][0] and not allows(plan, "gymnasium", "1.0.0")


def test_the_code_wins_over_a_pin(plan_for):
    plan = plan_for({"train.py": OLD, "requirements.txt": "gym==0.26.2"})
    [change] = plan["substitutions"]
    assert not allows(plan, "gym", "0.26.2") and change["changes_results"] and "train.py" in change["reason"]


def test_code_that_serves_both_apis_contradicts_no_pin(plan_for):
    code = "import gym\ntry:\n    env.seed(1)\nexcept AttributeError:\n    env.reset(seed=1)"
    assert plan_for({"train.py": code, "requirements.txt": "gym==0.26.2"})["substitutions"] == []


@pytest.mark.parametrize(
    "pin, machine, torch, python",
    [
        ("torch==1.8.1+cu111", RTX_3060, "1.8.1+cu111", "3.9"),
        ("torch==1.8.1", RTX_5070, "2.7.0+cu128", "3.9"),
        ("torch==1.11.0+cu113", {}, "1.11.0+cpu", "3.9"),
        ("torch==1.4.0", {}, "1.7.1+cpu", "3.9"),
        ("torch==2.4.0", {}, "2.4.1+cpu", "3.12"),
        ("torch==2.5.0.dev20240801", {}, "2.5.0+cpu", "3.12"),
        ("torchvision==0.14.1", {}, "1.13.1+cpu", "3.10"),
    ],
)
def test_torch_is_the_nearest_that_runs(plan_for, pin, machine, torch, python):
    plan = plan_for({"train.py": "import torch", "requirements.txt": pin}, **machine)
    assert (plan["packages"]["torch"], plan["python"]) == (torch, python)
    assert "torchrl" not in plan["packages"]
    if pin.startswith("torch="):
        assert used_for(plan) == ({} if pin == f"torch=={torch}" else {pin: f"torch=={torch}"})


def test_a_linux_freeze_loses_its_linux(plan_for):
    linux = [
        "nvidia-cublas-cu12==12.1.3.1",
        "triton==2.1.0",
        "uvloop==0.19.0",
        "pkg_resources==0.0.0",
        "mujoco-py==2.1",
    ]
    plan = plan_for({"train.py": "import numpy", "requirements.txt": "\n".join([*linux, "box2d-py==2.3.5", "numpy"])})
    assert used_for(plan) == {**dict.fromkeys(linux), "box2d-py==2.3.5": "box2d"}
    assert plan["packages"].keys() == {"numpy", "box2d"} and plan["unresolved"] == []


def test_a_conda_name_is_never_guessed_to_be_on_the_index(plan_for):
    plan = plan_for({"train.py": "import torch", "environment.yml": "dependencies: [glew, pytorch=2.4.1, scipy]"})
    assert plan["packages"] == {"torch": "2.4.1+cpu", "scipy": "*"}


@pytest.mark.parametrize(
    "module, answer",
    [
        ("isaacgym", "Isaac Lab"),
        ("d4rl", "Minari"),
        ("roboschool", "Python 3.7"),
        ("mujoco_py", "WSL"),
        ("fcntl", "WSL"),
    ],
)
def test_what_cannot_work_gets_a_plain_answer(plan_for, module, answer):
    plan = plan_for({"train.py": f"import numpy, {module}"})
    [reason] = unresolved(plan).values()
    assert answer in reason and list(plan["packages"]) == ["numpy"]


def test_a_collection_is_planned_for_most_and_points_to_the_rest(plan_for):
    files = {"a/dqn.py": OLD, "b/ppo.py": OLD, "c/sac.py": OLD.replace("done", "terminated, truncated")}
    plan = plan_for(files)
    assert allows(plan, "gym", "0.23.1") and "--project on its own: c/sac.py" in plan["warnings"][-1]
    assert allows(plan_for({}, scope="c/sac.py"), "gym", "0.26.2")


def test_a_script_gets_its_extra_and_the_repository_does_not(plan_for):
    manifest = '[project]\nname = "x"\ndependencies = ["numpy"]\noptional-dependencies.jax = ["flax==0.6.8"]'
    assert (
        "flax" not in plan_for({"pyproject.toml": manifest, "train.py": "", "algos/ppo.py": "import flax"})["packages"]
    )
    assert plan_for({}, scope="algos/ppo.py")["packages"] == {"flax": "==0.6.8", "numpy": "*"}


def test_a_notebook_is_read_past_its_magics(plan_for):
    plan = plan_for({"第1章.ipynb": ["%matplotlib inline\nimport gym", "no python here!", "!pip install gym==0.18.3"]})
    assert allows(plan, "gym", "0.18.3")
    assert "ipykernel" in plan["packages"] and not allows(plan, "gym", "0.19.0")


def test_with_overrules_the_code_and_without_drops(plan_for):
    plan = plan_for({"train.py": OLD + "import tqdm"}, "--with", "gym==0.26.2", "--without", "tqdm")
    assert plan["packages"] == {"gym": "==0.26.2"}


def test_the_authors_public_sources_give_way_to_the_users_own(plan_for):
    named = [uv.default_index(), mirrors.named("tuna").index, f"{mirrors.PYTORCH}/cu113", "https://example.org/simple"]
    plan = plan_for({"train.py": "", "requirements.txt": "\n".join(f"--extra-index-url {url}" for url in named)})
    assert ["is used" in line for line in plan["reasons"][1:]] == [False, False, False, True]


def test_with_brings_a_part_of_the_default_stack(plan_for):
    assert plan_for({"train.py": ""}, "--with", "mujoco")["packages"].keys() == {"mujoco"}


def test_the_authors_own_package_is_not_taken_from_the_index(plan_for):
    lines = "ourlab @ file:///home/ana/ourlab\nentrypoints @ file:///tmp/build/80754af9/entrypoints_1649926439650/work"
    plan = plan_for({"train.py": "import ourlab", "requirements.txt": lines})
    assert list(plan["packages"]) == ["entrypoints"] and "ourlab" in unresolved(plan)


def test_an_environment_of_another_python_is_pointed_out(cli, native, tmp_path):
    native.venv(".venv")
    write(tmp_path, {"train.py": "import gym", "README.md": "Python 3.8"})
    assert "suits 3.8" in cli("install", "--project", ".", "--dry-run", "--offline").succeeded().out


def test_a_script_that_cannot_be_read_is_named(plan_for):
    plan = plan_for({"train.py": "import numpy, old", "old.py": "import scipy\nprint 'x'"})
    assert list(unresolved(plan)) == ["old.py"] and "1 of 2" in plan["reasons"][0]


def test_a_course_of_subprojects_starts_with_a_script_and_not_with_colab(plan_for):
    files = {"hw1/requirements.txt": "tqdm", "hw1/run.ipynb": ["import google.colab, gym"], "hw1/run.py": "import tqdm"}
    plan = plan_for(files | {"hw2/requirements.txt": "scipy", "hw2/run.py": "import scipy"})
    assert "hw1/run.py" in plan["sources"] and "scipy" not in plan["packages"] and "hw2" in plan["warnings"][-1]


def test_a_venv_is_passed_by_and_a_limit_is_told(plan_for, monkeypatch):
    monkeypatch.setattr(scripts, "MOST_CODE", 20)
    files = {"main.py": "import deep.a.b, numpy", "deep/a/b.py": "import tqdm", "deep/c.py": "import scipy"}
    plan = plan_for(files | {"env/pyvenv.cfg": "", "env/x.py": "import flask"})
    assert plan["packages"].keys() == {"numpy", "tqdm"} and "2 of 3" in plan["reasons"][0]


@pytest.mark.parametrize("arguments", [["gone"], ["."], ["data.csv"], ["bad.py"], ["ok/train.py", "--profile=legacy"]])
def test_bad_input_is_refused(cli, tmp_path, arguments):
    folder = write(tmp_path / "empty", {"data.csv": "1,2"})
    write(folder, {"bad.py": "print 'x'"} if arguments == ["bad.py"] else {"ok/train.py": ""} if arguments[1:] else {})
    assert cli("install", "--project", folder / arguments[0], *arguments[1:], "--dry-run", "--offline").status == 2


def test_a_plain_install_mentions_the_option(cli, tmp_path):
    assert "--project" not in cli("install", "--dry-run", "--offline").succeeded().out
    write(tmp_path, {"requirements.txt": "gym"})
    assert "--project ." in cli("install", "--dry-run", "--offline").succeeded().out
