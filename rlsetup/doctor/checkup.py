"""The doctor: gather the facts about an environment, and judge them."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rlsetup.accelerators import machine_files
from rlsetup.accelerators.cuda import status as gpu
from rlsetup.accelerators.detection import detect
from rlsetup.components.mujoco import frames
from rlsetup.doctor import binaries, experiments, inventory, python, stack, startup, static_facts, steps
from rlsetup.doctor.dlls import analysis
from rlsetup.doctor.probe_runner import IDLE_TIMEOUT_SECONDS, ProbeRunner
from rlsetup.doctor.steps import Step
from rlsetup.environment import interpreter, packages
from rlsetup.environment.facts import Facts, StaticFacts
from rlsetup.environment.interpreter import StartFailure, Target
from rlsetup.environment.location import Location
from rlsetup.known_issues.verdicts import skipped
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Machine
from rlsetup.system import background, process


@dataclass(frozen=True)
class DoctorReport:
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
            "machine": machine_files.to_json(self.machine),
            "target": self.target.to_json() if self.target else None,
            "findings": [finding.to_json() for finding in self.findings],
        }


def run_doctor(
    location: Location,
    *,
    machine: Machine | None = None,
    save_frame: Path | None = None,
    on_finding: Callable[[Finding], None] | None = None,
    idle_timeout: float | None = None,
) -> DoctorReport:
    """Test everything. `on_finding` gets each finding as soon as it is known, in the order of the screen.

    A `machine` that is already known saves detecting it; `idle_timeout` is how many seconds a probe may stand still.
    """
    findings: list[Finding] = []

    def report(news: Iterable[Finding]) -> None:
        for finding in news:
            findings.append(finding)
            if on_finding:
                on_finding(finding)

    def report_early(static: StaticFacts, machine: Machine) -> None:
        report([*python.judge(static), *gpu.judge(static, machine)])

    try:
        facts = gather(interpreter.describe(location), machine, idle_timeout or IDLE_TIMEOUT_SECONDS, report_early)
    except StartFailure as error:
        report([startup.diagnose(error), skipped("gpu", "Python"), *stack.without_python()])
        return DoctorReport(machine or detect(None), None, tuple(findings))
    report(stack.judge(facts))
    frame = _best_frame(facts)
    if frame and save_frame:
        save_frame.write_bytes(frame.png())
    return DoctorReport(facts.machine, facts.static.target, tuple(findings), frame)


def regressions(before: DoctorReport, after: DoctorReport) -> tuple[Finding, ...]:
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


def _working_areas(report: DoctorReport) -> set[str]:
    """A CPU build beside a GPU works too, although it has no healthy line."""
    on_the_cpu = ("torch-cpu-build", "cuda-build-replaced")
    return {
        found.area
        for found in report.findings
        if found.status == "ok" or (found.id in on_the_cpu and found.status == "warn")
    }


def _best_frame(facts: Facts) -> frames.Frame | None:
    """The present backend's, even if it is wrong, since that is the one to look at."""
    results = (facts.results.get(Step.OFF_SCREEN), *reversed(list(facts.backends.values())))
    return next(filter(None, map(frames.frame_of, results)), None)


def gather(
    target: Target,
    machine: Machine | None,
    idle_timeout: float,
    on_static_facts: Callable[[StaticFacts, Machine], None],
) -> Facts:
    """`on_static_facts` gets the quick facts while the probes are still running."""
    installed = packages.installed(target)
    with _probe_runner(target, idle_timeout) as runner:
        learning = background.start(lambda: runner.run(steps.worth_trying(steps.LEARNING, installed)))
        detection = background.start(lambda: machine or detect(target))
        around = static_facts.take(target, Path.cwd())
        simulation = background.start(lambda: runner.run(steps.worth_trying(steps.SIMULATION, installed)))
        machine = background.result(detection)
        on_static_facts(around, machine)
        results = experiments.with_suspects_tested(runner, background.result(simulation), around.variables)
        backends = experiments.other_backends(runner, results, around)
        results |= experiments.window(runner, results, around)
        mismatch, lost = binaries.extension_mismatch(around), tuple(analysis.lost_libraries(target))
        unmet, locked = tuple(inventory.unmet(target, machine)), inventory.locked(target.prefix)
        results |= experiments.with_suspects_tested(runner, background.result(learning), around.variables)
        cards = experiments.other_cards(runner, results)
    analyses = mismatch | dict(binaries.analyse(around, results))
    return Facts(around, machine, results, backends, analyses, lost, cards, unmet, locked)


@contextlib.contextmanager
def _probe_runner(target: Target, idle_timeout: float) -> Iterator[ProbeRunner]:
    with tempfile.TemporaryDirectory(prefix="rlsetup-", ignore_cleanup_errors=True) as scratch:
        runner = ProbeRunner(target, Path(scratch), idle_timeout)
        try:
            yield runner
        except BaseException:
            # A rollback may follow, and a probe would hold the files that it has to move.
            runner.stopped.set()
            process.end_all()
            raise
