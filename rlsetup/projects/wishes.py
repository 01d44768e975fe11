"""Limits on a package from many quarters, and which of them prevail."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from rlsetup.components import rules
from rlsetup.model.versions import named_by, parse

_LATEST = Version("9999")


class Strength(IntEnum):
    """In a conflict the weakest goes, be it a limit or a whole package."""

    SIDE_PACKAGE = auto()
    """Undeclared, and only for a script other than the first."""
    PERIOD = auto()
    """The code's date suggests it."""
    SUITS = auto()
    SOME_CODE = auto()
    """A script other than the first needs it."""
    STATED = auto()
    """In a README, a lock or an extra."""
    SPARE_PIN = auto()
    """On a package that no code imports."""
    SPARE_PACKAGE = auto()
    PIN = auto()
    PACKAGE = auto()
    CODE = auto()
    CORE_PACKAGE = auto()
    RULE = auto()


@dataclass(frozen=True)
class Wish:
    name: str
    specifier: SpecifierSet
    strength: Strength
    reason: str = ""
    """What to say where it overrules another. A pin has none."""
    file: str = ""
    sign: str = ""
    """What in the code calls for it."""

    @property
    def is_declared(self) -> bool:
        return Strength.STATED <= self.strength <= Strength.PIN


@dataclass
class Narrowed:
    specifier: SpecifierSet = field(default_factory=SpecifierSet)
    kept: list[Wish] = field(default_factory=list)
    lost: dict[Wish, Wish | None] = field(default_factory=dict)
    """Each with the wish that overruled it, or None if no release would meet it anyway."""
    likeliest: Version = _LATEST

    def stand_in(self, lost: Wish, releases: Sequence[Version] | None) -> None:
        if lost.is_declared and releases and not any(wish.is_declared for wish in self.kept):
            self.specifier &= f"=={_nearest(_within(self.specifier, releases), lost.specifier)}"


def narrow(wishes: Iterable[Wish], releases: Sequence[Version] | None) -> Narrowed:
    """The strongest first. A pin that can't hold gives way to the nearest release. `releases` is None if unknown."""

    def possible(specifier: SpecifierSet) -> bool:
        return not specifier.is_unsatisfiable() if releases is None else bool(_within(specifier, releases))

    result = Narrowed()
    for wish in sorted(wishes, key=lambda wish: -wish.strength):
        if possible(result.specifier & wish.specifier):
            result.specifier &= wish.specifier
            result.kept.append(wish)
            continue
        rivals = (other for other in result.kept if not possible(other.specifier & wish.specifier))
        result.lost[wish] = next(rivals, result.kept[0]) if possible(wish.specifier) else None
        if result.lost[wish] is None:
            result.stand_in(wish, releases)
    # A pin that is simply wrong says less than the weaker wishes do.
    for wish in result.lost:
        result.stand_in(wish, releases)
    result.specifier = _simplest(result.specifier)
    known = _mentioned(result.kept) if releases is None else releases
    result.likeliest = max(_finals(_within(result.specifier, known)), default=_LATEST)
    return result


def anchor(specifier: SpecifierSet) -> Version:
    """The release that it is about."""
    return max(map(named_by, specifier), default=_LATEST)


def floors(specifier: SpecifierSet) -> list[SpecifierSet]:
    return [SpecifierSet(f">={named_by(one)}") for one in specifier if one.operator in ("==", "~=", ">=")]


def allows_python(specifier: SpecifierSet, series: str) -> bool:
    """Only the series can be chosen, and a pin of its patch release means no more than that."""
    exact = [limit for limit in specifier if limit.operator == "=="]
    if exact and len(anchor(specifier).release) > 1:
        return anchor(specifier).release[:2] == parse(series).release
    return any(specifier.contains(f"{series}.{patch}") for patch in (0, 99))


def _simplest(specifier: SpecifierSet) -> SpecifierSet:
    """Without the limits that others imply. uv takes a yanked release only for a pin that stands alone."""
    limits = sorted(specifier, key=named_by)
    if exact := [limit for limit in limits if limit.operator == "==" and not limit.version.endswith("*")]:
        return SpecifierSet(exact[:1])
    ceilings, floors = ([limit for limit in limits if limit.operator == operator] for operator in ("<", ">="))
    return SpecifierSet(
        [*(limit for limit in limits if limit.operator not in ("<", ">=")), *floors[-1:], *ceilings[:1]]
    )


def _within(specifier: SpecifierSet, releases: Iterable[Version]) -> list[Version]:
    return list(specifier.filter(releases, prereleases=True))


def _finals(releases: list[Version]) -> list[Version]:
    return [one for one in releases if not one.is_prerelease] or releases


def _nearest(releases: list[Version], wanted: SpecifierSet) -> Version:
    """Later rather than earlier, since code seldom needs what a release has yet to lose."""
    finals = _finals(releases)
    return min((one for one in finals if one >= anchor(wanted)), default=max(finals))


def _mentioned(wishes: Sequence[Wish]) -> list[Version]:
    history = rules.history(wishes[0].name if wishes else "")
    return [_LATEST, *(anchor(wish.specifier) for wish in wishes), *map(parse, {**history.breaks, **history.releases})]
