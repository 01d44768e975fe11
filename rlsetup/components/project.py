"""The project that an environment was made for: whether what its code imports loads, and its tasks step."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rlsetup.components import causes, rules
from rlsetup.components.torch import CPU
from rlsetup.environment.facts import Facts
from rlsetup.known_issues.verdicts import failure, healthy, warning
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
    yield from (_unsupported(name) for name in project.obstacles if not facts.static.package(name))
    if gone := tuple(sorted(name for name in project.generated if not facts.static.package(name))):
        summary = _("{name} is gone, although rlsetup installed it here").format(name=", ".join(gone))
        fix = _("Reinstall {packages}").format(packages=", ".join(gone))
        yield failure("extra-missing", AREA, summary, fix=fix, remedy=Reinstall(gone))
    elif probe := facts.first_failed(_IMPORTS, _TASKS, _LEARNS):
        yield _failure(facts, probe)
    others = facts.results.get(_OTHERS)
    if others and (failed := others.facts.get("failed", {others.facts.get("trying"): causes.error_line(others)})):
        summary = _("other scripts use what doesn't work here: {names}").format(names=", ".join(map(str, failed)))
        yield warning("project-failed", AREA, summary, *(f"{name}: {error}" for name, error in failed.items()))


def _unsupported(name: str) -> Finding:
    reasons = (one.reason for one in rules.replacements() if re.fullmatch(one.names, name) and not one.by)
    summary = _("its code needs {name}, which can't be installed here").format(name=name)
    return failure("project-unsupported", AREA, summary, fix=next(map(_, reasons), ""))


def _failure(facts: Facts, probe: Probe) -> Finding:
    result, general = facts.results[probe], causes.of(facts, probe, AREA)
    is_unknown_module = result.missing_module and general.remedy is None
    if general.id != "probe-failed" and not is_unknown_module:
        return general
    is_damaged = result.passed_through("rlsetup_bridges") and result.exception in ("SyntaxError", "ModuleNotFoundError")
    return failure(
        "project-failed",
        AREA,
        _("{name} fails").format(name=result.facts.get("trying", "torch").replace(":", ".")),
        causes.error_line(result),
        fix=_("If a package provides it, install again and name that with --with.") if is_unknown_module else "",
        remedy=Reinstall((BRIDGES_PACKAGE,)) if is_damaged else None,
        details=general.details,
    )


def _proved(facts: Facts, project: ProjectSpec) -> Finding:
    modules = {name.partition(":")[0].partition(".")[0] for name in project.imports}
    others = facts.results[_OTHERS].facts if _OTHERS in facts.results else {}
    tasks = [task for task in (*project.tasks, *others.get("stepped", ())) if task not in others.get("failed", ())]
    proofs = [
        _("its imports load ({count})").format(count=len(modules)),
        _("these step: {tasks}").format(tasks=", ".join(tasks)) if tasks else "",
        _("a policy learns on {device}").format(**facts.results[_LEARNS].facts) if facts.passed(_LEARNS) else "",
        _("bridges: {names}").format(names=", ".join(project.bridges)) if project.bridges else "",
    ]
    return healthy(AREA, "; ".join(filter(None, proofs)))
