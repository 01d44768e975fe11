"""Run smoke trainings in the target, and reach a verdict on each."""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from rlsetup.environment.interpreter import Target
from rlsetup.model.spec import ESSENTIAL_COMPONENTS
from rlsetup.system import child
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.training import outputs, presets, verdict
from rlsetup.training.gpu import Doctor, GpuGuard
from rlsetup.training.model import Ending, Failure, Notice, Progress, Result, Setup, TrainOptions, Update

_Record = TypeVar("_Record", Setup, Update, Ending)

# Generous, because a first import under a virus scanner takes minutes, and a slow machine is not a broken one.
_START_SECONDS = 600
_SECONDS_PER_STEP_AND_EPOCH = 0.003
# Networks this small are slower on several threads, and one thread makes results repeatable.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_NEEDED: tuple[str, ...] = ("python", "gpu", *ESSENTIAL_COMPONENTS)


def train(
    target: Target,
    request: TrainOptions,
    doctor: Doctor,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    on_verdict: Callable[[Result], None] = lambda result: None,
) -> Result:
    """Train, write what `request.out` asks for, and show the agent if `request.watch`."""
    with contextlib.ExitStack() as cleanup:
        files = outputs.claim(request.out) if request.out else {}
        if request.watch and not files:
            files = {"checkpoint": Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / "checkpoint.pt"}
        result = _train(target, request, files, doctor, on_progress)
        on_verdict(result)
        result = replace(result, notices=(*result.notices, *_show(target, result, files, doctor)))
    # A run that never began has left an earlier one's files in place, and their records must go on matching them.
    recordable = request.out and (result.progress.setup or not outputs.holds_a_run(files))
    return outputs.write_records(result, files) if recordable else result


def train_together(target: Target, requests: Sequence[TrainOptions], doctor: Doctor) -> list[Result]:
    """In one process, which imports torch once. A failure of the stack may then be that of an earlier training."""
    guard = GpuGuard(target, requests[0].device, doctor)
    attempts = [_Attempt(request, {}, guard, lambda progress: None) for request in requests]
    started = time.monotonic()
    _run(target, attempts)
    starts = [started, *(attempt.last_heard for attempt in attempts)]
    return [
        attempt.result(max(0, attempt.last_heard - start)) for attempt, start in zip(attempts, starts, strict=False)
    ]


def _advance(progress: Progress, event: child.Event) -> Progress:
    """The progress after one more of the trainer's events."""
    match event["event"]:
        case "device":
            return replace(progress, device=event["device"])
        case "compared":
            return replace(progress, difference_from_cpu=event["difference"])
        case "started":
            return replace(progress, setup=_record(Setup, event))
        case "update":
            return replace(progress, updates=(*progress.updates, _record(Update, event)))
        case "finished":
            return replace(progress, ending=_record(Ending, event))
    return progress


def _record(kind: type[_Record], event: child.Event) -> _Record:
    return kind(**{field.name: event[field.name] for field in dataclasses.fields(kind)})


def _train(
    target: Target,
    request: TrainOptions,
    files: Mapping[str, Path],
    doctor: Doctor,
    on_progress: Callable[[Progress], None],
) -> Result:
    started = time.monotonic()
    guard = GpuGuard(target, request.device, doctor)
    attempt = _Attempt(request, files, guard, on_progress)
    _run(target, [attempt])
    if attempt.failure and attempt.never_started_on_gpu() and guard.allows_retreat():
        attempt = _Attempt(replace(request, device="cpu"), files, guard, on_progress)
        _run(target, [attempt])
    failure = attempt.failure
    if failure and failure.fault == "stack" and not failure.findings:
        areas = (*_NEEDED, "torchrl") if request.backend == "torchrl" else _NEEDED
        failure = replace(failure, findings=doctor.failures(areas))
    return replace(attempt.result(time.monotonic() - started), request=request, failure=failure)


