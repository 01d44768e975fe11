"""Every setting of a run, with its default, its meaning and the values that it takes. Needs only Python."""

from __future__ import annotations

import difflib
import math
from dataclasses import dataclass, field, fields, replace
from typing import Any, Callable, Mapping


@dataclass(frozen=True)
class Rule:
    """`parse` turns text or a value into a setting, and raises ValueError for anything but what `allowed` shows."""

    allowed: str
    parse: Callable[[Any], Any]


class InputError(ValueError):
    """A request that can't be met. Its message says all, whereas any other exception deserves its traceback."""


class UnknownSettingError(InputError):
    def __init__(self, name: str) -> None:
        self.name = name
        self.nearest = next(iter(difflib.get_close_matches(_ALIASES.get(name, name).lower(), NAMES, n=1)), None)
        super().__init__(f"There is no setting {name!r}." + (f" Did you mean {self.nearest!r}?" * bool(self.nearest)))


class BadValueError(InputError):
    def __init__(self, name: str, value: object, allowed: str) -> None:
        self.name, self.value, self.allowed = name, value, allowed
        super().__init__(f"{name} can't be {value!r}. It takes: {allowed}")


def _number(low: float = -math.inf, high: float = math.inf) -> Rule:
    def parse(value: object) -> float:
        number = float(str(value))  # Through text, which refuses True and accepts the 1e-3 that YAML leaves a string.
        if not (math.isfinite(number) and low <= number <= high):
            raise ValueError
        return number

    return Rule(f"{low:g} ... {high:g}", parse)


def _whole(low: int, high: int) -> Rule:
    def parse(value: object) -> int:
        number = _number(low, high).parse(value)
        if number != int(number):
            raise ValueError
        return int(number)

    return Rule(f"{low}, {low + 1} ... {high}", parse)


def _one_of(choices: Mapping[str, object], allowed: str = "") -> Rule:
    def parse(value: object) -> object:
        if str(value).lower() not in choices:
            raise ValueError
        return choices[str(value).lower()]

    return Rule(allowed or " | ".join(choices), parse)


def _words(*words: str) -> Rule:
    return _one_of({word: word for word in words})


def _parse_sizes(value: object) -> tuple[int, ...]:
    sizes = value if isinstance(value, (list, tuple)) else str(value).strip("[]()").replace(",", " ").split()
    if not 1 <= len(sizes) <= 16:
        raise ValueError
    return tuple(map(_whole(1, 8192).parse, sizes))


def _parse_name(value: object) -> str:
    if not (isinstance(value, str) and value.isprintable() and 0 < len(value.strip()) <= 200):
        raise ValueError
    return value.strip()


def _parse_threshold(value: object) -> float | None:
    return None if value in (None, "null") else float(_number().parse(value))


