"""Have each component judged, with one failure for each root cause."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from packaging.requirements import Requirement

from rlsetup.components import causes, dependencies, project, registry
from rlsetup.components.base import Component
from rlsetup.components.mujoco.component import old_bindings
from rlsetup.doctor import python
from rlsetup.environment import needs
from rlsetup.environment.facts import Facts, StaticFacts
from rlsetup.known_issues.verdicts import as_warning, failure, optional, skipped
from rlsetup.model.findings import Finding
from rlsetup.model.plan import TORCH_FAMILY
from rlsetup.model.project import ProjectSpec
from rlsetup.model.remedies import Replan, Require
from rlsetup.model.spec import DEFAULT_COMPONENTS, ESSENTIAL_COMPONENTS, EnvironmentSpec
from rlsetup.system.language import _

# One such fault of the computer's breaks every package that it touches.
_OF_THE_COMPUTER = ("vc-runtime-old", "dll-blocked", "paging-file-too-small", "openmp-duplicate")


def judge(facts: Facts) -> list[Finding]:
    if python.unsupported(facts.static):
        return without_python()
    findings = [*_of_components(facts), *old_bindings(facts.static), *_gone(facts.static)]
    if facts.static.spec and facts.static.spec.project:
        findings += _of_the_project(facts, facts.static.spec.project, findings)
    if facts.static.interrupted:
        reason = _("needs the interrupted change to be put right first")
        return [_consequence(finding, reason) if finding.status == "fail" else finding for finding in findings]
    distinct = _with_lost_libraries(facts, list(_one_for_each_cause(findings)))
    order = [*registry.COMPONENTS, project.AREA]
    return sorted([*distinct, *dependencies.others(facts, distinct)], key=lambda finding: order.index(finding.area))


def components_for(spec: EnvironmentSpec | None) -> list[Component]:
    """A project's libraries may be years older than their components' probes. Its own probes test those."""
    return [one for one in registry.COMPONENTS.values() if not (spec and spec.project) or one.name in spec.components]


def _of_the_project(facts: Facts, spec: ProjectSpec, earlier: list[Finding]) -> list[Finding]:
    cause = next((finding for finding in earlier if finding.status == "fail"), None)
    reason = _("has the same cause as above ({id})").format(id=cause.id) if cause else ""
    findings = project.judge(facts, spec)
    return [
        _consequence(one, reason) if cause and one.is_problem and one.id != "project-unsupported" else one
        for one in findings
    ]


def without_python() -> list[Finding]:
    return [skipped(name, "Python") for name in registry.COMPONENTS if name in DEFAULT_COMPONENTS]


def _of_components(facts: Facts) -> Iterator[Finding]:
    """A default component always has a line, and an add-on where it is wanted or found."""
    static = facts.static
    wanted = static.spec.components if static.spec else ESSENTIAL_COMPONENTS
    found = [one for one in components_for(static.spec) if one.name in wanted or _is_there(static, one.main_package)]
    missing = [line for one in found if one.planned for line in _absent(static, one.requirements)]
    for component in components_for(static.spec):
        area = component.name
        absent = _absent(static, component.requirements) if component.planned or area in wanted else []
        if component not in found and component.planned:
            yield optional(area, [component.main_package])
        elif absent and component.planned:
            either = Finding(area, area, "skip", _("{names} isn't installed either").format(names=absent[0]))
            yield _not_installed(static, area, missing) if absent[0] == missing[0] else either
        elif absent:
            yield _removed(area, absent)
        elif component in found or area in DEFAULT_COMPONENTS:
            yield from component.judge(facts) if component.judge else [causes.verdict(facts, component)]


def _gone(static: StaticFacts) -> Iterator[Finding]:
    if static.spec and (absent := _absent(static, static.spec.requirements)):
        yield _removed("packages", absent)


def _absent(static: StaticFacts, requirements: Iterable[str]) -> list[str]:
    return [line for line in requirements if not _is_there(static, needs.project(Requirement(line)))]


def _is_there(static: StaticFacts, name: str) -> bool:
    """A package whose metadata is there although it can't be imported is damaged, which is for the probes to show."""
    names = {name, *(["gym"] if name == "gymnasium" else [])}
    return any(static.package(one) or (one in registry.PLANNED and one in static.importable) for one in names)


def _with_lost_libraries(facts: Facts, findings: list[Finding]) -> list[Finding]:
    """A lost library gets a line of its own only where its area works all the same, and no finding is about it."""
    working = {finding.area for finding in findings if finding.status == "ok"}
    repairs = [finding.remedy for finding in findings]
    return [*findings, *(lost for lost in facts.lost_libraries if lost.area in working and lost.remedy not in repairs)]


def _not_installed(static: StaticFacts, area: str, missing: list[str]) -> Finding:
    others = [_("torch is installed in another Python: {path}").format(path=path) for path in static.pythons_with_torch]
    fix = _("If you meant that one, select it in your editor and name it with --python. To install here:")
    return failure(
        "torch-missing",
        area,
        _("not installed in this Python: {names}").format(names=", ".join(missing)),
        *others,
        fix=fix if others else _("To install the builds that fit this computer:"),
        commands=(("rlsetup", "install", "--python", str(static.target.python)),),
        remedy=Replan(tuple(missing)),
    )


def _removed(area: str, requirements: list[str]) -> Finding:
    names = [needs.project(Requirement(line)) for line in requirements]
    summary = _("{name} is gone, although rlsetup installed it here").format(name=", ".join(names))
    remedy = Replan(tuple(names)) if {*names} <= {*TORCH_FAMILY} else Require(tuple(requirements))
    fix = _("Install {requirement}.").format(requirement=" ".join(requirements))
    return failure("extra-missing", area, summary, fix=fix, remedy=remedy)


def _one_for_each_cause(findings: Iterable[Finding]) -> Iterator[Finding]:
    earlier: list[Finding] = []
    for finding in findings:
        twin = next((other for other in earlier if finding.is_problem and _same_cause(finding, other)), None)
        if twin is None:
            yield finding
        elif twin.id == finding.id:
            yield _consequence(finding, _("has the same cause as above ({id})").format(id=twin.id))
        else:
            yield as_warning(finding)  # Worth its own words, such as old gym's under the NumPy that breaks torch.
        if finding.status == "fail":
            earlier.append(finding)


def _same_cause(one: Finding, other: Finding) -> bool:
    if one.remedy or other.remedy:
        return one.remedy == other.remedy
    alike = one.id in _OF_THE_COMPUTER or bool(one.variables and one.variables == other.variables)
    return one.id == other.id and alike


def _consequence(finding: Finding, reason: str) -> Finding:
    return Finding(finding.area, finding.area, "skip", reason, (finding.summary,))
