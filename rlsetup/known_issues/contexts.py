"""Phrases that several kinds use to tell this stack's logs from others that share a few words."""

PACKAGE = (
    "{torch|pytorch|torchrl|tensordict|torchvision|torchaudio|mujoco|gymnasium|gym|glfw"
    "|stable_baselines3|stable-baselines3|dm_control|dm-control}"
)
RL = (
    "gymnasium|packages/gym/|/gym/{envs|core|wrappers|utils|spaces|vector}|gym.make|import gym"
    "|mujoco|torchrl|stable_baselines|dm_control|rllib|tianshou|pettingzoo"
    "|env.step(|env.reset(|envs.step(|envs.reset(|GymEnv|VectorEnv|VecEnv|ParallelEnv"
)
STACK = f"{RL}|torch|tensordict|glfw"
INSTALLER = (
    "pip install|pip3 install|pip/_vendor|pip._vendor|pip/_internal|Could not install packages|Looking in indexes"
    "|Installing collected packages|uv pip|uv sync|uv add|uv run|conda install|conda create|conda env|.whl"
    f"|Collecting {PACKAGE}|/simple/|Could not find a version"
)
BUILD_FAILED = "{Failed building wheel for|Could not build wheels for|Failed to build|Failed to build '}"

AFTER_A_FAILED_INSTALL = ("torch-missing", "extra-missing", "no-matching-distribution")
