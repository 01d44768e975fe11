"""The bugs that make a PPO fail silently or confusingly, each as an edit to ppo/."""

from typing import NamedTuple


class Bug(NamedTuple):
    file: str
    right: str
    wrong: str
    caught_by: str
    symptom: str = "AssertionError"


BUGS = {
    "inverted-done-mask": Bug(
        "backend.py", "~rollout.done", "rollout.done", "credit_flows_back_within_an_episode_only"
    ),
    "time-limit-as-terminal-in-advantages": Bug(
        "backend.py", "~rollout.terminated", "~rollout.done", "a_time_limit_is_bootstrapped_and_a_fall_is_not"
    ),
    "time-limit-as-terminal-in-rollouts": Bug(
        "environments.py",
        "rewards, terminated, terminated |",
        "rewards, terminated | truncated, terminated |",
        "rollouts_record_how_episodes_end",
    ),
    "time-limit-as-terminal-in-torchrl": Bug(
        "torchrl_backend.py", " * cut_short", " * 0", "advantages_and_losses_agree_with_torchrl"
    ),
    "returns-from-normalised-advantages": Bug(
        "backend.py",
        "returns = values + advantages",
        "returns = values + (advantages - advantages.mean()) / advantages.std()",
        "returns_come_from_raw_advantages",
    ),
    "values-broadcast-against-returns": Bug(
        "networks.py", "values.squeeze(-1)", "values", "a_perfect_critic_has_no_loss"
    ),
    "reset-observation-dropped": Bug(
        "environments.py",
        "self.observations[index] = self._envs[index].reset()[0]",
        "self._envs[index].reset()",
        "rollouts_record_how_episodes_end",
    ),
    "four-value-step": Bug(
        "environments.py",
        "truncated, info = self.env.step",
        "truncated = self.env.step",
        "rollouts_record_how_episodes_end",
        "too many values to unpack",
    ),
    "no-activation": Bug("networks.py", ", nn.Tanh()]", "]", "the_networks_are_not_linear"),
    "log-probabilities-attached": Bug(
        "backend.py", "@torch.no_grad()\n    def collect", "def collect", "a_batch_is_attached_to_no_graph"
    ),
    "values-attached": Bug(
        "backend.py", "@torch.no_grad()\n    def estimate", "def estimate", "a_batch_is_attached_to_no_graph"
    ),
    "deterministic-actions": Bug(
        "backend.py", "(observations).sample()", "(observations).mean", "actions_are_sampled_with_their_log_probability"
    ),
    "deterministic-distribution": Bug(
        "networks.py",
        "self.mean + self.log_std.exp() *",
        "self.mean + 0 *",
        "actions_are_sampled_with_their_log_probability",
    ),
    "observations-left-on-the-cpu": Bug(
        "agent.py", '"float32")).to(self.device)', '"float32"))', "every_tensor_follows_the_device", "Error"
    ),
    "rewards-left-on-the-cpu": Bug(
        "backend.py", "float32, device=agent.device", "float32", "every_tensor_follows_the_device", "device"
    ),
}
