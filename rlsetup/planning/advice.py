"""What another driver or another Python would make possible."""

from __future__ import annotations

from rlsetup.accelerators.cuda import fit
from rlsetup.planning import search
from rlsetup.planning.inputs import PlanInputs
from rlsetup.planning.search import Choice
from rlsetup.system.language import _

PYTHONS = ("3.12", "3.13", "3.11", "3.14", "3.10", "3.9", "3.8")
"""Where the stack is the same, the series that most other packages have wheels for comes first."""


def better_drivers(request: PlanInputs, now: Choice | None) -> list[tuple[str, Choice]]:
    """The oldest driver that gives each improvement on `now`, the best that the present driver allows on the GPU."""
    present = fit.numbers(request.machine.driver or "0")
    last = last_driver(request)
    improvements = []
    for driver in fit.driver_steps(fit.driver_system(request.machine)):
        if fit.numbers(driver) > present and (last is None or fit.numbers(driver)[0] <= last):
            then = search.predict(request.on(driver=driver), on_gpu=True)
            if then and (now is None or then.build.torch > now.build.torch):
                improvements.append((driver, then))
                now = then
    return improvements


def last_driver(request: PlanInputs) -> int | None:
    """The last driver branch that supports the newest of the GPUs, if its support has ended."""
    capability = request.gpus[0].capability if request.gpus else None
    return fit.generation(capability).last_driver if capability else None


def driver_lines(request: PlanInputs, now: Choice | None) -> list[str]:
    """The best that an update would bring and, where the GPU is unusable now, the least that would do."""
    improvements = better_drivers(request, now)
    worth_saying = dict(improvements[-1:] if now else improvements[:1] + improvements[-1:])
    return [_driver_line(request, driver, choice) for driver, choice in worth_saying.items()]


def working_pythons(request: PlanInputs, on_gpu: bool) -> list[str]:
    """Oldest first."""
    working = (python for python in PYTHONS if search.predict(request.on(python=python), on_gpu))
    return sorted(working, key=fit.numbers)


def python_line(pythons: list[str]) -> str:
    if len(pythons) == 1:
        return _("It would work on Python {python}.").format(python=pythons[0])
    return _("It would work on Python {first} to {last}.").format(first=pythons[0], last=pythons[-1])


def _driver_line(request: PlanInputs, driver: str, choice: Choice) -> str:
    if last := last_driver(request):
        line = _("NVIDIA driver {driver} or newer, up to the {last} series, would allow torch {build}: {link}")
    else:
        line = _("NVIDIA driver {driver} or newer would allow torch {build}: {link}")
    return line.format(driver=driver, last=last, build=choice.build, link=fit.DRIVER_DOWNLOADS)
