"""Decide what to install. The tables predict, the package sources decide, and what already works stays."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from packaging.requirements import Requirement

from rlsetup.accelerators.vendors import cards
from rlsetup.accelerators.vendors.accelerator import VENDORS, of_variant
from rlsetup.components.mujoco import releases
from rlsetup.components.torchrl import compatibility
from rlsetup.environment import needs
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TORCH_FAMILY, InstalledVersions, InstallOptions, Plan
from rlsetup.model.spec import PYTHONS, EnvironmentSpec
from rlsetup.model.versions import major_minor, parse
from rlsetup.planning import advice, other_gpus, partners, reasons, refusals, search, simulator, wanted
from rlsetup.planning.inputs import PlanInputs, validate_options
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_NO_OPTIONS = InstallOptions()
_EMPTY_ENVIRONMENT = InstalledVersions()


def plan(
    machine: Machine, options: InstallOptions = _NO_OPTIONS, situation: InstalledVersions = _EMPTY_ENVIRONMENT
) -> Plan:
    """Raises BadInput for options that make no sense, and Problem for those that this machine can't fulfil."""
    request = validate_options(machine, options, situation)
    if request.spec.project and "torch" in request.left_out:
        return Plan(machine.python, "cpu", {}, (), wanted=request.spec, extras=_extras(request))
    if options.accelerator == "cuda" and machine.driver_state == "no-gpu":
        raise Problem(_("This computer has no {maker} GPU.").format(maker="NVIDIA"), id="gpu-not-visible")
    if vendor := other_gpus.demanded(machine, options, situation):
        return _plan(replace(request, machine=vendor.serving(machine)), situation)
    if not (vendor := other_gpus.by_default(machine, options, situation)):
        return _plan(request, situation)
    served = vendor.serving(machine)
    try:
        other_gpus.check_suits_the_project(found := _plan(replace(request, machine=served), situation))
    except Problem as obstacle:
        on_the_cpu = _plan(replace(request, machine=replace(machine, driver_state="no-gpu")), situation)
        return other_gpus.given_up(on_the_cpu, served.gpus[0].name, obstacle.message)
    return found


def _plan(request: PlanInputs, situation: InstalledVersions) -> Plan:
    machine = request.machine
    refusals.check_machine(request)
    decision = _decide(request)
    passed_over = request.variant == "cpu" or request.spec.cpu_beside_gpu
    has_another = passed_over and any(card.supported for card in cards.of(machine))
    may_have_gpu = bool(machine.gpus or has_another or request.setback) or machine.driver_state == "failed"
    doubts = tuple(reasons.doubts(decision))
    return Plan(
        python=machine.python,
        variant=decision.choice.build.variant,
        packages=decision.packages,
        reasons=(*reasons.reasons(decision), *doubts),
        requirements=(*simulator.requirements(request, decision.choice), *_with_kernels(decision)),
        conflicts=conflicts(decision.packages, situation.installed),
        warnings=tuple(reasons.warnings(decision)),
        unconfirmed=bool(doubts),
        cpu_beside_gpu=not (decision.on_gpu or "torch" in request.held) and may_have_gpu,
        profile=request.profile,
        wanted=replace(request.spec, accelerator=_vendor_of(decision)),
        extras=_extras(request),
        bounds=simulator.bounds(request, decision.choice.pair.torchrl),
    )


def simulator_for(machine: Machine, situation: InstalledVersions) -> dict[str, str]:
    """Versions for a repair of MuJoCo or Gymnasium, which has no reason to look at torch."""
    request = validate_options(machine, InstallOptions(repair=True), situation)
    return simulator.choose(request, situation.installed.get(partners.names(request)[0], ""))


def pythons_for(
    machine: Machine, options: InstallOptions = _NO_OPTIONS, non_ascii_path: bool = False
) -> tuple[str, ...]:
    """The series that the whole stack has wheels for, best first; if some can use the GPU, only those.

    Among equals the machine's own comes first. If there is none, the Problem that stands in the way is raised.
    """
    plans = plans_by_python(machine, options, None, non_ascii_path)
    return tuple(found.python for found in sorted(plans, key=_merit, reverse=True))


