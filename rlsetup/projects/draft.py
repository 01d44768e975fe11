"""The packages that a project wants on one system, and the wishes on each, while they are being reconciled."""

from __future__ import annotations

import collections
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from rlsetup.accelerators import torch_builds
from rlsetup.components import registry, rules
from rlsetup.components.rules import Replacement, Rule
from rlsetup.environment import needs, platforms
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TORCH_FAMILY, InstallOptions
from rlsetup.planning import wanted
from rlsetup.projects import period, wishes
from rlsetup.projects.code import Need
from rlsetup.projects.declared.model import Line, Role
from rlsetup.projects.model import Project, Use
from rlsetup.projects.scripts import STANDARD
from rlsetup.projects.wishes import Strength, Wish
from rlsetup.system.language import _

GYMS = ("gym", "gymnasium")


class Rank(IntEnum):
    SPARE = auto()
    """Declared, and never imported."""
    MAYBE = auto()
    """Declared, and imported as an option."""
    USED = auto()
    CORE = auto()
    """The first script can't start without it."""


@dataclass
class Want:
    rank: Rank
    file: str
    """The first that imports it, or else names it."""
    extras: set[str] = field(default_factory=set)
    url: str | None = None
    is_firm: bool = False
    """It is declared under this name, or the first script's tasks need it."""

    @property
    def strength(self) -> Strength:
        if self.rank is Rank.CORE:
            return Strength.CORE_PACKAGE
        if not self.is_firm:
            return Strength.SIDE_PACKAGE
        return Strength.SPARE_PACKAGE if self.rank is Rank.SPARE else Strength.PACKAGE


@dataclass(frozen=True)
class Trigger:
    """What in the code has set a rule off."""

    rule: Rule
    what: str
    use: Use


