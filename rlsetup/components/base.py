"""All that rlsetup knows of one library."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from rlsetup.environment.facts import Facts
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe


@dataclass(frozen=True)
class Component:
    name: str
    """For `--with`, in a spec, and as the `area` of its findings."""
    title: str
    packages: Mapping[str, str]
    """Its distributions, each with its import name. Where the first is installed, the doctor tests the component."""
    requirements: tuple[str, ...]
    """What it brings. Each has a floor where a solver could otherwise settle for an ancient release."""
    probes: tuple[Probe, ...]
    judge: Callable[[Facts], list[Finding]] | None = None
    """By default the first probe that fails gives the finding, and else the last says what is proved."""
    planned: bool = False
    """The planner chooses its versions, and its probes run even if no metadata shows it. uv chooses all others'."""
    limits: tuple[str, ...] = ()
    """On other packages, where its own metadata doesn't declare them."""
    pythons: str = ""
    """The Pythons that have its wheels, such as `>=3.11`."""
    overrides: tuple[str, ...] = ()
    """These take the place of what packages declare for the same name."""
    usage: Callable[[str], Iterable[tuple[str, Sequence[str]]]] = lambda python: ()
    """From the environment's interpreter to sentences for the last screen of an install, each with words to paste."""

    @property
    def main_package(self) -> str:
        return next(iter(self.packages))
