"""The peer of benchmarks/locomotion.py: `peer_locomotion.py TASK` makes one update for each line of its input.

It answers each with Stable-Baselines3's seconds a step. The settings are those of CleanRL's ppo_continuous_action.py.
It gets one torch thread, which is its quickest.
"""

import sys
import time

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

if __name__ == "__main__":
    torch.set_num_threads(1)
    envs = VecNormalize(make_vec_env(sys.argv[1], seed=0))
    model = PPO("MlpPolicy", envs, learning_rate=3e-4, n_steps=2048, batch_size=64, n_epochs=10, seed=0, device="cpu")
    for _ in sys.stdin:
        started = time.perf_counter()
        model.learn(model.n_steps, reset_num_timesteps=False)
        print((time.perf_counter() - started) / model.n_steps, flush=True)
