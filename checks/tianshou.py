"""Probes of Tianshou."""

from __future__ import annotations

from typing import Callable

from .proof import expect


def buffer(note: Callable[..., None]) -> None:
    from tianshou.data import ReplayBuffer

    expect(len(ReplayBuffer(8)) == 0, "a new buffer isn't empty")


def update(note: Callable[..., None]) -> None:
    import gymnasium
    import torch
    from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.net.common import Net
    from tianshou.utils.torch_utils import policy_within_training_step

    envs = DummyVectorEnv([lambda: gymnasium.make("CartPole-v1")] * 2)
    network = Net(state_shape=4, action_shape=2, hidden_sizes=[16])
    policy = DiscreteQLearningPolicy(model=network, action_space=envs.action_space[0])
    algorithm, replay = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-2)), VectorReplayBuffer(128, 2)
    Collector(algorithm, envs, replay).collect(n_step=64, reset_before_collect=True)
    before = torch.nn.utils.parameters_to_vector(network.parameters())
    with policy_within_training_step(policy):
        algorithm.update(replay, sample_size=32)
    moved = torch.nn.utils.parameters_to_vector(network.parameters()) - before
    expect(moved.isfinite().all() and moved.any(), "the update didn't move the weights")
