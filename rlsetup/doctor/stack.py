"""The verdict on the areas that the probes test, with one failure for each root cause."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rlsetup.components import dependencies, gymnasium, outputs
from rlsetup.components.mujoco import engine, rendering
from rlsetup.components.torch import diagnosis
from rlsetup.components.torchrl import diagnosis as torchrl
from rlsetup.doctor import python
from rlsetup.environment.facts import Facts, StaticFacts
from rlsetup.known_issues.verdicts import as_warning, failure, skipped
from rlsetup.model.findings import Area, Finding
from rlsetup.model.remedies import Replan
from rlsetup.system.language import _

AREAS: tuple[Area, ...] = ("torch", "torchrl", "mujoco", "gymnasium", "rendering", "packages")

_JUDGES = (diagnosis.judge, torchrl.judge, engine.judge, gymnasium.judge, rendering.judge, outputs.judge)
_REQUIRED: dict[str, Area] = {
    "torch": "torch",
    "torchrl": "torchrl",
    "tensordict": "torchrl",
    "mujoco": "mujoco",
    "gymnasium": "gymnasium",
}
# One such fault of the computer's breaks every package that it touches.
_OF_THE_COMPUTER = ("vc-runtime-old", "dll-blocked", "paging-file-too-small", "openmp-duplicate")


def judge(facts: Facts) -> list[Finding]:
    if python.unsupported(facts.static):
        return without_python()
    findings = _with_absences(facts)
    if facts.static.interrupted:
        reason = _("needs the interrupted change to be put right first")
        return [_consequence(finding, reason) if finding.status == "fail" else finding for finding in findings]
    distinct = _with_lost_libraries(facts, list(_one_for_each_cause(findings)))
    return [*distinct, *dependencies.others(facts, distinct)]


def without_python() -> list[Finding]:
    return [skipped(area, "Python") for area in AREAS]


def _with_absences(facts: Facts) -> Iterator[Finding]:
    missing = _missing(facts.static)
    # TorchRL is one library among many, so only an environment that has it, or got it from rlsetup, needs it.
    without_torchrl = "torchrl" in missing and not facts.locked & {"torchrl", "torchrl-nightly"}
    missing = [name for name in missing if not (without_torchrl and _REQUIRED[name] == "torchrl")]
    for area, judge_area in zip(AREAS, _JUDGES, strict=True):
        absent = [name for name in missing if _REQUIRED[name] == area]
        if area == "torchrl" and without_torchrl:
            yield Finding(area, area, "skip", _("not installed, and optional: {names}").format(names="torchrl"))
        elif not absent:
            yield from judge_area(facts)
        elif absent[0] == missing[0]:
            yield _not_installed(facts.static, area, missing)
        else:
            yield Finding(area, area, "skip", _("{names} isn't installed either").format(names=absent[0]))
        if absent and area == "mujoco":
            yield from engine.old_bindings(facts.static)


def _with_lost_libraries(facts: Facts, findings: list[Finding]) -> list[Finding]:
    """A lost library gets a line of its own only where its area works all the same, and no finding is about it."""
    working = {finding.area for finding in findings if finding.status == "ok"}
    repairs = [finding.remedy for finding in findings]
    unnoticed = [lost for lost in facts.lost_libraries if lost.area in working and lost.remedy not in repairs]
    return sorted([*findings, *unnoticed], key=lambda finding: AREAS.index(finding.area)) if unnoticed else findings


def _missing(static: StaticFacts) -> list[str]:
    """A package whose metadata is there although it can't be imported is damaged, which is for the probes to show."""
    present = {*static.importable, *(name for name in (*_REQUIRED, "gym") if static.package(name))}
    return [name for name in _REQUIRED if name not in present and not (name == "gymnasium" and "gym" in present)]


def _not_installed(static: StaticFacts, area: Area, missing: list[str]) -> Finding:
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
