"""What must hold of the trainer. Each public function takes a copy of ppo/, and runs in a real stack."""

import contextlib
import dataclasses
import itertools
import math
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from torch.testing import assert_close

_CPU = torch.device("cpu")
_SMALL = {"num_envs": 2, "rollout_steps": 32, "minibatch_size": 32, "epochs": 2}


def _trainer(ppo, device=_CPU, backend=None, **changes):
    settings = ppo.settings.Settings().changed({**_SMALL, **changes})
    return ppo.trainer.Trainer(settings, device, backend or ppo.backend.TorchBackend)


def _both_backends(ppo):
    return ppo.backend.TorchBackend, ppo.torchrl_backend.TorchRLBackend


def _batch(ppo, trainer):
    rollout = trainer.backend.collect()
    return ppo.backend.make_batch(rollout, *trainer.backend.estimate(rollout))


def _column(*values):
    return torch.tensor(values)[:, None]


def _rollout(ppo, rewards, terminated, done):
    blank = torch.zeros(len(rewards), 1, 1)
    ends = _column(*terminated).bool(), _column(*done).bool()
    return ppo.backend.Rollout(blank, blank, blank[..., 0], _column(*rewards), blank, *ends)


def _register(ppo, actions=None, falls_at=math.inf):
    """A task that shows its step count, pays 1 a step, and has a time limit of 3. Returns its id and its actions."""
    gym, taken = ppo.environments.gym, []

    class Counter(gym.Env):
        observation_space = gym.spaces.Box(0, 9, (1,), np.float32)
        action_space = actions or gym.spaces.Box(-0.1, 0.1, (1,), np.float32)

        def reset(self, *, seed=None, options=None):
            self.count = 0
            return np.zeros(1, np.float32), {}

        def step(self, action):
            taken.append(action)
            self.count += 1
            return np.full(1, self.count, np.float32), 1, self.count == falls_at, False, {}

    name = f"Counter{len(gym.envs.registry)}-v0"
    gym.register(name, entry_point=Counter, max_episode_steps=3)
    return name, taken


def credit_flows_back_within_an_episode_only(ppo):
    rollout = _rollout(ppo, [1.0, 2.0, 4.0, 8.0], terminated=[0, 1, 0, 0], done=[0, 1, 0, 0])
    zeros = torch.zeros(4, 1)
    advantages = ppo.backend.estimate_advantages(rollout, zeros, zeros, gamma=0.5, lam=0.5)
    assert_close(advantages, _column(1 + 2 / 4, 2.0, 4 + 8 / 4, 8.0))


def a_time_limit_is_bootstrapped_and_a_fall_is_not(ppo):
    rollout = _rollout(ppo, [1.0, 1.0], terminated=[0, 1], done=[1, 1])
    advantages = ppo.backend.estimate_advantages(rollout, torch.zeros(2, 1), _column(10.0, 10.0), gamma=0.9, lam=1)
    assert_close(advantages, _column(1 + 0.9 * 10, 1.0))


def rollouts_record_how_episodes_end(ppo):
    for backend, (falls_at, length) in itertools.product(_both_backends(ppo), [(math.inf, 3), (2, 2)]):
        task, _ = _register(ppo, falls_at=falls_at)
        trainer = _trainer(ppo, backend=backend, task=task, rollout_steps=7, normalize_observations=False)
        for start in (0, 7):
            rollout = trainer.backend.collect()
            counts = (torch.arange(start, start + 7) % length)[:, None].expand(7, 2).float()
            assert_close(rollout.observations[..., 0], counts)
            assert_close(rollout.next_observations[..., 0], counts + 1)
            assert_close(rollout.done, counts + 1 == length)
            assert_close(rollout.terminated, counts + 1 == falls_at)


def returns_come_from_raw_advantages(ppo):
    rollout = _rollout(ppo, [0.0, 0.0, 0.0], terminated=[0, 0, 0], done=[0, 0, 0])
    batch = ppo.backend.make_batch(rollout, _column(1.0, 1.0, 1.0), _column(10.0, 20.0, 30.0))
    assert_close(batch.returns, torch.tensor([11.0, 21.0, 31.0]))
    assert_close(batch.advantages, torch.tensor([-1.0, 0.0, 1.0]))


def a_perfect_critic_has_no_loss(ppo):
    trainer = _trainer(ppo)
    observations, zeros = torch.randn(16, 4), torch.zeros(16)
    returns = trainer.agent.critic(observations).detach().flatten()
    assert trainer.backend.losses(ppo.backend.Batch(observations, zeros[:, None], zeros, zeros, returns)).value < 1e-10


