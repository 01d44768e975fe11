"""From requirements to the exact files that satisfy them, with uv choosing the versions.

uv is asked for versions only. Asked for files and hashes too, it would download and unpack every wheel whose source
publishes no hash, gigabytes of CUDA among them, unseen and with no resuming.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import html
import re
import sys
import tempfile
import uuid
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import tomlkit
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from rlsetup.environment import needs, platforms
from rlsetup.environment.packages import Distribution
from rlsetup.indexes import catalogue, constraints, download, uv, web
from rlsetup.indexes.catalogue import SOURCE_ONLY, VENDORS_OWN
from rlsetup.indexes.model import Index, Release, Wheel
from rlsetup.indexes.settings import BEST_MATCH, FIRST_INDEX, FIRST_MATCH, Sources
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TORCH_FAMILY
from rlsetup.system import background, process, redaction
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

# Long, because a server without range requests makes uv read a whole wheel for its metadata. Stalls end sooner.
_DEADLINE_SECONDS = 3600
_FIRST_DEADLINE_SECONDS = 10
_PIN = re.compile(r"^([\w.-]+)===?(\S+)", re.MULTILINE)
_PROJECT_PAGE = re.compile(r"/([a-z0-9-]+)/$", re.MULTILINE)
_UNUSABLE = re.compile(r"([a-z][a-z0-9-]+)(?:[<>=]\S+)? (?:has no usable wheels|was not found)")


@dataclasses.dataclass(frozen=True)
class Resolver:
    """Versions in `prefer` stay where they can. `provided` packages count as available, and need no file if chosen."""

    machine: Machine
    sources: Sources
    variant: str | None = None
    prefer: Mapping[str, str] = dataclasses.field(default_factory=dict)
    provided: Sequence[Distribution] = ()
    overrides: Sequence[str] = ()
    limits: Sequence[str] = ()
    """Constraints, beside the user's own."""
    offered: Sequence[Release] | None = None
    """Given these, uv looks at no source archive itself."""
    visited: set[str] = dataclasses.field(default_factory=set)
    """The projects that uv has looked at, whether or not it took them."""

    @functools.cached_property
    def present(self) -> dict[str, Distribution]:
        return {package.name: package for package in self.provided if _is_version(package.version)}

    def versions(self, requirements: Iterable[str]) -> dict[str, str]:
        """Where there is a choice, the earlier requirements get their newest releases."""
        wanted = [_exact(Requirement(line)) for line in requirements]
        with tempfile.TemporaryDirectory(prefix="rlsetup-", ignore_cleanup_errors=True) as folder:
            return _UvResolution(Path(folder), wanted, self).run()

    def wheels(self, requirements: Iterable[str]) -> tuple[Wheel, ...]:
        """Every file that the requirements need on the machine."""
        return self.files(self.versions(requirements))

    def files(self, versions: Mapping[str, str]) -> tuple[Wheel, ...]:
        offered = {(release.file.name, release.file.version): release.file for release in self.offered or ()}

        def file_of(pin: tuple[str, str]) -> Wheel:
            return offered.get(pin) or locate(*pin, self.machine, self.sources, self.variant)

        needed = [pin for pin in versions.items() if not _is_present(*pin, self.present)]
        return tuple(background.each(file_of, needed, web.CONNECTIONS))


def locate(name: str, version: str, machine: Machine, sources: Sources, variant: str | None) -> Wheel:
    """The file of one version of one project, with its size if that can be learnt."""
    listed = catalogue.of(sources)
    if found := listed.find(name, version, machine, variant):
        return dataclasses.replace(found[1], size=download.size_of(found[1], sources))
    message = _("No package source has a wheel of {name} {version} for this machine.").format(
        name=name, version=version
    )
    raise next(iter(listed.failures()), Problem(message, id="no-matching-distribution"))


class _StartOver(Exception):
    """uv has shown what its sources must be like: a page to be replaced, or a name to be tied to an index."""


