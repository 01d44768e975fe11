"""The causes that any probe can fail of, from the most certain to the least."""

from __future__ import annotations

import re
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rlsetup.components import dependencies, rules
from rlsetup.components.base import Component
from rlsetup.environment import needs, variables
from rlsetup.environment.facts import Facts, Package, StaticFacts
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.verdicts import failure, healthy, skipped
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe, ProbeResult
from rlsetup.model.remedies import Reinstall, Remedy, Replan, Require, SetVariable
from rlsetup.system import redaction
from rlsetup.system.language import _

_LONGEST_LINE = 300
_INNERMOST_FRAME = re.compile(r'most recent call first\):\n\s+File "(?P<file>[^\n]+)", line (?P<line>\d+)')


def verdict(facts: Facts, component: Component) -> Finding:
    """The finding for a component's first probe that failed, or else what its last probe has proved."""
    if probe := facts.first_failed(*component.probes):
        return _beyond_limits(facts, probe, component) or or_too_old(facts, probe, component.name)
    if passed := list(filter(facts.passed, component.probes)):
        package = facts.static.package(passed[0].package)
        return healthy(component.name, f"{package.version if package else '?'}, {_(passed[-1].proves)}")
    blocker = facts.first_failed(*component.probes[0].with_needs()) or component.probes[0]
    return skipped(component.name, facts.static.subject(blocker))


def or_too_old(facts: Facts, probe: Probe, area: str) -> Finding:
    """Where nothing explains a failure and no file is damaged, the same release would only fail again."""
    finding, package = of(facts, probe, area), facts.static.package(probe.package)
    if finding.id != "probe-failed" or not (package and package.release):
        return finding
    newer = f"{package.name}>{package.version}"
    fix = _("This release may be too old for the packages beside it. Install {requirement}.").format(requirement=newer)
    return replace(finding, fix=fix, remedy=Require((newer,)))


def _beyond_limits(facts: Facts, probe: Probe, component: Component) -> Finding | None:
    for limit in map(Requirement, component.limits):
        if (other := facts.static.package(limit.name)) and not needs.allows(limit, other.version):
            return too_new(facts, probe, component.name, other, Replan((other.name,)))
    return None


def too_new(facts: Facts, probe: Probe, area: str, other: Package, remedy: Remedy) -> Finding:
    """A skew that no metadata declares, so that `pip check` passes."""
    result = facts.results[probe]
    summary = _("{package} doesn't work with {other}").format(package=facts.static.package(probe.package), other=other)
    fix = _("`rlsetup fix` finds releases of the two that go together.")
    return failure(
        "dependency-too-new", area, summary, error_line(result), fix=fix, remedy=remedy, details=details(result)
    )


def of(facts: Facts, probe: Probe, area: str) -> Finding:
    """The finding for a failed probe that its own area has no better explanation for."""
    result = facts.results[probe]
    if shadow := shadow_behind(facts.static, probe, result):
        return skipped(area, shadow)
    finding = (
        _hang(facts.static.subject(probe), result, area)
        or _variable(facts, probe, area)
        or facts.analyses.get(probe)
        or _missing_dependency(facts, probe, area)
        or numpy_abi(facts, probe, area)
        or _unmet_requirement(facts, probe, area)
        or _unexplained(facts.static, probe, result, area)
    )
    return replace(finding, area=area, details=finding.details or details(result))


def shadow_behind(static: StaticFacts, probe: Probe, result: ProbeResult) -> str | None:
    """The hidden module that this failure comes from. The Python area has reported it."""
    hidden = (shadow for shadow in static.shadows if shadow.everywhere)
    return next(
        (
            s.module
            for s in hidden
            if s.module == static.subject(probe) or f"'{s.module}" in result.message or str(s.path) in result.text
        ),
        None,
    )


def error_line(result: ProbeResult) -> str:
    """What went wrong, in the words of whatever noticed it."""
    if result.ending == "raised":
        line = f"{result.exception}: {result.message.strip()}".splitlines()[0]
    elif frame := _INNERMOST_FRAME.search(result.stderr):
        line = _("It stopped in {file}, line {line}.").format(**frame.groupdict())
    else:
        line = result.stderr.strip().rpartition("\n")[2]
    line = redaction.without_escapes(line)
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..."