def the_networks_are_not_linear(ppo):
    agent, far = _trainer(ppo).agent, 3 * torch.randn(16, 4)
    for network in (agent.policy.deterministic, agent.critic):
        bend = network(2 * far) - 2 * network(far) + network(0 * far)
        assert bend.norm() > 0.1 * network(far).norm()


def a_batch_is_attached_to_no_graph(ppo):
    for backend in _both_backends(ppo):
        assert not any(column.requires_grad for column in _batch(ppo, _trainer(ppo, backend=backend)))


def actions_are_sampled_with_their_log_probability(ppo):
    for backend in _both_backends(ppo):
        trainer = _trainer(ppo, backend=backend)
        assert trainer.backend.collect().log_probs.isfinite().all()
        trainer.update()  # Collecting must use the new weights.
        rollout = trainer.backend.collect()
        mean, log_std = trainer.agent.policy(rollout.observations)
        std = log_std.exp()
        deviations = (rollout.actions - mean) / std
        assert 0.6 < deviations.std() < 1.4
        expected = -(deviations.square() / 2 + std.log() + math.log(2 * math.pi) / 2).sum(-1)
        assert_close(rollout.log_probs, expected, atol=1e-4, rtol=1e-4)


def advantages_and_losses_agree_with_torchrl(ppo):
    for changes in ({}, {"task": "CartPole"}, {"log_std": "head"}):
        trainer = _trainer(ppo, **changes)
        rollout = trainer.backend.collect()
        rollout = rollout._replace(done=rollout.done | (torch.rand(rollout.done.shape) < 0.1))  # Time limits too.
        theirs = ppo.torchrl_backend.TorchRLBackend(trainer.envs, trainer.agent, trainer.settings)
        assert_close(trainer.backend.estimate(rollout), theirs.estimate(rollout), atol=1e-4, rtol=1e-4)

        batch = ppo.backend.make_batch(rollout, *trainer.backend.estimate(rollout))
        batch = batch._replace(log_probs=batch.log_probs + 0.3 * torch.randn(64))  # Ratios on both sides of the clip.
        ours, their = trainer.backend.losses(batch), theirs.losses(batch)
        assert_close(tuple(ours), tuple(their), atol=1e-5, rtol=1e-4)
        gradients = [torch.autograd.grad(sum(losses), trainer.parameters) for losses in (ours, their)]
        assert_close(*gradients, atol=1e-4, rtol=1e-3)


def advantages_agree_with_torchrls_own_time_limits(ppo):
    from torchrl.objectives.value.functional import generalized_advantage_estimate

    rewards, values, next_values = torch.randn(3, 40, 2)
    terminated = torch.rand(40, 2) < 0.1
    done = terminated | (torch.rand(40, 2) < 0.1)
    rollout = ppo.backend.Rollout(None, None, None, rewards, None, terminated, done)
    columns = (column.T[..., None] for column in (values, next_values, rewards, done, terminated))
    expected, _ = generalized_advantage_estimate(0.9, 0.8, *columns)
    assert_close(ppo.backend.estimate_advantages(rollout, values, next_values, 0.9, 0.8), expected[..., 0].T)


def the_torchrl_backend_normalises_as_the_agent_does(ppo):
    task, _ = _register(ppo)
    trainer = _trainer(ppo, backend=ppo.torchrl_backend.TorchRLBackend, task=task, rollout_steps=30)
    for _ in range(2):
        trainer.update()
    reached = trainer.backend.collect().next_observations[:3, 0]
    assert abs(trainer.agent.scale.centre[0] - 2) < 1e-3
    assert_close(reached, trainer.agent.prepare(np.array([[1.0], [2.0], [3.0]])))


def every_tensor_follows_the_device(ppo):
    """`meta` has no data, but it refuses a CPU tensor among its own, as a GPU does."""

    def zeros_on_the_cpu(tensor):
        return torch.zeros(tensor.shape, dtype=tensor.dtype)

    def on_one_device(inputs, weight, bias):  # This is the one operation here that `meta` may let pass.
        assert inputs.device == weight.device
        return linear(inputs, weight, bias)

    linear = torch.nn.functional.linear
    for task in ("InvertedPendulum", "CartPole"):
        trainer = _trainer(ppo, torch.device("meta"), task=task, rollout_steps=4, epochs=1)
        with mock.patch("torch.Tensor.cpu", zeros_on_the_cpu), mock.patch("torch.nn.functional.linear", on_one_device):
            trainer.update()
        assert ppo.proof.placement(trainer) == {"parameters": ["meta"], "batches": ["meta"], "gradients": ["meta"]}


