"""The doctor on an AMD or Intel GPU: whether it is used, and why its build doesn't compute."""

from __future__ import annotations

from rlsetup.accelerators.vendors import accelerator, cards
from rlsetup.accelerators.vendors.cards import Card
from rlsetup.environment.facts import StaticFacts
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.verdicts import failure, healthy, warning
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Machine
from rlsetup.system.language import _

_CAUSES = ("miopen-failed", "rocm-failed", "float64-unsupported", "xpu-failed")


def card_in_use(static: StaticFacts, machine: Machine) -> Card | None:
    """The one that the installed torch is built for."""
    vendor = accelerator.of_variant(static.torch_variant)
    return next(iter(cards.of(machine, vendor.name)), None) if vendor else None


def status(static: StaticFacts, machine: Machine) -> Finding:
    """For a machine that has such a card."""
    if card := card_in_use(static, machine):
        summary = _("{gpu}, through the {variant} build").format(gpu=card.name, variant=static.torch_variant)
        return healthy("gpu", summary)
    best, *_others = found = cards.of(machine)
    names = ", ".join(card.name for card in found)
    if static.foreign_torch:
        return healthy("gpu", names)
    summary = _("{gpus}: this torch trains on the CPU").format(gpus=names)
    if static.cpu_chosen or not (best.is_default and static.torch_variant):
        return healthy("gpu", summary, *(card.why_unused() for card in found))
    switch = ("rlsetup", "install", "--accelerator", best.accelerator, "--python", str(static.target.python))
    return warning("torch-cpu-build", "gpu", summary, fix=_("To train on the GPU:"), commands=(switch,))


def judge_build(static: StaticFacts, card: Card, error: str) -> Finding:
    shown = (id for id in _CAUSES if catalogue.get(id).is_mentioned_in(error))
    issue = catalogue.get(next(shown, f"{card.accelerator}-failed"))
    summary = _("the {variant} build doesn't compute on {gpu}").format(variant=static.torch_variant, gpu=card.name)
    fix = f"{_(issue.remedy)} {_('To do without the GPU:')}"
    without = ("rlsetup", "install", "--cpu", "--python", str(static.target.python))
    said = error.strip().rpartition("\n")[2]
    return failure(issue.id, "torch", summary, said, _(issue.cause), fix=fix, commands=(without,))