def details(result: ProbeResult) -> str:
    return "\n".join(filter(None, (*result.warnings, result.traceback, result.stderr))).strip()


def numpy_abi(facts: Facts, probe: Probe, area: str) -> Finding | None:
    result, numpy = facts.results[probe], facts.static.package("numpy")
    if not (numpy and catalogue.get("numpy-abi").is_mentioned_in(result.text)):
        return None
    subject = facts.static.package(facts.static.subject(probe)) or facts.static.subject(probe)
    summary = _("{package} was built for another NumPy than {version}").format(package=subject, version=numpy.version)
    wanted = "numpy<2" if numpy.release >= (2,) else "numpy>=1.26"
    return failure("numpy-abi", area, summary, error_line(result), remedy=Require((wanted,)), details=details(result))


def _hang(package: str, result: ProbeResult, area: str) -> Finding | None:
    if result.ending != "hung":
        return None
    return failure("probe-timeout", area, _("{package} hangs").format(package=package), error_line(result))


def _variable(facts: Facts, probe: Probe, area: str) -> Finding | None:
    result = facts.results[probe]
    if not (name := result.cured_without):
        return None
    setting = f"{name}={facts.static.variables[name]}"
    proof = _("The same test passes without {name}.").format(name=name)
    remedy = None if name in variables.READ_AT_START else SetVariable(name, None)
    if analysis := facts.analyses.get(probe):
        # The variable brought in the bad file, so reinstalling would cure nothing.
        evidence = (*analysis.evidence, setting, proof)
        fix = _("Remove the variable:")
        return replace(analysis, evidence=evidence, fix=fix, commands=(), variables=((name, None),), remedy=remedy)
    summary = _("{package} fails because of {setting}").format(package=facts.static.subject(probe), setting=setting)
    return failure(
        "harmful-variable", area, summary, error_line(result), proof, variables=((name, None),), remedy=remedy
    )


def _missing_dependency(facts: Facts, probe: Probe, area: str) -> Finding | None:
    static, result = facts.static, facts.results[probe]
    module = result.missing_module
    if not module or "." in module:
        return None
    # Only a name that is known or declared is ever installed, never a guess from the module's.
    declared = {needs.project(need): need for package in static.packages for need in package.requires}
    known = static.providers.get(module)
    unmet = (one.name + one.specifier for one in facts.unmet if one.name == known)
    need = declared.get(canonicalize_name(module))
    wanted = f"{need.name}{need.specifier}" if need else None if rules.replacement_of(known) else next(unmet, known)
    installed = static.package(canonicalize_name(wanted or module))
    remedy = Reinstall((installed.name,)) if installed else Require((wanted,)) if wanted else None
    if not remedy and (absent := [unmet for unmet in dependencies.behind(facts, probe) if not unmet.version]):
        remedy = dependencies.cure(absent)
    summary = _("needs the module {module}, which is missing").format(module=module)
    return failure("dependency-missing", area, summary, error_line(result), remedy=remedy)


def _unmet_requirement(facts: Facts, probe: Probe, area: str) -> Finding | None:
    unmet = dependencies.behind(facts, probe)
    return dependencies.as_failure(unmet, area, error_line(facts.results[probe])) if unmet else None


def _unexplained(static: StaticFacts, probe: Probe, result: ProbeResult, area: str) -> Finding:
    name = static.subject(probe)
    package = static.package(name)
    remedy = Reinstall((package.name,)) if package else None
    if result.ending == "raised":
        summary = _("{package} fails its test").format(package=package or name)
        return failure("probe-failed", area, summary, error_line(result), remedy=remedy)
    status = f"0x{result.status:08X}" if result.status and result.status > 0xFF else result.status
    summary = _("{package} crashes Python (exit status {status})").format(package=package or name, status=status)
    return failure(
        "native-crash", area, summary, error_line(result), fix=_(catalogue.get("probe-failed").remedy), remedy=remedy
    )