def wrong_arithmetic_on_the_device_is_noticed(ppo):
    assert ppo.proof.difference_from_cpu(_CPU) < 1e-4
    tanh = torch.tanh
    with mock.patch("torch.tanh", lambda x: tanh(x) * (1.05 if x.dtype == torch.float32 else 1)):
        assert ppo.proof.difference_from_cpu(_CPU) > 1e-2


def cards_are_chosen_by_number(ppo):
    with mock.patch("torch.cuda.set_device"):
        chosen = [str(ppo.smoke._device(*asked)) for asked in itertools.product(("auto", "cpu", "cuda:1"), (0, 1, 2))]
    assert chosen == ["cpu", "cuda:0", "cuda:0", "cpu", "cpu", "cpu", "None", "None", "cuda:1"]


def amp_computes_in_bfloat16_on_the_cpu(ppo):
    for backend in _both_backends(ppo):
        trainer = _trainer(ppo, backend=backend, amp=True)
        batch = _batch(ppo, trainer)
        with mock.patch("torch.tanh", wraps=torch.tanh) as activation:
            trainer.backend.losses(batch)
        assert {call.args[0].dtype for call in activation.call_args_list} == {torch.bfloat16}
        assert trainer.update().eval_return is not None
        assert {tensor.dtype for tensor in (*trainer.parameters, *trainer.last_batch)} == {torch.float32}


def scaled_losses_are_unscaled_before_clipping(ppo):
    plain, scaled, overflowing = (_trainer(ppo) for _ in range(3))
    scaled.scaler = torch.amp.GradScaler("cpu")
    overflowing.scaler = torch.amp.GradScaler("cpu", init_scale=math.inf)
    metrics = []
    for trainer in (plain, scaled, overflowing):
        torch.manual_seed(0)
        metrics.append(trainer.update())
    assert_close(scaled.parameters, plain.parameters)
    assert math.isclose(metrics[0].grad_norm, metrics[1].grad_norm, rel_tol=1e-4)
    assert metrics[2].eval_return is not None, "a skipped step is no divergence"


def a_seed_decides_the_run(ppo):
    def run(backend, seed):
        trainer = _trainer(ppo, backend=backend, seed=seed)
        return [dataclasses.replace(trainer.update(), steps_per_second=0) for _ in range(2)]

    for backend in _both_backends(ppo):
        assert run(backend, 1) == run(backend, 1) != run(backend, 2)


def the_schedule_sets_the_optimisers_rate(ppo):
    expected = {"constant": [8, 8, 8, 8], "linear": [8, 6, 4, 2], "step": [8, 8, 0.8, 0.8]}
    for schedule, rates in expected.items():
        trainer = _trainer(ppo, lr_schedule=schedule, learning_rate=8e-4, lr_step_updates=2, max_steps=256)
        assert np.allclose([trainer.optimizer.param_groups[0]["lr"] * 1e4 for _ in trainer.run()], rates)


def gradients_are_clipped_unless_that_is_off(ppo):
    for limit, clipped in ((0.01, True), (0, False)):
        trainer = _trainer(ppo, max_grad_norm=limit)
        trainer.update()
        assert (torch.cat([weight.grad.flatten() for weight in trainer.parameters]).norm() < 0.0101) == clipped


def a_high_kl_ends_the_epochs(ppo):
    for target_kl, steps in ((0, 10), (1e-9, 2)):
        trainer = _trainer(ppo, target_kl=target_kl, epochs=5)
        trainer.update()
        assert trainer.optimizer.state[trainer.parameters[0]]["step"] == steps


def training_stops_at_the_threshold_unless_told_not_to(ppo):
    for early_stop, updates in ((True, 1), (False, 3)):
        assert len(list(_trainer(ppo, target_return=1, early_stop=early_stop, max_steps=192).run())) == updates


def only_ten_whole_episodes_pass(ppo):
    task, _ = _register(ppo)
    trainer = _trainer(ppo, task=task, target_return=4, max_steps=128)
    abandoned, last = trainer.run()
    assert (abandoned.eval_episodes, last.eval_episodes, last.eval_return, last.episode_return) == (1, 10, 3, 3)
    assert not trainer.passes(last)
    assert trainer.passes(dataclasses.replace(last, eval_return=4))
    assert not trainer.passes(dataclasses.replace(abandoned, eval_return=4))


