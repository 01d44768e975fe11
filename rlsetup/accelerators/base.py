"""What rlsetup must know about one vendor's GPUs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from rlsetup.accelerators.adapters import Adapter
from rlsetup.accelerators.torch_builds import Build
from rlsetup.environment.facts import StaticFacts
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Gpu, Machine
from rlsetup.model.probes import ProbeResult


class Hurdle(NamedTuple):
    """A test that a build must pass; and if none does, the known issue's id and the cause."""

    passes: Callable[[Build], object]
    id: str
    cause: str


class Accelerator(Protocol):
    name: str
    runtime_packages: tuple[str, ...]
    """How the names of the libraries begin that its builds bring as packages of their own."""

    def detect(self, machine: Machine, adapters: Sequence[Adapter]) -> Machine:
        """The machine with this vendor's GPUs and driver."""

    def owns(self, variant: str) -> bool:
        """Whether this folder of PyTorch's index holds builds for it."""

    def served(self, machine: Machine, build: Build) -> list[Gpu]:
        """The GPUs that a build runs on, newest first."""

    def preference(self, machine: Machine, build: Build) -> tuple[object, ...]:
        """Among builds that serve the same GPUs, the highest is best."""

    def check_driver(self, machine: Machine, advice: Callable[[], Sequence[str]]) -> None:
        """Raise a Problem if no build can be chosen with this driver. `advice` names drivers that would do."""

    def hurdles(self, machine: Machine, what: str) -> Iterator[Hurdle]:
        """What `served` asks of a build, step by step. `what` is the wanted builds in words."""

    def drivers(self, machine: Machine) -> list[str]:
        """The drivers for these GPUs at which more builds become usable, oldest first."""

    def driver_advice(self, machine: Machine, driver: str, build: Build) -> str:
        """That such a driver would allow this build, and where to get it."""

    def reasons(self, machine: Machine, build: Build) -> Iterator[str]:
        """Why the build suits."""

    def warnings(self, machine: Machine, build: Build) -> Iterator[str]:
        """What to beware of with it."""

    def unknowns(self, machine: Machine, build: Build) -> Iterator[str]:
        """The GPUs and drivers that are newer than the tables."""

    def status(self, static: StaticFacts, machine: Machine) -> Finding:
        """The doctor's line on the GPU and its driver."""

    def diagnose(self, machine: Machine, torch: ProbeResult, card: ProbeResult, error: str) -> Finding | None:
        """Why the torch that loaded didn't compute on a card; None if these facts don't explain that."""
