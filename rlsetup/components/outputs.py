"""The packages that a training writes its logs, curves and films with, and reads its settings with."""

from __future__ import annotations

from dataclasses import replace

from rlsetup.components import causes
from rlsetup.doctor.steps import OUTPUTS, SUBJECTS, Step
from rlsetup.environment.facts import Facts
from rlsetup.known_issues.verdicts import failure, healthy, skipped
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Require
from rlsetup.system.language import _


def judge(facts: Facts) -> list[Finding]:
    there = {step: package for step in OUTPUTS if (package := facts.static.package(SUBJECTS[step]))}
    gone = [SUBJECTS[step] for step in OUTPUTS if step not in there and SUBJECTS[step] in facts.locked]
    if problems := [*map(_removed, gone), *(_failure(facts, step) for step in there if facts.failed(step))]:
        return problems
    if not there:
        names = ", ".join(SUBJECTS[step] for step in OUTPUTS)
        return [Finding("packages", "packages", "skip", _("not installed, and optional: {names}").format(names=names))]
    if not all(map(facts.passed, there)):
        return [skipped("packages", "NumPy" if facts.failed(Step.NUMPY) else "PyTorch")]
    return [healthy("packages", _("tried and working: {names}").format(names=", ".join(map(str, there.values()))))]


def _removed(name: str) -> Finding:
    summary = _("{name} is gone, although rlsetup installed it here").format(name=name)
    fix = _("Install {requirement}.").format(requirement=name)
    return failure("extra-missing", "packages", summary, fix=fix, remedy=Require((name,)))


def _failure(facts: Facts, step: Step) -> Finding:
    result, package = facts.results[step], facts.static.package(SUBJECTS[step])
    if facts.failed(Step.FILM) and step is not Step.FILM and result.passed_through("PIL"):
        return skipped("packages", "pillow")
    finding = causes.of(facts, step, "packages")
    if finding.id != "probe-failed" or not (package and package.release):
        return finding
    # No file of it is damaged, so the same release would fail again.
    newer = f"{package.name}>{package.version}"
    fix = _("This release may be too old for the packages beside it. Install {requirement}.").format(requirement=newer)
    return replace(finding, fix=fix, remedy=Require((newer,)))
