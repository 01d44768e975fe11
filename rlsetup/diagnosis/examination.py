"""The doctor: gather the facts about an environment, and judge them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from rlsetup.diagnosis import frames, gathering, startup
from rlsetup.diagnosis.areas import gpu, python, stack
from rlsetup.diagnosis.areas.verdicts import skipped
from rlsetup.diagnosis.facts import Facts, Survey
from rlsetup.diagnosis.findings import Finding
from rlsetup.diagnosis.steps import Step
from rlsetup.diagnosis.trials import PATIENCE_SECONDS
from rlsetup.machine import files
from rlsetup.machine.detection import detect
from rlsetup.machine.model import Machine
from rlsetup.target import interpreter
from rlsetup.target.interpreter import StartFailure, Target
from rlsetup.target.location import Location


@dataclass(frozen=True)
class Examination:
    machine: Machine
    target: Target | None
    """None if the Python doesn't start."""
    findings: tuple[Finding, ...]
    frame: frames.Frame | None = None
    """The test scene, if any backend drew it."""

    @property
    def failures(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.status == "fail")

    def to_json(self) -> dict[str, object]:
        return {
            "machine": files.to_json(self.machine),
            "target": self.target.to_json() if self.target else None,
            "findings": [finding.to_json() for finding in self.findings],
        }


def examine(
    location: Location,
    *,
    machine: Machine | None = None,
    save_frame: Path | None = None,
    on_finding: Callable[[Finding], None] | None = None,
    patience: float | None = None,
) -> Examination:
    """Test everything. `on_finding` gets each finding as soon as it is known, in the order of the screen.

    A `machine` that is already known saves detecting it; `patience` is how many seconds a probe may stand still.
    """
    findings: list[Finding] = []

    def report(news: Iterable[Finding]) -> None:
        for finding in news:
            findings.append(finding)
            if on_finding:
                on_finding(finding)

    def report_early(survey: Survey, machine: Machine) -> None:
        report([*python.judge(survey), *gpu.judge(survey, machine)])

    try:
        facts = gathering.gather(interpreter.describe(location), machine, patience or PATIENCE_SECONDS, report_early)
    except StartFailure as error:
        report([startup.diagnose(error), skipped("gpu", "Python"), *stack.without_python()])
        return Examination(machine or detect(None), None, tuple(findings))
    report(stack.judge(facts))
    frame = _best_frame(facts)
    if frame and save_frame:
        save_frame.write_bytes(frame.png())
    return Examination(facts.machine, facts.survey.target, tuple(findings), frame)


def regressions(before: Examination, after: Examination) -> tuple[Finding, ...]:
    """The problems of `after` that break something that worked `before`. A change that brings any is rolled back.

    A failure that an earlier one only hid is none of them. Nor is a warning, unless rendering has stopped working.
    """
    known = {(finding.id, finding.area, status) for finding in before.findings for status in (finding.status, "warn")}
    new = [one for one in after.findings if one.is_problem and (one.id, one.area, one.status) not in known]
    worked = _working_areas(before)
    lost = worked - _working_areas(after)
    # What depends on a failure is skipped, so the failure itself may be in an area that never worked.
    knocked_out = any(finding.status == "skip" and finding.area in lost for finding in after.findings)
    return tuple(
        finding
        for finding in new
        if (finding.status == "fail" and (finding.area in worked or knocked_out))
        or (finding.area == "rendering" and "rendering" in lost)
    )


def _working_areas(examination: Examination) -> set[str]:
    """A CPU build beside a GPU works too, although it has no healthy line."""
    on_the_cpu = ("torch-cpu-build", "cuda-build-replaced")
    return {
        found.area
        for found in examination.findings
        if found.status == "ok" or (found.id in on_the_cpu and found.status == "warn")
    }


def _best_frame(facts: Facts) -> frames.Frame | None:
    """The present backend's, even if it is wrong, since that is the one to look at."""
    trials = (facts.trials.get(Step.OFF_SCREEN), *reversed(list(facts.backends.values())))
    return next(filter(None, map(frames.frame_of, trials)), None)
