"""Train a PPO agent. Each run gets a folder under runs/, with its latest and its best agent, and its logs."""

from __future__ import annotations

import argparse
import dataclasses
import math
import shutil
import sys
from pathlib import Path

import torch
import yaml  # type: ignore[import-untyped]

from .. import checkpoint, devices, replay
from ..settings import InputError, Settings, layered
from ..trainer import Metrics, Trainer
from . import point_mass
from .runs import BEST, LATEST, PROJECT, Run, find


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    point_mass.register()
    torch.set_num_threads(1)  # Networks this small are slower on several threads.
    try:
        if options.watch is not None:
            replay.watch(find(options.watch, BEST, LATEST))
            return 0
        return start(options) if options.resume is None else resume(options)
    except InputError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        return 130


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path, metavar="FILE", help="default: configs/default.yaml")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change one setting")
    parser.add_argument("--device", help="cpu, cuda (AMD too), xpu or cuda:1; default: the GPU if PyTorch sees one")
    parser.add_argument("--resume", nargs="?", const="", metavar="RUN", help="carry on with a run; default: the latest")
    parser.add_argument("--watch", nargs="?", const="", metavar="RUN", help="show a run's best agent in a window")
    return parser


def start(options: argparse.Namespace) -> int:
    settings = chosen({}, options.config or PROJECT / "configs" / "default.yaml", options.set)
    with Run(Trainer(settings, choose_device(options.device))) as run:
        run.start()
        return train(run)


def resume(options: argparse.Namespace) -> int:
    """The run keeps its own settings, except those that --config or --set change."""
    saved = find(options.resume, LATEST, BEST)
    settings, state = checkpoint.load(saved)
    trainer = Trainer(chosen(dataclasses.asdict(settings), options.config, options.set), choose_device(options.device))
    trainer.load_state_dict(state)
    if trainer.env_steps >= trainer.settings.max_steps:
        raise InputError(f"This run has used up its steps. Add: --set max_steps={2 * trainer.env_steps}")
    with Run(trainer) as run:
        run.resume(saved, settings, state["notes"])
        print(f"Resuming from step {trainer.env_steps:,}.")
        return train(run)


def train(run: Run) -> int:
    trainer, name = run.trainer, run.folder.name
    print(f"Training on {trainer.settings.task}, on {trainer.agent.device}, in runs/{name}")
    try:
        for metrics in trainer.run():
            run.record(metrics)
            print(describe(metrics), flush=True)
    except KeyboardInterrupt:
        hint = f" To carry on from the last update: python train.py --resume {name}"
        print("Interrupted." + (hint if (run.folder / LATEST).exists() else ""))
        raise
    if math.isfinite(run.best_return):
        print(f"The best agent, with a mean return of {run.best_return:.1f}, is runs/{name}/{BEST}")
    return conclude(trainer, metrics)


def conclude(trainer: Trainer, last: Metrics) -> int:
    """Say how the run ended, and return the exit status."""
    threshold, passed = trainer.settings.target_return, trainer.passes(last)
    if threshold is not None:
        print(f"{'Reached' if passed else 'Did not reach'} the reward threshold of {threshold:g}.")
        return 0 if passed else 1
    if last.eval_return is None:
        print("The training diverged.")
        return 1
    print(f"Finished {last.env_steps:,} steps. This task has no reward threshold; target_return sets one.")
    return 0


def describe(metrics: Metrics) -> str:
    if metrics.eval_return is None:
        return f"step {metrics.env_steps:>7,}   NaN or infinity: lower learning_rate, and keep max_grad_norm above 0"
    return f"step {metrics.env_steps:>7,}   evaluation return {metrics.eval_return:7.1f}   KL {metrics.approx_kl:.3f}"


def chosen(saved: dict[str, object], config: Path | None, assignments: list[str]) -> Settings:
    typed = dict(assignment.partition("=")[::2] for assignment in assignments)
    return Settings().changed(layered(saved, read_config(config) if config else {}, typed))


def read_config(path: Path) -> dict[str, object]:
    try:
        changes = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"Can't read {path}: {error}") from None
    if not isinstance(changes, dict):
        raise InputError(f"{path} must hold one `name: value` on each line.")
    return changes


def choose_device(wanted: str | None) -> torch.device:
    if wanted is None and not devices.count() and shutil.which("nvidia-smi"):
        print("There is an NVIDIA driver, but this PyTorch can't use a GPU, so the CPU will do the work.")
    try:
        return torch.zeros(1, device=wanted or (devices.GPU if devices.count() else "cpu")).device
    except (AssertionError, RuntimeError) as error:  # A CPU build answers `cuda` with an AssertionError.
        raise InputError(f"Can't use that device: {error}") from None


if __name__ == "__main__":
    sys.exit(main())
