"""Ask the NVIDIA driver: through NVML, else through nvidia-smi. Both run in a child, since a driver can hang."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rlsetup.accelerators.adapters import Adapter
from rlsetup.accelerators.cuda.gpus import capability_of, marked
from rlsetup.environment.location import programs_on_path
from rlsetup.model.machine import Gpu, Machine, parse_capability
from rlsetup.system import child, process
from rlsetup.system.language import _

DEADLINE_SECONDS = 15.0
"""For each query. A sleeping laptop GPU, or a server's many, can take several seconds to wake."""

_LIBRARY_NOT_FOUND = 12
_VERSION = re.compile(r"[0-9]{3,4}(\.[0-9]{1,3}){0,2}")
_NVCC_DEADLINE_SECONDS = 10


@dataclass(frozen=True)
class Answer:
    """The GPUs are in the order of their PCI addresses, and so are their `uuids`, where known."""

    version: str
    gpus: tuple[Gpu, ...]
    uuids: tuple[str, ...] = ()
    cuda: str | None = None


@dataclass(frozen=True)
class Failure:
    message: str


def ask() -> Answer | Failure | None:
    """None if the driver's library and its tool are both absent."""
    first = _ask_nvml()
    if isinstance(first, Answer):
        return first
    second = _ask_nvidia_smi()
    if isinstance(first, Failure) and isinstance(second, Failure):
        return Failure(f"{first.message}; {second.message}")
    return second or first


def _ask_nvml() -> Answer | Failure | None:
    windows = sys.platform == "win32"
    library = next(_in_windows_folders("nvml.dll"), None) if windows else None
    if sys.platform != "linux" and not library:
        return None
    report = child.launch(Path(sys.executable), "checks.nvml", deadline=DEADLINE_SECONDS)
    if facts := report.last("driver"):
        return _nvml_answer(facts)
    if error := report.last("error"):
        if error["code"] != _LIBRARY_NOT_FOUND:
            return Failure(_("NVML error {code}: {message}").format(code=error["code"], message=error["message"]))
        return Failure(_("{library} can't be loaded").format(library=library)) if library else None
    exception = report.last("exception")
    return Failure(f"NVML: {exception['message']}") if exception else _failure("NVML", report.outcome)


def _nvml_answer(facts: child.Event) -> Answer | Failure:
    if not _VERSION.fullmatch(facts["version"]):
        return _nonsense("NVML", facts["version"])
    gpus = tuple(_gpu(gpu["name"], ".".join(map(str, gpu["capability"] or ()))) for gpu in facts["gpus"])
    cuda = f"{facts['cuda'] // 1000}.{facts['cuda'] % 1000 // 10}" if facts["cuda"] else None
    return Answer(facts["version"], gpus, tuple(gpu["uuid"] or "" for gpu in facts["gpus"]), cuda)


def _ask_nvidia_smi() -> Answer | Failure | None:
    """An old copy, left by an earlier driver, can fail where the current one works."""
    failure = None
    for program in dict.fromkeys(_nvidia_smi_copies()):
        outcome = _query(program, "name,driver_version")
        answer = _smi_answer(program, outcome.stdout) if outcome.ok else _failure("nvidia-smi", outcome)
        if isinstance(answer, Answer) or outcome.timed_out:
            return answer
        failure = failure or answer
    return failure


def _smi_answer(program: Path, listing: str) -> Answer | Failure:
    split = ([part.strip() for part in line.rpartition(",")] for line in listing.splitlines())
    rows = [(name, version) for name, _comma, version in split if name and _VERSION.fullmatch(version)]
    if not rows:
        return _nonsense("nvidia-smi", listing)
    # A field that an old driver doesn't know fails the whole query, so each of these gets its own.
    capabilities, uuids = (_column(program, field, len(rows)) for field in ("compute_cap", "uuid"))
    gpus = tuple(_gpu(name, capability) for (name, _version), capability in zip(rows, capabilities, strict=True))
    return Answer(rows[0][1], gpus, tuple(uuids))


def _column(program: Path, field: str, length: int) -> list[str]:
    outcome = _query(program, field)
    values = [line.strip() for line in outcome.stdout.splitlines() if len(line.split()) == 1]
    return values if outcome.ok and len(values) == length else [""] * length


