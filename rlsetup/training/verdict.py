"""Judge a training from what it reported: passed, or failed through the stack or through the learning."""

from __future__ import annotations

from rlsetup.system import child
from rlsetup.system.language import _
from rlsetup.training import presets
from rlsetup.training.model import Ending, Failure, Progress
from rlsetup.training.settings import Diagnosis, diagnose

# Rounding in float32 gives about 1e-6, and in the TF32 that newer cards may use about 1e-3.
TOLERANCE = 1e-2


def judge_arithmetic(progress: Progress) -> Failure | None:
    difference = progress.difference_from_cpu
    if difference is None or difference <= TOLERANCE:
        return None
    reason = _("{device} computes wrongly: a forward and backward pass differs from the CPU's by {difference:.2g}.")
    return Failure("stack", reason.format(device=progress.device, difference=difference))


def judge(progress: Progress, report: child.Report) -> Failure | None:
    ending = progress.ending
    if ending is None:
        return _unfinished(report)
    if astray := [name for name, devices in ending.placement.items() if devices != [progress.device]]:
        reason = _("The work didn't all run on {device}. Elsewhere: {tensors}.")
        return Failure("stack", reason.format(device=progress.device, tensors=", ".join(astray)))
    # Luck can balance a pole with the first weights, which would prove nothing.
    if ending.reached_threshold and ending.weights_changed:
        return None
    return _not_learned(progress, ending)


def how_it_ended(report: child.Report) -> str:
    """A child's exception, or else the last that it printed."""
    if exception := report.last("exception"):
        return f"{exception['type']}: {exception['message']}"
    return report.outcome.stderr.strip() and report.outcome.last_words()


def _unfinished(report: child.Report) -> Failure:
    if report.outcome.timed_out:
        reason = _("The training hung, and was stopped.")
    elif report.last("exception"):
        reason = _("The training stopped with an error.")
    else:
        reason = _("The training's process died, with exit status {status}.").format(status=report.outcome.status)
    return Failure("stack", reason, how_it_ended(report))


def _not_learned(progress: Progress, ending: Ending) -> Failure:
    settings, last = progress.settings, progress.updates[-1]
    if last.eval_return is None:
        reason = _("The training diverged after {steps:,} steps.").format(steps=last.env_steps)
    elif ending.reached_threshold:
        reason = _("The policy's weights never changed, so its return proves nothing.")
    else:
        reason = _(
            "The mean return is {mean:,.1f} after {steps:,} steps, below the reward threshold of {threshold:,g}."
        )
        reason = reason.format(mean=last.eval_return, steps=last.env_steps, threshold=settings.reward_threshold)
    if presets.always_passes(settings):
        return Failure("stack", reason, _("On a healthy stack these settings pass with every seed that was tried."))
    assert progress.setup is not None
    diagnoses = diagnose(settings, progress.setup, progress.updates)
    return Failure("learning", reason, diagnoses=diagnoses or (_needs_longer(progress),))


def _needs_longer(progress: Progress) -> Diagnosis:
    best = max(update.eval_return for update in progress.updates if update.eval_return is not None)
    return Diagnosis(
        "out-of-steps",
        _("The metrics show nothing wrong; the steps ran out."),
        _("The best evaluation return was {best:,.1f}.").format(best=best),
        _("Train for longer."),
        {"max_steps": min(10**9, 4 * progress.updates[-1].env_steps)},
    )
