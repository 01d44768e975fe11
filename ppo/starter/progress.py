"""What a run prints: how far it has come, how it ended and why, and how several seeds compare."""

from __future__ import annotations

import csv
import statistics
import time
from pathlib import Path
from typing import Sequence

from .. import diagnosis, logger
from ..trainer import Metrics, Trainer
from .runs import METRICS

SECONDS_BETWEEN_LINES = 5


class Progress:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._first_step = trainer, trainer.env_steps
        self._started = self._last_line = time.monotonic()
        self._history: list[Metrics] = []

    def add(self, metrics: Metrics) -> None:
        self._history.append(metrics)
        now = time.monotonic()
        if metrics.eval_return is None and now - self._last_line < SECONDS_BETWEEN_LINES:
            return
        self._last_line = now
        speed = (metrics.env_steps - self._first_step) / max(now - self._started, 1e-3)
        minutes, seconds = divmod(round(max(0, self._trainer.settings.max_steps - metrics.env_steps) / speed), 60)
        returns = [one.episode_return for one in self._history if one.episode_return is not None][-1:]
        columns = [f"step {metrics.env_steps:>9,}", f"return {returns[0]:7.1f}" if returns else "return       -"]
        columns += [f"KL {metrics.approx_kl:<7.2g}", f"{speed:6,.0f} steps/s", f"{minutes}:{seconds:02} left"]
        columns += [] if metrics.eval_return is None else [f"evaluation {metrics.eval_return:.1f}"]
        print("   ".join(columns), flush=True)

    def conclude(self) -> bool:
        """Say how the run ended. Returns whether it did what it set out to."""
        settings, last = self._trainer.settings, self._history[-1]
        threshold, passed = settings.target_return, self._trainer.passes(last)
        if last.diverged:
            print("The training diverged.")
        elif threshold is None:
            print(f"Finished {last.env_steps:,} steps. This task has no reward threshold; target_return sets one.")
        elif passed or settings.early_stop:
            print(f"{'Reached' if passed else 'Did not reach'} the reward threshold of {threshold:g}.")
        else:
            print(f"Finished {last.env_steps:,} steps. The task counts as solved at {threshold:g}.")
        for found in () if passed else diagnosis.diagnose(settings, self._trainer.envs[0], self._history):
            changes = " ".join(f"--set {name}={str(value).replace(' ', '')}" for name, value in found.change.items())
            print(f"{found.summary} {found.evidence}\n{found.advice} Try: {changes}")
        return passed or not (last.diverged or (settings.early_stop and threshold is not None))


def compare(folders: Sequence[Path], task: str, picture: Path) -> None:
    runs = [list(csv.DictReader((folder / METRICS).read_text("utf-8").splitlines())) for folder in folders]
    finals = [float(rows[-1]["greedy_return"] or "nan") for rows in runs]
    mean = statistics.fmean(finals)
    deviation = statistics.fmean((final - mean) ** 2 for final in finals) ** 0.5
    print(f"Last evaluation return over {len(finals)} seeds: {mean:.1f} +/- {deviation:.1f}")
    curves = [
        [(int(row["env_steps"]), float(row["episode_return"])) for row in rows if row["episode_return"]]
        for rows in runs
    ]
    logger.plot_seeds({task: curves}, picture)
    print(f"Saved {picture}")
