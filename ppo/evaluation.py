"""How good the policy is without its noise, on environments that training never touches."""

from __future__ import annotations

import math
from typing import Iterator

import numpy as np

from . import environments
from .agent import Agent
from .environments import Env
from .settings import Settings

EPISODES = 10
_SEED_OFFSET = 2**32  # Above every training seed.


class Evaluator:
    def __init__(self, agent: Agent, settings: Settings, best_return: float = math.inf) -> None:
        """`best_return` is the most that one episode can earn; knowing it ends hopeless evaluations sooner."""
        self._agent, self._settings, self._best_return = agent, settings, best_return
        self._envs: list[Env] = []

    def returns(self, bar: float = -math.inf) -> list[float]:
        """The returns of `EPISODES` evaluation episodes, or of fewer if it gave up on a mean as high as `bar`."""
        if bar == -math.inf:
            return list(self._play(range(EPISODES)))
        # One episode shows up most failures at a tenth of the cost.
        returns = list(self._play(range(1)))
        if returns[0] < bar:
            return returns
        for episode_return in self._play(range(1, EPISODES)):
            returns.append(episode_return)
            if sum(returns) + self._best_return * (EPISODES - len(returns)) < bar * EPISODES:
                break
        return returns

    def _play(self, indices: range) -> Iterator[float]:
        """Play one episode in each of these environments side by side, and yield each return as it ends."""
        while len(self._envs) < indices.stop:
            env = environments.make(self._settings.task)
            env.reset(seed=_SEED_OFFSET + self._settings.seed * EPISODES + len(self._envs))
            self._envs.append(env)
        playing = {index: self._envs[index].reset()[0] for index in indices}
        totals = dict.fromkeys(indices, 0.0)
        while playing:
            actions = self._agent.act_deterministically(np.array(list(playing.values())))
            for index, action in zip(list(playing), actions):
                playing[index], reward, terminated, truncated, _ = self._envs[index].step(action)
                totals[index] += reward
                if terminated or truncated:
                    del playing[index]
                    yield totals[index]
