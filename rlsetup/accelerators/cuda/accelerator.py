"""Which CUDA build suits a machine, and how to say so."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.base import Hurdle, not_in_the_tables
from rlsetup.accelerators.cuda import fit, status
from rlsetup.accelerators.torch_builds import Build
from rlsetup.model.machine import Gpu, Machine
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_LAST_TORCH_FOR_KEPLER = (2, 3, 1)
"""Later builds have Kepler's kernels, but bring cuDNN 9, which dropped it."""
_WITHOUT_THE_GPU = [["rlsetup", "install", "--cpu"]]


class Cuda:
    name = "cuda"
    runtime_packages: tuple[str, ...] = ("nvidia-", "cuda-")

    def builds(self, os: str) -> tuple[Build, ...]:
        return ()

    def extra(self, machine: Machine) -> str:
        return ""

    def owns(self, variant: str) -> bool:
        return bool(torch_builds.cuda_of(variant))

    def served(self, machine: Machine, build: Build) -> list[Gpu]:
        if not (machine.driver and build.cuda and fit.can_load(fit.driver_system(machine), machine.driver, build.cuda)):
            return []
        return [gpu for gpu in machine.gpus_to_serve if fit.has_kernels(build, gpu) and _driver_knows(machine, gpu)]

    def preference(self, machine: Machine, build: Build) -> tuple[object, ...]:
        """The newest release. Within it: a toolkit that the driver supports in full, PyTorch's default, the nearest."""
        release, number = (
            (not self._too_new_for_kepler(machine, build), build.torch),
            torch_builds.cuda_number(build.variant),
        )
        if any(gpu.capability and fit.is_new_gpu(gpu.capability) for gpu in machine.gpus_to_serve):
            return (*release, number)
        supported = fit.cuda_supported(fit.driver_system(machine), machine.driver or "0") or "0"
        in_full = fit.numbers(build.cuda or "0") <= fit.numbers(supported)
        is_default = build.variant == torch_builds.untagged_variant("linux", "x86_64", build.torch)
        return (*release, in_full, is_default, not build.inferred, number if in_full else -number)

    def check_driver(self, machine: Machine, advice: Callable[[], Sequence[str]]) -> None:
        if machine.driver_state == "failed" and machine.absent_gpus:
            message, fix = status.switched_off(machine)
            hint = "\n".join([fix, _("To do without the GPU:")])
            raise Problem(message, hint, id="gpu-not-visible", commands=_WITHOUT_THE_GPU)
        if machine.driver_state == "failed":
            message = _("The NVIDIA driver query failed, so it is unknown which build suits this computer: {error}")
            hint = _(
                "On a laptop, leave Eco or iGPU-only mode. Restart the computer, or reinstall the driver from {link}. "
                "To do without the GPU:"
            )
            raise Problem(
                message.format(error=machine.driver_error or "?"),
                hint.format(link=fit.DRIVER_DOWNLOADS),
                id="gpu-query-failed",
                commands=_WITHOUT_THE_GPU,
            )
        if machine.gpus and not machine.driver and (drivers := advice()):
            message = _("{gpu} has no NVIDIA driver.").format(gpu=machine.gpus_to_serve[0].name)
            hint = "\n".join([drivers[-1], _("Install it and restart. To do without the GPU:")])
            raise Problem(message, hint, id="gpu-not-visible", commands=_WITHOUT_THE_GPU)

    def hurdles(self, machine: Machine, what: str) -> Iterator[Hurdle]:
        gpus = machine.gpus_to_serve
        names = {"what": what, "gpu": gpus[0], "driver": machine.driver}
        cause = _("No build of {what} has kernels for {gpu}.").format(**names)
        yield Hurdle(lambda build: any(fit.has_kernels(build, gpu) for gpu in gpus), "no-kernel-image", cause)
        cause = _("Driver {driver} doesn't support {gpu}.").format(**names)
        yield Hurdle(lambda build: any(_driver_knows(machine, gpu) for gpu in gpus), "driver-too-old", cause)
        cause = _("Driver {driver} is too old for every build of {what} that has kernels for {gpu}.").format(**names)
        yield Hurdle(lambda build: self.served(machine, build), "driver-too-old", cause)

    def drivers(self, machine: Machine) -> list[str]:
        steps, last = fit.driver_steps(fit.driver_system(machine)), _last_driver(machine)
        return [step for step in steps if last is None or fit.numbers(step)[0] <= last]

    def driver_advice(self, machine: Machine, driver: str, build: Build) -> str:
        if last := _last_driver(machine):
            line = _("NVIDIA driver {driver} or newer, up to the {last} series, would allow torch {build}: {link}")
        else:
            line = _("NVIDIA driver {driver} or newer would allow torch {build}: {link}")
        return line.format(driver=driver, last=last, build=build, link=fit.DRIVER_DOWNLOADS)

    def reasons(self, machine: Machine, build: Build) -> Iterator[str]:
        served = self.served(machine, build)
        if any(map(_is_unknown, served)):
            line = _("{variant}: the likeliest to run on {gpus}, and driver {driver} can load CUDA {cuda}.")
        else:
            line = _("{variant}: has kernels for {gpus}, and driver {driver} can load CUDA {cuda}.")
        gpus = ", ".join(dict.fromkeys(map(str, served)))
        yield line.format(variant=build.variant, gpus=gpus, driver=machine.driver, cuda=build.cuda)
        if build.torch.release == _LAST_TORCH_FOR_KEPLER and any(map(_is_kepler, served)):
            line = _("{name} {version}: the last release whose cuDNN supports this GPU.")
            yield line.format(name="torch", version=build.torch)

    def warnings(self, machine: Machine, build: Build) -> Iterator[str]:
        served = self.served(machine, build)
        for gpu in dict.fromkeys(machine.gpus_to_serve):
            if gpu not in served:
                line = _("torch {build} can't use {gpu}; hide that card with CUDA_VISIBLE_DEVICES.")
                yield line.format(build=build, gpu=gpu)
            elif gpu.capability and fit.past_support(machine.driver or "0", gpu.capability):
                line = _("NVIDIA's support for {gpu} ends with the {last} driver series; go back to it if CUDA fails.")
                yield line.format(gpu=gpu, last=fit.generation(gpu.capability).last_driver)
        if not any(gpu.visible for gpu in machine.gpus):
            yield _("CUDA_VISIBLE_DEVICES hides every GPU; remove the variable to train on one.")
        if self._too_new_for_kepler(machine, build):
            yield _("This build's cuDNN may not support {gpu}, so convolutions may fail.").format(gpu=served[-1])

    def doubts(self, machine: Machine, build: Build) -> Iterator[str]:
        yield from (not_in_the_tables(gpu) for gpu in self.served(machine, build) if _is_unknown(gpu))
        if fit.is_new_driver(machine.driver or "0"):
            yield not_in_the_tables(_("driver {driver}").format(driver=machine.driver))

    def _too_new_for_kepler(self, machine: Machine, build: Build) -> bool:
        return build.torch.release > _LAST_TORCH_FOR_KEPLER and any(map(_is_kepler, self.served(machine, build)))


def _driver_knows(machine: Machine, gpu: Gpu) -> bool:
    return gpu.capability is None or fit.driver_knows(machine.driver or "0", gpu.capability)


def _last_driver(machine: Machine) -> int | None:
    """The last driver branch that supports the newest of the GPUs, if its support has ended."""
    capability = machine.gpus_to_serve[0].capability if machine.gpus else None
    return fit.generation(capability).last_driver if capability else None


def _is_kepler(gpu: Gpu) -> bool:
    return bool(gpu.capability and gpu.capability < (5, 0))


def _is_unknown(gpu: Gpu) -> bool:
    return gpu.capability is None or fit.is_new_gpu(gpu.capability)
