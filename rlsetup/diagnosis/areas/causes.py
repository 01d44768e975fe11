"""The causes that any probe can fail of, from the most certain to the least."""

from __future__ import annotations

import re
from dataclasses import replace

from packaging.utils import canonicalize_name

from rlsetup import redaction
from rlsetup.diagnosis import variables
from rlsetup.diagnosis.areas import requirements
from rlsetup.diagnosis.areas.verdicts import failure, skipped
from rlsetup.diagnosis.facts import Facts, Survey
from rlsetup.diagnosis.findings import Area, Finding
from rlsetup.diagnosis.remedies import Reinstall, Require, SetVariable
from rlsetup.diagnosis.steps import Step
from rlsetup.diagnosis.trials import Trial
from rlsetup.kinds import catalogue
from rlsetup.language import _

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
    trial = facts.trials[step]
    if shadow := shadow_behind(facts.survey, step, trial):
        return skipped(area, shadow)
    finding = (
        _hang(facts.survey.subject(step), trial, area)
        or _variable(facts, step, area)
        or facts.analyses.get(step)
        or _missing_dependency(facts, step, area)
        or numpy_abi(facts, step, area)
        or _unmet_requirement(facts, step, area)
        or _unexplained(facts.survey, step, trial, area)
    )
    return replace(finding, area=area, details=finding.details or details(trial))


def shadow_behind(survey: Survey, step: Step, trial: Trial) -> str | None:
    """The hidden module that this failure comes from. The Python area has reported it."""
    hidden = (shadow for shadow in survey.shadows if shadow.everywhere)
    return next(
        (
            s.module
            for s in hidden
            if s.module == survey.subject(step) or f"'{s.module}" in trial.message or str(s.path) in trial.text
        ),
        None,
    )


def error_line(trial: Trial) -> str:
    """What went wrong, in the words of whatever noticed it."""
    if trial.ending == "raised":
        line = f"{trial.exception}: {trial.message.strip()}".splitlines()[0]
    elif frame := _INNERMOST_FRAME.search(trial.stderr):
        line = _("It stopped in {file}, line {line}.").format(**frame.groupdict())
    else:
        line = trial.stderr.strip().rpartition("\n")[2]
    line = redaction.without_escapes(line)
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..."


def details(trial: Trial) -> str:
    return "\n".join(filter(None, (*trial.warnings, trial.traceback, trial.stderr))).strip()


def numpy_abi(facts: Facts, step: Step, area: Area) -> Finding | None:
    trial, numpy = facts.trials[step], facts.survey.package("numpy")
    if not (numpy and _NUMPY_ABI.search(trial.text)):
        return None
    subject = facts.survey.package(facts.survey.subject(step)) or facts.survey.subject(step)
    summary = _("{package} was built for another NumPy than {version}").format(package=subject, version=numpy.version)
    wanted = "numpy<2" if numpy.release >= (2,) else "numpy>=1.26"
    return failure("numpy-abi", area, summary, error_line(trial), remedy=Require((wanted,)), details=details(trial))


def _hang(package: str, trial: Trial, area: Area) -> Finding | None:
    if trial.ending != "hung":
        return None
    return failure("probe-timeout", area, _("{package} hangs").format(package=package), error_line(trial))


def _variable(facts: Facts, step: Step, area: Area) -> Finding | None:
    trial = facts.trials[step]
    if not (name := trial.cured_without):
        return None
    setting = f"{name}={facts.survey.variables[name]}"
    proof = _("The same test passes without {name}.").format(name=name)
    remedy = None if name in variables.READ_AT_START else SetVariable(name, None)
    if analysis := facts.analyses.get(step):
        # The variable brought in the bad file, so reinstalling would cure nothing.
        evidence = (*analysis.evidence, setting, proof)
        fix = _("Remove the variable:")
        return replace(analysis, evidence=evidence, fix=fix, commands=(), variables=((name, None),), remedy=remedy)
    summary = _("{package} fails because of {setting}").format(package=facts.survey.subject(step), setting=setting)
    return failure(
        "harmful-variable", area, summary, error_line(trial), proof, variables=((name, None),), remedy=remedy
    )


def _missing_dependency(facts: Facts, step: Step, area: Area) -> Finding | None:
    survey, trial = facts.survey, facts.trials[step]
    module = trial.missing_module
    if not module or "." in module:
        return None
    # Only a name that is known or declared is ever installed, never a guess from the module's.
    declared = (need for package in survey.packages for need in package.requires)
    fitting = (
        f"{need.name}{need.specifier}" for need in declared if canonicalize_name(need.name) == canonicalize_name(module)
    )
    wanted = _PROVIDERS.get(module) or next(fitting, None)
    installed = survey.package(canonicalize_name(wanted if module in _PROVIDERS and wanted else module))
    remedy = Reinstall((installed.name,)) if installed else Require((wanted,)) if wanted else None
    if not remedy and (absent := [unmet for unmet in requirements.behind(facts, step) if not unmet.version]):
        remedy = requirements.cure(absent)
    summary = _("needs the module {module}, which is missing").format(module=module)
    return failure("dependency-missing", area, summary, error_line(trial), remedy=remedy)


def _unmet_requirement(facts: Facts, step: Step, area: Area) -> Finding | None:
    unmet = requirements.behind(facts, step)
    return requirements.as_failure(unmet, area, error_line(facts.trials[step])) if unmet else None


def _unexplained(survey: Survey, step: Step, trial: Trial, area: Area) -> Finding:
    name = survey.subject(step)
    package = survey.package(name)
    remedy = Reinstall((package.name,)) if package else None
    if trial.ending == "raised":
        summary = _("{package} fails its test").format(package=package or name)
        return failure("probe-failed", area, summary, error_line(trial), remedy=remedy)
    status = f"0x{trial.status:08X}" if trial.status and trial.status > 0xFF else trial.status
    summary = _("{package} crashes Python (exit status {status})").format(package=package or name, status=status)
    return failure(
        "native-crash", area, summary, error_line(trial), fix=_(catalogue.get("probe-failed").remedy), remedy=remedy
    )