def a_checkpoint_restores_the_run(ppo):
    trainer, restored = _trainer(ppo, max_steps=128), _trainer(ppo, seed=5)
    list(trainer.run())
    with tempfile.TemporaryDirectory() as folder:
        ppo.checkpoint.save(trainer, Path(folder, "检查点.pt"))
        settings, state = ppo.checkpoint.load(Path(folder, "检查点.pt"))
    restored.load_state_dict(state)
    assert settings == trainer.settings
    assert_close(restored.state_dict(), trainer.state_dict())
    assert restored.update().env_steps == 192


def the_observations_centre_settles_and_their_spread_follows(ppo):
    scale, rows = ppo.agent.ObservationScale(1), np.random.default_rng(0).normal(5, 2, (1024, 1))
    rows[512:] += 10
    for chunk in np.split(rows, 128):
        scale.add(chunk)
    assert np.allclose(scale.centre, rows[:512].mean(), atol=1e-3)
    assert np.allclose(scale.spread, np.sqrt(np.mean((rows - scale.centre) ** 2)), atol=1e-3)


def tasks_get_actions_from_their_own_space(ppo):
    spaces = ppo.environments.gym.spaces
    for space in (spaces.Box(-0.1, 0.1, (2, 2), np.float32), spaces.Discrete(3, start=-1)):
        task, taken = _register(ppo, space)
        _trainer(ppo, task=task).update()
        assert taken and all(map(space.contains, taken))
    with contextlib.suppress(ppo.environments.UnsupportedTaskError):
        _trainer(ppo, task=_register(ppo, spaces.MultiBinary(2))[0])
        raise AssertionError("there is no policy for these actions")


def tasks_are_found_by_name_and_flattened(ppo):
    names = ("CartPole", "cartpole", "CartPole-v0")
    assert [ppo.environments.full_id(name) for name in names] == ["CartPole-v1", "CartPole-v1", "CartPole-v0"]
    assert _trainer(ppo, task="FrozenLake").backend.collect().observations.shape == (32, 2, 16)


def walkers_give_gymnasiums_own_transitions(ppo):
    for task in (f"{name}-v{version}" for name in ("HalfCheetah", "Hopper", "Walker2d") for version in (4, 5)):
        batches = []
        for batch_of in (ppo.walkers.batch_of, ppo.environments.EnvBatch):
            with mock.patch.object(ppo.environments.gym.spec(task), "max_episode_steps", 25):
                envs = [ppo.environments.make(task) for _ in range(8)]
            for seed, env in enumerate(envs):
                env.reset(seed=seed)
            batches.append(batch_of(envs))
        assert isinstance(batches[0], ppo.walkers.Walkers)
        endings = set()
        for actions in np.random.default_rng(0).normal(size=(80, 8, envs[0].action_size)).astype(np.float32):
            fast, own = (batch.step(actions) for batch in batches)
            assert all(map(np.array_equal, fast._replace(rewards=0), own._replace(rewards=0)))
            assert np.allclose(fast.rewards, own.rewards, rtol=0, atol=1e-6)
            assert np.array_equal(batches[0].observations, batches[1].observations)
            endings.update(own.terminated[own.done])
        assert endings == ({False} if "Cheetah" in task else {False, True})


def a_walker_in_a_wrapper_of_ones_own_keeps_it(ppo):
    env = ppo.environments.make("Hopper")
    env.env = ppo.environments.gym.wrappers.TransformReward(env.env, lambda reward: 7.0)
    assert ppo.walkers.batch_of([env]).step(np.zeros((1, 3), np.float32)).rewards == [7.0]


def evaluations_are_as_rare_as_asked(ppo):
    trainer = _trainer(ppo, eval_every=192, max_steps=448, early_stop=False)
    assert [metrics.env_steps for metrics in trainer.run() if metrics.eval_episodes] == [192, 384, 448]


def the_faster_device_is_chosen(ppo):
    assert ppo.devices._seconds_for_an_update(ppo.settings.Settings(), _CPU) > 0
    for on_gpu, chosen in ((0.5, "cuda"), (0.9, "cpu"), (3.0, "cpu")):
        timed = mock.patch.object(ppo.devices, "_seconds_for_an_update", side_effect=[1.0, on_gpu])
        with timed, mock.patch.object(ppo.devices, "count", return_value=1):
            assert ppo.devices.faster_for(ppo.settings.Settings())[0].type == chosen