def _query(program: Path, fields: str) -> process.Outcome:
    return process.run([program, f"--query-gpu={fields}", "--format=csv,noheader"], deadline=DEADLINE_SECONDS)


def _nvidia_smi_copies() -> Iterator[Path]:
    if sys.platform == "win32":
        yield from programs_on_path("nvidia-smi.exe")
        yield from _in_windows_folders("nvidia-smi.exe")
        yield from sorted(_system32().glob("DriverStore/FileRepository/nv*/nvidia-smi.exe"))
    else:
        yield from (program.resolve() for program in programs_on_path("nvidia-smi"))
        yield from filter(Path.is_file, [Path("/usr/lib/wsl/lib/nvidia-smi"), Path("/usr/bin/nvidia-smi")])


def _in_windows_folders(name: str) -> Iterator[Path]:
    """Where current drivers put their files, and where older ones did."""
    older = Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "NVIDIA Corporation", "NVSMI")
    return filter(Path.is_file, [_system32() / name, older / name])


def _system32() -> Path:
    return Path(os.environ.get("WINDIR", "C:/Windows"), "System32")


def _gpu(name: str, capability: str) -> Gpu:
    return Gpu(name, parse_capability(capability) or capability_of(name))


def _failure(tool: str, outcome: process.Outcome) -> Failure:
    if outcome.timed_out:
        return Failure(_("{tool} gave no answer in {seconds:g} seconds").format(tool=tool, seconds=DEADLINE_SECONDS))
    if outcome.crashed:
        return Failure(_("{tool} crashed").format(tool=tool))
    words = " ".join(outcome.last_words(2).split())[:300]
    return Failure(
        _("{tool} failed with status {status}: {words}").format(tool=tool, status=outcome.status, words=words)
    )


def _nonsense(tool: str, text: str) -> Failure:
    return Failure(_("{tool} gave an answer that can't be understood: {text!r}").format(tool=tool, text=text[:80]))


def toolkit_version() -> str | None:
    """That of the `nvcc` on PATH, else of the toolkit that CUDA_PATH or CUDA_HOME names."""
    name = "nvcc.exe" if sys.platform == "win32" else "nvcc"
    homes = [Path(home) for home in map(os.environ.get, ("CUDA_PATH", "CUDA_HOME")) if home]
    for nvcc in (*programs_on_path(name), *(home / "bin" / name for home in homes)):
        answer = process.run([nvcc, "--version"], deadline=_NVCC_DEADLINE_SECONDS)
        if release := re.search(r"release (\d+\.\d+)", answer.stdout):
            return release[1]
    # The toolkit can be installed without its compiler, in a folder such as `v12.4` or `cuda-12.4`.
    named = (re.search(r"\d+\.\d+$", home.resolve().name) for home in homes if home.is_dir())
    return next((match[0] for match in named if match), None)


def with_gpus(machine: Machine, answer: Answer | Failure | None, found: Sequence[Adapter]) -> Machine:
    """Weigh what the driver said against the adapters that the system lists."""
    absent = tuple(adapter.name for adapter in found if adapter.maker == "NVIDIA" and not adapter.present)
    found = [adapter for adapter in found if adapter.present]
    machine = replace(machine, other_gpus=tuple(adapter.name for adapter in found if adapter.maker != "NVIDIA"))
    if isinstance(answer, Answer) and answer.gpus:
        gpus = marked(answer.gpus, answer.uuids, os.environ)
        return replace(machine, driver_state="ok", driver=answer.version, driver_cuda=answer.cuda, gpus=gpus)
    cards = [adapter for adapter in found if adapter.maker == "NVIDIA"]
    version = next((card.driver for card in cards if card.driver), None)
    gpus = marked([Gpu(card.name, capability_of(card.name)) for card in cards], (), os.environ)
    machine = replace(machine, driver=version, gpus=gpus, absent_gpus=() if cards else absent)
    if isinstance(answer, Failure):
        return _failed(machine, answer.message)
    if not cards:
        return machine
    if answer:
        return _failed(replace(machine, driver=answer.version), _("the driver answers, but lists no GPU"))
    if version and machine.os == "linux":
        return _failed(machine, _("the kernel module is loaded, but its libraries are missing, as in a container"))
    return replace(machine, driver_state="ok" if version else "no-driver")


def _failed(machine: Machine, error: str) -> Machine:
    return replace(machine, driver_state="failed", driver_error=error)
