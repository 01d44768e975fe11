"""Which ROCm or XPU build suits a machine, and how to say so."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.base import Hurdle
from rlsetup.accelerators.torch_builds import Build
from rlsetup.accelerators.vendors import cards
from rlsetup.model.machine import Gpu, Machine
from rlsetup.model.versions import parse
from rlsetup.system.errors import Problem
from rlsetup.system.language import _


@dataclass(frozen=True)
class Vendor:
    """Neither maker publishes which driver a build needs, so none is ruled out: the proof shows whether it works."""

    name: str

    @property
    def maker(self) -> str:
        return str(cards.table()[self.name]["maker"])

    @property
    def runtime_packages(self) -> tuple[str, ...]:
        return tuple(cards.table()[self.name]["runtime_packages"])

    def serving(self, machine: Machine) -> Machine:
        """The machine as the planner is to see it: with this maker's best card as its only GPU."""
        if not (found := cards.of(machine, self.name)):
            raise Problem(_("This computer has no {maker} GPU.").format(maker=self.maker), id="gpu-not-visible")
        return replace(machine, gpus=(Gpu(found[0].name, accelerator=self.name),), driver_state="ok", driver=None)

    def builds(self, os: str) -> tuple[Build, ...]:
        """All but their variant and their Pythons is as in the CPU build of the release."""
        vendor, found = cards.table()[self.name], []
        for build in (build for build in torch_builds.builds(os) if not build.for_gpu):
            is_since = "since" in vendor and build.torch >= Version(vendor["since"])
            if variant := self.name if is_since else vendor.get("releases", {}).get(str(build.torch)):
                pythons = tuple(series for series in build.pythons if series in vendor.get("pythons", build.pythons))
                found.append(replace(build, variant=variant, pythons=pythons, inferred=True))
        return tuple(found)

    def extra(self, machine: Machine) -> str:
        """AMD keeps each chip's kernels in a package of its own."""
        if self.name != "rocm":
            return ""
        return f"device-{cards.of(machine, self.name)[0].target or 'all'}"

    def owns(self, variant: str) -> bool:
        return variant.startswith(self.name)

    def served(self, machine: Machine, build: Build) -> list[Gpu]:
        return list(machine.gpus) if self.owns(build.variant) else []

    def preference(self, machine: Machine, build: Build) -> tuple[object, ...]:
        return (build.torch, parse(build.variant.removeprefix(self.name)))

    def check_driver(self, machine: Machine, advice: Callable[[], Sequence[str]]) -> None:
        if not (card := cards.of(machine, self.name)[0]).has_driver:
            raise Problem(card.why_unused(), id="gpu-not-visible")

    def hurdles(self, machine: Machine, what: str) -> Iterator[Hurdle]:
        cause = _("There is no {name} build of {what}.").format(name=self.name, what=what)
        yield Hurdle(lambda build: self.owns(build.variant), "no-matching-distribution", cause)

    def drivers(self, machine: Machine) -> list[str]:
        return []

    def driver_advice(self, machine: Machine, driver: str, build: Build) -> str:
        return ""

    def reasons(self, machine: Machine, build: Build) -> Iterator[str]:
        line = _("{variant}: the build for {gpu}. It needs a recent driver, from {link}")
        yield line.format(variant=build.variant, gpu=machine.gpus[0], link=cards.table()[self.name]["drivers"])

    def warnings(self, machine: Machine, build: Build) -> Iterator[str]:
        if not (card := cards.of(machine, self.name)[0]).supported:
            yield card.why_unused()

    def doubts(self, machine: Machine, build: Build) -> Iterator[str]:
        line = _(
            "Unconfirmed on hardware: rlsetup's {name} builds have been tested only with stand-ins. "
            "If this one fails its proof, install goes back to the CPU build."
        )
        yield line.format(name=self.name)


VENDORS = {name: Vendor(name) for name in ("rocm", "xpu")}


def of_variant(variant: str | None) -> Vendor | None:
    return next((vendor for vendor in VENDORS.values() if vendor.owns(variant or "")), None)
