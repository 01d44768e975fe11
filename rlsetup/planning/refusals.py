"""Why there is no plan, and the nearest thing that works."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.base import Hurdle
from rlsetup.components.torch import builds
from rlsetup.components.torchrl import compatibility
from rlsetup.model.versions import major_minor, parse
from rlsetup.planning import advice, partners, prediction, search, simulator, wanted
from rlsetup.planning.inputs import PlanInputs
from rlsetup.planning.search import Choice
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_INSTALL = ("rlsetup", "install")
_NO_WHEEL = "no-matching-distribution"


def check_machine(request: PlanInputs) -> None:
    """Raise a Problem if nothing could run here, or if it is unknown what could."""
    machine = request.machine
    if machine.arch == "x86":
        message = _("This Python is 32-bit, and PyTorch and MuJoCo exist only for 64-bit Python.")
        raise Problem(message, _("Install a 64-bit Python: https://www.python.org/downloads/"), id=_NO_WHEEL)
    if (machine.os, machine.arch) == ("windows", "arm64"):
        message = _("TorchRL and MuJoCo have no wheels for Python on Windows on Arm.")
        hint = _("Install the x64 Python, which Windows runs by emulation: https://www.python.org/downloads/")
        raise Problem(message, hint, id=_NO_WHEEL)
    if machine.arch == "x86_64" and machine.avx is False:
        message = _("This processor lacks AVX instructions, without which MuJoCo can't start.")
        raise Problem(message, _("In a virtual machine, turn AVX on; otherwise use another computer."), id="cpu-no-avx")
    if request.variant != "cpu" and "torch" not in request.held:
        request.accelerator.check_driver(machine, lambda: advice.driver_lines(request.without_options(), None))
    wanted.check_python(request.spec, machine)


def impossible(request: PlanInputs, on_gpu: bool) -> Problem:
    """For a request that the tables rule out."""
    id, cause = first_hurdle(request, on_gpu)
    hints, commands = [], []
    if pythons := advice.working_pythons(request, on_gpu):
        hints.append(advice.python_line(pythons))
    elif on_gpu:
        hints += advice.driver_lines(request, None)[:1]
    if nearest := _nearest(request, on_gpu):
        line = _("The nearest that works here is torch {build}:")
        commands.append([*_INSTALL, *_options_for(request, nearest)])
        if on_gpu and request.profile == "legacy" and search.predict(replace(request, variant="cpu"), on_gpu=False):
            line = _("What works here is torch {build}, or the legacy profile on the CPU:")
            commands.append([*_INSTALL, "--profile", "legacy", "--cpu"])
        hints.append(line.format(build=nearest.build))
    return Problem(cause, "\n".join(hints), id=id, commands=commands)


def irreplaceable(name: str, version: str) -> Problem:
    """For a request that only another build could meet than the user's own, or another vendor's."""
    message = _("{name} {version} is a build that rlsetup couldn't bring back, and this would have to replace it.")
    by_option = _("To replace it, add --cpu or --cuda VERSION to rlsetup install.")
    hint = by_option if name == "torch" else _("To replace it, uninstall it first.")
    return Problem(message.format(name=name, version=version), hint, id="irreplaceable-package")


def unavailable(request: PlanInputs, expected: Choice, on_gpu: bool) -> Problem:
    """For a request that the tables allow and the sources don't."""
    wants_gpu = expected.build.for_gpu
    if wants_gpu and (error := request.available.torch_index_error(expected.build.variant)):
        message = _("torch {build} comes from PyTorch's index, which is not available: {error}")
        hint = _("Check the network or the proxy, or use --mirror or --torch-index. To do without the GPU:")
        if request.accelerator.name == "rocm":
            message = _("torch {build} comes from AMD's index, which is not available: {error}")
            hint = _("Check the network or the proxy, or set RLSETUP_ROCM_INDEX. To do without the GPU:")
        return Problem(
            message.format(build=expected.build, error=error),
            hint,
            id="download-failed",
            commands=[[*_INSTALL, "--cpu"]],
        )
    if not request.offered("torch", expected.build.variant) and not wants_gpu:
        return simulator.not_offered(request, "torch")
    with_torch = [] if "torchrl" in request.left_out else [*partners.names(request)]
    for name in with_torch:
        if not request.offered(name):
            return simulator.not_offered(request, name)
    message = _("No package source offers torch {build} with {partners}, nor any other build that suits this computer.")
    return Problem(
        message.format(build=expected.build, partners=", ".join([*with_torch, *request.companions]) or "NumPy"),
        _("Check the network, pip's index settings and any constraints file, or try --mirror."),
        id=_NO_WHEEL,
        commands=[[*_INSTALL, "--cpu"]] if on_gpu else [],
    )


