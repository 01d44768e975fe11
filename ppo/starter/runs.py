"""A run's folder: the latest agent, the best one, and the logs. Only that run's own continuation writes to it."""

from __future__ import annotations

import contextlib
import csv
import dataclasses
import hashlib
import math
import platform
import re
import statistics
import sys
from pathlib import Path
from typing import Any, Iterator

import yaml  # type: ignore[import-untyped]

from .. import checkpoint
from ..evaluation import EPISODES
from ..logger import CsvLogger, TensorBoardLogger
from ..settings import NAMES, InputError, Settings, same_task
from ..trainer import Metrics, Trainer

PROJECT = Path(__file__).resolve().parents[1]
RUNS = PROJECT / "runs"
LATEST, BEST, METRICS = "checkpoint.pt", "best.pt", "metrics.csv"

# These say when a run ends, and when it is measured. Any other setting changes what it learns.
_STOPPING_RULES = ("max_steps", "early_stop", "target_return", "eval_every")


class Run:
    """Call `start` or `resume` inside a `with` block, and then `record` after each update."""

    folder: Path

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.best_return = -math.inf
        self._code = _code_hashes()
        self._open_files = contextlib.ExitStack()

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *exception: object) -> None:
        self._open_files.close()

    def start(self, name: str | None = None) -> None:
        folder = RUNS / name if name else checkpoint.make_numbered(RUNS)
        folder.mkdir(parents=True, exist_ok=not name)
        self._lock(folder)
        self._enter(folder)

    def resume(self, saved: Path, settings: Settings, notes: dict[str, Any] | None, name: str | None) -> None:
        """Carry on in the checkpoint's folder if this is the same run, and otherwise in a new one."""
        if reason := "you gave another name" if name else next(self._departures(saved, settings, notes), None):
            print(f"{saved.parent} stays as it is, because {reason}. Its agent starts a new run.")
            self.start(name)
        else:
            if notes is None:  # Nothing tells whether the code is still the one that trained this agent.
                checkpoint.write_whole(saved.with_name(f"step-{self.trainer.env_steps}.pt"), saved.read_bytes())
            self._enter(saved.parent)
        if not (self.folder / BEST).exists():
            self._keep_if_best(statistics.fmean(self.trainer.evaluator.returns()))

    def record(self, metrics: Metrics) -> None:
        if not metrics.diverged:  # A diverged agent must not replace a sound one.
            if metrics.eval_return is not None and metrics.eval_episodes == EPISODES:  # Nor must one lucky episode.
                self._keep_if_best(metrics.eval_return)
            checkpoint.save(self.trainer, self.folder / LATEST, code=self._code)
        self._table.log(metrics)
        self._board.log(metrics)

    def _departures(self, saved: Path, settings: Settings, notes: dict[str, Any] | None) -> Iterator[str]:
        """The reasons why training on from `saved` would not continue the run in its folder."""
        if saved.parent.resolve().parent != RUNS.resolve() or (notes is not None and "code" not in notes):
            yield "it isn't one of this project's runs"
        now = self.trainer.settings
        if same_task(settings.task, now.task):
            settings = dataclasses.replace(settings, task=now.task)
        changes = [
            name for name in NAMES if name not in _STOPPING_RULES and getattr(settings, name) != getattr(now, name)
        ]
        if notes:
            changes += sorted({name for name, _ in notes["code"].items() ^ self._code.items()})
        if changes:
            yield f"{', '.join(changes)} changed"
        if saved.name != LATEST:
            yield f"{saved.name} isn't its latest checkpoint"
        if not self._lock(saved.parent):
            yield "another program is using it"
        if _steps_logged(saved.parent) > self.trainer.env_steps:
            yield "it went on beyond this checkpoint"

    def _lock(self, folder: Path) -> bool:
        try:
            return checkpoint.lock(self._open_files.enter_context((folder / METRICS).open("ab")))
        except PermissionError:  # On Windows, a spreadsheet has it open.
            return False

    def _enter(self, folder: Path) -> None:
        self.folder = folder
        if (folder / BEST).exists():
            self.best_return = checkpoint.load(folder / BEST)[1]["notes"]["mean_return"]
        self.trainer.return_to_beat = self.best_return
        settings = yaml.safe_dump(dataclasses.asdict(self.trainer.settings), sort_keys=False, allow_unicode=True)
        checkpoint.write_whole(folder / "settings.yaml", settings.encode())
        with (folder / "versions.txt").open("a", encoding="utf-8") as file:
            print(f"from step {self.trainer.env_steps}, on {self.trainer.agent.device}: {_versions()}", file=file)
        self._table, self._board = CsvLogger(folder / METRICS), TensorBoardLogger(folder)
        self._open_files.callback(self._board.close)

    def _keep_if_best(self, mean_return: float) -> None:
        if mean_return > self.best_return:
            checkpoint.save(self.trainer, self.folder / BEST, code=self._code, mean_return=mean_return)
            self.best_return = self.trainer.return_to_beat = mean_return


def check_free(name: str | None) -> None:
    if name is not None and not re.fullmatch(r"\w[\w.+=-]{0,79}(?<!\.)", name):
        raise InputError(f"A run's name takes letters, digits and . _ + = -, unlike {name!r}.")
    if name and (RUNS / name).exists():
        raise InputError(f"runs/{name} exists already. Give another --name, or carry on with: --resume {name}")


def _versions() -> str:
    loaded = (sys.modules[name] for name in ("torch", "gymnasium", "gym", "mujoco", "numpy") if name in sys.modules)
    return ", ".join([f"python {platform.python_version()}", *(f"{one.__name__} {one.__version__}" for one in loaded)])


def find(name: str, *files: str) -> Path:
    """A checkpoint by its path, or else the first of `files` in a run: the named one, or the one saved last."""
    if name:
        places = [Path(name), RUNS / name]
    else:
        newest_first = sorted(RUNS.glob(f"*/{LATEST}"), key=lambda path: path.stat().st_mtime, reverse=True)
        places = [path.parent for path in newest_first]
    for place in places:
        for path in (place, *(place / file for file in files)):
            if path.is_file():
                return path
    raise InputError(f"There is no saved run in {name or 'runs/'}.")


def _code_hashes() -> dict[str, str]:
    """Of the project's files that are in use. Saved weights still load after tanh is swapped for ReLU, say."""
    modules = [name.replace(".", "/") for name in ("train", *sys.modules)]
    files = [f"{module}{ending}" for module in modules for ending in (".py", "/__init__.py")]
    texts = {name: (PROJECT / name).read_bytes() for name in files if (PROJECT / name).is_file()}
    return {name: hashlib.sha256(text.replace(b"\r\n", b"\n")).hexdigest() for name, text in texts.items()}


def _steps_logged(folder: Path) -> int:
    rows = csv.DictReader((folder / METRICS).read_text("ascii", "replace").splitlines())
    return max((int(row["env_steps"]) for row in rows if str(row.get("env_steps")).isdigit()), default=0)
