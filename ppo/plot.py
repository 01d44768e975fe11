"""The learning curve as a picture."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from matplotlib.figure import Figure

from .settings import Settings
from .trainer import Metrics


def plot_curve(history: Sequence[Metrics], settings: Settings, path: Path) -> None:
    figure = Figure(figsize=(7, 4), dpi=120, tight_layout=True)  # Without pyplot, it needs no display.
    axes = figure.subplots()
    for name, label in (("eval_return", "evaluation episodes"), ("episode_return", "training episodes, with noise")):
        known = [metrics for metrics in history if getattr(metrics, name) is not None]
        steps, returns = [metrics.env_steps for metrics in known], [getattr(metrics, name) for metrics in known]
        axes.plot(steps, returns, marker=".", label=label)
    if settings.target_return is not None:
        axes.axhline(settings.target_return, color="grey", linestyle="--", label="reward threshold")
    axes.set(title=f"PPO on {settings.task}, seed {settings.seed}", xlabel="environment steps", ylabel="return")
    axes.legend()
    figure.savefig(path)
