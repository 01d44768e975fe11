"""The doctor: gather the facts about an environment, and judge them."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rlsetup.accelerators import machine_files
from rlsetup.accelerators.detection import detect, judge
from rlsetup.components import project
from rlsetup.components.mujoco import OFF_SCREEN, frames
from rlsetup.components.torch import GPU, TORCH
from rlsetup.doctor import binaries, experiments, inventory, python, stack, startup, static_facts
from rlsetup.doctor.dlls import analysis
from rlsetup.doctor.probe_runner import IDLE_TIMEOUT_SECONDS, ProbeRunner
from rlsetup.environment import interpreter, needs, packages, stored_spec
from rlsetup.environment.facts import Facts, StaticFacts
from rlsetup.environment.interpreter import StartFailure, Target
from rlsetup.environment.location import Location
from rlsetup.known_issues.verdicts import skipped
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Machine
from rlsetup.model.plan import InstalledVersions, InstallOptions, Plan
from rlsetup.model.probes import Probe, ProbeResult
from rlsetup.model.spec import EnvironmentSpec
from rlsetup.system import background, process
from rlsetup.system.errors import Problem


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
    thorough: Collection[str] = (),
) -> DoctorReport:
    """Test everything. `on_finding` gets each finding as soon as it is known, in the order of the screen.

    A `machine` that is already known saves detecting it; `idle_timeout` is how many seconds a probe may stand still.
    The components named in `thorough` get their slow proofs too.
    """
    findings: list[Finding] = []

    def report(news: Iterable[Finding]) -> None:
        for finding in news:
            findings.append(finding)
            if on_finding:
                on_finding(finding)

    def report_early(static: StaticFacts, machine: Machine) -> None:
        report([*python.judge(static), judge(static, machine)])

    try:
        target = interpreter.describe(location)
        facts = gather(target, machine, idle_timeout or IDLE_TIMEOUT_SECONDS, thorough, report_early)
    except StartFailure as error:
        report([startup.diagnose(error), skipped("gpu", "Python"), *stack.without_python()])
        return DoctorReport(machine or detect(None), None, tuple(findings))
    report(stack.judge(facts))
    frame = _best_frame(facts)
    if frame and save_frame:
        save_frame.write_bytes(frame.png())
    return DoctorReport(facts.machine, facts.static.target, tuple(findings), frame)


def _best_frame(facts: Facts) -> frames.Frame | None:
    """The present backend's, even if it is wrong, since that is the one to look at."""
    results = (facts.results.get(OFF_SCREEN), *reversed(list(facts.backends.values())))
    return next(filter(None, map(frames.frame_of, results)), None)


def gather(
    target: Target,
    machine: Machine | None,
    idle_timeout: float,
    thorough: Collection[str],
    on_static_facts: Callable[[StaticFacts, Machine], None],
) -> Facts:
    """Side by side, so that the whole takes little longer than importing torch."""
    with_torch, without_torch = _chains(packages.installed(target), stored_spec.load(target.prefix), thorough)
    with _probe_runner(target, idle_timeout) as runner:
        learning = background.start(lambda: runner.run(with_torch))
        detection = background.start(lambda: machine or detect(target))
        static = static_facts.take(target, Path.cwd())
        simulation = background.start(lambda: runner.run(without_torch))
        machine = background.result(detection)
        on_static_facts(static, machine)
        results = experiments.with_suspects_tested(runner, background.result(simulation), static.variables)
        backends = experiments.other_backends(runner, results, static)
        results |= experiments.window(runner, results, static)
        mismatch, lost = binaries.extension_mismatch(static), tuple(analysis.lost_libraries(target))
        unmet, ours = tuple(inventory.unmet(target, machine, static.spec)), inventory.stack(static, machine)
        results |= experiments.with_suspects_tested(runner, background.result(learning), static.variables)
        cards = experiments.other_cards(runner, results)
    analyses = mismatch | dict(binaries.analyse(static, results))
    all_compute = all(card.passed for card in (results.get(GPU, ProbeResult()), *cards))
    plan = None if all_compute or not machine.gpus else fresh_plan(static, machine)
    return Facts(static, machine, results, backends, analyses, lost, cards, unmet, ours, plan)


def fresh_plan(static: StaticFacts, machine: Machine) -> Plan | Problem:
    from rlsetup.planning import planner  # A healthy environment needn't wait for it.

    try:
        if static.spec and static.spec.project:
            return planner.plan(machine, situation=InstalledVersions(spec=static.spec))
        return planner.plan(machine, InstallOptions(dropping=() if static.package("torchrl") else ("torchrl",)))
    except Problem as obstacle:
        return obstacle


def _chains(
    installed: Collection[str], spec: EnvironmentSpec | None, thorough: Collection[str]
) -> tuple[list[Probe], list[Probe]]:
    """The probes for each of two processes, since importing torch takes most of the time and should happen once.

    Those that need the GPU come last: a failed kernel spoils the process for CUDA.
    """
    there = {*installed, *(rival for name in installed for rival in needs.rivals(name))}
    chosen = [
        probe
        for component in stack.components_for(spec)
        for probe in component.probes
        if (component.planned or probe.package in there) and (component.name in thorough or not probe.thorough)
    ]
    if spec and spec.project:
        chosen += [probe for probe in project.PROBES if project.AREA in thorough or not probe.thorough]
        chosen = [probe for probe in chosen if {*probe.with_needs()} <= {*chosen}]
    with_torch = [probe for probe in chosen if TORCH in probe.with_needs() or probe in project.PROBES]
    others = [probe for probe in chosen if probe not in with_torch]
    return sorted(with_torch, key=lambda probe: GPU in probe.with_needs()), others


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
