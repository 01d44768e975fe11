"""Probes of Stable-Baselines3."""

from __future__ import annotations

from typing import Callable

from .proof import expect

_BETTER_THAN_CHANCE = 60  # Random actions earn about 22.


def step(note: Callable[..., None]) -> None:
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env("CartPole-v1")
    envs.reset()
    envs.step([0])


def learn(note: Callable[..., None]) -> None:
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import SubprocVecEnv

    workers = make_vec_env("CartPole-v1", n_envs=2, seed=0, vec_env_cls=SubprocVecEnv)
    try:
        # SB3 itself advises the CPU for a network this small.
        model = PPO("MlpPolicy", workers, learning_rate=3e-3, n_steps=256, batch_size=256, seed=0, device="cpu")
        model.learn(3072).save("sb3-agent")
    finally:
        workers.close()
    loaded = PPO.load("sb3-agent", device="cpu")
    earned = evaluate_policy(loaded, make_vec_env("CartPole-v1", seed=0), n_eval_episodes=3)[0]
    expect(earned > _BETTER_THAN_CHANCE, f"the saved agent earns only {earned:.0f} in CartPole")
