"""What goes into a report."""

from __future__ import annotations

import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rlsetup import __version__
from rlsetup.diagnosis.examination import Examination
from rlsetup.diagnosis.findings import Finding
from rlsetup.language import _
from rlsetup.report import folders
from rlsetup.target import packages
from rlsetup.target.interpreter import Target

# Other packages are left out: a private project's name can say too much.
_PACKAGES = (
    *("torch", "torchvision", "torchaudio", "torchrl", "torchrl-nightly", "tensordict", "tensordict-nightly", "triton"),
    *("mujoco", "mujoco-core", "mujoco-studio", "mujoco-py", "gymnasium", "gym", "glfw", "pyopengl", "numpy", "mkl"),
    *("stable-baselines3", "dm-control", "ray", "pyqt5", "pip", "setuptools"),
)
_VARIABLES = (
    *("CUDA_VISIBLE_DEVICES", "MUJOCO_GL", "PYOPENGL_PLATFORM", "KMP_DUPLICATE_LIB_OK", "PYTHONPATH", "PYTHONHOME"),
    *("LD_PRELOAD", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "RLSETUP_TORCH_INDEX"),
)


@dataclass(frozen=True)
class Contents:
    machine: Mapping[str, str]
    versions: Mapping[str, str]
    variables: Mapping[str, str]
    findings: tuple[Finding, ...]


def gather(examination: Examination) -> Contents:
    return Contents(
        machine=_machine(examination),
        versions={"rlsetup": __version__, **(_versions(examination.target) if examination.target else {})},
        variables={name: os.environ[name] for name in _VARIABLES if name in os.environ},
        findings=examination.findings,
    )


def _machine(examination: Examination) -> dict[str, str]:
    machine, target = examination.machine, examination.target
    rows = {
        _("System"): f"{platform.system()} {platform.release()}" + (" (WSL)" if machine.wsl else ""),
        "Python": f"{target.version}, {target.arch}, {target.kind}" if target else _("doesn't start"),
        _("Environment"): str(target.prefix) if target else None,
        _("Home folder's name"): folders.describe(Path(os.path.expanduser("~")).name),  # noqa: PTH111 - never raises
        "NVIDIA GPU": ", ".join(map(str, machine.gpus)) or machine.driver_state,
        _("NVIDIA driver"): machine.driver or machine.driver_error,
        _("Other graphics"): ", ".join(machine.other_gpus),
        "CUDA Toolkit": machine.toolkit,
        "glibc": machine.glibc,
    }
    return {name: value for name, value in rows.items() if value}


def _versions(target: Target) -> dict[str, str]:
    installed = packages.installed(target)
    return {name: _describe(installed[name]) for name in _PACKAGES if name in installed}


def _describe(package: packages.Distribution) -> str:
    notes = [packages.torch_variant(package) if package.name == "torch" else "", package.installer()]
    return f"{package.version} ({', '.join(filter(None, notes))})" if any(notes) else package.version
