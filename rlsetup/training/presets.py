"""The tasks that have a reward threshold, and the settings that reach it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.training import settings
from rlsetup.training.settings import Settings

Preset = Literal["fast", "guide"]


@dataclass(frozen=True)
class Task:
    reward_threshold: float
    """The `reward_threshold` that Gymnasium registers."""
    best_return: float
    """No episode earns more."""
    changes: Mapping[Preset, Mapping[str, object]] = field(default_factory=dict)
    """Where this task departs from each preset."""


PRESETS: Mapping[Preset, Mapping[str, object]] = {
    "fast": {},
    # The settings of a widely followed Windows tutorial, which leaves the epochs open.
    "guide": {
        "learning_rate": 1.7e-4,
        "lr_schedule": "step",
        "num_envs": 1,
        "rollout_steps": 1000,
        "minibatch_size": 128,
        "epochs": 10,
        "gamma": 0.98,
        "hidden_sizes": (128, 128, 128),
        "log_std": "head",
        "scale_rewards": False,
        "max_steps": 100_000,
    },
}

TASKS: Mapping[str, Task] = {
    "InvertedPendulum": Task(950, 1000),
    "InvertedDoublePendulum": Task(
        9100,
        9360,
        {
            "fast": {"learning_rate": 3e-3, "epochs": 8, "log_std_init": -1, "max_steps": 204_800},
            "guide": {
                "learning_rate": 1.4e-4,
                "minibatch_size": 256,
                "gamma": 0.99,
                "gae_lambda": 0.97,
                "hidden_sizes": (256, 256),
                "max_steps": 300_000,
            },
        },
    ),
    "CartPole": Task(475, 500, {"fast": {"max_steps": 61_440}}),
}

# Nothing is tuned for other tasks, so they get a gentler rate and more time.
_OTHER_TASKS: Mapping[Preset, Mapping[str, object]] = {"fast": {"learning_rate": 1e-3, "max_steps": 204_800}}
_SHORTER_EPISODES = ("cartpole-v0",)


def known_task(task: str) -> Task | None:
    """The entry for a name such as `CartPole`, or for an id such as `CartPole-v1`."""
    name = re.sub(r"-v\d+$", "", task.lower())
    entries = (entry for known, entry in TASKS.items() if known.lower() == name)
    return None if task.lower() in _SHORTER_EPISODES else next(entries, None)


def resolve(preset: Preset, changes: Mapping[str, object]) -> Settings:
    """The preset as it is for the task, and then the user's changes."""
    # A `target_return` of null, as in a project's config file, leaves the threshold to the task.
    changes = {name: value for name, value in settings.checked(changes).items() if value is not None}
    name = str(changes.get("task", Settings.task))
    if task := known_task(name):
        for_task = {"target_return": task.reward_threshold, **task.changes.get(preset, {})}
    elif "target_return" in changes:
        for_task = dict(_OTHER_TASKS.get(preset, {}))
    else:
        raise _without_reward_threshold(name)
    return Settings().changed({**PRESETS[preset], **for_task, **changes})


def always_passes(chosen: Settings) -> bool:
    """Whether these are the settings that benchmarks/seeds.py shows to pass on a healthy stack, whatever the seed."""
    return bool(known_task(chosen.task)) and chosen == resolve("fast", {"task": chosen.task, "seed": chosen.seed})


def _without_reward_threshold(name: str) -> BadInput:
    nearest = difflib.get_close_matches(name, TASKS, n=1, cutoff=0.85)
    hint = _("Give one with --target-return, or choose from: {tasks}").format(tasks=", ".join(nearest or TASKS))
    return BadInput(_("rlsetup has no reward threshold for the task {task}.").format(task=name), hint)
