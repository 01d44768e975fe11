"""What the package sources really have for one machine: the planner's view of them."""

from __future__ import annotations

from collections.abc import Collection

from packaging.utils import canonicalize_name

from rlsetup.components import registry
from rlsetup.indexes import catalogue, constraints, download, failures
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.settings import Sources
from rlsetup.model.machine import Machine
from rlsetup.system.language import _

_ALWAYS_ASKED = [
    name for one in registry.COMPONENTS.values() if one.planned for name in one.requirements or one.packages
]


class IndexedVersions:
    """Implements `AvailableVersions`. Nothing is contacted before the first question."""

    def __init__(self, sources: Sources, machine: Machine) -> None:
        self._sources, self._machine = sources, machine
        self._catalogue = catalogue.of(sources)
        self._versions: dict[tuple[str, str | None], frozenset[str]] = {}
        self._withdrawn: list[tuple[str, str]] = []
        self._seen: dict[tuple[str, str], Wheel] = {}

    def versions(self, project: str, variant: str | None = None) -> Collection[str]:
        key = canonicalize_name(project), variant
        if key not in self._versions:
            self._versions[key] = self._list(*key)
        return self._versions[key] - {version for name, version in self._withdrawn if name == key[0]}

    def withdraw(self, project: str, version: str) -> bool:
        """Stop offering a release that turned out not to be installable. False if it wasn't offered anyway."""
        offered = (project, version) in self._seen and (project, version) not in self._withdrawn
        self._withdrawn += [(project, version)] if offered else []
        return offered

    def size(self, project: str, version: str) -> int | None:
        self.versions(project, version.partition("+")[2] or None)
        wheel = self._seen.get((canonicalize_name(project), version))
        return download.size_of(wheel, self._sources) if wheel else None

    def torch_index_error(self, variant: str = "cpu") -> str | None:
        if self._sources.index_of(variant) is None:
            if self._sources.offline:
                return _("It is left out when offline.")
            return _("It is left out, by --torch-index none, RLSETUP_TORCH_INDEX or pip's no-index.")
        failure = self._catalogue.torch_index_failure(variant)
        return failures.in_one_line(failure) if failure else None

    def warnings(self) -> list[str]:
        """One for each ordinary source and each release that has been passed over."""
        message = _("A package source is left out: {reason}")
        unfit = _("{name} {version} is passed over: its file is missing, or what it needs can't be had here.")
        return [
            *(message.format(reason=failures.in_one_line(failure)) for failure in self._catalogue.failures()),
            *(unfit.format(name=name, version=version) for name, version in self._withdrawn),
        ]

    def _list(self, project: str, variant: str | None) -> frozenset[str]:
        self._catalogue.prefetch([project, *_ALWAYS_ASKED])
        copies = list(self._catalogue.copies(project, self._machine, variant))
        if not copies:
            self._raise_if_unasked(project, variant)
        limit = constraints.of(project, self._sources, self._machine).specifier
        copies = [(index, wheel) for index, wheel in copies if limit.contains(wheel.version, prereleases=True)]
        # Also under uv's first-match strategy, a later index counts only where the earlier have nothing that fits.
        first = next((index for index, _wheel in copies if index.ranked), None)
        wheels = [wheel for index, wheel in copies if index == first or not index.ranked]
        for wheel in wheels:
            self._seen.setdefault((project, wheel.version), wheel)
        return frozenset(wheel.version for wheel in wheels)

    def _raise_if_unasked(self, project: str, variant: str | None) -> None:
        """An empty answer would be taken for "there is no such wheel", when the truth is that a source is down."""
        if self._catalogue.failures() and (variant is None or self.torch_index_error(variant)):
            raise self._catalogue.failures()[0]
        # For a CUDA build the planner reports this itself, and offers the CPU build.
        if (project, variant) == ("torch", "cpu") and (failure := self._catalogue.torch_index_failure()):
            raise failure
