"""`run --fix --yes` with the real packages on Windows Python."""

import json
from pathlib import Path

import pytest

from rlsetup.environment import stored_spec
from rlsetup.model.spec import EnvironmentSpec

CASES = json.loads(Path(__file__).with_name("broken-environments.json").read_text("utf-8"))["cases"]
SCRIPTS = {
    "tqdm and tyro": """
import gymnasium as gym, torch, tqdm, tyro
def main(steps: int = 50):
    env, policy = gym.make("InvertedPendulum-v5"), torch.nn.Linear(4, 1)
    for _ in tqdm.trange(steps):
        policy(torch.as_tensor(env.reset()[0]).float()).sum().backward()
tyro.cli(main)
""",
    "LunarLander with a video": """
import glob
import gymnasium as gym
from stable_baselines3 import PPO
env = gym.wrappers.RecordVideo(gym.make("LunarLander-v3", render_mode="rgb_array"), "videos")
PPO("MlpPolicy", env, n_steps=128).learn(128, progress_bar=True)
env.close()
assert glob.glob("videos/*.mp4")
""",
    "Pong": """
import ale_py
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.vec_env import VecFrameStack
PPO("CnnPolicy", VecFrameStack(make_atari_env("PongNoFrameskip-v4"), 4), n_steps=64, n_epochs=1).learn(64)
""",
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_broken_environment_is_named_and_cured_where_packages_can(windows, case):
    env = windows.venv(series=case["python"]).install(*case["install"][0], dependencies=True)
    for forced in case["install"][1:]:
        env.uninstall(*(line.partition("=")[0] for line in forced)).install(*forced)
    before = env.versions()
    (windows.folder / "train.py").write_text(case["script"])
    result = windows.rlsetup("run", "--fix", "--yes", "--python", env.root, "train.py")
    assert case["id"] in result.err, result
    is_curable = case["kind"] == "packages"
    assert (result.status == 0, env.versions() != before) == (is_curable, is_curable), result


@pytest.mark.parametrize("name", SCRIPTS)
def test_one_command_gets_a_script_to_train_in_a_default_environment(windows, name):
    env = windows.clone()
    stored_spec.path_in(env.root).parent.mkdir(exist_ok=True)
    stored_spec.path_in(env.root).write_bytes(stored_spec.render(EnvironmentSpec(variant="cpu")))
    before = env.versions()
    (windows.folder / "train.py").write_text(SCRIPTS[name])
    result = windows.rlsetup("run", "--fix", "--yes", "--python", env.root, "train.py").succeeded()
    stack = ("torch", "torchrl", "mujoco", "gymnasium")
    assert [env.versions()[name] for name in stack] == [before[name] for name in stack]
    assert "Repaired" in result.err
