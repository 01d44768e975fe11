"""Every known issue: the general ones from the TOML files here, and a library's or vendor's from its `issues.toml`."""

from __future__ import annotations

import functools
import string
from pathlib import Path
from typing import Any

import tomli

from rlsetup.known_issues.model import Example, KnownIssue, Signature

_HERE = Path(__file__).parent
_RL = (
    "gymnasium|packages/gym/|/gym/{envs|core|wrappers|utils|spaces|vector}|gym.make|import gym"
    "|mujoco|torchrl|stable_baselines|dm_control|{/|.|[|-}rllib|tianshou|pettingzoo"
    "|env.step(|env.reset(|envs.step(|envs.reset(|GymEnv|VectorEnv|VecEnv|ParallelEnv"
    "|mlagents|unityagents|pybullet|robosuite|metaworld|d4rl|dmc2gym|dm-control|stable-baselines|/baselines/|spinningup"
    "|spinup|supersuit|minigrid|highway{_|-}env|atari|ale{_|-}py|nes{_|-}py|box2d|shimmy|isaacgym|envpool|vizdoom|cleanrl"
    "|gym{==|>=|<|[|-0.|0.|_notices}|install gym|from gym|reinforcement|dreamer|maddpg|mappo|pymarl|rlkit|finrl|d3rlpy"
    "|isaaclab|isaac.lab|rsl_rl|pysc2|{packages/|import }carla|{_|-}gym|gym{_|-}"
)
_WORDS = "{rl|drl|ppo|dqn|ddpg|td3|sac|a2c|a3c|marl|agent|agents|policy|train|trainer|reward|robot}"
_PACKAGE = (
    "{torch|pytorch|torchrl|tensordict|torchvision|torchaudio|mujoco|gymnasium|gym|glfw"
    "|stable_baselines3|stable-baselines3|dm_control|dm-control}"
)
# What `$NAME` stands for in a signature. These tell this stack's logs from others that share a few words.
_CONTEXTS = {
    "RL": _RL,
    "PACKAGE": _PACKAGE,
    "STACK": f"{_RL}|torch|tensordict|glfw",
    # Enough where any answer is right, and the only doubt is whether it is rlsetup's to give.
    "TRAINING": f"{_RL}|torch|tensordict|glfw|tensorflow|jaxlib|{{/|_|(|'|python}}{_WORDS}{{/|_|-|)|>|.py}}",
    "INSTALLER": "pip install|pip3 install|pip/_vendor|pip._vendor|pip/_internal|Could not install packages"
    "|Looking in indexes|Installing collected packages|uv pip|uv sync|uv add|uv run|conda install|conda create"
    f"|conda env|.whl|Collecting {_PACKAGE}|/simple/|Could not find a version",
    "WRAPPER": "{TimeLimit|OrderEnforcing|PassiveEnvChecker|RecordEpisodeStatistics|RecordVideo|Monitor|ClipAction"
    "|NormalizeObservation|NormalizeReward|TransformObservation|TransformReward|FlattenObservation|RescaleAction"
    "|FrameStackObservation|AtariPreprocessing|HumanRendering}",
    "BUILD_FAILED": "{Failed building wheel for|Could not build wheels for|Failed to build|Failed to build '}",
}


@functools.cache
def groups() -> dict[str, list[KnownIssue]]:
    """Where two issues match the same words, the earlier wins, so the general ones come last."""
    files = [*sorted(_HERE.parent.glob("*/*/issues.toml")), *sorted(_HERE.glob("*.toml"))]
    tables = (tomli.loads(file.read_text("utf-8")) for file in files)
    return {table.pop("group"): [_issue(id, **fields) for id, fields in table.items()] for table in tables}


@functools.cache
def by_id() -> dict[str, KnownIssue]:
    return {issue.id: issue for group in groups().values() for issue in group}


def get(id: str) -> KnownIssue:
    return by_id()[id]


def context(name: str) -> str:
    return _CONTEXTS[name]


def _issue(id: str, signatures: Any = (), example: Any = None, leads_to: Any = (), **texts: str) -> KnownIssue:
    parsed = tuple(Signature(**{key: _expanded(value) for key, value in one.items()}) for one in signatures)
    return KnownIssue(id, **texts, signatures=parsed, example=example and Example(**example), leads_to=tuple(leads_to))


def _expanded(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_expanded, value))
    return string.Template(value).safe_substitute(_CONTEXTS) if isinstance(value, str) else value
