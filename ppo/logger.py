"""Write each update's metrics down as it happens: to a CSV file, and for TensorBoard."""

from __future__ import annotations

import csv
import dataclasses
from pathlib import Path
from typing import Any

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
