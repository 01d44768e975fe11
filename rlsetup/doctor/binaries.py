"""Hand failed probes to the analysis of libraries and RECORDs."""

from __future__ import annotations

from collections.abc import Iterator

from rlsetup.components.torchrl import EXTENSION
from rlsetup.doctor.dlls import analysis
from rlsetup.doctor.dlls.symptoms import ImportFailure
from rlsetup.environment.facts import StaticFacts
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe, ProbeResult, ProbeResults
from rlsetup.system.language import _

_ABOUT_LOADING = ("ImportError", "ModuleNotFoundError", "OSError", "FileNotFoundError")


def analyse(static: StaticFacts, results: ProbeResults) -> Iterator[tuple[Probe, Finding]]:
    for probe, result in results.items():
        if _is_worth_a_look(probe, result) and (
            finding := analysis.diagnose(static.target, _as_failure(static.subject(probe), result))
        ):
            yield probe, finding


def extension_mismatch(static: StaticFacts) -> dict[Probe, Finding]:
    """Whether TorchRL's extension wants what this torch lacks, going by the tables: not every loader checks."""
    torch, torchrl = static.package("torch"), static.package("torchrl")
    if static.target.os != "windows" or not torch or not torchrl:
        return {}
    for extension in (torchrl.site / "torchrl").glob("_torchrl*.pyd"):
        for link in analysis.unresolved_imports(static.target, extension, [torch.site / "torch" / "lib"]):
            summary = _("{extension} needs {symbol}, which {library} lacks")
            summary = summary.format(extension=extension.name, symbol=next(iter(link.lacking)), library=link.name)
            return {EXTENSION: Finding("torchrl-extension", "torchrl", "warn", summary)}
    return {}


def _is_worth_a_look(probe: Probe, result: ProbeResult) -> bool:
    if result.ending in ("passed", "hung"):
        return False
    if probe is EXTENSION and "undefined symbol" in result.message:
        return False  # It says itself that it was built for another torch.
    if result.facts.get("layer", "Linear") != "Linear":
        return True  # The device computes, so it is cuDNN that fails, and cuDNN loads its libraries this late.
    return not probe.needs_hardware or result.ending == "crashed" or result.exception in _ABOUT_LOADING


def _as_failure(module: str, result: ProbeResult) -> ImportFailure:
    return ImportFailure(
        area="python",  # The judge that takes the finding up gives it its area and its weight.
        module=module,
        exception=result.exception,
        message=result.message,
        winerror=result.winerror,
        traceback=result.traceback,
        status=result.status,
        stderr=result.stderr,
        dll_folders=result.loading.dll_folders,
        ctypes_libraries=result.loading.ctypes_libraries,
        extension=result.loading.extension,
        loaded=result.loading.libraries,
    )
