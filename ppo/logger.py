"""Write each update's metrics down as it happens: to a CSV file and for TensorBoard. And plot them."""

from __future__ import annotations

import csv
import dataclasses
from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np

from .environments import Array
from .settings import Settings
from .trainer import Metrics

_TAGS = {
    "episode_return": "Reward/episode",
    "eval_return": "Reward/greedy",
    "policy_loss": "Loss/policy",
    "value_loss": "Loss/value",
    "entropy": "Policy/entropy",
    "approx_kl": "Policy/approx_kl",
    "clip_fraction": "Policy/clip_fraction",
    "grad_norm": "Train/grad_norm",
    "learning_rate": "Train/learning_rate",
    "steps_per_second": "Train/steps_per_second",
}
_BINS = 50
_COLUMNS = {"eval_return": "greedy_return", "eval_episodes": "greedy_episodes"}


class CsvLogger:
    """One row for each update. A resumed run adds to the file."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def log(self, metrics: Metrics) -> None:
        row = {_COLUMNS.get(name, name): value for name, value in dataclasses.asdict(metrics).items()}
        with self._path.open("a", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(row))
            if file.tell() == 0:
                writer.writeheader()
            writer.writerow(row)

    def close(self) -> None:
        """Nothing stays open between rows."""


class TensorBoardLogger:
    """Scalars against environment steps, for `tensorboard --logdir FOLDER`."""

    def __init__(self, folder: Path) -> None:
        from torch.utils import tensorboard  # Slow to import, and not always installed.

        library: Any = tensorboard
        self._writer = library.SummaryWriter(str(folder), flush_secs=5)

    def log(self, metrics: Metrics) -> None:
        for name, tag in _TAGS.items():
            if (value := getattr(metrics, name)) is not None:
                self._writer.add_scalar(tag, value, metrics.env_steps)

    def close(self) -> None:
        self._writer.close()


def plot_curve(history: Sequence[Metrics], settings: Settings, path: Path) -> None:
    figure, [axes] = _figure(1)
    for name, label in (("eval_return", "evaluation episodes"), ("episode_return", "training episodes, with noise")):
        known = [metrics for metrics in history if getattr(metrics, name) is not None]
        steps, returns = [metrics.env_steps for metrics in known], [getattr(metrics, name) for metrics in known]
        axes.plot(steps, returns, marker=".", label=label)
    if settings.target_return is not None:
        axes.axhline(settings.target_return, color="grey", linestyle="--", label="reward threshold")
    axes.set(title=f"PPO on {settings.task}, seed {settings.seed}", xlabel="environment steps", ylabel="return")
    axes.legend()
    figure.savefig(path)


def plot_seeds(tasks: Mapping[str, Sequence[Sequence[tuple[int, float]]]], path: Path) -> None:
    """For each task, its runs' training returns against steps: their mean, and one deviation on either side."""
    figure, panels = _figure(len(tasks))
    for axes, (task, curves) in zip(panels, tasks.items()):
        points = [np.array(curve).T for curve in curves if curve]
        edges = np.linspace(0, max((steps[-1] for steps, _ in points), default=1), _BINS + 1)
        returns = np.array([_smoothed(steps, values, edges) for steps, values in points]).reshape(-1, _BINS)
        mean, deviation = returns.mean(axis=0), returns.std(axis=0)
        axes.plot(edges[1:], mean)
        axes.fill_between(edges[1:], mean - deviation, mean + deviation, alpha=0.25)
        axes.set(
            title=f"{task}, {len(curves)} seed{'s' * (len(curves) > 1)}",
            xlabel="environment steps",
            ylabel="training return",
        )
    figure.savefig(path)


def _smoothed(steps: Array, values: Array, edges: Array) -> Array:
    """The mean between each two edges. A run that has stopped keeps its last."""
    counts, sums = np.histogram(steps, edges)[0], np.histogram(steps, edges, weights=values)[0]
    smoothed: Array = np.interp(edges[1:], edges[1:][counts > 0], sums[counts > 0] / counts[counts > 0])
    return smoothed


def _figure(panels: int) -> tuple[Any, Any]:
    from matplotlib.figure import Figure  # Without pyplot, it needs no display.

    figure = Figure(figsize=(3.5 + 3.5 * panels, 4), dpi=120, tight_layout=True)
    return figure, figure.subplots(1, panels, squeeze=False)[0]
