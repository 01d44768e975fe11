"""The project that an environment was made for: whether what its code imports loads, and its tasks step."""

from __future__ import annotations

from collections.abc import Iterator

from rlsetup.components import causes
from rlsetup.components.torch import CPU
from rlsetup.environment.facts import Facts
from rlsetup.known_issues.verdicts import failure, healthy, skipped, warning
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe
from rlsetup.model.project import BRIDGES_PACKAGE, ProjectSpec
from rlsetup.model.remedies import Reinstall
from rlsetup.system.language import N_, _

AREA, TITLE = "project", N_("Project")
_IMPORTS = Probe("project.imports", AREA, slowness=3)
_TASKS = Probe("project.tasks", AREA, (_IMPORTS,))
_OTHERS = Probe("project.others", AREA, (_IMPORTS,), slowness=3, thorough=True)
_LEARNS = Probe("pytorch.learn", "torch", (CPU,), slowness=3, thorough=True)
PROBES = (_IMPORTS, _TASKS, _OTHERS, _LEARNS)


def judge(facts: Facts, project: ProjectSpec) -> list[Finding]:
    problems = list(_problems(facts, project))
    failed = any(finding.status == "fail" for finding in problems)
    return problems if failed else [_proved(facts, project), *problems]


def _problems(facts: Facts, project: ProjectSpec) -> Iterator[Finding]:
    static = facts.static
    for name, reason in project.obstacles:
        if not static.package(name):
            summary = _("its code needs {name}, which can't be installed here").format(name=name)
            yield failure("project-unsupported", AREA, summary, fix=reason)
    if gone := sorted(name for name in project.generated if not static.package(name)):
        yield failure(
            "extra-missing",
            AREA,
            _("{name} is gone, although rlsetup installed it here").format(name=", ".join(gone)),
            fix=_("Reinstall {packages}").format(packages=", ".join(gone)),
            remedy=Reinstall(tuple(gone)),
        )
    elif probe := facts.first_failed(_IMPORTS, _TASKS, _LEARNS):
        yield _failure(facts, probe)
    others = facts.results.get(_OTHERS)
    if others and (failed := others.facts.get("failed", {others.facts.get("trying"): causes.error_line(others)})):
        summary = _("other scripts use what doesn't work here: {names}").format(names=", ".join(map(str, failed)))
        yield warning("project-failed", AREA, summary, *(f"{name}: {error}" for name, error in failed.items()))


def _failure(facts: Facts, probe: Probe) -> Finding:
    result = facts.results[probe]
    general = causes.of(facts, probe, AREA)
    trying = result.facts.get("trying", "torch").replace(":", ".")
    summary = _("{name} fails").format(name=trying)
    if result.missing_module and general.remedy is None:
        fix = _("If a package provides it, install again and name that with --with.")
        return failure("project-failed", AREA, summary, causes.error_line(result), fix=fix, details=general.details)
    if general.id != "probe-failed":
        return general
    if result.passed_through(BRIDGES_PACKAGE.replace("-", "_")):
        return failure(
            "project-failed",
            AREA,
            summary,
            *general.evidence,
            details=general.details,
            remedy=Reinstall((BRIDGES_PACKAGE,)),
        )
    return failure("project-failed", AREA, summary, *general.evidence, details=general.details)


def _proved(facts: Facts, project: ProjectSpec) -> Finding:
    if not facts.passed(_TASKS):
        return skipped(AREA, "Python")
    modules = {name.partition(":")[0].partition(".")[0] for name in project.imports}
    others = facts.results[_OTHERS].facts if _OTHERS in facts.results else {}
    tasks = [task for task in (*project.tasks, *others.get("stepped", ())) if task not in others.get("failed", ())]
    evidence = [
        _("These tasks reset and step: {tasks}").format(tasks=", ".join(tasks)) if tasks else "",
        _("A policy learns on {device}.").format(**facts.results[_LEARNS].facts) if facts.passed(_LEARNS) else "",
    ]
    summary = _("its imports load ({count})").format(count=len(modules))
    bridges = _("; bridges: {names}").format(names=", ".join(project.bridges)) if project.bridges else ""
    return healthy(AREA, summary + bridges, *filter(None, evidence))
