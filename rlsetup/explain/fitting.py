"""Requirements that suit both the code and the environment, by the components' rules."""

from __future__ import annotations

import collections
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from rlsetup.components import registry, rules
from rlsetup.components.rules import Rule
from rlsetup.environment import needs
from rlsetup.explain.surroundings import Surroundings
from rlsetup.model.versions import named_by, parse
from rlsetup.planning import wanted as specs
from rlsetup.projects import wishes
from rlsetup.projects.wishes import Strength, Wish

_DEPTH = 4


def provider_of(module: str, around: Surroundings) -> str | None:
    """A requirement from rlsetup's table, unless that package is of no use on this system."""
    line = registry.providers().get(module)
    return None if line is None or rules.replacement_of(needs.project(Requirement(line)), around.os) else line


def all_missing(around: Surroundings) -> list[str]:
    """What the program imports, or its tasks and calls need, and the environment lacks."""
    absent = (
        provider_of(module, around)
        for module in around.program.modules
        if not (around.can_import(module) or around.program.folder_with(module))
    )
    return list(filter(None, absent))


def completed(requirements: Iterable[str], around: Surroundings, signs: Collection[str] = ()) -> tuple[str, ...]:
    """These requirements, narrowed to releases that fit, and with what those need and don't declare.

    `signs` are further idioms or task ids of the code.
    """
    asked = {needs.project(one): one for one in map(Requirement, requirements)}
    wanted = collections.defaultdict(list, {name: [Wish(name, asked[name].specifier, Strength.RULE)] for name in asked})
    signs = {*signs, *around.program.signs, *around.program.tasks}
    for _round in range(_DEPTH):
        versions = {name: parse(version) for name, version in around.versions.items()}
        versions |= {name: wishes.narrow(own, None).likeliest for name, own in wanted.items()}
        for wish in [
            wish for rule in applying(around.os, versions, signs) for wish in _of(rule, wanted, versions, around)
        ]:
            wanted[wish.name].append(wish)
    extras = {name: f"[{','.join(sorted(one.extras))}]" for name, one in asked.items() if one.extras}
    return tuple(
        f"{name}{extras.get(name, '')}{_plain(wishes.narrow(own, None).specifier)}" for name, own in wanted.items()
    )


def _plain(specifier: SpecifierSet) -> str:
    """Without exclusions that the bounds make anyway."""
    bounds = SpecifierSet([one for one in specifier if one.operator != "!="])
    limits = [one for one in specifier if one in [*bounds] or bounds.contains(named_by(one))]
    return ",".join(dict.fromkeys(map(str, sorted(limits, key=named_by))))


def upheld(around: Surroundings, moving: Collection[str]) -> list[str]:
    """The limits that hold now and that no metadata declares: the stored spec's, and the rules' for what stays."""
    staying = {name: parse(version) for name, version in around.versions.items() if name not in moving}
    lines = [line for rule in applying(around.os, staying, ()) for line in rule.limits]
    if spec := around.spec:
        lines += [f"{one.name}{one.specifier}" for one in specs.requirements_of(spec)]
        lines += [f"{limit.name}{limit.specifier}" for limit in specs.limits_of(spec, staying)]
    return [
        line
        for line in dict.fromkeys(lines)
        if Requirement(line).specifier and around.meets(line) and Requirement(line).name in around.versions
    ]


def applying(os: str, versions: Mapping[str, Version], signs: Collection[str]) -> Iterator[Rule]:
    for rule in rules.rules():
        is_set_off = any(sign in rule.code or (rule.tasks and re.fullmatch(rule.tasks, sign)) for sign in signs)
        if rule.suits_the_place(os, versions) and (is_set_off or not (rule.code or rule.tasks)):
            yield rule


def _of(rule: Rule, moving: Collection[str], versions: Mapping[str, Version], around: Surroundings) -> Iterator[Wish]:
    """An installed package is left alone, unless one that comes can't work beside it."""
    is_for_a_newcomer = any(name in moving for name in rule.neighbours(versions))
    for name in rule.brings if is_for_a_newcomer or rule.code or rule.tasks else ():
        if around.version(name) is None and (around.target or not is_for_a_newcomer):
            yield Wish(name, Requirement(name).specifier, Strength.RULE)
    for line in (*rule.limits, *rule.suits):
        limit = Requirement(line)
        is_due = line in rule.limits and is_for_a_newcomer and limit.name != "python" and not around.meets(line)
        if limit.name in moving or (is_due and (around.version(limit.name) or limit.name == "numpy")):
            yield Wish(limit.name, limit.specifier, Strength.CODE if line in rule.limits else Strength.SUITS)


def floor_of(name: str) -> str:
    """An add-on's own requirement, which keeps a solver from settling for an ancient release."""
    lines = (line for component in registry.ADD_ONS for line in component.requirements)
    return next((line for line in lines if needs.project(Requirement(line)) == name), name)
