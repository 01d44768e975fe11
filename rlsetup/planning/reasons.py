"""A plan in words: a line for every choice, what is unconfirmed, and what the user should beware of."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.base import not_in_the_tables
from rlsetup.accelerators.cuda import status
from rlsetup.accelerators.vendors import cards
from rlsetup.components.mujoco import releases
from rlsetup.components.torchrl import compatibility
from rlsetup.model.versions import parse
from rlsetup.planning import advice, partners, prediction, refusals, search
from rlsetup.planning.inputs import PlanInputs
from rlsetup.planning.search import Choice
from rlsetup.system.language import _


@dataclass(frozen=True)
class Decision:
    request: PlanInputs
    on_gpu: bool
    choice: Choice
    expected: Choice | None
    """What the tables alone would have chosen."""
    packages: Mapping[str, str]


def reasons(decision: Decision) -> Iterator[str]:
    request, choice = decision.request, decision.choice
    if "torch" in request.held:
        yield _package(decision, "torch", choice.version_string)
    else:
        yield from (*_device(decision), _torch(decision))
    yield from _fallback(decision)
    if decision.on_gpu and not request.project_torch:
        yield from advice.driver_lines(request.predicted(), decision.expected)
    for name, version in decision.packages.items():
        if name != "torch":
            yield _package(decision, name, version)
    if request.profile == "legacy":
        yield _("NumPy and setuptools stay at releases that gym 0.26 and TorchRL 0.0.5 work with.")
    elif not choice.build.numpy2:
        yield _("NumPy stays below 2, which torch {torch} can't use.").format(torch=choice.build.torch)


def doubts(decision: Decision) -> Iterator[str]:
    """Whatever is newer than the tables, or missing from them."""
    if decision.on_gpu:
        yield from decision.request.accelerator.doubts(decision.request.machine, decision.choice.build)
    yield from map(not_in_the_tables, _unknowns(decision))


def warnings(decision: Decision) -> Iterator[str]:
    request, choice = decision.request, decision.choice
    if "torch" not in request.held:
        yield from (
            request.accelerator.warnings(request.machine, choice.build) if decision.on_gpu else _cpu_warnings(decision)
        )
    if choice.extension_loads is False:
        yield _(
            "TorchRL {torchrl}'s extension doesn't load with torch {torch}: PPO works, prioritized replay doesn't."
        ).format(torchrl=choice.pair.torchrl, torch=choice.build.torch)
    gymnasium, mujoco = decision.packages.get("gymnasium"), decision.packages.get("mujoco")
    if gymnasium and mujoco and not releases.viewer_works(gymnasium, mujoco):
        yield _("Gymnasium {gymnasium}'s viewer window crashes with MuJoCo {mujoco}; training works.").format(
            gymnasium=gymnasium, mujoco=mujoco
        )
    if request.machine.os == "macos":
        yield _("On this system rlsetup checks training on the CPU only, and no GPU or system library.")


def _device(decision: Decision) -> Iterator[str]:
    request, build = decision.request, decision.choice.build
    machine = request.machine
    if decision.on_gpu:
        yield from request.accelerator.reasons(machine, build)
    elif request.setback:
        yield _("CPU: {cause}").format(cause=request.setback)
    elif request.variant == "cpu":
        yield _("CPU: as you asked.")
    elif request.gpus:
        yield from _unusable_gpu(request.without_options())
    else:
        yield _("CPU: there is no NVIDIA GPU.")
    if not (decision.on_gpu or request.setback):
        yield from (card.why_unused() for card in cards.of(machine) if card.supported or not request.gpus)


def _unusable_gpu(request: PlanInputs) -> Iterator[str]:
    yield _("CPU: {cause}").format(cause=refusals.first_hurdle(request, on_gpu=True)[1])
    drivers = advice.driver_lines(request, None)
    yield from drivers
    if pythons := advice.working_pythons(request, on_gpu=True):
        yield _("With this driver, the GPU would work on Python {pythons}.").format(pythons=", ".join(pythons))
    elif not drivers:
        yield from _driver_and_python(request)


def _driver_and_python(request: PlanInputs) -> Iterator[str]:
    """For a GPU that neither another driver nor another Python alone makes usable."""
    for driver in request.accelerator.drivers(request.machine):
        if pythons := advice.working_pythons(request.on(driver=driver), on_gpu=True):
            choice = search.predict(request.on(driver=driver, python=pythons[-1]), on_gpu=True)
            assert choice is not None
            needed = request.accelerator.driver_advice(request.machine, driver, choice.build)
            yield f"{advice.python_line(pythons)} {needed}"
            return


def _torch(decision: Decision) -> str:
    request, choice = decision.request, decision.choice
    if choice.kept:
        line = _("{name} {version}: kept, since it is installed and fits.")
    elif request.torch:
        line = _("{name} {version}: as you asked.")
    elif request.project_torch:
        line = _("{name} {version}: the nearest to what the project was written for.")
    elif request.profile == "legacy":
        line = _("{name} {version}: the legacy profile's release.")
    elif choice.build.torch == parse(request.former_torch):
        line = _("{name} {version}: the release that is installed, in the variant that suits this computer.")
    elif request.limits_on("torch"):
        line = _("{name} {version}: the best within the limits of your other packages.")
    elif choice.pair.torchrl:
        line = _("{name} {version}: the newest suitable release for Python {python} that has a matching TorchRL.")
    else:
        line = _("{name} {version}: the newest suitable release for Python {python}.")
    return line.format(name="torch", version=choice.version_string, python=request.machine.python)


def _fallback(decision: Decision) -> Iterator[str]:
    request, build, expected = decision.request, decision.choice.build, decision.expected
    installed = parse(request.former_torch)
    if not expected or decision.choice.kept or str(expected.build) == str(build):
        return
    if build.torch == installed != expected.build.torch or build.torch > torch_builds.newest_torch():
        return
    if error := request.available.torch_index_error(expected.build.variant):
        line = _("{build} is the next best: the first choice, torch {expected}, is on PyTorch's index. {error}")
    else:
        line = _("No source offers the first choice, torch {expected}, with its partners, so {build} is the next best.")
    yield line.format(expected=expected.build, error=error, build=build)


def _package(decision: Decision, name: str, version: str) -> str:
    request, choice = decision.request, decision.choice
    torchrl, tensordict = partners.names(request)
    if bound := _bound(request, name, version):
        line = bound
    elif name in choice.companions:
        line = _("{name} {version}: in step with torch {torch}.")
    elif request.profile == "legacy":
        line = _("{name} {version}: the legacy profile's release.")
    elif name in compatibility.NIGHTLY.values():
        line = _("{name} {version}: the newest nightly.")
    elif name == torchrl and choice.extension_loads:
        line = _("{name} {version}: its compiled extension loads with torch {torch}.")
    elif name == torchrl:
        line = _("{name} {version}: the closest match for torch {torch}.")
    elif name in (tensordict, "gymnasium") and choice.pair.torchrl:
        line = _("{name} {version}: goes with TorchRL {torchrl}.")
    elif name == "mujoco" and request.non_ascii_path:
        line = _("{name} {version}: can open models under a path with non-ASCII characters.")
    elif name == "mujoco":
        line = _("{name} {version}: the newest for Python {python} that goes with this Gymnasium.")
    else:
        line = _("{name} {version}: the newest release.")
    return line.format(
        name=name, version=version, torch=choice.build.torch, torchrl=choice.pair.torchrl, python=request.machine.python
    )


def _bound(request: PlanInputs, name: str, version: str) -> str | None:
    """The reason, if it is the environment that decided."""
    if name in request.held:
        return _("{name} {version}: kept, since it is your own build or another vendor's.")
    if request.keepable.get(name) == version:
        return _("{name} {version}: kept, since it is installed and fits.")
    if request.limits_on(name):
        return _("{name} {version}: the best within the limits of your other packages.")
    return None


def _unknowns(decision: Decision) -> Iterator[str]:
    request, build = decision.request, decision.choice.build
    machine = request.machine
    if (machine.os, machine.arch) == ("linux", "arm64"):
        yield _("Linux on Arm")
    if not (build.listed or "torch" in request.held):
        yield f"torch {build}"
    for name, version in decision.packages.items():
        watched = name in ("torchrl", "mujoco", "gymnasium")
        if name == compatibility.NIGHTLY["torchrl"] or (watched and parse(version) > parse(prediction.newest(name))):
            yield f"{name} {version}"


def _cpu_warnings(decision: Decision) -> Iterator[str]:
    request, choice = decision.request, decision.choice
    if request.gpus:
        yield _("Training will run on the CPU, not on {gpu}.").format(gpu=request.gpus[0].name)
    elif request.variant != "cpu" and (lines := status.switched_off(request.machine)):
        yield " ".join(lines)
    if not choice.build.for_gpu or choice.version_string == request.keepable.get("torch"):
        return
    if request.variant == choice.build.variant:
        yield _("You asked for a CUDA build, but there is no NVIDIA GPU here, so it will run on the CPU.")
        return
    size = request.available.size("torch", choice.version_string)
    yield _(
        "No CPU build is on offer, so the last resort is the CUDA build: {size} for torch, "
        "and about 3 GB with NVIDIA's libraries."
    ).format(size=f"{size / 1e6:,.0f} MB" if size else _("500 MB or more"))
