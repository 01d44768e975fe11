"""TorchRL: a rollout, its compiled extension, and whether tensordict and Gymnasium fit it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from rlsetup.components import causes
from rlsetup.components.base import Component
from rlsetup.components.gymnasium import TASK
from rlsetup.components.mujoco import NUMPY
from rlsetup.components.torch import NUMPY_BRIDGE
from rlsetup.components.torchrl import EXTENSION, ROLLOUT, TASK_ROLLOUT, TORCHRL, compatibility
from rlsetup.environment.facts import Facts, StaticFacts
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.verdicts import as_warning, failure, healthy, skipped
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe, ProbeResult
from rlsetup.model.remedies import Reinstall, Replan, Require
from rlsetup.model.versions import parse
from rlsetup.system.language import _

_PAIR = Replan(("torchrl", "tensordict"))
_FROM_TORCH = re.compile(r"(?:from|module|named) 'torch[.']")


def judge(facts: Facts) -> list[Finding]:
    if TORCHRL not in facts.results:
        return [skipped("torchrl", "PyTorch")]
    if probe := facts.first_failed(TORCHRL, ROLLOUT):
        return [_failure(facts, probe)]
    # Its rollout in a MuJoCo task says nothing about TorchRL where the task fails without it too.
    if facts.failed(TASK_ROLLOUT) and facts.passed(TASK):
        return [_task_failure(facts)]
    return [_description(facts), *map(as_warning, _lesser_problems(facts))]


def _description(facts: Facts) -> Finding:
    if not (facts.passed(TASK_ROLLOUT) or "steps" in facts.results[ROLLOUT].facts):
        return skipped("torchrl", "Gymnasium" if facts.passed(NUMPY_BRIDGE) else "NumPy")
    summary = _("{version} with tensordict {tensordict}, a rollout runs")
    return healthy(
        "torchrl",
        summary.format(version=_version(facts.static, "torchrl"), tensordict=_version(facts.static, "tensordict")),
    )


def _lesser_problems(facts: Facts) -> Iterator[Finding]:
    if facts.failed(EXTENSION) or EXTENSION in facts.analyses:
        yield _extension(facts, EXTENSION)
    if mismatch := _both_kinds(facts.static) or _declared_tensordict(facts.static):
        yield mismatch


def _failure(facts: Facts, probe: Probe) -> Finding:
    static, result = facts.static, facts.results[probe]
    if culprit := _broken_beneath(facts, result):
        return skipped("torchrl", culprit)
    if "_torchrl" in result.message or (result.ending == "crashed" and "_torchrl" in str(result.loading.extension)):
        return _extension(facts, probe)
    general = causes.of(facts, probe, "torchrl")
    if general.id not in ("probe-failed", "native-crash"):
        return general
    misfit = (
        _both_kinds(static)
        or _declared_tensordict(static)
        or _other_tensordict(static, result.text)
        or _other_torch(static, result)
    )
    return (
        replace(misfit, evidence=(*misfit.evidence, *general.evidence), details=general.details) if misfit else general
    )


def _broken_beneath(facts: Facts, result: ProbeResult) -> str | None:
    """A package that TorchRL imports if it is there, and whose own test has failed too."""
    if facts.failed(NUMPY) or (facts.failed(NUMPY_BRIDGE) and "numpy" in result.text.lower()):
        return "NumPy"
    for probe in filter(facts.failed, facts.results):
        if probe.package not in ("torch", "torchrl") and result.passed_through(facts.static.subject(probe)):
            return facts.static.subject(probe)
    return None


def _task_failure(facts: Facts) -> Finding:
    static, result = facts.static, facts.results[TASK_ROLLOUT]
    torchrl, gymnasium = _version(static, "torchrl"), static.package("gymnasium")
    if (
        gymnasium
        and result.ending == "raised"
        and (
            catalogue.get("torchrl-gymnasium-version").is_mentioned_in(result.text)
            or not compatibility.torchrl_accepts_gymnasium(torchrl, gymnasium.version)
        )
    ):
        wanted = f"gymnasium{compatibility.gymnasium_limits(torchrl)}"
        return failure(
            "torchrl-gymnasium-version",
            "torchrl",
            _("{version} doesn't work with {gymnasium}").format(version=torchrl, gymnasium=gymnasium),
            causes.error_line(result),
            fix=_("Install {requirement}.").format(requirement=wanted),
            remedy=Require((wanted,)),
            details=causes.details(result),
        )
    return _failure(facts, TASK_ROLLOUT)


def _extension(facts: Facts, probe: Probe) -> Finding:
    static, result, analysis = facts.static, facts.results.get(probe, ProbeResult()), facts.analyses.get(probe)
    torchrl, torch = _version(static, "torchrl"), _version(static, "torch")
    made_for_it = compatibility.extension_loads(torchrl, torch)
    if made_for_it and analysis and analysis.id != "torchrl-extension":
        return causes.of(facts, probe, "torchrl")
    finding = failure(
        "torchrl-extension",
        "torchrl",
        _("its compiled extension doesn't load with torch {torch}").format(torch=torch),
        _("Only prioritized replay needs it; PPO doesn't.") if probe is EXTENSION else "",
        *((analysis.summary,) if analysis and static.target.os == "windows" else ()),
        details=causes.details(result),
    )
    if made_for_it:
        return replace(
            finding, fix=_("These two releases belong together, so reinstall TorchRL."), remedy=Reinstall(("torchrl",))
        )
    if fitting := [row.version for row in compatibility.TABLE if compatibility.extension_loads(row.version, torch)]:
        return replace(
            finding, fix=_("TorchRL {version} was built for this torch.").format(version=fitting[-1]), remedy=_PAIR
        )
    fix = _(
        "No release of TorchRL is known to fit this torch. To move to a pair that does, where your sources have one:"
    )
    return replace(
        finding, fix=fix, commands=(("rlsetup", "install", "--upgrade", "--python", str(static.target.python)),)
    )


def _both_kinds(static: StaticFacts) -> Finding | None:
    names = {package.name for package in static.packages}
    for stable, nightly in compatibility.NIGHTLY.items():
        if {stable, nightly} <= names:
            summary = _("{stable} and {nightly} are both installed, in one folder").format(
                stable=stable, nightly=nightly
            )
            return failure("tensordict-mismatch", "torchrl", summary, remedy=_PAIR)
    return None


def _declared_tensordict(static: StaticFacts) -> Finding | None:
    torchrl, tensordict = static.package("torchrl"), static.package("tensordict")
    for need in torchrl.requires if torchrl else ():
        if (
            tensordict
            and need.name == tensordict.name
            and not need.marker
            and not need.specifier.contains(parse(tensordict.version), prereleases=True)
        ):
            return _tensordict_mismatch(static, _("It asks for {requirement}.").format(requirement=need))
    return None


def _other_tensordict(static: StaticFacts, said: str) -> Finding | None:
    in_step = compatibility.torchrl_accepts_tensordict(_version(static, "torchrl"), _version(static, "tensordict"))
    return (
        _tensordict_mismatch(static, "")
        if not in_step or catalogue.get("tensordict-mismatch").is_mentioned_in(said)
        else None
    )


def _tensordict_mismatch(static: StaticFacts, evidence: str) -> Finding:
    summary = _("{version} doesn't fit tensordict {tensordict}")
    summary = summary.format(version=_version(static, "torchrl"), tensordict=_version(static, "tensordict"))
    return failure("tensordict-mismatch", "torchrl", summary, evidence, remedy=Replan(("tensordict",)))


def _other_torch(static: StaticFacts, result: ProbeResult) -> Finding | None:
    torchrl, torch = _version(static, "torchrl"), _version(static, "torch")
    suspicious = result.ending == "crashed" or _FROM_TORCH.search(result.message)
    if compatibility.torchrl_accepts_torch(torchrl, torch) and not (
        suspicious and compatibility.extension_loads(torchrl, torch) is False
    ):
        return None
    summary = _("{version} was made for another torch than {torch}").format(version=torchrl, torch=torch)
    return failure("torchrl-extension", "torchrl", summary, remedy=_PAIR)


def _version(static: StaticFacts, name: str) -> str:
    package = static.package(name)
    return package.version if package else "?"


TORCHRL_COMPONENT = Component(
    "torchrl",
    "TorchRL",
    packages={"torchrl": "torchrl", "tensordict": "tensordict"},
    requirements=("torchrl", "tensordict"),
    probes=(TORCHRL, ROLLOUT, TASK_ROLLOUT, EXTENSION),
    judge=judge,
    planned=True,
)