def first_hurdle(request: PlanInputs, on_gpu: bool) -> tuple[str, str]:
    """The known issue's id and the cause: the first test that leaves no build standing."""
    standing = list(request.builds())
    for passes, id, cause in _hurdles(request.predicted(), on_gpu):
        if not (standing := [build for build in standing if passes(build)]):
            return id, cause
    return _NO_WHEEL, _("torchvision or torchaudio has no wheel that goes with {what}.").format(
        what=_asked_for(request)
    )


def _hurdles(request: PlanInputs, on_gpu: bool) -> Iterator[Hurdle]:
    machine, what = request.machine, _asked_for(request)
    variant = request.variant or (None if on_gpu else "cpu")
    yield Hurdle(
        lambda build: request.wants_release(build) and variant in (None, build.variant),
        _NO_WHEEL,
        _("There is no build of {what} for this system.").format(what=what),
    )
    yield Hurdle(
        lambda build: not builds.known_bad(machine.os, str(build.torch)),
        _NO_WHEEL,
        _("{what} doesn't work on this system: {why}.").format(
            what=what, why=builds.known_bad(machine.os, request.torch or "")
        ),
    )
    if limits := request.limits_on("torch"):
        cause = _("No build of {what} is within these limits: {limits}.").format(
            what=what, limits="; ".join(map(str, limits))
        )
        yield Hurdle(lambda build: all(limit.specifier.contains(str(build)) for limit in limits), _NO_WHEEL, cause)
        what = f"{what} ({','.join(str(limit.specifier) for limit in limits)})"
    if on_gpu:
        yield from request.accelerator.hurdles(machine, what)
        what = _("{what} for this GPU and driver").format(what=what)
    yield Hurdle(
        lambda build: prediction.has_wheel(build, machine),
        _NO_WHEEL,
        _("No build of {what} has a wheel for Python {python}.").format(what=what, python=machine.python),
    )
    yield Hurdle(
        partners.TorchRLSelector(request).pair_for,
        _NO_WHEEL,
        _("No {torchrl} for Python {python} goes with any build of {what}.").format(
            torchrl=partners.names(request)[0], python=machine.python, what=what
        ),
    )


def _asked_for(request: PlanInputs) -> str:
    """The builds that the user asks for, in words."""
    what = f"torch {request.torch}" if request.torch else "torch"
    if cuda := torch_builds.cuda_of(request.variant or ""):
        what = f"{what} (CUDA {cuda})"
    return _("the legacy profile's {what}").format(what=what) if request.profile == "legacy" else what


def _nearest(request: PlanInputs, on_gpu: bool) -> Choice | None:
    """The working choice that gives up least: the variant, else the release for the closest one, else every option."""
    plain = replace(request, limits=(), variant="cpu" if request.variant == "cpu" else None)
    attempts = [plain]
    if request.torch:
        releases = sorted({build.torch for build in request.builds()} | {parse(request.torch)})
        place = releases.index(parse(request.torch))
        by_distance = sorted(enumerate(releases), key=lambda entry: (abs(entry[0] - place), -entry[0]))
        attempts += [replace(plain, profile="current", torch=str(release)) for _place, release in by_distance]
    attempts.append(replace(request.without_options(), variant=plain.variant))
    found = next(filter(None, (search.predict(attempt, on_gpu) for attempt in attempts)), None)
    return found or search.predict(request.without_options(), on_gpu=False)


def _options_for(request: PlanInputs, nearest: Choice) -> list[str]:
    options = []
    if request.profile == "legacy":
        options += ["--profile", "legacy" if major_minor(nearest.pair.torchrl) == (0, 0) else "current"]
    if request.torch:
        options += ["--torch", str(nearest.build.torch)]
    if request.accelerator.name != "cuda":
        options += ["--accelerator", request.accelerator.name if nearest.build.for_gpu else "cpu"]
    elif request.variant:
        options += ["--cuda", nearest.build.cuda] if nearest.build.cuda else ["--cpu"]
    if request.nightly and compatibility.NIGHTLY["torchrl"] in request.keepable:
        options.append("--upgrade")  # Otherwise the installed nightlies would stay.
    return options
