"""An installer's failure: why this very requirement can't be had, and the command that reconciles the whole list."""

from __future__ import annotations

import re
from dataclasses import replace

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from rlsetup.components import rules
from rlsetup.explain import builds
from rlsetup.explain.clues import Clues
from rlsetup.explain.model import adding, settled
from rlsetup.model.findings import Finding
from rlsetup.model.versions import named_by, parse
from rlsetup.system.language import _

_OF_THE_LIST = (
    *("no-matching-distribution", "requirements-unportable", "dependency-conflict", "compiler-missing"),
    *("box2d-build", "gym-legacy-install", "mujoco-source-build", "mujoco-py-legacy"),
)
_A_PROJECT = (
    r"(?:-r|-f|--file)[\w:/.-]{1,200}?\.(?:txt|ya?ml)|pip3?install(?:-e)?'?\.|uvsync|poetryinstall|Obtainingfile"
)
_REFUSED = (
    r"satisfiestherequirement(?P<name>[\w.-]{1,80})(?:\[[\w,-]*\])?(?P<limit>[^(]{0,80})"
    r"(?:\(from(?!versions).{0,400}?\))??\(fromversions:(?P<offered>[^)]{0,9000})\)"
)


def with_project(match: Finding, clues: Clues) -> Finding:
    if match.id in _OF_THE_LIST and (match.id == "requirements-unportable" or clues.in_log(_A_PROJECT)):
        fix = _("In the project's folder, the command below reads its lists and installs what fits this computer.")
        return replace(match, fix=f"{match.fix} {fix}".strip(), commands=(("rlsetup", "install", "--project", "."),))
    return match


def no_release(match: Finding, clues: Clues) -> Finding:
    """pip lists the releases that do fit, which tells whether the Python is too new, too old, or not at fault."""
    found = clues.in_log(_REFUSED)
    if found is None or match.summary:
        return match if match.id == "requirements-unportable" else builds.for_the_python(match, clues)
    name, wanted = canonicalize_name(found["name"]), found["name"] + found["limit"]
    if replacement := rules.replacement_of(name, clues.os):
        summary = _("{requirement} has no release for this system.").format(requirement=wanted)
        fix = _("Write {name} for it.").format(name=replacement.by) if replacement.by else _("Take it out of the list.")
        return settled("requirements-unportable", f"{summary} {_(replacement.reason)}", fix)
    if build := re.search(r"\+(cu\w+|cpu)", found["limit"]):
        return adding(match, _("The pinned {name} build exists only on its makers' own index.").format(name=build[1]))
    offered = sorted(filter(lambda one: any(one.release), map(parse, found["offered"].split(","))))
    if not (offered and (pins := _pins(found["limit"]))) or clues.is_32_bit:
        summary = _("No release of {name} has a wheel for this Python and system.").format(name=name)
        if name.startswith("torch") or clues.is_32_bit:
            return builds.for_the_python(adding(match, summary), clues)
        fix = _(
            "Use a 64-bit Python that its page on the index lists, often an older one. If none is for Windows, use WSL."
        )
        return settled(match.id, summary, fix)
    summary = _("{requirement} has no wheel for this Python and system. The index offers only {oldest} to {newest}.")
    fix = _(
        "Relax the pin and install a release that is offered, or use the Python and the system that it was made for."
    )
    if max(map(parse, pins)) <= offered[0]:
        fix = _("This Python is too new for that release. Use an older one, or relax the pin.")
    return settled(match.id, summary.format(requirement=wanted, oldest=offered[0], newest=offered[-1]), fix)


def _pins(limit: str) -> list[str]:
    try:
        return [str(named_by(one)) for one in SpecifierSet(limit)]
    except InvalidSpecifier:
        return []
