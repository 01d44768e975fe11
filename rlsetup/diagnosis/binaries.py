"""Hand failed trials to the analysis of libraries and RECORDs."""

from __future__ import annotations

from collections.abc import Iterator

from rlsetup.diagnosis.dlls import analysis
from rlsetup.diagnosis.dlls.failure import ImportFailure
from rlsetup.diagnosis.facts import Survey
from rlsetup.diagnosis.findings import Finding
from rlsetup.diagnosis.steps import Step
from rlsetup.diagnosis.trials import Trial, Trials
from rlsetup.language import _

# These fail every day for want of a GPU or a display, and hashing whole packages would explain nothing.
_NEEDING_HARDWARE = (Step.GPU, Step.OFF_SCREEN, Step.WINDOW)
_ABOUT_LOADING = ("ImportError", "ModuleNotFoundError", "OSError", "FileNotFoundError")


def analyse(survey: Survey, trials: Trials) -> Iterator[tuple[Step, Finding]]:
    for step, trial in trials.items():
        if _is_worth_a_look(step, trial) and (
            finding := analysis.diagnose(survey.target, _as_failure(survey.subject(step), trial))
        ):
            yield step, finding


def extension_mismatch(survey: Survey) -> dict[Step, Finding]:
    """Whether TorchRL's extension wants what this torch lacks, going by the tables: not every loader checks."""
    torch, torchrl = survey.package("torch"), survey.package("torchrl")
    if survey.target.os != "windows" or not torch or not torchrl:
        return {}
    for extension in (torchrl.site / "torchrl").glob("_torchrl*.pyd"):
        for link in analysis.unresolved_imports(survey.target, extension, [torch.site / "torch" / "lib"]):
            summary = _("{extension} needs {symbol}, which {library} lacks")
            summary = summary.format(extension=extension.name, symbol=next(iter(link.lacking)), library=link.name)
            return {Step.EXTENSION: Finding("torchrl-extension", "torchrl", "warn", summary)}
    return {}


def _is_worth_a_look(step: Step, trial: Trial) -> bool:
    if trial.ending in ("passed", "hung"):
        return False
    if step is Step.EXTENSION and "undefined symbol" in trial.message:
        return False  # It says itself that it was built for another torch.
    if trial.facts.get("layer", "Linear") != "Linear":
        return True  # The device computes, so it is cuDNN that fails, and cuDNN loads its libraries this late.
    return step not in _NEEDING_HARDWARE or trial.ending == "crashed" or trial.exception in _ABOUT_LOADING


def _as_failure(module: str, trial: Trial) -> ImportFailure:
    return ImportFailure(
        area="python",  # The judge that takes the finding up gives it its area and its weight.
        module=module,
        exception=trial.exception,
        message=trial.message,
        winerror=trial.winerror,
        traceback=trial.traceback,
        status=trial.status,
        stderr=trial.stderr,
        dll_folders=trial.loading.dll_folders,
        ctypes_libraries=trial.loading.ctypes_libraries,
        extension=trial.loading.extension,
        loaded=trial.loading.libraries,
    )
