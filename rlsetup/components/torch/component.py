"""PyTorch: whether it computes, where, and whether NumPy and torchaudio fit it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rlsetup.accelerators.cuda import diagnosis, status
from rlsetup.accelerators.vendors import diagnosis as vendors
from rlsetup.components import causes
from rlsetup.components.base import Component
from rlsetup.components.mujoco import NUMPY
from rlsetup.components.torch import CPU, GPU, NUMPY_BRIDGE, TORCH
from rlsetup.environment.facts import Facts, Package, StaticFacts
from rlsetup.known_issues.verdicts import as_warning, failure, healthy, skipped, warning
from rlsetup.model.findings import Finding
from rlsetup.model.probes import ProbeResult
from rlsetup.model.remedies import Reinstall, Replan, SetVariable
from rlsetup.model.versions import parse
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_MISFITS = ("torch-cpu-build", "no-kernel-image", "driver-too-old")
_TOLERANCE = 1e-2  # TF32, which some GPUs use for matrix products and in cuDNN, keeps three digits.


def judge(facts: Facts) -> list[Finding]:
    if probe := facts.first_failed(TORCH, CPU):
        through_numpy = facts.failed(NUMPY) and facts.results[probe].passed_through("numpy")
        return [
            skipped("torch", "NumPy")
            if through_numpy
            else _in_layer(causes.of(facts, probe, "torch"), facts.results[probe])
        ]
    return [*_devices(facts), *_numpy(facts), *filter(None, [companion_misfit(facts, "torchaudio", "torch")])]


def _devices(facts: Facts) -> list[Finding]:
    """One line for all the cards that compute, and one for each that doesn't."""
    if wrong := _wrong_numbers(facts, facts.results[CPU]):
        return [wrong]
    cards = (facts.results[GPU], *facts.other_cards)
    if not any(result.passed for result in cards) and _no_gpu_expected(facts):
        return [_runs_on(facts, _("the CPU"))]
    working, problems = [], []
    for index, result in enumerate(cards):
        name = result.facts.get("name", "GPU")
        label = f"cuda:{index} ({name})" if facts.other_cards else name
        problem = _card_problem(facts, result, is_default=index == 0)
        if problem is None:
            working.append(label)
        else:
            problems.append(replace(problem, summary=f"{label}: {problem.summary}") if facts.other_cards else problem)
    if working and problems and (facts.static.torch_variant or "").startswith("rocm"):
        problems = [_hiding_the_rest(problems[0], cards)]
    return [_runs_on(facts, ", ".join(working)), *problems] if working else problems


def _hiding_the_rest(problem: Finding, cards: Sequence[ProbeResult]) -> Finding:
    """ROCm also lists a Ryzen's own graphics, often first, and the build has no kernels for those."""
    usable = ",".join(str(index) for index, card in enumerate(cards) if card.passed)
    if all(card.passed for card in cards):
        return problem
    hiding = SetVariable("HIP_VISIBLE_DEVICES", usable)
    fix = _("Let ROCm see only the cards that work:")
    return replace(problem, fix=fix, commands=(), variables=((hiding.name, usable),), remedy=hiding)


def _no_gpu_expected(facts: Facts) -> bool:
    static, machine = facts.static, facts.machine
    if vendors.card_in_use(static, machine) or ("layer" in facts.results[GPU].facts and not machine.gpus):
        return False  # torch has found one itself, be it another vendor's.
    # The GPU's own line tells of a GPU that no build could see.
    if status.out_of_reach(static, machine):
        return True
    return not _built_for(facts) if machine.driver_state == "failed" else not machine.gpus


def _card_problem(facts: Facts, result: ProbeResult, *, is_default: bool) -> Finding | None:
    """Scripts train on the first card unless they are told otherwise, so only its failure stops training."""
    if result.passed:
        return _wrong_numbers(facts, result)
    static, own = facts.static, replace(facts, results={**facts.results, GPU: result})
    finding = _in_layer(_card_failure(own if is_default else replace(own, analyses={})), result)
    if _built_for(facts):
        finding = replace(finding, details=causes.details(result))
    finding = replace(finding, evidence=(*finding.evidence, *status.cuda_versions(static, facts.machine)))
    if static.cpu_chosen:
        return _as_chosen(finding, static)
    if static.foreign_torch and finding.id == "torch-cpu-build":
        return _as_foreign(finding, facts)
    if not is_default:
        return as_warning(replace(finding, remedy=None))
    return _as_replaced(finding, static) if finding.id == "torch-cpu-build" else finding


def _card_failure(facts: Facts) -> Finding:
    result, general = facts.results[GPU], causes.of(facts, GPU, "torch")
    in_cudnn = result.facts.get("layer", "Linear") != "Linear"
    if result.cured_without or (in_cudnn and general.id != "probe-failed"):
        return general
    # torch's warnings are about all the cards at once.
    said = "\n".join((*(() if facts.other_cards else result.warnings), result.message, causes.error_line(result)))
    if card := vendors.card_in_use(facts.static, facts.machine):
        finding = vendors.judge_build(facts.static, card, said)
        return as_warning(finding) if facts.static.foreign_torch and "layer" not in result.facts else finding
    if not _built_for(facts) and general.id in ("probe-failed", "native-crash"):
        general = replace(general, remedy=None)  # Another vendor's build, which no source of ours has.
    found = diagnosis.judge_build(facts.machine, facts.results[TORCH], result, said)
    return _with_better_build(found, facts) if found and found.id in _MISFITS else found or general


