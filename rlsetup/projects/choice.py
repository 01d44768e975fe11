"""From a draft's wishes to requirements and a Python, and what gives way where the solver finds a conflict."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from rlsetup.components import rules
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TORCH_FAMILY, InstallOptions, Plan
from rlsetup.model.project import ProjectSpec
from rlsetup.model.spec import PYTHONS, EnvironmentSpec
from rlsetup.model.versions import parse
from rlsetup.planning import planner
from rlsetup.projects import wishes
from rlsetup.projects.draft import Draft, Rank
from rlsetup.projects.wishes import Narrowed, Strength, Wish
from rlsetup.system.language import _

Releases = Callable[[str, Machine], Sequence[Version] | str | None]
"""Those of a package that can be installed, or why there is none; None if that isn't known."""
Choice = Mapping[str, Narrowed]


def choose(draft: Draft, releases: Releases) -> Choice:
    """Each package's limits. Rules that the likeliest releases call for apply now, which saves the solver a round."""
    while True:
        choice = {name: _narrow(draft, name, releases) for name in [*draft.wants, *draft.wishes] if name != "python"}
        if not draft.learn({name: choice[name].likeliest for name in draft.wants}):
            return choice


def spec_of(draft: Draft, choice: Choice) -> EnvironmentSpec:
    """What the planner and the solver need. The rest of the spec follows from what they make of it."""
    requirements = []
    # uv gives the earlier their newest releases, and the others exist to serve those.
    for name, want in sorted(draft.wants.items(), key=lambda item: (item[0] == "numpy", -item[1].rank)):
        extras = f"[{','.join(sorted(want.extras))}]" if want.extras else ""
        limit = f" @ {want.url}" if want.url else "" if name in TORCH_FAMILY else choice[name].specifier
        requirements.append(f"{name}{extras}{limit}")
    components = ("torch",) if draft.wants.keys() & TORCH_FAMILY else ()
    return EnvironmentSpec(components, tuple(requirements), project=limits_of(draft, choice))


def limits_of(draft: Draft, choice: Choice) -> ProjectSpec:
    limited = sorted(name for name in choice if draft.is_listed(name) and choice[name].specifier)
    overrides = [line for line in rules.overrides() if not (";" in line and Requirement(line).name in draft.wants)]
    return ProjectSpec(
        torch=str(choice["torch"].specifier) if "torch" in choice else "",
        constraints=tuple(f"{name}{choice[name].specifier}" for name in limited),
        overrides=(*overrides, *(f"{name}; python_version < '0'" for name in sorted(draft.project.own_packages))),
    )


def pythons_for(draft: Draft, options: InstallOptions, releases: Releases, *, second_best: bool = False) -> list[str]:
    """The series that meet the most wishes, the best first. The `second_best` lose only what the code can spare."""
    machine, spec = draft.machine, spec_of(draft, choose(draft, lambda name, machine: None))
    plans = planner.plans_by_python(machine, options, spec)
    known = {plan.python: sorted(_lost_by(draft, plan), reverse=True) for plan in plans}
    losses: dict[str, list[Strength]] = {}
    for series in sorted(known, key=known.__getitem__):
        # Listing every package's wheels takes time, which a series that has lost already isn't worth.
        if second_best or known[series] <= min(losses.values(), default=known[series]):
            losses[series] = sorted([*known[series], *_lost_on(draft, replace(machine, python=series), releases)])[::-1]
    ranked = sorted(losses, key=lambda series: (losses[series], _distance(series, draft), PYTHONS.index(series)))
    least = Strength.CODE if second_best else min(Strength)
    counted = {series: [one for one in losses[series] if one >= least] for series in ranked}
    return [series for series in ranked if counted[series] == counted[ranked[0]]]


