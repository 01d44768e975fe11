"""TorchRL: a rollout, its compiled extension, and whether tensordict and Gymnasium fit it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from rlsetup.components import causes
from rlsetup.doctor.probe_runner import ProbeResult
from rlsetup.doctor.steps import Step
from rlsetup.environment.facts import Facts, StaticFacts
from rlsetup.known_issues.verdicts import as_warning, failure, healthy, skipped
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Reinstall, Replan, Require
from rlsetup.model.versions import parse
from rlsetup.planning import pairs
from rlsetup.system.language import _

_PAIR = Replan(("torchrl", "tensordict"))
_FROM_TENSORDICT = re.compile(r"cannot import name .* from 'tensordict|No module named 'tensordict\.")
_FROM_TORCH = re.compile(r"(?:from|module|named) 'torch[.']")
_REFUSES_GYMNASIUM = re.compile(r"does not support gymnasium|gymnasium\.wrappers\.compatibility", re.IGNORECASE)


def judge(facts: Facts) -> list[Finding]:
    if Step.TORCHRL not in facts.results:
        return [skipped("torchrl", "PyTorch")]
    if step := facts.first_failed(Step.TORCHRL, Step.ROLLOUT):
        return [_failure(facts, step)]
    # Its rollout in a MuJoCo task says nothing about TorchRL where the task fails without it too.
    if facts.failed(Step.TASK_ROLLOUT) and facts.passed(Step.TASK):
        return [_task_failure(facts)]
    return [_description(facts), *map(as_warning, _lesser_problems(facts))]


def _description(facts: Facts) -> Finding:
    if not (facts.passed(Step.TASK_ROLLOUT) or "steps" in facts.results[Step.ROLLOUT].facts):
        return skipped("torchrl", "Gymnasium" if facts.passed(Step.NUMPY_BRIDGE) else "NumPy")
    summary = _("{version} with tensordict {tensordict}, a rollout runs")
    return healthy(
        "torchrl",
        summary.format(version=_version(facts.static, "torchrl"), tensordict=_version(facts.static, "tensordict")),
    )


def _lesser_problems(facts: Facts) -> Iterator[Finding]:
    if facts.failed(Step.EXTENSION) or Step.EXTENSION in facts.analyses:
        yield _extension(facts, Step.EXTENSION)
    if mismatch := _both_kinds(facts.static) or _declared_tensordict(facts.static):
        yield mismatch


def _failure(facts: Facts, step: Step) -> Finding:
    static, result = facts.static, facts.results[step]
    if culprit := _broken_beneath(facts, result):
        return skipped("torchrl", culprit)
    if "_torchrl" in result.message or (result.ending == "crashed" and "_torchrl" in str(result.loading.extension)):
        return _extension(facts, step)
    general = causes.of(facts, step, "torchrl")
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
    if facts.failed(Step.NUMPY) or (facts.failed(Step.NUMPY_BRIDGE) and "numpy" in result.text.lower()):
        return "NumPy"
    for step in filter(facts.failed, (Step.TORCHVISION, Step.MUJOCO, Step.GLFW, Step.GYM)):
        if result.passed_through(facts.static.subject(step)):
            return facts.static.subject(step)
    return None


def _task_failure(facts: Facts) -> Finding:
    static, result = facts.static, facts.results[Step.TASK_ROLLOUT]
    torchrl, gymnasium = _version(static, "torchrl"), static.package("gymnasium")
    if (
        gymnasium
        and result.ending == "raised"
        and (_REFUSES_GYMNASIUM.search(result.text) or not pairs.torchrl_accepts_gymnasium(torchrl, gymnasium.version))
    ):
        wanted = f"gymnasium{pairs.gymnasium_limits(torchrl)}"
        return failure(
            "torchrl-gymnasium-version",
            "torchrl",
            _("{version} doesn't work with {gymnasium}").format(version=torchrl, gymnasium=gymnasium),
            causes.error_line(result),
            fix=_("Install {requirement}.").format(requirement=wanted),
            remedy=Require((wanted,)),
            details=causes.details(result),
        )
    return _failure(facts, Step.TASK_ROLLOUT)


def _extension(facts: Facts, step: Step) -> Finding:
    static, result, analysis = facts.static, facts.results.get(step, ProbeResult()), facts.analyses.get(step)
    torchrl, torch = _version(static, "torchrl"), _version(static, "torch")
    made_for_it = pairs.extension_loads(torchrl, torch)
    if made_for_it and analysis and analysis.id != "torchrl-extension":
        return causes.of(facts, step, "torchrl")
    finding = failure(
        "torchrl-extension",
        "torchrl",
        _("its compiled extension doesn't load with torch {torch}").format(torch=torch),
        _("Only prioritized replay needs it; PPO doesn't.") if step is Step.EXTENSION else "",
        *((analysis.summary,) if analysis and static.target.os == "windows" else ()),
        details=causes.details(result),
    )
    if made_for_it:
        return replace(
            finding, fix=_("These two releases belong together, so reinstall TorchRL."), remedy=Reinstall(("torchrl",))
        )
    if fitting := [row.version for row in pairs.TORCHRL if pairs.extension_loads(row.version, torch)]:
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
    for stable, nightly in pairs.NIGHTLY.items():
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
    in_step = pairs.torchrl_accepts_tensordict(_version(static, "torchrl"), _version(static, "tensordict"))
    return _tensordict_mismatch(static, "") if not in_step or _FROM_TENSORDICT.search(said) else None


def _tensordict_mismatch(static: StaticFacts, evidence: str) -> Finding:
    summary = _("{version} doesn't fit tensordict {tensordict}")
    summary = summary.format(version=_version(static, "torchrl"), tensordict=_version(static, "tensordict"))
    return failure("tensordict-mismatch", "torchrl", summary, evidence, remedy=Replan(("tensordict",)))


def _other_torch(static: StaticFacts, result: ProbeResult) -> Finding | None:
    torchrl, torch = _version(static, "torchrl"), _version(static, "torch")
    suspicious = result.ending == "crashed" or _FROM_TORCH.search(result.message)
    if pairs.torchrl_accepts_torch(torchrl, torch) and not (
        suspicious and pairs.extension_loads(torchrl, torch) is False
    ):
        return None
    summary = _("{version} was made for another torch than {torch}").format(version=torchrl, torch=torch)
    return failure("torchrl-extension", "torchrl", summary, remedy=_PAIR)


def _version(static: StaticFacts, name: str) -> str:
    package = static.package(name)
    return package.version if package else "?"