def _with_better_build(finding: Finding, facts: Facts) -> Finding:
    """Where no build can use the GPU, training on the CPU is the best there is, and so only a warning."""
    plan = facts.fresh_plan
    if plan is None:
        return finding
    if isinstance(plan, Problem):
        evidence, commands = (*finding.evidence, plan.message), tuple(map(tuple, plan.commands))
        return replace(finding, evidence=evidence, fix=plan.hint or finding.fix, commands=commands)
    if plan.cpu_beside_gpu:
        fix = " ".join(plan.warnings) or _("No build of PyTorch can use this GPU, so train on the CPU.")
        return as_warning(replace(finding, fix=fix))
    fix = _("Switch to the {variant} build of torch {version}, which runs on your GPU and driver.")
    fix = fix.format(variant=plan.variant, version=parse(plan.packages["torch"]))
    return replace(finding, fix=fix, remedy=Replan(("torch",)))


def _in_layer(finding: Finding, result: ProbeResult) -> Finding:
    if (layer := result.facts.get("layer", "Linear")) == "Linear":
        return finding
    where = _("A matrix product works; it is nn.{layer} that fails. On a GPU, cuDNN or its like computes that.").format(
        layer=layer
    )
    return replace(finding, evidence=(where, *finding.evidence))


def _runs_on(facts: Facts, device: str) -> Finding:
    summary = _("{version}, forward and backward pass on {device}").format(version=_version(facts), device=device)
    no_triton = facts.passed(GPU) and "triton" not in facts.static.importable
    # Every Windows wheel is like this and training doesn't need it, so it is no warning.
    note = [_("torch.compile won't work on the GPU, for want of Triton (compile-unavailable).")] if no_triton else []
    if facts.static.package("torch-directml") or facts.results[TORCH].facts.get("mps"):
        name = "MPS" if facts.results[TORCH].facts.get("mps") else "DirectML"
        summary += _("; its {name} device is left as it is, and not tested").format(name=name)
    return healthy("torch", summary, *note)


def _as_chosen(finding: Finding, static: StaticFacts) -> Finding:
    evidence = (_("This environment was installed for the CPU on purpose."),)
    if finding.remedy is None:
        return as_warning(replace(finding, evidence=evidence))
    switch = ("rlsetup", "install", "--upgrade", "--python", str(static.target.python))
    return as_warning(replace(finding, evidence=evidence, commands=(switch,), remedy=None))


def _as_foreign(finding: Finding, facts: Facts) -> Finding:
    summary = _("{version} is another vendor's build or your own, and doesn't use the NVIDIA GPU")
    fix = _("To replace it, add --cpu or --cuda VERSION to rlsetup install.")
    return warning(finding.id, "torch", summary.format(version=_version(facts)), fix=fix)


def _as_replaced(finding: Finding, static: StaticFacts) -> Finding:
    if not (static.spec and static.spec.variant not in ("", "cpu")):
        return finding
    swap = _("rlsetup installed the {variant} build here. `uv sync`, `uv run` or a pip command has since replaced it.")
    replaced = failure("cuda-build-replaced", "torch", finding.summary, swap.format(variant=static.spec.variant))
    return replace(replaced, status=finding.status, remedy=finding.remedy)


def _wrong_numbers(facts: Facts, result: ProbeResult) -> Finding | None:
    error = result.facts["gradient_error"]
    if error <= _TOLERANCE:  # NaN is never within it.
        return None
    summary = _("{version} computes wrong gradients").format(version=_version(facts))
    measured = _("The relative error is {error:.3g}.").format(error=error)
    return _in_layer(failure("probe-failed", "torch", summary, measured, remedy=Reinstall(("torch",))), result)


def _numpy(facts: Facts) -> Iterator[Finding]:
    if facts.failed(NUMPY_BRIDGE) and not facts.failed(NUMPY):
        yield causes.of(facts, NUMPY_BRIDGE, "torch")


def companion_misfit(facts: Facts, name: str, area: str) -> Finding | None:
    """A warning, if the metadata of torchvision or torchaudio says that it was built for another torch."""
    package = facts.static.package(name)
    if not (package and (misfit := _misfit(package, _version(facts)))):
        return None
    summary = _("{package} doesn't fit torch {version}").format(package=package, version=_version(facts))
    return warning("torchvision-mismatch", area, summary, misfit, remedy=Replan((name,)))


def _misfit(companion: Package, torch: str) -> str:
    """What its own metadata says against this torch, if anything."""
    for need in companion.requires:
        if (
            need.name == "torch"
            and not need.marker
            and not any(need.specifier.contains(version, prereleases=True) for version in (torch, parse(torch)))
        ):
            return _("It was built for torch{versions}.").format(versions=need.specifier)
    theirs, ours = companion.version.partition("+")[2], torch.partition("+")[2]
    if theirs and ours and theirs != ours:
        return _("It is a {theirs} build, and torch is a {ours} build.").format(theirs=theirs, ours=ours)
    return ""


def _version(facts: Facts) -> str:
    return str(facts.results[TORCH].facts["version"])


def _built_for(facts: Facts) -> str | None:
    return facts.results[TORCH].facts.get("cuda")


TORCH_COMPONENT = Component(
    "torch",
    "PyTorch",
    packages={"torch": "torch", "torchaudio": "torchaudio"},
    requirements=("torch",),
    probes=(TORCH, CPU, NUMPY_BRIDGE, GPU),
    judge=judge,
    planned=True,
)
