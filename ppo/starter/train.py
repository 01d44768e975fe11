"""Train a PPO agent. Each run gets a folder under runs/, with its latest and its best agent, and its logs."""

from __future__ import annotations

import argparse
import dataclasses
import os
import statistics
import sys
from pathlib import Path

import torch
import yaml  # type: ignore[import-untyped]

from .. import checkpoint, devices, environments, replay
from ..settings import InputError, Settings, layered
from ..trainer import Trainer
from . import point_mass, progress, puck
from .runs import BEST, LATEST, PROJECT, RUNS, Run, check_free, find

# The tasks that configs/default.yaml is tuned for, and those of configs/locomotion.yaml. The rest get general.yaml.
SMALL_TASKS = ("invertedpendulum", "cartpole", "pointmass")
WALKERS = ("halfcheetah", "hopper", "walker2d", "ant", "humanoid", "swimmer")
CONFIGS = PROJECT / "configs"
HAS_DISPLAY = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    point_mass.register()
    puck.register()
    torch.set_num_threads(1)  # Networks this small are slower on several threads.
    try:
        for name, action in (("resume", resume), ("eval", evaluate), ("watch", watch), ("record", record)):
            if getattr(options, name) is not None:
                return action(options)
        return start(options)
    except InputError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        return 130


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, epilog="RUN is a run's name. The default is the latest.")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change one setting")
    parser.add_argument("--config", type=Path, metavar="FILE", help="default: those in configs/ that suit the task")
    parser.add_argument("--name", help="of the new run; default: the next number")
    parser.add_argument("--device", help="cpu, cuda (AMD too), xpu or cuda:1; default: whichever is faster")
    job = parser.add_mutually_exclusive_group()
    job.add_argument("--seeds", type=int, nargs="+", metavar="SEED", help="a run for each, and one plot of them all")
    job.add_argument("--resume", nargs="?", const="", metavar="RUN", help="carry on with a run")
    job.add_argument("--eval", nargs="?", const="", metavar="RUN", help="measure a run's best agent on new episodes")
    job.add_argument("--watch", nargs="?", const="", metavar="RUN", help="show a run's best agent in a window")
    job.add_argument("--record", nargs="?", const="", metavar="RUN", help="film a run's best agent")
    return parser


def start(options: argparse.Namespace) -> int:
    typed = assignments(options)
    configs = [options.config] if options.config else configs_for(str(typed.get("task", "")))
    settings = Settings().changed(layered(*map(read_config, configs), typed))
    settings = dataclasses.replace(settings, task=environments.full_id(settings.task))
    print(f"Settings: {', '.join(path.name for path in configs)}")
    if options.seeds:
        return start_each_seed(settings, options)
    check_free(options.name)
    with Run(Trainer(settings, choose_device(options.device, settings))) as run:
        run.start(options.name)
        return train(run)


def start_each_seed(settings: Settings, options: argparse.Namespace) -> int:
    """One seed proves little: the same settings can end far apart."""
    group = options.name or settings.task.rpartition(":")[2].replace("/", "-")
    runs = {f"{group}-seed{seed}": settings.changed({"seed": seed}) for seed in options.seeds}
    for name in runs:
        check_free(name)
    device, statuses = choose_device(options.device, settings), []
    for name, seeded in runs.items():
        with Run(Trainer(seeded, device)) as run:
            run.start(name)
            statuses.append(train(run))
    progress.compare([RUNS / name for name in runs], settings.task, RUNS / f"{group}-seeds-{options.seeds[0]}.png")
    return max(statuses)


def resume(options: argparse.Namespace) -> int:
    """The run keeps its own settings, except those that --config or --set change."""
    check_free(options.name)
    saved = find(options.resume, LATEST, BEST)
    earlier, state = checkpoint.load(saved)
    config = read_config(options.config) if options.config else {}
    settings = Settings().changed(layered(dataclasses.asdict(earlier), config, assignments(options)))
    trainer = Trainer(settings, choose_device(options.device, settings))
    trainer.load_state_dict(state)
    if trainer.env_steps >= trainer.settings.max_steps:
        raise InputError(f"This run has used up its steps. Add: --set max_steps={2 * trainer.env_steps}")
    with Run(trainer) as run:
        run.resume(saved, earlier, state["notes"], options.name)
        print(f"Resuming from step {trainer.env_steps:,}.")
        return train(run)


def train(run: Run) -> int:
    trainer, name = run.trainer, run.folder.name
    print(f"Training on {trainer.settings.task}, on {trainer.agent.device}, in runs/{name}")
    shown = progress.Progress(trainer)
    try:
        for metrics in trainer.run():
            run.record(metrics)
            shown.add(metrics)
    except KeyboardInterrupt:
        hint = f" To carry on from the last update: python train.py --resume {name}"
        print("Interrupted." + (hint if (run.folder / LATEST).exists() else ""))
        raise
    if (run.folder / BEST).exists():
        print(f"The best agent, with a mean return of {run.best_return:.1f}, is runs/{name}/{BEST}")
    return 0 if shown.conclude() else 1


def evaluate(options: argparse.Namespace) -> int:
    """On new episodes: those that made this agent the best one flatter it."""
    saved = find(options.eval, BEST, LATEST)
    returns = replay.evaluate(saved)
    mean, deviation = statistics.fmean(returns), statistics.stdev(returns)
    print(f"{saved.parent.name}/{saved.name}: return {mean:.1f} +/- {deviation:.1f} over {len(returns)} episodes")
    return 0


def watch(options: argparse.Namespace) -> int:
    if not HAS_DISPLAY:
        raise InputError(f"There is no display. For a video instead: python train.py --record {options.watch}")
    replay.watch(find(options.watch, BEST, LATEST))
    return 0


def record(options: argparse.Namespace) -> int:
    if not HAS_DISPLAY:
        os.environ.setdefault("MUJOCO_GL", "egl")
    print(f"Saved {replay.record_video(find(options.record, BEST, LATEST))}")
    return 0


def assignments(options: argparse.Namespace) -> dict[str, object]:
    return dict(assignment.partition("=")[::2] for assignment in options.set)


def configs_for(task: str) -> list[Path]:
    """default.yaml, then the file for this kind of task, then one that is named after the task, if there is one."""
    name = task.lower().partition("-v")[0]
    kind = [] if not name or name in SMALL_TASKS else ["locomotion" if name in WALKERS else "general"]
    own = [name] if (CONFIGS / f"{name}.yaml").is_file() else []
    return [CONFIGS / f"{stem}.yaml" for stem in ("default", *kind, *own)]


def read_config(path: Path) -> dict[str, object]:
    try:
        changes = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"Can't read {path}: {error}") from None
    if not isinstance(changes, dict):
        raise InputError(f"{path} must hold one `name: value` on each line.")
    return changes


def choose_device(wanted: str | None, settings: Settings) -> torch.device:
    if wanted is None:
        device, reason = devices.faster_for(settings)
        print(reason)
        return device
    try:
        return torch.zeros(1, device=wanted).device
    except (AssertionError, RuntimeError) as error:  # A CPU build answers `cuda` with an AssertionError.
        raise InputError(f"Can't use that device: {error}") from None


if __name__ == "__main__":
    sys.exit(main())
