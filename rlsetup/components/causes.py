"""The causes that any probe can fail of, from the most certain to the least."""

from __future__ import annotations

import re
from dataclasses import replace

from packaging.utils import canonicalize_name

from rlsetup.components import dependencies
from rlsetup.doctor import variables
from rlsetup.doctor.probe_runner import ProbeResult
from rlsetup.doctor.steps import Step
from rlsetup.environment.facts import Facts, StaticFacts
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.verdicts import failure, skipped
from rlsetup.model.findings import Area, Finding
from rlsetup.model.remedies import Reinstall, Require, SetVariable
from rlsetup.system import redaction
from rlsetup.system.language import _

_LONGEST_LINE = 300
_NUMPY_ABI = re.compile(
    r"compiled using NumPy 1\.x|Failed to initialize NumPy|_ARRAY_API not found|Numpy is not available"
    r"|numpy\.dtype size changed|numpy\.core\.multiarray failed to import"
)
_INNERMOST_FRAME = re.compile(r'most recent call first\):\n\s+File "(?P<file>[^\n]+)", line (?P<line>\d+)')
# What brings a module, where that isn't a package of the same name or nothing declares it.
_PROVIDERS = {
    "OpenGL": "pyopengl",
    "PIL": "pillow",
    "absl": "absl-py",
    "pkg_resources": "setuptools<82",
    "yaml": "pyyaml",
    "numpy": "numpy",
}


def of(facts: Facts, step: Step, area: Area) -> Finding:
    """The finding for a failed step that its own area has no better explanation for."""
    result = facts.results[step]
    if shadow := shadow_behind(facts.static, step, result):
        return skipped(area, shadow)
    finding = (
        _hang(facts.static.subject(step), result, area)
        or _variable(facts, step, area)
        or facts.analyses.get(step)
        or _missing_dependency(facts, step, area)
        or numpy_abi(facts, step, area)
        or _unmet_requirement(facts, step, area)
        or _unexplained(facts.static, step, result, area)
    )
    return replace(finding, area=area, details=finding.details or details(result))


def shadow_behind(static: StaticFacts, step: Step, result: ProbeResult) -> str | None:
    """The hidden module that this failure comes from. The Python area has reported it."""
    hidden = (shadow for shadow in static.shadows if shadow.everywhere)
    return next(
        (
            s.module
            for s in hidden
            if s.module == static.subject(step) or f"'{s.module}" in result.message or str(s.path) in result.text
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


def numpy_abi(facts: Facts, step: Step, area: Area) -> Finding | None:
    result, numpy = facts.results[step], facts.static.package("numpy")
    if not (numpy and _NUMPY_ABI.search(result.text)):
        return None
    subject = facts.static.package(facts.static.subject(step)) or facts.static.subject(step)
    summary = _("{package} was built for another NumPy than {version}").format(package=subject, version=numpy.version)
    wanted = "numpy<2" if numpy.release >= (2,) else "numpy>=1.26"
    return failure("numpy-abi", area, summary, error_line(result), remedy=Require((wanted,)), details=details(result))


def _hang(package: str, result: ProbeResult, area: Area) -> Finding | None:
    if result.ending != "hung":
        return None
    return failure("probe-timeout", area, _("{package} hangs").format(package=package), error_line(result))


def _variable(facts: Facts, step: Step, area: Area) -> Finding | None:
    result = facts.results[step]
    if not (name := result.cured_without):
        return None
    setting = f"{name}={facts.static.variables[name]}"
    proof = _("The same test passes without {name}.").format(name=name)
    remedy = None if name in variables.READ_AT_START else SetVariable(name, None)
    if analysis := facts.analyses.get(step):
        # The variable brought in the bad file, so reinstalling would cure nothing.
        evidence = (*analysis.evidence, setting, proof)
        fix = _("Remove the variable:")
        return replace(analysis, evidence=evidence, fix=fix, commands=(), variables=((name, None),), remedy=remedy)
    summary = _("{package} fails because of {setting}").format(package=facts.static.subject(step), setting=setting)
    return failure(
        "harmful-variable", area, summary, error_line(result), proof, variables=((name, None),), remedy=remedy
    )


def _missing_dependency(facts: Facts, step: Step, area: Area) -> Finding | None:
    static, result = facts.static, facts.results[step]
    module = result.missing_module
    if not module or "." in module:
        return None
    # Only a name that is known or declared is ever installed, never a guess from the module's.
    declared = (need for package in static.packages for need in package.requires)
    fitting = (
        f"{need.name}{need.specifier}" for need in declared if canonicalize_name(need.name) == canonicalize_name(module)
    )
    wanted = _PROVIDERS.get(module) or next(fitting, None)
    installed = static.package(canonicalize_name(wanted if module in _PROVIDERS and wanted else module))
    remedy = Reinstall((installed.name,)) if installed else Require((wanted,)) if wanted else None
    if not remedy and (absent := [unmet for unmet in dependencies.behind(facts, step) if not unmet.version]):
        remedy = dependencies.cure(absent)
    summary = _("needs the module {module}, which is missing").format(module=module)
    return failure("dependency-missing", area, summary, error_line(result), remedy=remedy)


def _unmet_requirement(facts: Facts, step: Step, area: Area) -> Finding | None:
    unmet = dependencies.behind(facts, step)
    return dependencies.as_failure(unmet, area, error_line(facts.results[step])) if unmet else None


def _unexplained(static: StaticFacts, step: Step, result: ProbeResult, area: Area) -> Finding:
    name = static.subject(step)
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
