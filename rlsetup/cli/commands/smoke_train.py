"""`rlsetup smoke-train`."""

from pathlib import Path
from typing import Annotated

import typer

from rlsetup.cli import options, targets
from rlsetup.cli.screen import Screen
from rlsetup.environment.interpreter import describe
from rlsetup.system import background, paths
from rlsetup.system.errors import Problem
from rlsetup.training import settings
from rlsetup.training.model import Backend, TrainOptions
from rlsetup.training.presets import Preset

_NOT_RUN = {"passed": False, "device": None, "mean_return": None, "env_steps": 0, "seconds": 0.0}


def command(
    python: options.Python = None,
    device: Annotated[
        str,
        typer.Option(
            metavar="DEVICE", help="auto (the GPU if there is one), cpu, cuda, rocm, xpu, or cuda:1 for a card."
        ),
    ] = "auto",
    backend: Annotated[Backend, typer.Option(help="Plain torch, or TorchRL's own parts.")] = "torch",
    task: Annotated[
        str | None,
        typer.Option(
            metavar="ID",
            help="InvertedPendulum (default), InvertedDoublePendulum, CartPole, or any id with --target-return.",
        ),
    ] = None,
    target_return: Annotated[
        float | None, typer.Option(metavar="R", help="The mean return over 10 evaluation episodes that passes.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same CPU result.")] = None,
    preset: Annotated[Preset, typer.Option(help="Settings tuned for speed, or a tutorial's.")] = "fast",
    config: Annotated[Path | None, typer.Option(metavar="FILE.yaml", help="Settings that change the preset.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change one setting. May be repeated.")
    ] = None,
    learning_rate: Annotated[
        float | None,
        typer.Option("--learning-rate", "--lr", metavar="RATE", help="Short for --set learning_rate=RATE."),
    ] = None,
    max_steps: Annotated[int | None, typer.Option(metavar="N", help="Short for --set max_steps=N.")] = None,
    amp: Annotated[bool, typer.Option("--amp", help="Train in mixed precision.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write metrics, a checkpoint, a plot, a GIF and TensorBoard logs."),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show the trained agent in a window.")] = False,
    as_json: options.Json = False,
    lang: options.Lang = None,
) -> int:
    """Train a small PPO agent from scratch, as proof that the stack learns. Exits with 1 if it doesn't.

    \b
    Examples:
      rlsetup smoke-train
      rlsetup smoke-train --backend torchrl --task CartPole
      rlsetup smoke-train --preset guide --set lr_schedule=constant --out runs/first
      rlsetup smoke-train --task Acrobot-v1 --target-return -100
    """
    screen = Screen(as_json=as_json, lang=lang)
    flags: dict[str, object] = {
        "task": task,
        "target_return": target_return,
        "learning_rate": learning_rate,
        "max_steps": max_steps,
        "amp": amp or None,
    }
    try:
        typed = {name: value for name, value in flags.items() if value is not None}
        typed |= settings.from_assignments(assignments or ())  # Last, so that adding a diagnosis's advice takes effect.
        changes = settings.layered(_read_config(config), typed)
        request = TrainOptions(backend, device.lower(), seed, task, preset, changes, out and paths.typed(out), watch)
        location = targets.to_read(screen, "smoke-train", python)
        describing = background.start(lambda: describe(location))
        # These load while the interpreter answers.
        from rlsetup.cli.screens.smoke_train import TrainingDisplay
        from rlsetup.workflows import training

        target = background.result(describing)
        with TrainingDisplay(screen, target, request) as display:
            result = training.train(target, request, display)
    except Problem as problem:
        problem.fields = {**_NOT_RUN, **problem.fields}
        raise
    screen.reply({**result.to_json(), "target": target.to_json()})
    return 0 if result.passed else 1


def _read_config(path: Path | None) -> dict[str, object]:
    if path is None:
        return {}
    from rlsetup.training import config_file  # A plain run needn't wait for PyYAML.

    return config_file.read(paths.typed(path))
