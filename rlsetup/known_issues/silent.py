"""PPO bugs that raise nothing, and warnings that mean nothing."""

from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.system.language import N_

KINDS = (
    KnownIssue(
        "activation-missing",
        N_("Linear layers have no activation between them"),
        N_("Linear layers in a row amount to a single one, so the network can only learn a linear function."),
        N_("Put `nn.Tanh()` or `nn.ReLU()` after every linear layer but the last."),
        example=Example(
            "nn.Sequential(nn.Linear(4, 64), nn.Linear(64, 1))",
            "nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 1))",
        ),
    ),
    KnownIssue(
        "done-mask-inverted",
        N_("The done mask is inverted"),
        N_("The future is counted only where the episode has ended, and dropped everywhere else."),
        N_("Multiply by `1 - done`."),
        example=Example(
            "delta = reward + gamma * next_value * done - value",
            "delta = reward + gamma * next_value * (1 - done) - value",
        ),
    ),
    KnownIssue(
        "reset-dropped",
        N_("The observation from reset() is dropped"),
        N_("The first action of each episode is chosen from the last observation of the episode before."),
        N_("Keep what `reset()` returns."),
        example=Example("if done:\n    env.reset()", "if done:\n    obs, info = env.reset()"),
    ),
    KnownIssue(
        "harmless-warning",
        N_("A harmless warning"),
        N_("This message doesn't stop anything, and doesn't explain a later error."),
        N_("Nothing needs doing."),
        signatures=(
            shows(
                "is out of date. You should consider upgrading to version",
                "Gym has been unmaintained since 2022",
                "Creating a tensor from a list of numpy.ndarrays is extremely slow",
                "[notice] A new release of pip",
                "precision lowered by casting to float32",
                "Overriding environment * already in registry",
                "pkg_resources is deprecated as an API",
                "To copy construct from a tensor, it is recommended",
                "You are using 'torch.load' with 'weights_only=False'",
                "You are trying to run * on the GPU, but it is primarily intended",
                "Exception ignored in: <function *__del__",
                "Failed to hardlink files; falling back to full copy",
                strength="harmless",
            ),
        ),
    ),
)