_SWITCH = _one_of({"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}, "true | false")
_SIZES = Rule("[32, 32] | [256, 256, 128] | ...", _parse_sizes)
_THRESHOLD = Rule("950 | -100 | ... | null", _parse_threshold)
_TASK = Rule("InvertedPendulum | CartPole-v1 | ...", _parse_name)


def _setting(default: object, rule: Rule, meaning: str) -> Any:
    return field(default=default, metadata={"rule": rule, "meaning": meaning})


@dataclass(frozen=True)
class Settings:
    """The defaults solve InvertedPendulum in a few thousand steps."""

    task: str = _setting("InvertedPendulum", _TASK, "A Gymnasium id; without a version, the newest one installed")
    target_return: float | None = _setting(None, _THRESHOLD, "The reward threshold; null is the task's own")
    seed: int = _setting(0, _whole(0, 2**32 - 1), "The same seed gives the same result on a CPU")
    max_steps: int = _setting(40_960, _whole(1, 10**9), "The budget of environment steps, rounded up to whole updates")
    early_stop: bool = _setting(True, _SWITCH, "Stop at the first evaluation that reaches the reward threshold")
    eval_every: int = _setting(0, _whole(0, 10**9), "Steps between evaluations; with 0, one follows each update")

    num_envs: int = _setting(8, _whole(1, 1024), "Environments that are stepped side by side")
    rollout_steps: int = _setting(64, _whole(2, 10**6), "Steps in each environment for one update")
    normalize_observations: bool = _setting(True, _SWITCH, "Centre observations, and scale them to about 1")
    scale_rewards: bool = _setting(True, _SWITCH, "Divide rewards by the deviation of the discounted return")
    gamma: float = _setting(0.99, _number(0, 1), "The discount on later rewards")
    gae_lambda: float = _setting(0.95, _number(0, 1), "Advantages trust the critic at 0 and the rewards at 1")

    hidden_sizes: tuple[int, ...] = _setting((32, 32), _SIZES, "Tanh layers of the policy, and of the critic")
    log_std_init: float = _setting(0.0, _number(-10, 2), "The logarithm of the action noise at the start")
    log_std: str = _setting("parameter", _words("parameter", "head"), "One noise for all states, or a network head")

    learning_rate: float = _setting(1e-2, _number(0, 1e30), "Adam's step size")
    lr_schedule: str = _setting("constant", _words("constant", "linear", "step"), "constant, linear (to 0) or step")
    lr_step_updates: int = _setting(30, _whole(1, 10**9), "The step schedule lowers the rate after this many updates")
    lr_step_factor: float = _setting(0.1, _number(0, 1), "The step schedule multiplies the rate by this")
    epochs: int = _setting(6, _whole(1, 1000), "Passes over each rollout")
    minibatch_size: int = _setting(256, _whole(1, 10**9), "Steps in one gradient step, at most")
    clip_ratio: float = _setting(0.2, _number(0.001, 0.999), "How far one update may move an action's probability")
    target_kl: float = _setting(0.0, _number(0), "End an update's epochs once the KL is above this; 0 is off")
    value_coef: float = _setting(0.5, _number(0), "The weight of the critic's loss")
    entropy_coef: float = _setting(0.0, _number(), "The reward for keeping actions varied")
    max_grad_norm: float = _setting(0.5, _number(0), "Clip gradients to this norm; 0 is off")
    amp: bool = _setting(False, _SWITCH, "Mixed precision: float16 with loss scaling on CUDA, bfloat16 on a CPU")

    def changed(self, changes: Mapping[str, object]) -> Settings:
        """A copy with these changes, each checked by `parse`."""
        return replace(self, **{name: parse(name, value) for name, value in changes.items()})

    @property
    def reward_threshold(self) -> float:
        """Without a threshold, no return passes."""
        return math.inf if self.target_return is None else self.target_return

    def learning_rate_at(self, updates_done: int) -> float:
        if self.lr_schedule == "linear":
            return self.learning_rate * max(0.0, 1 - updates_done * self.num_envs * self.rollout_steps / self.max_steps)
        if self.lr_schedule == "step":
            return self.learning_rate * self.lr_step_factor ** (updates_done // self.lr_step_updates)
        return self.learning_rate


_RULES: dict[str, Rule] = {setting.name: setting.metadata["rule"] for setting in fields(Settings)}
_ALIASES = {"lr": "learning_rate", "env": "task", "total_timesteps": "max_steps", "n_steps": "rollout_steps"}
NAMES = tuple(_RULES)


def parse(name: str, value: object) -> Any:
    """One setting's value, from text or from what YAML or JSON made of it."""
    if name not in _RULES:
        raise UnknownSettingError(str(name))
    try:
        return _RULES[name].parse(value)
    except ValueError:
        raise BadValueError(name, value, _RULES[name].allowed) from None


def layered(*layers: Mapping[str, object]) -> dict[str, object]:
    """Later layers override earlier ones. But a threshold that was given with one task isn't applied to another."""
    merged: dict[str, object] = {}
    for layer in layers:
        if "task" in merged and "task" in layer and not same_task(str(merged["task"]), str(layer["task"])):
            merged.pop("target_return", None)
        merged.update(layer)
    return merged


def same_task(one: str, other: str) -> bool:
    """`CartPole` is the same as `cartpole-v1`, but `CartPole-v0` is not."""
    shorter, longer = sorted((one.lower(), other.lower()), key=len)
    return shorter in (longer, longer.rpartition("-v")[0])
