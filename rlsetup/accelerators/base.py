"""What the planner must know about one vendor's GPUs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from rlsetup.accelerators.torch_builds import Build
from rlsetup.model.machine import Gpu, Machine
from rlsetup.system.language import _


class Hurdle(NamedTuple):
    """A test that a build must pass; and if none does, the known issue's id and the cause."""

    passes: Callable[[Build], object]
    id: str
    cause: str


def not_in_the_tables(what: object) -> str:
    return _("Unconfirmed: {what} is not in rlsetup's tables; the tests after the install settle it.").format(what=what)


class Accelerator(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def runtime_packages(self) -> tuple[str, ...]:
        """How the names of the libraries begin that its builds bring as packages of their own."""

    def builds(self, os: str) -> tuple[Build, ...]:
        """Those that torch-builds.json doesn't list."""

    def extra(self, machine: Machine) -> str:
        """The extra of torch and torchvision that brings the kernels for this GPU, if it takes one."""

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

    def doubts(self, machine: Machine, build: Build) -> Iterator[str]:
        """What is unconfirmed about it."""