def give_way(draft: Draft, choice: Choice, complaint: str) -> bool:
    """Give up the least that uv's complaint names. Returns False if it names nothing that may go."""
    if _hear_of_torch(draft, complaint):
        return True
    named = list(dict.fromkeys(map(canonicalize_name, re.findall(r"[A-Za-z][\w.-]*\w", complaint))))
    depended_on = set(map(canonicalize_name, re.findall(r"depends? on ([\w.-]+)", complaint)))
    # Of two equal pins, the one on the dependency goes: the other package knows best what it needs.
    options = [
        (cost, name not in depended_on, name, wish)
        for name in named[::-1]
        for cost, wish in _costs(draft, choice, name)
    ]
    if not options:
        return False
    _cost, _order, name, wish = min(options, key=lambda option: option[:2])
    others = [other for other in named if other != name and other in {*draft.wants, *depended_on}]
    reason = _("It can't be installed together with {packages}.").format(packages=", ".join(others[:4]) or "Python")
    if wish is None:
        draft.leave_out(name, reason)
        return True
    draft.wishes[name].remove(wish)
    if wish.is_declared:
        draft.reasons.update({} if wish in choice[name].lost else {name: reason})
        # Or the solver may meet the conflict with a release from years before.
        draft.wishes[name] += [Wish(name, floor, Strength.SUITS) for floor in wishes.floors(wish.specifier)]
    return True


def _distance(series: str, draft: Draft) -> int:
    """From a pinned Python. For code from before it, 3.9 is best: later ones dropped more, and 3.8 has fewer wheels."""
    pinned = (wishes.anchor(wish.specifier) for wish in draft.wishes["python"] if "==" in str(wish.specifier))
    return next((abs(parse(series).minor - max(one, Version("3.9")).minor) for one in pinned), 0)


def _lost_by(draft: Draft, plan: Plan) -> Iterator[Strength]:
    yield from (
        wish.strength for wish in draft.wishes["python"] if not wishes.allows_python(wish.specifier, plan.python)
    )
    if torch := plan.packages.get("torch"):
        yield from (wish.strength for wish in draft.wishes["torch"] if parse(torch) not in wish.specifier)


def _costs(draft: Draft, choice: Choice, name: str) -> Iterator[tuple[int, Wish | None]]:
    """Of giving up each limit on a package, or the package itself. The stand-in for a lost pin costs nothing."""
    narrowed = choice.get(name, Narrowed())
    yield from ((0, wish) for wish in narrowed.lost if wish.is_declared)
    yield from ((wish.strength, wish) for wish in narrowed.kept if wish.strength < Strength.RULE)
    if name in draft.wants and name not in TORCH_FAMILY and draft.wants[name].file != "--with":
        yield draft.wants[name].strength, None


def _hear_of_torch(draft: Draft, complaint: str) -> bool:
    """uv isn't free to move torch, so a pinned package's limit on it is passed on to the planner."""
    for package, limit in re.findall(r"([\w.-]+)\S* depends on torch([<>=!~][^\s{]*[\d*])", complaint):
        try:
            reason = _("{package} needs {requirement}").format(package=package, requirement=f"torch{limit}")
            wish = Wish("torch", SpecifierSet(limit), Strength.CODE, reason)
        except InvalidSpecifier:
            continue
        is_needed = package in draft.wants and draft.wants[package].rank > Rank.SPARE
        if is_needed and package not in TORCH_FAMILY and wish not in draft.heard:
            draft.heard.add(wish)
            draft.wishes["torch"].append(wish)
            return True
    return False


def _narrow(draft: Draft, name: str, releases: Releases) -> Narrowed:
    """A package that can't be had as it is wanted is left out here."""
    want = draft.wants.get(name)
    offered = releases(name, draft.machine) if want and draft.is_listed(name) else None
    if isinstance(offered, str):
        draft.leave_out(name, offered)
        return Narrowed()
    result = wishes.narrow(draft.wishes.get(name, ()), offered)
    missing = [wish for wish, rival in result.lost.items() if rival is None and wish.strength is Strength.SPARE_PIN]
    if want and want.rank is Rank.SPARE and missing:
        draft.leave_out(name, _("That release can't be installed here, and no script imports it."))
        draft.wishes[name] = [wish for wish in draft.wishes[name] if not wish.is_declared]
        return _narrow(draft, name, releases)
    return result


def _lost_on(draft: Draft, machine: Machine, releases: Releases) -> Iterator[Strength]:
    for name, want in draft.wants.items():
        offered = releases(name, machine) if draft.is_listed(name) else None
        if isinstance(offered, str):
            yield want.strength
        elif offered:
            yield from (wish.strength for wish in wishes.narrow(draft.wishes.get(name, ()), offered).lost)


def names_to_list(draft: Draft) -> Collection[str]:
    return [name for name in draft.wants if draft.is_listed(name)]
