"""A project's plan in words: what was read, every departure from it, and what can't be had."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rlsetup.components import rules
from rlsetup.components.bridges import BRIDGES
from rlsetup.environment import needs
from rlsetup.model.plan import TORCH_FAMILY, Plan
from rlsetup.model.project import Account, Substitution, Unresolved
from rlsetup.projects import indexes, wishes
from rlsetup.projects.declared.model import Line, Role
from rlsetup.projects.draft import Rank
from rlsetup.projects.outcome import Outcome
from rlsetup.projects.wishes import Strength
from rlsetup.system import redaction
from rlsetup.system.language import _

_SHOWN = 4


def completed(plan: Plan, outcome: Outcome) -> Plan:
    project, departures = outcome.draft.project, list(_departures(outcome))
    # Where a bridge is the cause, it speaks for itself.
    notices = {
        name.replace("-", "_"): f"{one.used} stands in for {one.wanted}, so results can differ."
        for name, one in departures
        if one.changes_results and not (name == "ale-py" and "atari-py" in outcome.bridges)
    }
    engine = ("mujoco", "rendering") if "mujoco" in outcome.versions else ()
    wanted = replace(
        plan.wanted,
        components=tuple(dict.fromkeys([*plan.wanted.components, *engine])),
        requirements=tuple(map(redaction.without_credentials, plan.wanted.requirements)),
        project=replace(outcome.spec(), notices=tuple(notices.items())),
    )
    account = Account(
        tuple(map(project.name, dict.fromkeys(filter(None, [*project.declarations.files, project.script])))),
        tuple(dict.fromkeys([*(one for _name, one in departures), *_bridges(outcome)])),
        tuple(_unresolved(outcome)),
    )
    reasons, warnings = (*_reasons(outcome), *plan.reasons), (*plan.warnings, *_warnings(outcome))
    return replace(plan, wanted=wanted, account=account, reasons=reasons, warnings=warnings)


def _departures(outcome: Outcome) -> Iterator[tuple[str, Substitution]]:
    """Each requirement counts. Of the lesser lines on a package that is installed, the first that limits it does."""
    draft, limited = outcome.draft, set()
    for line in sorted(draft.lines, key=lambda line: line.role.value):
        name = draft.renamed.get(line.name, line.name)
        name = next((rival for rival in (name, *needs.rivals(name)) if rival in outcome.versions), name)
        is_there = name == "python" or name in (draft.wants if line.role is Role.OPTIONAL else outcome.versions)
        counts = line.role in (Role.REQUIRED, Role.CONDA) or (is_there and name not in limited)
        limited.update([name] if line.requirement.specifier else [])
        if counts and name not in draft.project.own_packages and not outcome.meets(line):
            simulates = name in outcome.versions and rules.history(name).simulates
            yield name, Substitution(line.written, _used(outcome, name), _why(outcome, line, name), simulates)


def _used(outcome: Outcome, name: str) -> str | None:
    version = outcome.draft.machine.python if name == "python" else outcome.versions.get(name)
    return version and name + (f"=={version}" if version[0].isdigit() else version.removeprefix("*"))


def _why(outcome: Outcome, line: Line, name: str) -> str:
    draft, python = outcome.draft, outcome.draft.machine.python
    lost = outcome.choice[name].lost if name in outcome.choice else {}
    is_another_torch = name == "torch" != line.name and not needs.allows(line.requirement, outcome.versions.get(name))
    if line.name in draft.reasons and not is_another_torch:
        return draft.reasons[line.name]
    if rival := next((rival for wish, rival in lost.items() if wish.is_declared and rival), None):
        pinned, caused = _("{file} pins it otherwise."), _("This is because {cause}.")
        return pinned.format(file=rival.file) if rival.is_declared else caused.format(cause=rival.reason)
    if name == "python":
        return _("This is the nearest Python that rlsetup, the GPU and the packages can use.")
    if name in TORCH_FAMILY[1:]:
        return _("It must be in step with torch.")
    if name == "torch":
        computer = ", ".join([*(gpu.name for gpu in draft.machine.gpus[:1]), f"Python {python}"])
        return _("This is the nearest build that runs here ({computer}).").format(computer=computer)
    if name != line.name:
        return _("The two share a folder, so only one is installed.")
    if name not in draft.wants:
        return _("That release doesn't fit beside the rest.")
    return _("That release has no wheel for Python {python} here; this is the nearest that fits.").format(python=python)


def _bridges(outcome: Outcome) -> Iterator[Substitution]:
    for name in outcome.bridges:
        bridge = BRIDGES[name]
        tasks = [one.what for rule, found in outcome.rules if rule.bridge == name and rule.tasks for one in found]
        wanted = f"{bridge.wanted} ({_listed(tasks)})" if tasks else bridge.wanted
        pairs = outcome.renumbered if name == "renumbered" else {wanted: _used(outcome, bridge.used) or bridge.used}
        yield from (Substitution(*pair, _(bridge.reason), bridge.changes_results) for pair in pairs.items())


def _unresolved(outcome: Outcome) -> Iterator[Unresolved]:
    draft, project = outcome.draft, outcome.draft.project
    yield from project.declarations.unread
    needed = _("{file} needs it. {reason}")
    for name, want in draft.left_out.items():
        if want.rank >= Rank.USED:
            yield Unresolved(name, needed.format(file=want.file, reason=draft.reasons[name]))
    unknown = _("{file} imports it, and no package is known to provide it. If one does, name it with --with.")
    for module, file in draft.unknown.items():
        if module.lower().replace("_", "-") not in outcome.versions:
            yield Unresolved(module, unknown.format(file=file))
    for rule, triggers in outcome.rules:
        if rule.impossible:
            yield Unresolved(_listed(one.what for one in triggers), _(rule.impossible))
        if rule.needs_gpu and not draft.machine.gpus:
            reason = _("{file} insists on an NVIDIA GPU, and this computer has none.")
            yield Unresolved("CUDA", reason.format(file=project.name(triggers[0].use.file)))
    unbuilt = _("Its extension needs a compiler, so it is left unbuilt. With one: pip install -e {folder}")
    for folder, package in project.declarations.packages.items():
        if package.is_compiled:
            yield Unresolved(package.name, unbuilt.format(folder=folder))


def _reasons(outcome: Outcome) -> Iterator[str]:
    draft, project = outcome.draft, outcome.draft.project
    if project.script:
        line = _("Scripts read: {read} of {all}. The plan serves {script} first, whose code dates from about {month}.")
        read, everything = project.scripts_read
        yield line.format(read=read, all=everything, script=project.name(project.script), month=draft.month)
    yield from indexes.described(project)
    for kept in (outcome.choice[name].kept for name in draft.wants):
        ceilings = [wish for wish in kept if wish.sign and "<" in str(wish.specifier)]
        if ceilings and not any(wish.is_declared for wish in kept):
            lowest = min(ceilings, key=lambda wish: wishes.anchor(wish.specifier))
            yield f"{lowest.name}{lowest.specifier}: {lowest.reason}"
    if outcome.editables:
        line = _("The project's own packages are imported from where they are, and no setup script is run: {folders}")
        yield line.format(folders=", ".join(one.folder for one in outcome.editables))


def _warnings(outcome: Outcome) -> Iterator[str]:
    draft, project = outcome.draft, outcome.draft.project
    lost = [wish for name in draft.wants for wish in outcome.choice[name].lost if wish.sign not in outcome.renumbered]
    lost += [wish for wish in draft.wishes["python"] if not wishes.allows_python(wish.specifier, draft.machine.python)]
    unmet = _("{requirement} can't be met beside the rest, although {cause}.")
    for wish in lost:
        if wish.strength in (Strength.SOME_CODE, Strength.CODE, Strength.RULE):
            yield unmet.format(requirement=f"{wish.name}{wish.specifier}", cause=wish.reason)
    apart = [wish.file for wish in lost if wish.strength is Strength.SOME_CODE]
    apart += map(project.name, project.subprojects)
    apart += (file for name, file in draft.of_extras.items() if name not in outcome.versions)
    if apart:
        line = _("These need more than this environment holds, so give each to --project on its own: {names}")
        yield line.format(names=_listed(apart))


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:_SHOWN]) + (f" (+{len(distinct) - _SHOWN})" if len(distinct) > _SHOWN else "")