def _run(target: Target, attempts: Sequence[_Attempt]) -> None:
    try:
        report = child.launch(
            target.python,
            "ppo.smoke",
            {"trainings": [attempt.to_json() for attempt in attempts]},
            deadline=_START_SECONDS + sum(attempt.seconds_allowed for attempt in attempts),
            env={**target.activation(), **_ONE_THREAD},
            on_event=lambda event: attempts[event.get("training", 0)].receive(event),
        )
    except _FailedEarlyError as early:
        for attempt in attempts:
            attempt.failure = early.failure
    else:
        for attempt in attempts:
            attempt.conclude(report)


def _show(target: Target, result: Result, files: Mapping[str, Path], doctor: Doctor) -> list[Notice]:
    if not (files and files["checkpoint"].exists()) or result.mean_return is None:
        return []
    notices = [
        outputs.record_gif(target, files, doctor) if result.request.out else None,
        outputs.watch(target, files["checkpoint"], doctor) if result.request.watch else None,
    ]
    return list(filter(None, notices))


class _FailedEarlyError(Exception):
    """Raised while an event is handled, which ends the child."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class _Attempt:
    """One training, followed event by event."""

    def __init__(
        self, request: TrainOptions, files: Mapping[str, Path], guard: GpuGuard, on_progress: Callable[[Progress], None]
    ) -> None:
        self._request, self._files, self._guard, self._on_progress = request, files, guard, on_progress
        self._notices: tuple[Notice, ...] = ()
        self.progress = Progress(request.settings())
        self.failure: Failure | None = None
        self.last_heard = time.monotonic()

    @property
    def seconds_allowed(self) -> float:
        settings = self.progress.settings
        steps = settings.max_steps + settings.num_envs * settings.rollout_steps
        return _SECONDS_PER_STEP_AND_EPOCH * steps * settings.epochs

    def to_json(self) -> dict[str, object]:
        """As ppo/smoke.py takes it."""
        task = presets.known_task(self.progress.settings.task)
        return {
            "backend": self._request.backend,
            "device": self._request.device,
            "settings": dataclasses.asdict(self.progress.settings),
            "best_return": task and task.best_return,
            "files": {role: str(path) for role, path in self._files.items()},
        }

    def conclude(self, report: child.Report) -> None:
        self._notices = tuple(outputs.notices(report, self._files))
        self.failure = verdict.judge(self.progress, report)

    def result(self, seconds: float) -> Result:
        gpu_note = self._guard.why_untested() if self.progress.device == "cpu" and self.progress.updates else ""
        return Result(self._request, self.progress, seconds, self.failure, gpu_note, notices=self._notices)

    def never_started_on_gpu(self) -> bool:
        return self.progress.device not in (None, "cpu") and self.progress.difference_from_cpu is None

    def receive(self, event: child.Event) -> None:
        self.progress, self.last_heard = _advance(self.progress, event), time.monotonic()
        if failure := self._objection(event):
            raise _FailedEarlyError(failure)
        self._on_progress(self.progress)

    def _objection(self, event: child.Event) -> Failure | None:
        match event:
            case {"event": "refused", "what": "task", "reason": reason}:
                message = _("The task {task} can't be used.").format(task=self.progress.settings.task)
                raise BadInput(message, reason)
            case {"event": "refused", "what": "folder", "reason": reason}:
                message = _("The earlier run in that folder can't be moved aside: {reason}").format(reason=reason)
                raise BadInput(message, _("Give --out another folder."))
            case {"event": "refused", "what": "device", "cards": 0}:
                reason = _("{device} was asked for, but this PyTorch sees no GPU.")
                return Failure("stack", reason.format(device=self._request.device))
            case {"event": "refused", "what": "device", "cards": cards}:
                device = self._request.device
                message = _("There is no {device}: the last card that PyTorch sees is {kind}:{last}.")
                raise BadInput(message.format(device=device, kind=device.partition(":")[0], last=cards - 1))
            case {"event": "device", "device": "cpu"}:
                return self._guard.objection_to_cpu()
            case {"event": "compared"}:
                return verdict.judge_arithmetic(self.progress)
        return None
