"""The child behind `rlsetup smoke-train`. Its events are `device`, `compared`, `started`, `update` and `finished`.

Each has the number of its `training`, since several may share this process and its imports.
`refused` means that the request can't be met, and `not_written` that one of the optional files failed.
`set_aside` names the folder that an earlier run's files were moved to.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import gc
import json
import math
import platform
import shutil
import sys
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping

import torch

from . import checkpoint, devices, environments, proof
from .backend import Backend, TorchBackend
from .logger import CsvLogger, TensorBoardLogger, plot_curve
from .settings import Settings
from .trainer import Metrics, Trainer

Emit = Callable[..., None]

_LIBRARIES = ("torch", "torchrl", "tensordict", "gymnasium", "gym", "mujoco", "numpy")


def main(request: dict[str, Any], emit: Emit) -> None:
    torch.set_num_threads(1)
    for number, training in enumerate(request["trainings"]):
        _run(training, functools.partial(emit, training=number), is_first=number == 0)


def _run(request: dict[str, Any], emit: Emit, *, is_first: bool) -> None:
    cards = devices.count(request["device"].partition(":")[0])
    device = _device(request["device"], cards)
    if device is None:
        emit("refused", what="device", cards=cards)
        return
    emit("device", device=str(device))
    emit("compared", difference=proof.difference_from_cpu(device))
    try:
        trainer = _trainer(request, device)
    except environments.UnsupportedTaskError as error:
        emit("refused", what="task", reason=str(error))
        return
    files = {name: Path(path) for name, path in request.get("files", {}).items()}
    try:
        _set_earlier_run_aside(files, emit)
    except OSError as error:
        emit("refused", what="folder", reason=str(error))
        return
    if is_first:  # A training may be long, so what checks/launch.py left uncollected is now set apart for good.
        gc.freeze()
        gc.set_threshold(gc.get_threshold()[0], 10)
    emit("started", **_facts(trainer))
    _train(trainer, files, emit)


def _set_earlier_run_aside(files: Mapping[str, Path], emit: Emit) -> None:
    """Only now that this one can begin: a mistyped task must change nothing."""
    earlier = [path for name, path in files.items() if name != "record" and path.exists()]
    if not earlier:
        return
    record = files["record"]
    folder = checkpoint.make_numbered(record.parent, "earlier-")
    shutil.copy2(record, folder)
    with contextlib.ExitStack() as undo:  # Windows won't move a file that is open, and a run must stay together.
        undo.callback(folder.rmdir)
        undo.callback((folder / record.name).unlink)
        for path in earlier:
            undo.callback(path.rename(folder / path.name).rename, path)
        undo.pop_all()
    # The record still has to say whose folder this is, but its verdict was the earlier run's.
    owner = {
        name: value for name, value in json.loads(record.read_bytes()).items() if name in ("version", "written_by")
    }
    checkpoint.write_whole(record, json.dumps(owner).encode())
    emit("set_aside", folder=str(folder))


def _device(wanted: str, cards: int) -> torch.device | None:
    """None if a card was asked for that torch doesn't have. Whether `auto` may end on the CPU is for rlsetup to say."""
    if wanted == "cpu" or (wanted == "auto" and not cards):
        return torch.device("cpu")
    index = int(wanted.partition(":")[2] or 0)
    if index >= cards:
        return None
    devices.gpus.set_device(index)
    return torch.device(devices.GPU, index)


def _trainer(request: dict[str, Any], device: torch.device) -> Trainer:
    settings = Settings().changed({**request["settings"], "eval_every": 0})
    backend: type[Backend] = TorchBackend
    if request["backend"] == "torchrl":
        from .torchrl_backend import TorchRLBackend  # Importing TorchRL takes longer than a whole plain run.

        backend = TorchRLBackend
    return Trainer(settings, device, backend, request.get("best_return") or math.inf)


def _facts(trainer: Trainer) -> dict[str, object]:
    device, env = trainer.agent.device, trainer.envs[0]
    loaded = {name: str(getattr(sys.modules[name], "__version__", "")) for name in _LIBRARIES if name in sys.modules}
    return {
        "task": trainer.settings.task,
        "device": str(device),
        "device_name": devices.gpus.get_device_name(device) if device.type == devices.GPU else "",
        "discrete": env.discrete,
        "action_size": env.action_size,
        "versions": {"python": platform.python_version(), **loaded},
    }


def _train(trainer: Trainer, files: Mapping[str, Path], emit: Emit) -> None:
    first_weights = proof.policy_weights(trainer)
    loggers: dict[str, CsvLogger | TensorBoardLogger] = {}
    for name, logger_class in (("metrics", CsvLogger), ("tensorboard", TensorBoardLogger)):
        if name in files:
            with _optional(name, emit):
                loggers[name] = logger_class(files[name])
    history: list[Metrics] = []
    for metrics in trainer.run():
        history.append(metrics)
        emit("update", **dataclasses.asdict(metrics))
        for name, logger in loggers.items():
            with _optional(name, emit):
                logger.log(metrics)
    emit(
        "finished",
        reached_threshold=trainer.passes(history[-1]),
        weights_changed=not torch.equal(first_weights, proof.policy_weights(trainer)),
        placement=proof.placement(trainer),
        peak_memory=proof.peak_memory(trainer.agent.device),
    )
    for name, logger in loggers.items():
        with _optional(name, emit):
            logger.close()
    if "checkpoint" in files:
        with _optional("checkpoint", emit):
            checkpoint.save(trainer, files["checkpoint"])
    if "curve" in files:
        with _optional("curve", emit):
            plot_curve(history, trainer.settings, files["curve"])


@contextlib.contextmanager
def _optional(name: str, emit: Emit) -> Iterator[None]:
    """A file that can't be written changes nothing about the verdict."""
    try:
        yield
    except Exception as error:
        emit(
            "not_written", name=name, reason=f"{type(error).__name__}: {error}", missing=isinstance(error, ImportError)
        )
