"""When a project's code was written, and the releases that came too late for it."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Iterator

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from rlsetup.components import rules
from rlsetup.model.versions import named_by, parse
from rlsetup.projects.wishes import Strength, Wish
from rlsetup.system.language import _

_YEARS_OF_A_PYTHON = 5


def month_of(wishes: Iterable[Wish], imported: Collection[str], committed: str | None) -> str:
    """The month of the latest pin, else of the commit, but within what the code itself allows.

    A commit comes last because many only touch up a README, years on.
    """
    pinned, earliest, latest = [], [""], []
    for wish in wishes:
        for limit in wish.specifier if wish.strength >= Strength.STATED else ():
            month = _released(wish.name, named_by(limit))
            if month and limit.operator in ("==", "~="):
                pinned.append(month)
            elif month and limit.operator == ">=":
                earliest.append(month)
            elif month and limit.operator == "<" and wish.strength is Strength.CODE:
                latest.append(_month_before(month))
    for name in imported:
        history = rules.history(name)
        latest += history.last_used
        earliest += [min(history.releases.values())] if history.releases else []
    if pinned:
        return max(*pinned, *earliest)
    ends = [month for month in latest if month >= max(earliest)]
    return max(min([committed or time.strftime("%Y-%m"), *ends]), *earliest)


def wishes_for(month: str) -> Iterator[Wish]:
    reason = _("the code dates from about {month}").format(month=month)
    for name, history in rules.histories().items():
        # Each of them, so that a floor beyond one still leaves the next.
        for version in (version for version, released in history.breaks.items() if released > month):
            yield Wish(name, SpecifierSet(f"<{version}"), Strength.PERIOD, reason)
    aged = f"{int(month[:4]) - _YEARS_OF_A_PYTHON}{month[4:]}"
    oldest = next((version for version, released in _months("python").items() if released > aged), None)
    yield Wish("python", SpecifierSet(f">={oldest or 3}"), Strength.PERIOD, reason)


def _months(name: str) -> dict[Version, str]:
    history = rules.history(name)
    return dict(sorted((parse(version), month) for version, month in {**history.releases, **history.breaks}.items()))


def _released(name: str, version: Version) -> str:
    return max((month for known, month in _months(name).items() if known <= version), default="")


def _month_before(month: str) -> str:
    year, number = divmod(int(month[:4]) * 12 + int(month[5:]) - 2, 12)
    return f"{year}-{number + 1:02}"
