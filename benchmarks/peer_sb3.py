"""The peer of benchmarks/training.py: `peer_sb3.py fast|defaults SEED` trains Stable-Baselines3 to the threshold.

It gets the savings that a careful user would give it: one torch thread, an evaluation after each update that is
abandoned after one poor episode, and no interpreter shutdown.
"""

import json
import os
import sys
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

TASK, REWARD_THRESHOLD, EPISODES, BUDGET = "InvertedPendulum-v5", 950, 10, 200_000


class StopAtPassMark(BaseCallback):
    def __init__(self, seed: int) -> None:
        super().__init__()
        self.envs = [gymnasium.make(TASK) for _ in range(EPISODES)]
        for index, env in enumerate(self.envs):
            env.reset(seed=2**32 + seed * EPISODES + index)
        self.passed = False

    def _on_rollout_start(self) -> None:
        if self.num_timesteps and (first := self.play(self.envs[:1])) >= REWARD_THRESHOLD:
            self.passed = first + self.play(self.envs[1:]) >= REWARD_THRESHOLD * EPISODES

    def _on_step(self) -> bool:
        return not self.passed

    def play(self, envs: list[Any]) -> float:
        """The sum of the returns of one evaluation episode in each."""
        normalizer = self.model.get_vec_normalize_env()
        playing, total = {env: env.reset()[0] for env in envs}, 0.0
        while playing:
            seen = np.array(list(playing.values()))
            actions, _ = self.model.predict(normalizer.normalize_obs(seen) if normalizer else seen, deterministic=True)
            for env, action in zip(list(playing), actions, strict=True):
                playing[env], reward, terminated, truncated, _ = env.step(action)
                total += reward
                if terminated or truncated:
                    del playing[env]
        return total


def make_model(settings: str, seed: int) -> PPO:
    if settings == "defaults":
        return PPO("MlpPolicy", TASK, seed=seed, device="cpu")
    return PPO(
        "MlpPolicy",
        VecNormalize(make_vec_env(TASK, n_envs=8, seed=seed)),
        learning_rate=1e-2,
        n_steps=64,
        batch_size=256,
        n_epochs=6,
        policy_kwargs={"net_arch": [32, 32]},
        seed=seed,
        device="cpu",
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    stop = StopAtPassMark(int(sys.argv[2]))
    model = make_model(sys.argv[1], int(sys.argv[2])).learn(BUDGET, stop)
    proof = {}
    if sys.platform == "linux":
        import resource

        proof["peak_memory_bytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps({"passed": stop.passed, "env_steps": model.num_timesteps, "proof": proof}), flush=True)
    os._exit(0)