@dataclasses.dataclass(frozen=True)
class _UvResolution:
    """A throw-away uv project in `folder`: only a project can tie torch to one index and leave the rest alone."""

    folder: Path
    wanted: Sequence[Requirement]
    asked: Resolver
    vendors_own: set[str] = dataclasses.field(default_factory=set)
    """Those that uv has met. It ties only a project's own dependencies to an index, so they are made such."""

    @property
    def machine(self) -> Machine:
        return self.asked.machine

    @property
    def sources(self) -> Sources:
        return self.asked.sources

    def run(self) -> dict[str, str]:
        self._try_sources()
        stubs = self._stub_wheels()
        while True:
            with contextlib.suppress(_StartOver):
                return self._run(stubs)

    def _run(self, stubs: Index) -> dict[str, str]:
        listed = catalogue.of(self.sources)
        pages = map(self._own_page, dict.fromkeys(index for index, _project in listed.relisted if not index.explicit))
        ordinary = [stubs, *pages, *listed.reachable()]
        tied = self._tied_to_torch_folder()
        try:
            return self._ask([*dict.fromkeys([*tied.values(), *ordinary])], tied, self.sources.index_strategy)
        except Problem as problem:
            if problem.id != "no-matching-distribution":
                raise
            unsolved = next(iter(listed.failures()), problem)
        for name, constraint in constraints.load(self.sources, self.machine).items():
            if constraint.url and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", unsolved.hint):
                constraint.only_file(self.machine)  # The better error, if it is one that uv couldn't be given.
        if torch_folder := listed.torch_folder(self.asked.variant):
            with contextlib.suppress(Problem):
                return self._ask_torch_folder_too(torch_folder, ordinary, tied)
        elif self._wants_tagged_torch() and (failure := listed.torch_index_failure(self.asked.variant or "cpu")):
            raise failure
        raise unsolved

    def _ask_torch_folder_too(self, folder: Index, ordinary: list[Index], tied: Iterable[str]) -> dict[str, str]:
        """Some of torch's dependencies are only there. It comes as late as it can, and after the user's own indexes."""
        strategy = self.sources.index_strategy
        folder = dataclasses.replace(folder, explicit=False, ranked=strategy != BEST_MATCH)
        if strategy == FIRST_INDEX and ordinary[-1] == self.sources.indexes[-1]:
            indexes = [*ordinary[:-1], folder, ordinary[-1]]
        else:
            indexes = [*ordinary, folder]
        return self._ask(indexes, dict.fromkeys(tied, folder), FIRST_MATCH if strategy == BEST_MATCH else strategy)

    def _try_sources(self) -> None:
        """Find out which sources are down. uv stops at one of those, even if the others suffice."""
        listed = catalogue.of(self.sources)
        for project in [needs.project(requirement) for requirement in self.wanted][:1]:
            listed.prefetch([project])
            for index in listed.indexes_for(project):
                listed.files(index, project, self.machine, only="0")

    def _check_vendors_own(self, met: Iterable[str], pins: Mapping[str, str]) -> None:
        """What uv has made of a namesake from another index doesn't count."""
        kept = {name for name, version in pins.items() if _is_present(name, version, self.asked.present)}
        if new := set(filter(VENDORS_OWN.fullmatch, met)) - kept - self.vendors_own:
            self.vendors_own.update(new)
            raise _StartOver

    def _wants_tagged_torch(self) -> bool:
        return any(
            "+" in str(requirement.specifier) and requirement.name in TORCH_FAMILY for requirement in self.wanted
        )

    def _tied_to_torch_folder(self) -> dict[str, Index]:
        listed, tied = catalogue.of(self.sources), {}
        for requirement in self.wanted:
            name, version = needs.project(requirement), _pinned(requirement)
            if name in TORCH_FAMILY and version and not _is_present(name, version, self.asked.present):
                found = listed.find(name, version, self.machine, self.asked.variant)
                if found and found[0].explicit:
                    tied[name] = found[0]
        for name in sorted(self.vendors_own):
            if not (copy := next(listed.copies(name, self.machine, self.asked.variant), None)):
                message = _("{name} may come only from the index that has its torch, and isn't there.")
                failure = listed.torch_index_failure(self.asked.variant or "cpu")
                raise failure or Problem(message.format(name=name), id="no-matching-distribution")
            tied[name] = copy[0]
        pages = {index: self._own_page(index, tied) for name, index in tied.items() if (index, name) in listed.relisted}
        return {name: pages.get(index, index) for name, index in tied.items()}

    def _own_page(self, index: Index, tied: Iterable[str] = ()) -> Index:
        """The index's relisted projects with no word of `.metadata` files, so that uv reads the wheels themselves."""
        listed = catalogue.of(self.sources)
        projects = dict.fromkeys([*tied, *(project for source, project in listed.relisted if source == index)])
        wheels = (wheel for project in projects for wheel in listed.files(index, project, self.machine))
        links = (f'<a href="{html.escape(wheel.url)}">{html.escape(wheel.filename)}</a>' for wheel in wheels)
        page = self._write(f"{uuid.uuid4().hex}.html", "\n".join(links))
        return Index(page.as_uri(), flat=True, explicit=index.explicit)

    def _stub_wheels(self) -> Index:
        folder = self.folder / "present"
        folder.mkdir()
        for release in self.asked.offered or ():
            _write_stub_wheel(folder, release.file, release.requires, self.machine)
        for package in self.asked.present.values():
            _write_stub_wheel(folder, package, package.requirements(), self.machine)
        return Index(folder.as_uri(), flat=True)

    def _ask(self, indexes: Sequence[Index], tied: Mapping[str, Index], strategy: str) -> dict[str, str]:
        sources = dataclasses.replace(self.sources, indexes=tuple(indexes), index_strategy=strategy)
        limits = constraints.load(self.sources, self.machine)
        # These addresses may hold a login, so they travel in variables.
        files = (limit for limit in limits.values() if limit.wheel_for(self.machine))
        direct = {f"RLSETUP_URL_{number}": limit for number, limit in enumerate(files)}
        variables = {variable: limit.url or "" for variable, limit in direct.items()}
        lines = [f"{limit.name} @ ${{{variable}}}" for variable, limit in direct.items()]
        # No release meets this, so that none of the same name stands in for a file that doesn't fit.
        lines += [f"{name}<0" for name, limit in limits.items() if limit.url and limit not in direct.values()]
        lines += [f"{name}{limit.specifier}" for name, limit in limits.items() if limit.specifier]
        lines += self.asked.limits
        # uv keeps the versions that its output file already holds, where it can.
        preferences = [f"{name}=={version}" for name, version in self.asked.prefer.items() if _is_version(version)]
        arguments: list[str | Path] = [
            *("pip", "compile", self._write("pyproject.toml", self._project(sources, tied))),
            *("--output-file", self._write("pins.txt", "\n".join(preferences)), "--no-header", "--no-annotate"),
            *("--python", sys.executable, "--python-version", self.machine.python, "--no-python-downloads"),
            *("--python-platform", platforms.uv_platform(self.machine)),
            *("--only-binary", ":all:", *(f"--no-binary={name}" for name in self._to_build())),
            # As a URL, because uv splits this option's value at spaces.
            *(["--constraints", self._write("limits.txt", "\n".join(lines)).as_uri()] if lines else []),
            *(
                ["--overrides", self._write("overrides.txt", "\n".join(self.asked.overrides)).as_uri()]
                if self.asked.overrides
                else []
            ),
        ]
        signed = catalogue.of(self.sources).has_signed_links() or any(
            map(redaction.may_hold_secret, variables.values())
        )
        variables |= uv.resolving(sources, signed_links=signed)
        output = self._run_uv(
            arguments, sources, {**variables, "MACOSX_DEPLOYMENT_TARGET": f"{platforms.macos_release()}.0"}
        )
        pins = {str(canonicalize_name(name)): version for name, version in _PIN.findall(output)}
        self._check_vendors_own(pins, pins)
        used = (limit for variable, limit in direct.items() if f"${{{variable}}}" in output)
        return pins | {limit.name: limit.only_file(self.machine).version for limit in used}

    def _run_uv(self, arguments: process.Argv, sources: Sources, variables: process.Changes) -> str:
        """uv has no deadline for a page. So it is stopped now and then, and goes on if its sources prove sound."""
        deadline = max(2 * sources.stall_seconds, _FIRST_DEADLINE_SECONDS)
        while True:
            outcome, asked = uv.run_logged(arguments, sources, deadline=min(deadline, _DEADLINE_SECONDS), env=variables)
            self.asked.visited.update(_PROJECT_PAGE.findall("\n".join(asked)), _UNUSABLE.findall(outcome.stderr))
            if outcome.ok:
                return outcome.stdout
            self._check_vendors_own(self.asked.visited - self.asked.present.keys(), {})
            problem = uv.problem(outcome, sources)
            listed = catalogue.of(self.sources)
            if problem.id == "download-failed" and listed.relist(
                asked, outcome.stderr, self.machine, self.asked.variant
            ):
                raise _StartOver
            # A project's conflicts are routine, and its sources have answered for each of its packages already.
            if self.asked.offered is None or problem.id != "no-matching-distribution":
                listed.retrace(asked)
            if not outcome.timed_out or deadline >= _DEADLINE_SECONDS:
                raise problem
            deadline *= 8

    def _project(self, sources: Sources, tied: Mapping[str, Index]) -> str:
        tables = {name: uv.index_table(index, sources) for name, index in tied.items()}
        project = {
            "name": "this-install",
            "version": "0",
            "dependencies": [*map(str, self.wanted), *sorted(self.vendors_own)],
        }
        settings = {
            "sources": {name: {"index": table["name"]} for name, table in tables.items()},
            "index": list({table["name"]: table for table in tables.values()}.values()),
        }
        return tomlkit.dumps({"project": project, "tool": {"uv": settings}})

    def _to_build(self) -> list[str]:
        """The source-only projects, unless a wheel of them is installed or at hand, as in a bundle."""
        listed, names = catalogue.of(self.sources), []
        for name in self.vendors_own.intersection(SOURCE_ONLY):
            copies = listed.copies(name, self.machine, self.asked.variant)
            names += [] if any(file.filename.endswith(".whl") for _index, file in copies) else [name]
        for requirement in self.wanted if self.asked.offered is None else ():
            if (name := needs.project(requirement)) in SOURCE_ONLY and not VENDORS_OWN.fullmatch(name):
                files = [file for index in listed.reachable() for file in listed.files(index, name, self.machine)]
                built = [file.version for file in files if file.filename.endswith(".whl")]
                built += [self.asked.present[name].version] if name in self.asked.present else []
                names += [] if any(requirement.specifier.filter(built)) else [name]
        return names

    def _write(self, name: str, text: str) -> Path:
        (self.folder / name).write_bytes(text.encode())
        return self.folder / name


