"""A bug report in Markdown. Every value passes through `clean` and stands in code, so none is read as markup."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from rlsetup import __version__
from rlsetup.components import registry
from rlsetup.components.torchrl import compatibility
from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment import packages
from rlsetup.environment.interpreter import Target
from rlsetup.model.findings import Finding
from rlsetup.system import shell
from rlsetup.system.language import _
from rlsetup.workflows.report import folders

# Other packages are left out: a private project's name can say too much.
_PACKAGES = (
    *registry.OWNERS,
    *compatibility.NIGHTLY.values(),
    *("triton", "mujoco-py", "pyopengl", "mkl", "ray", "pyqt5", "pip", "setuptools"),
)
_VARIABLES = (
    *(
        "CUDA_VISIBLE_DEVICES",
        "HIP_VISIBLE_DEVICES",
        "HSA_OVERRIDE_GFX_VERSION",
        "MUJOCO_GL",
        "PYOPENGL_PLATFORM",
        "KMP_DUPLICATE_LIB_OK",
        "PYTHONPATH",
        "PYTHONHOME",
    ),
    *("LD_PRELOAD", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "RLSETUP_TORCH_INDEX"),
)
Clean = Callable[[str], str]


@dataclass(frozen=True)
class Contents:
    machine: Mapping[str, str]
    versions: Mapping[str, str]
    variables: Mapping[str, str]
    findings: tuple[Finding, ...]


def gather(report: DoctorReport) -> Contents:
    return Contents(
        machine=_machine(report),
        versions={"rlsetup": __version__, **(_versions(report.target) if report.target else {})},
        variables={name: os.environ[name] for name in _VARIABLES if name in os.environ},
        findings=report.findings,
    )


def _machine(report: DoctorReport) -> dict[str, str]:
    machine, target = report.machine, report.target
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


def render(contents: Contents, clean: Clean) -> str:
    summaries = (f"[{finding.status}] {finding.area}: {clean(finding.summary)}" for finding in contents.findings)
    sections = (
        "## " + _("rlsetup report"),
        *_table(_("Machine"), contents.machine, clean),
        *_table(_("Versions"), contents.versions, clean),
        *_table(_("Environment variables"), contents.variables, clean),
        "### " + _("Findings"),
        _block("\n".join(summaries)),
        *(part for finding in contents.findings if finding.is_problem for part in _problem(finding, clean)),
    )
    return "\n\n".join(sections) + "\n"


def _table(title: str, rows: Mapping[str, str], clean: Clean) -> Iterator[str]:
    if rows:
        yield f"### {title}"
        header = f"| {_('Name')} | {_('Value')} |\n|---|---|"
        yield "\n".join([header, *(f"| {name} | {_cell(clean(value))} |" for name, value in rows.items())])


def _problem(finding: Finding, clean: Clean) -> Iterator[str]:
    yield f"#### `{finding.id}` ({finding.status})"
    cure = (finding.fix, *(shell.set_variable(*pair) for pair in finding.variables), *map(shell.join, finding.commands))
    yield _block(clean("\n".join(filter(None, (finding.summary, *finding.evidence, *cure)))))
    if finding.details:
        yield f"<details><summary>{_('Details')}</summary>\n\n{_block(clean(finding.details))}\n\n</details>"


def _cell(text: str) -> str:
    return "`" + (" ".join(text.split()).replace("`", "'").replace("|", "\\|") or '""') + "`"


def _block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text.strip()}\n{fence}"
