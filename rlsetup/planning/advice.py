"""What another driver or another Python would make possible."""

from __future__ import annotations

from rlsetup.model.spec import PYTHONS
from rlsetup.model.versions import major_minor, parse
from rlsetup.planning import search
from rlsetup.planning.inputs import PlanInputs
from rlsetup.planning.search import Choice
from rlsetup.system.language import _


def better_drivers(request: PlanInputs, now: Choice | None) -> list[tuple[str, Choice]]:
    """The oldest driver that gives each improvement on `now`, the best that the present driver allows on the GPU."""
    improvements = []
    present = parse(request.machine.driver or "0")
    for driver in (one for one in request.accelerator.drivers(request.machine) if parse(one) > present):
        then = search.predict(request.on(driver=driver), on_gpu=True)
        if then and (now is None or then.build.torch > now.build.torch):
            improvements.append((driver, then))
            now = then
    return improvements


def driver_lines(request: PlanInputs, now: Choice | None) -> list[str]:
    """The best that an update would bring and, where the GPU is unusable now, the least that would do."""
    improvements = better_drivers(request, now)
    worth_saying = dict(improvements[-1:] if now else improvements[:1] + improvements[-1:])
    return [
        request.accelerator.driver_advice(request.machine, driver, choice.build)
        for driver, choice in worth_saying.items()
    ]


def working_pythons(request: PlanInputs, on_gpu: bool) -> list[str]:
    """Oldest first."""
    working = (python for python in PYTHONS if search.predict(request.on(python=python), on_gpu))
    return sorted(working, key=major_minor)


def python_line(pythons: list[str]) -> str:
    if len(pythons) == 1:
        return _("It would work on Python {python}.").format(python=pythons[0])
    return _("It would work on Python {first} to {last}.").format(first=pythons[0], last=pythons[-1])
