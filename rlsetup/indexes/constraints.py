"""The user's constraints files, in pip's format."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urljoin

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet

from rlsetup.environment import needs, platforms
from rlsetup.indexes import pip_format, urls, web
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.pages import Link
from rlsetup.indexes.settings import Sources
from rlsetup.model.machine import Machine
from rlsetup.system import redaction, textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _


@dataclass
class Constraint:
    """All that the user's lines say of one project."""

    name: str
    specifier: SpecifierSet = field(default_factory=SpecifierSet)
    url: str | None = field(default=None, repr=False)
    hashes: frozenset[str] = frozenset()

    def wheel_for(self, machine: Machine) -> Wheel | None:
        """The file of `name @ URL`, if that is a wheel of this project for the machine."""
        if not self.url or not (urls.is_local(self.url) or urls.is_web_address(self.url)):
            return None
        wheel = Link(self.url, self.url).wheel()
        is_ours = wheel and wheel.name == self.name and wheel.filename.endswith(".whl")
        return wheel if wheel and is_ours and platforms.rank(wheel.filename, machine) is not None else None

    def only_file(self, machine: Machine) -> Wheel:
        """The file that stands in the place of all that the sources have."""
        if wheel := self.wheel_for(machine):
            return wheel
        message = _("The constraint {name} @ {url} names no wheel of {name} for this machine.")
        hint = _("rlsetup builds nothing from source. Name a wheel that fits, or remove the constraint.")
        raise BadInput(message.format(name=self.name, url=redaction.without_credentials(self.url or "")), hint)


def of(project: str, sources: Sources, machine: Machine) -> Constraint:
    return load(sources, machine).get(project) or Constraint(project)


@functools.lru_cache(maxsize=4)
def load(sources: Sources, machine: Machine) -> dict[str, Constraint]:
    """The constraints that hold on this machine, by project."""
    seen: set[str] = set()
    lines = [(line, "uv.toml") for line in sources.constraint_lines]
    lines += [found for url in sources.constraints for found in _lines(url, sources, seen)]
    found: dict[str, Constraint] = {}
    for line, where in lines:
        requirement = _requirement(line, where)
        if platforms.applies(requirement.marker, machine):
            name = needs.project(requirement)
            constraint = found.setdefault(name, Constraint(name))
            constraint.specifier &= requirement.specifier
            constraint.hashes |= pip_format.hashes(line)
            if requirement.url and constraint.url not in (None, requirement.url):
                raise BadInput(_("Your constraints give two addresses for {name}.").format(name=name))
            constraint.url = requirement.url or constraint.url
            if requirement.url and urls.is_web_address(requirement.url):
                _without_login(requirement.url, sources)
    return found


def _lines(url: str, sources: Sources, seen: set[str]) -> Iterator[tuple[str, str]]:
    """Each line that should be a constraint, with the file that it stands in."""
    if url in seen:
        return
    seen.add(url)
    where = str(urls.local_path(url)) if urls.is_local(url) else redaction.without_credentials(url)
    for line in pip_format.lines(_text(url, sources), expand=True):
        if included := pip_format.INCLUDE.fullmatch(line):
            yield from _lines(_beside(url, included[2], sources), sources, seen)
        elif source := pip_format.SOURCE.fullmatch(line):
            if _beside(url, source[2], sources).rstrip("/") not in (index.url.rstrip("/") for index in sources.indexes):
                message = _("The constraints file {path} names a source that your settings lack: {line}")
                hint = _("Give it to pip or uv as a setting too, or remove the line.")
                raise BadInput(message.format(path=where, line=_shown(line)), hint)
        elif not pip_format.NO_LIMIT.fullmatch(line):
            yield line, where


def _requirement(line: str, where: str) -> Requirement:
    with contextlib.suppress(InvalidRequirement):
        requirement = Requirement(pip_format.OPTIONS.sub("", line))
        # A file's name alone would pass for a project's.
        if not requirement.name.endswith((".whl", ".tar.gz", ".zip")):
            if requirement.url and not re.match(r"[\w+]{2,}:", requirement.url):
                requirement.url = urls.parse(requirement.url)[0]
            return requirement
    message = _("The constraints file {path} has a line that is no constraint: {line}")
    raise BadInput(message.format(path=where, line=_shown(line)))


def _shown(line: str) -> str:
    return redaction.without_credentials(line)[:200]


def _text(url: str, sources: Sources) -> str:
    if urls.is_local(url):
        try:
            return textfiles.read(urls.local_path(url))
        except BadInput as error:
            raise BadInput(error.message, _("It is named as a constraints file, by pip's or uv's settings.")) from None
    if sources.offline:
        raise BadInput(_("The constraints file {path} can't be read offline.").format(path=url))
    client = web.client(sources)
    try:
        return textfiles.decode(client.text(url))
    except web.Failure as failure:
        raise client.explain(failure) from None


def _beside(url: str, location: str, sources: Sources) -> str:
    location = location.strip("\"'")
    if urls.is_local(url):
        return _without_login(location, sources, urls.local_path(url).parent)
    return _without_login(urljoin(url, quote(location, safe="/:%@?&=")), sources)


def _without_login(location: str, sources: Sources, base: Path | None = None) -> str:
    """The location as a URL. Its login is kept for the requests to come."""
    url, login = urls.parse(location, base)
    web.client(sources).logins.extend(filter(None, [login]))
    return url