def plans_by_python(
    machine: Machine, options: InstallOptions, spec: EnvironmentSpec | None, non_ascii_path: bool = False
) -> list[Plan]:
    """From the tables alone. If some can use the GPU, only those."""
    # The Python is yet to be chosen, so the architecture of the present one is no obstacle.
    arch = "x86_64" if machine.os == "windows" or machine.arch == "x86" else machine.arch
    situation = InstalledVersions(spec=spec, non_ascii_path=non_ascii_path)
    plans, problems = [], {}
    for python in sorted(PYTHONS, key=lambda series: series != machine.python):
        try:
            plans.append(plan(replace(machine, python=python, arch=arch), options, situation))
        except Problem as problem:
            problems[python] = problem
    if not plans:
        # A missing wheel is the least telling cause: most Pythons lack one for any particular option.
        raise min(problems.values(), key=lambda problem: problem.id == "no-matching-distribution")
    return [found for found in plans if not found.cpu_beside_gpu] or plans


def with_ranges(plan: Plan) -> Plan:
    """The tables know no releases of the extras, so those are listed with their limits."""
    ranges = {needs.project(one): str(one.specifier) or "*" for one in map(Requirement, plan.extras)}
    return replace(plan, packages={**plan.packages, **ranges, **plan.packages})


def _with_kernels(decision: reasons.Decision) -> list[str]:
    request, packages = decision.request, decision.packages
    extra = request.accelerator.extra(request.machine)
    return [f"{name}[{extra}]=={packages[name]}" for name in ("torch", "torchvision") if extra and name in packages]


def _vendor_of(decision: reasons.Decision) -> str:
    vendor = of_variant(decision.choice.build.variant)
    return vendor.name if vendor and "torch" not in decision.request.held else ""


def _extras(request: PlanInputs) -> tuple[str, ...]:
    requirements = () if request.repair else wanted.requirements_of(request.spec)
    return tuple(str(one) for one in requirements if needs.project(one) not in TORCH_FAMILY)


def _decide(request: PlanInputs) -> reasons.Decision:
    on_gpu = _must_use_gpu(request)
    expected = search.predict(request, on_gpu)
    finder = search.Search(request, on_gpu)
    choice = finder.installed() or (finder.best() if request.sources or request.keepable else expected)
    if choice is None and (held := sorted(request.held & {"torch", *partners.names(request)})):
        raise refusals.irreplaceable(held[0], request.keepable[held[0]])
    if choice is None:
        raise refusals.unavailable(request, expected, on_gpu) if expected else refusals.impossible(request, on_gpu)
    torchrl, tensordict = partners.names(request)
    packages = {
        "torch": choice.version_string,
        **choice.companions,
        **({torchrl: choice.pair.torchrl, tensordict: choice.pair.tensordict} if choice.pair.torchrl else {}),
        **simulator.choose(request, choice.pair.torchrl),
    }
    return reasons.Decision(request, on_gpu, choice, expected, packages)


def _must_use_gpu(request: PlanInputs) -> bool:
    """A GPU is given up only on request or if no build can use it: never for an option or an unreachable index."""
    if request.variant == "cpu" or not request.gpus or "torch" in request.held:
        return False
    if request.variant or request.accelerator.name in VENDORS or search.predict(request.without_options(), on_gpu=True):
        return True
    if search.predict(request.without_options(), on_gpu=False):
        return False
    # The tables have nothing for this Python, but the sources may; what counts then is the GPU alone.
    return bool(advice.working_pythons(request.without_options(), on_gpu=True))


def conflicts(packages: Mapping[str, str], installed: Collection[str]) -> tuple[str, ...]:
    """Installed packages that own the same files as planned ones."""
    twins = (names for names in compatibility.NIGHTLY.items() if any(name in packages for name in names))
    rivals = [name for names in twins for name in names if name not in packages]
    if "mujoco" in packages and major_minor(packages["mujoco"]) < (4, 0):
        rivals += releases.PARTS_OF_MUJOCO_4
    return tuple(name for name in rivals if name in installed)


def _merit(found: Plan) -> tuple[object, ...]:
    return (-len(found.warnings), parse(found.packages["torch"]), parse(found.packages["mujoco"]))