class Draft:
    def __init__(self, project: Project, machine: Machine, options: InstallOptions) -> None:
        self.project, self.machine = project, machine
        self.wants: dict[str, Want] = {}
        self.wishes: dict[str, list[Wish]] = collections.defaultdict(list)
        self.reasons: dict[str, str] = {}
        """Why a package isn't as declared, by its declared name."""
        self.unknown: dict[str, str] = {}
        """Modules that nothing is known to provide, each with a file that imports it."""
        self.left_out: dict[str, Want] = {}
        self.renamed: dict[str, str] = {}
        self.providers: dict[str, str] = {}
        """The package of each module that the code needs."""
        self.of_extras: dict[str, str] = {}
        self.lines = [
            line for line in project.declarations.lines if platforms.applies(line.requirement.marker, machine)
        ]
        self._uses = collections.defaultdict[str, list[Use]](list)
        for use in sorted([*project.uses, *self._declaring_uses()], key=lambda use: not use.is_core):
            for sign in (*use.signs, *use.tasks):
                self._uses[sign].append(use)
        self.tasks = list(dict.fromkeys(task for use in project.uses for task in use.tasks))
        self.heard: set[Wish] = set()
        self._applied: set[int] = set()
        self._asked = {needs.project(one): one for one in wanted.asked_for(options)}
        self._dropping = {*map(canonicalize_name, options.dropping)}
        self._gather()
        self.month = period.month_of(self._all_wishes(), self._in_use(), project.committed)
        for wish in period.wishes_for(self.month):
            self.wishes[wish.name].append(wish)

    def is_listed(self, name: str) -> bool:
        """Whether its release is chosen from an index's list, and not by its address or by the planner."""
        return name not in TORCH_FAMILY and not (name in self.wants and self.wants[name].url)

    def triggers(self, rule: Rule) -> list[Trigger]:
        """The first script's come first."""
        tasks = (task for task in self.tasks if rule.tasks and re.fullmatch(rule.tasks, task))
        found = [Trigger(rule, sign, use) for sign in (*tasks, *rule.code) for use in self._uses.get(sign, ())]
        return sorted(found, key=lambda trigger: not trigger.use.is_core)

    def applying(self, versions: Mapping[str, Version]) -> Iterator[tuple[Rule, list[Trigger]]]:
        for rule in rules.rules():
            if rule.suits_the_place(self.machine.os, versions):
                triggers = self.triggers(rule)
                if triggers or not (rule.code or rule.tasks):
                    yield rule, triggers

    def learn(self, versions: Mapping[str, Version]) -> bool:
        """Apply the rules that these releases call for. Returns whether there were new ones."""
        new = [(rule, triggers) for rule, triggers in self.applying(versions) if id(rule) not in self._applied]
        for rule, triggers in new:
            self._applied.add(id(rule))
            self._apply(rule, triggers, versions)
        return bool(new)

    def want(self, name: str, rank: Rank, file: str) -> Want:
        name = next((rival for rival in needs.rivals(name) if rival in self.wants), name)
        place = self.left_out if name in self.left_out else self.wants
        want = place.setdefault(name, Want(rank, file))
        if rank > want.rank:
            want.rank, want.file = rank, file
        if name in self._dropping and name in self.wants:
            self.leave_out(name, _("You asked to do without it."))
        return want

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out[name] = self.wants.pop(name)
        self.reasons[name] = reason

    def identify(self, label: str, name: str, modules: Collection[str]) -> None:
        """Take in what a requirement's address has turned out to hold."""
        located = self.wants.pop(label)
        want = self.want(name, located.rank, located.file)
        want.url, want.extras, want.is_firm = located.url, located.extras, located.is_firm
        self.renamed.update({label: name} if name != label else {})
        self.providers = {module: name if one == label else one for module, one in self.providers.items()}
        for module in self.unknown.keys() & modules:
            self.providers[module] = name
            want.rank, want.file = max(want.rank, Rank.USED), self.unknown.pop(module)

    def _gather(self) -> None:
        for name, requirement in self._asked.items():
            self.want(name, Rank.CORE, "--with").extras |= requirement.extras
            self.wishes[name].append(Wish(name, requirement.specifier, Strength.RULE, f"--with {requirement}"))
        imports = _imports_of(self.project.uses)
        modules = set(map(canonicalize_name, imports))
        for line in self.lines:
            if line.role in (Role.REQUIRED, Role.CONDA):
                self._require(line, modules)
        for module, (rank, use) in imports.items():
            self._import(module, rank, self.project.name(use.file))
        self.learn({})
        for line in self.lines:
            self._pin(line)

    def _require(self, line: Line, imported: Collection[str]) -> None:
        is_known = line.name in {*registry.distributions(), *imported} or self._replacement(line.name, line)
        if line.role is Role.CONDA and not is_known:
            self.reasons[line.name] = _("It is a conda package that no script imports.")
        elif line.name not in self.project.own_packages:
            rank = Rank.SPARE if self.project.script else Rank.USED
            self._want_as_declared(line.name, rank, self.project.name(line.file), line)

    def _want_as_declared(self, name: str, rank: Rank, file: str, line: Line | None) -> str:
        replacement = None if name in self._asked else self._replacement(name, line)
        if replacement:
            self.reasons[name] = _(replacement.reason)
            self.renamed[name] = replacement.by or name
        if replacement and not replacement.by:
            self.left_out.setdefault(name, self.wants.pop(name, Want(Rank.SPARE, file)))
        want = self.want(
            self.renamed.get(name, name), Rank.SPARE if replacement and replacement.harmless else rank, file
        )
        want.is_firm |= bool(line and (not replacement or not self.project.script))
        if line and not replacement:
            want.extras |= line.requirement.extras
            want.url = want.url or (None if name in TORCH_FAMILY else line.requirement.url)
        return self.renamed.get(name, name)

    def _replacement(self, name: str, line: Line | None) -> Replacement | None:
        for one in rules.replacements():
            is_old = line and one.below and (line.requirement.specifier & f">={one.below}").is_unsatisfiable()
            is_meant = re.search(one.address, (line and line.requirement.url) or "", re.IGNORECASE)
            is_due = not one.below or is_old or any(sign in self._uses for sign in one.code)
            if one.os in ("", self.machine.os) and is_meant and is_due and re.fullmatch(one.names, name):
                return one
        return None

    def _import(self, module: str, rank: Rank, file: str) -> None:
        name = self._provider(module)
        line = next((line for line in self.lines if line.name == name and line.role is Role.OPTIONAL), None)
        is_declared = name in self.wants or name in self.left_out or name in self.renamed
        is_extra = line and line.file.suffix not in (".md", ".rst", ".ipynb")
        if name is None:
            if rank > Rank.MAYBE and module not in STANDARD and module != "google":  # Colab's, or protobuf's.
                self.unknown.setdefault(module, file)
        elif is_extra and not is_declared and rank < Rank.CORE and self.project.is_collection:
            self.of_extras.setdefault(name, file)
        elif rank > Rank.MAYBE or is_declared or (line and not is_extra):
            self.providers[module] = self._want_as_declared(name, rank, file, None if is_declared else line)

    def _provider(self, module: str) -> str | None:
        """rlsetup's table knows it, or the project's own files name a package so."""
        name = canonicalize_name(module)
        if module in STANDARD:
            return name if (one := self._replacement(name, None)) and not one.harmless else None
        named = {line.name for line in self.lines if line.role is not Role.LOCKED} | self._asked.keys()
        if known := registry.providers().get(module):
            known = needs.project(Requirement(known))
            return next((rival for rival in needs.rivals(known) if rival in self.wants), known)
        alike = (one for one in self.wants if one not in registry.distributions() and name in one.split("-"))
        return next((one for one in (name, f"py{name}", *alike) if one in named), None)

    def _pin(self, line: Line) -> None:
        name, file = self.renamed.get(line.name, line.name), self.project.name(line.file)
        specifier = SpecifierSet(re.sub(r"\+[\w.]+", "", str(line.requirement.specifier)))
        is_same = name == line.name or name == "torch"
        if (
            not (specifier and is_same)
            or name in self.left_out
            or (line.role is Role.LOCKED and name not in ("torch", *self.wants))
        ):
            return
        is_spare = name in self.wants and self.wants[name].rank is Rank.SPARE and name not in TORCH_FAMILY
        strength = Strength.SPARE_PIN if is_spare else Strength.PIN
        if line.role in (Role.OPTIONAL, Role.LOCKED):
            strength = Strength.STATED
            if line.role is Role.OPTIONAL and name not in ("python", "torch", *self.wants):
                return
        if name in TORCH_FAMILY[1:]:
            name, specifier, strength = "torch", _torch_for(name, specifier), Strength.SUITS
        self.wishes[name].append(Wish(name, specifier, strength, file=file))

    def _apply(self, rule: Rule, triggers: Sequence[Trigger], versions: Mapping[str, Version]) -> None:
        for name in rule.brings:
            needed_by = self.project.name(triggers[0].use.file) if triggers else ", ".join(rule.neighbours(versions))
            self.want(name, Rank.USED, needed_by).is_firm |= not triggers or triggers[0].use.is_core
        for line in (*rule.limits, *rule.suits):
            limit = Requirement(line)
            wish = Wish(limit.name, limit.specifier, Strength.RULE, _cause(rule, versions, line))
            if trigger := next((one for one in triggers if self._is_about(one, limit.name)), None):
                wish = self._as_called_for(wish, trigger)
            if trigger or not triggers:
                self.wishes[wish.name].append(wish if line in rule.limits else replace(wish, strength=Strength.SUITS))

    def _as_called_for(self, wish: Wish, trigger: Trigger) -> Wish:
        file = self.project.name(trigger.use.file)
        strength = Strength.CODE if trigger.use.is_core else Strength.SOME_CODE
        reason = _("{file} has {code}").format(file=file, code=f"`{trigger.what}`")
        return replace(wish, strength=strength, reason=reason, file=file, sign=trigger.what)

    def _is_about(self, trigger: Trigger, name: str) -> bool:
        """gym and Gymnasium share idioms and task ids. Those of a file that imports neither go by the first script."""
        if name not in GYMS or trigger.what.startswith(f"{name}."):
            return True
        own = trigger.use.signs.intersection(GYMS)
        of_core = {library for library in GYMS if any(use.is_core for use in self._uses.get(library, ()))}
        return (own or of_core or {name}) == {name}

    def _declaring_uses(self) -> Iterator[Use]:
        """A declared package or extra can set a rule off too."""
        for line in (line for line in self.lines if line.role in (Role.REQUIRED, Role.CONDA)):
            extras = (f"{line.name}[{extra}]" for extra in line.requirement.extras)
            yield Use(line.file, False, signs=frozenset([f"requires {line.name}", *extras]))

    def _all_wishes(self) -> Iterator[Wish]:
        return (wish for name, group in self.wishes.items() for wish in group if name in ("python", *self.wants))

    def _in_use(self) -> list[str]:
        """What has been replaced dates the code too."""
        return [*(name for name, want in self.wants.items() if want.rank is Rank.CORE), *self.renamed]


