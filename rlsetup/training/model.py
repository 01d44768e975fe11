"""What is asked of a smoke training, what it reports on the way, and its verdict."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rlsetup.model.findings import Finding
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.training import presets
from rlsetup.training.presets import Preset
from rlsetup.training.settings import Diagnosis, Settings

Backend = Literal["torch", "torchrl"]
Fault = Literal["stack", "learning"]

_DEVICE = re.compile(r"auto|cpu|(cuda|rocm|xpu)(:[0-9]{1,3})?")


@dataclass(frozen=True)
class TrainOptions:
    """Making one raises BadInput if any part of it is wrong."""

    backend: Backend = "torch"
    device: str = "auto"
    seed: int | None = None
    task: str | None = None
    preset: Preset = "fast"
    changes: Mapping[str, object] = field(default_factory=dict)
    """Settings by name. `seed` and `task` above come before these."""
    out: Path | None = None
    watch: bool = False

    def __post_init__(self) -> None:
        if not _DEVICE.fullmatch(self.device):
            message = _("There is no device {device}.").format(device=self.device)
            raise BadInput(message, _("--device takes auto, cpu, cuda, rocm, xpu, or a card's number as in cuda:1."))
        self.settings()

    def settings(self) -> Settings:
        named = {name: value for name, value in (("seed", self.seed), ("task", self.task)) if value is not None}
        return presets.resolve(self.preset, {**self.changes, **named})


@dataclass(frozen=True)
class Setup:
    """What the trainer found once it had made the task and the networks."""

    task: str
    device: str
    device_name: str
    discrete: bool
    action_size: int
    versions: Mapping[str, str]


@dataclass(frozen=True)
class Update:
    """The part of ppo.trainer.Metrics that is shown and judged."""

    env_steps: int
    episode_return: float | None
    eval_return: float | None
    eval_episodes: int
    entropy: float
    approx_kl: float
    grad_norm: float


@dataclass(frozen=True)
class Ending:
    reached_threshold: bool
    weights_changed: bool
    placement: Mapping[str, list[str]]
    """The devices that held the `parameters`, the `batches` and the `gradients`."""
    peak_memory: int


@dataclass(frozen=True)
class Progress:
    """All that the trainer has reported so far."""

    settings: Settings
    device: str | None = None
    difference_from_cpu: float | None = None
    setup: Setup | None = None
    updates: tuple[Update, ...] = ()
    ending: Ending | None = None


@dataclass(frozen=True)
class Failure:
    fault: Fault
    reason: str
    details: str = ""
    findings: tuple[Finding, ...] = ()
    """The doctor's causes, where the stack is at fault."""
    diagnoses: tuple[Diagnosis, ...] = ()


@dataclass(frozen=True)
class Notice:
    """Something that went wrong and leaves the verdict as it is."""

    message: str
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Result:
    request: TrainOptions
    progress: Progress
    seconds: float
    failure: Failure | None = None
    gpu_note: str = ""
    """Why no GPU was tested, if none was."""
    files: tuple[Path, ...] = ()
    notices: tuple[Notice, ...] = ()

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def device(self) -> str | None:
        """Where it trained; None if it never got that far."""
        return self.progress.setup.device if self.progress.setup else None

    @property
    def mean_return(self) -> float | None:
        return self.progress.updates[-1].eval_return if self.progress.updates else None

    @property
    def env_steps(self) -> int:
        return self.progress.updates[-1].env_steps if self.progress.updates else 0

    def to_json(self) -> dict[str, object]:
        setup, ending, failure = self.progress.setup, self.progress.ending, self.failure
        return {
            "passed": self.passed,
            "device": self.device,
            "mean_return": self.mean_return,
            "env_steps": self.env_steps,
            "seconds": round(self.seconds, 2),
            "task": setup.task if setup else self.progress.settings.task,
            "backend": self.request.backend,
            "settings": dataclasses.asdict(self.progress.settings),
            "versions": dict(setup.versions) if setup else {},
            "gpu_tested": bool(self.progress.updates) and self.device != "cpu",
            "gpu_note": self.gpu_note,
            "proof": {
                "device_name": setup and setup.device_name,
                "difference_from_cpu": self.progress.difference_from_cpu,
                "placement": ending and ending.placement,
                "peak_memory_bytes": ending and ending.peak_memory,
            },
            "fault": failure and failure.fault,
            "reason": failure and failure.reason,
            "details": failure and failure.details,
            "findings": [finding.to_json() for finding in (failure.findings if failure else ())],
            "diagnoses": [dataclasses.asdict(diagnosis) for diagnosis in (failure.diagnoses if failure else ())],
            "files": [str(path) for path in self.files],
            "notices": [
                {"message": notice.message, "findings": [found.to_json() for found in notice.findings]}
                for notice in self.notices
            ],
        }
