"""A task id that is renumbered, not registered, or misspelt."""

from __future__ import annotations

import re
from dataclasses import replace

from packaging.requirements import Requirement

from rlsetup.components import registry, rules
from rlsetup.environment import needs
from rlsetup.explain import fitting
from rlsetup.explain.clues import Clues
from rlsetup.explain.mechanisms.base import Answer, Mechanism
from rlsetup.explain.model import settled
from rlsetup.explain.surroundings import Surroundings
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Require
from rlsetup.system.language import _

_ID = "env-not-found"
_TASK = r"(?P<task>[\w/.-]{1,80}?)"


def _renumbered(found: re.Match[str], clues: Clues) -> Answer:
    offered = clues.in_message(
        r"(?:Pleaseuse|include\[)'[\w/.-]*?-(v\d+)'", r"versionedenvironments:\[[^\]]*'(v\d+)'\]"
    )
    current = f"{found['task']}-{offered[1]}" if offered else ""
    return Answer(renumbered(f"{found['task']}-{found['version']}", current, _library(clues), clues.around))


def renumbered(asked: str, current: str, library: str, around: Surroundings) -> Finding:
    summary = _("{library} has no {task}.").format(library=around.label(library), task=asked)
    finding = settled(_ID, summary, "")
    if current:
        fix = _("Write {task}; another version of a task can give other returns.").format(task=current)
        summary += " " + _("It has this task as {task}.").format(task=current)
        finding = replace(finding, summary=summary, fix=fix, rewrite=(re.escape(asked), current))
    if extras := fitting.completed([], around.without_program(), [current or asked]):
        needed = _("The task also needs {packages}.").format(packages=", ".join(extras))
        finding = replace(finding, summary=f"{finding.summary} {needed}", commands=(("pip", "install", *extras),))
    if limit := _limit_for(asked, library):
        fix = _("To keep {task}, install {requirement}.").format(task=asked, requirement=limit)
        remedy = Require(fitting.completed([limit], around, [asked]))
        finding = replace(finding, fix=f"{finding.fix} {fix}".strip(), remedy=remedy, commands=())
    return finding


def _limit_for(task: str, library: str) -> str | None:
    """A task that needs a bridge isn't brought back by an older release alone."""
    matching = [rule for rule in rules.rules() if rule.tasks and re.fullmatch(rule.tasks, task)]
    limits = (Requirement(line) for rule in matching for line in rule.limits)
    limit = next((str(one) for one in limits if one.name == library and one.specifier), None)
    return None if any(rule.bridge for rule in matching) else limit


def _unregistered(found: re.Match[str], clues: Clues) -> Answer:
    unquoted = re.search(r"with id: ([\w/.-]+)", clues.message)
    task = found.groupdict().get("task") or (unquoted[1] if unquoted else "")
    task += "/" if "Namespace" in found[0] else ""
    if module := rules.registrar_of(task):
        return Answer(_from_a_package(task.rstrip("/"), module, clues))
    summary = _("{library} has no {task}.").format(library=clues.around.label(_library(clues)), task=task.rstrip("/"))
    fix = _(
        "If the task is the project's own or a package's, install that and import it before `make`, in worker "
        "processes too. gym and gymnasium keep separate lists, so use the one that it registers with."
    )
    finding = settled(_ID, summary, fix)
    if near := clues.in_message(r"Didyoumean:'([\w/.-]{1,80})'"):
        fix = _("If you meant {task}, write that.").format(task=near[1]) + f" {fix}"
        finding = replace(finding, fix=fix, rewrite=(re.escape(task), near[1]) if "/" not in task else None)
    return Answer(finding)


def _from_a_package(task: str, module: str, clues: Clues) -> Finding:
    around, library = clues.around, _library(clues)
    package = needs.project(Requirement(registry.providers()[module]))
    summary = _("{task} comes with {package}, which registers its tasks when `{module}` is imported.")
    summary = summary.format(task=task, package=around.label(package), module=module)
    if replacement := rules.replacement_of(package, around.os):
        fix = _("Install {package}, and add `import {module}` before `make`.").format(package=package, module=module)
        return settled(_ID, summary, f"{fix} {_(replacement.reason)}")
    if (
        module in around.program.signs
        or (module == "ale_py" and around.meets("gymnasium<1"))
        or (module == "ale_py" and library == "gym")
    ):
        words = _("Each release registers them with one generation of gym or Gymnasium only, and drops old ids.")
        fix = _(
            "Install releases of the two that go together, with the games. `rlsetup install --project .` does that."
        )
        return settled(_ID, f"{summary} {words}", fix)
    if around.version(package):
        finding = settled(_ID, summary, _("Add `import {module}` before `make`.").format(module=module))
    else:
        fix = _("Install {package}, and add `import {module}` before `make`.").format(package=package, module=module)
        install = fitting.completed([fitting.floor_of(package)], around.without_program(), [f"{task}-v4"])
        finding = settled(_ID, summary, fix, commands=(("pip", "install", *install),))
    return replace(finding, rewrite=("^", f"import {module}\n"))


def _library(clues: Clues) -> str:
    named = clues.in_traceback(r"(gymnasium|gym)(?:\.error\.|/envs/registration)")
    return named[1] if named else "gymnasium"


RENUMBERED = Mechanism(
    [
        rf"Environmentversion'?(?P<version>v\d+)'?for(?:environment)?'{_TASK}'(?:isdeprecated|doesn)",
        rf"Env{_TASK}-(?P<version>v\d+)notfound\(valid",
    ],
    _renumbered,
)
UNREGISTERED = Mechanism(
    [
        rf"Environment'?{_TASK}'?doesn'texist",
        rf"(?<=:)Namespace'?{_TASK}'?(?:notfound|doesnotexist)",
        r"Noregisteredenvwithid:(?!\{)",
    ],
    _unregistered,
)