def _imports_of(uses: Sequence[Use]) -> dict[str, tuple[Rank, Use]]:
    """For each top-level module, the file that needs it most."""
    found: dict[str, tuple[Rank, Use]] = {}
    for use in uses:
        for one in use.imports:
            rank = Rank.USED if one.need >= Need.LATER else Rank.MAYBE
            rank = Rank.CORE if use.is_core and one.need is Need.ALWAYS else rank
            if (module := one.module.partition(".")[0]) not in found or rank > found[module][0]:
                found[module] = rank, use
    return found


def _cause(rule: Rule, versions: Mapping[str, Version], limit: str) -> str:
    packages = ", ".join(rule.neighbours(versions))
    return (
        _(rule.cause) if rule.cause else _("{package} needs {requirement}").format(package=packages, requirement=limit)
    )


def _torch_for(companion: str, specifier: SpecifierSet) -> SpecifierSet:
    """Each torchvision and torchaudio is made for one torch."""
    fitting = [one.torch for one in torch_builds.builds("linux") if specifier.contains(getattr(one, companion))]
    if not fitting:
        return SpecifierSet("<=1.7.1" if wishes.anchor(specifier) < Version("0.9") else "")
    return SpecifierSet(f">={min(fitting)},<={max(fitting)}" if max(fitting) < torch_builds.newest_torch() else "")
