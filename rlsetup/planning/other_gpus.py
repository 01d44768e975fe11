"""Whether a plan is for an AMD or Intel GPU."""

from __future__ import annotations

from dataclasses import replace

from packaging.specifiers import SpecifierSet

from rlsetup.accelerators.vendors import cards
from rlsetup.accelerators.vendors.accelerator import VENDORS, Vendor
from rlsetup.model.machine import Machine
from rlsetup.model.plan import InstalledVersions, InstallOptions, Plan
from rlsetup.model.versions import parse
from rlsetup.system.errors import Problem
from rlsetup.system.language import _


def demanded(machine: Machine, options: InstallOptions, situation: InstalledVersions) -> Vendor | None:
    """By the option, or by an earlier install while its card is there. Such a GPU is never given up in silence."""
    if options.names_a_variant:
        return VENDORS.get(options.accelerator or "")
    stored = situation.spec.accelerator if situation.spec and "torch" not in situation.held else ""
    chips = {name.rpartition("-")[2] for name in situation.installed if name.startswith("amd-torch-device-")}
    best = next(iter(cards.of(machine, stored)), None)
    # With the card switched off, the build stays as it is, and doesn't move on to the integrated graphics.
    return VENDORS.get(stored) if best and not (best.integrated and chips and best.target not in chips) else None


def by_default(machine: Machine, options: InstallOptions, situation: InstalledVersions) -> Vendor | None:
    """A torch that is there stays, as anything that works does: these builds are too uncertain to displace it."""
    may_replace = (
        options.upgrade and "torch" not in situation.held and not (situation.spec and situation.spec.cpu_beside_gpu)
    )
    stays = "torch" in situation.installed and not may_replace
    if options.names_a_variant or options.repair or machine.gpus or stays:
        return None
    return next((VENDORS[card.accelerator] for card in cards.of(machine) if card.is_default), None)


def check_suits_the_project(plan: Plan) -> None:
    """These builds are all recent. Old code is worth more on the CPU, with the torch that it was written for."""
    wished = SpecifierSet(plan.wanted.project.torch if plan.wanted.project else "")
    if parse(plan.packages["torch"]) not in wished:
        raise Problem(_("No build for it is of a release that the project was written for."))


def given_up(plan: Plan, gpu: str, cause: str) -> Plan:
    warning = _("Training will run on the CPU, not on {gpu}.").format(gpu=gpu)
    return replace(plan, warnings=(*plan.warnings, f"{warning} {cause}"), cpu_beside_gpu=True)