def _write_stub_wheel(
    folder: Path, package: Distribution | Wheel, requires: Iterable[Requirement], machine: Machine
) -> None:
    """A wheel with nothing but a package's metadata, tagged to win over any real one of its version."""
    stem = f"{package.name.replace('-', '_')}-{Version(package.version)}"
    lines = ["Metadata-Version: 2.1", f"Name: {package.name}", f"Version: {package.version}"]
    lines += [f"Requires-Dist: {need}" for need in requires if not need.url]
    with zipfile.ZipFile(folder / f"{stem}-{next(iter(platforms.ranks(machine)))}.whl", "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(lines) + "\n")


def _exact(requirement: Requirement) -> Requirement:
    """`torch==2.9.1` would also match `2.9.1+cpu`, and prefer it to the CUDA build that was planned."""
    if needs.project(requirement) in TORCH_FAMILY and (version := _pinned(requirement)):
        requirement.specifier = SpecifierSet(f"==={version}")
    return requirement


def _pinned(requirement: Requirement) -> str | None:
    pins = (limit.version for limit in requirement.specifier if limit.operator in ("==", "==="))
    return next(filter(_is_version, pins), None)


def _is_present(name: str, version: str, present: Mapping[str, Distribution]) -> bool:
    return name in present and Version(present[name].version) == Version(version)


def _is_version(text: str) -> bool:
    try:
        Version(text)
    except InvalidVersion:
        return False
    return True
