"""Why a run didn't learn, read from its own metrics. Every limit here lies well outside what healthy runs show."""

from __future__ import annotations

import itertools
import math
import statistics
from dataclasses import dataclass
from typing import Any, Mapping, Sequence

from .settings import Settings

_EXPLODED_GRADIENT = 10_000.0
_HIGH_KL = 0.2
_LOW_KL = 0.005
_SWINGS = 3
_SWING_FALL = 0.6
_COLLAPSED_STD = 0.05
_COLLAPSED_SHARE = 0.1
_FLAT_GAIN = 0.5
_FLAT_SHARE_OF_THE_WAY = 0.1
_FEWEST_FOR_A_TREND = 4
_UNIT_NORMAL_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)


Setup = Any
"""The task: anything with `discrete` and `action_size`."""
Update = Any
"""The metrics of one update, as in trainer.py."""


@dataclass(frozen=True)
class Diagnosis:
    id: str
    summary: str
    evidence: str
    advice: str
    change: Mapping[str, object]
    """The settings to try."""


def _(message: str) -> str:
    """Marks a message that can be translated."""
    return message


def diagnose(settings: Settings, setup: Setup, updates: Sequence[Update]) -> tuple[Diagnosis, ...]:
    """The likeliest first. Flat returns follow from each of the others, so count only when they stand alone."""
    found = (_exploding(settings, updates), _unstable(settings, updates), _collapsed(settings, setup, updates))
    return tuple(filter(None, found)) or tuple(filter(None, [_flat(settings, updates)]))


def _exploding(settings: Settings, updates: Sequence[Update]) -> Diagnosis | None:
    last, peak = updates[-1], max(updates, key=lambda update: update.grad_norm)
    clipped = 0 < settings.max_grad_norm < _EXPLODED_GRADIENT
    if last.eval_return is None:
        evidence = _("NaN or infinity appeared by step {steps:,}.").format(steps=last.env_steps)
    elif peak.grad_norm > _EXPLODED_GRADIENT and not clipped:
        evidence = _("The gradient's norm reached {norm:.3g} at step {steps:,}.")
        evidence = evidence.format(norm=peak.grad_norm, steps=peak.env_steps)
    else:
        return None
    change = {"max_grad_norm": Settings.max_grad_norm, "learning_rate": _lower_rate(settings)}
    advice = _("Clip the gradients, and lower the learning rate.")
    return Diagnosis("exploding-gradients", _("The gradients exploded."), evidence, advice, change)


def _unstable(settings: Settings, updates: Sequence[Update]) -> Diagnosis | None:
    mean_kl = _mean_kl(updates)
    swings = _count_swings(_returns(updates), settings.reward_threshold)
    if mean_kl > _HIGH_KL:
        evidence = _("An update moved the policy by a KL of {kl:.3g} on average; healthy is below 0.1.")
    elif swings >= _SWINGS and mean_kl > _HIGH_KL / 4:
        evidence = _("Returns lost most of their gain {swings} times, at a mean KL of {kl:.3g}.")
    else:
        return None
    summary, advice = _("The updates are too large, so learning is unstable."), _("Lower the learning rate.")
    change = {"learning_rate": _lower_rate(settings)}
    return Diagnosis("unstable-updates", summary, evidence.format(kl=mean_kl, swings=swings), advice, change)


def _count_swings(returns: Sequence[float], threshold: float) -> int:
    """How often returns got a tenth of the way to the threshold, and then fell most of the way back."""
    swings, start, peak = 0, min(returns, default=0.0), -math.inf
    for current in returns:
        peak = max(peak, current)
        if peak - start > (threshold - start) / 10 and peak - current > _SWING_FALL * (peak - start):
            swings, peak = swings + 1, current
    return swings


def _collapsed(settings: Settings, setup: Setup, updates: Sequence[Update]) -> Diagnosis | None:
    if setup.discrete:
        floor = _COLLAPSED_SHARE * math.log(setup.action_size)
    else:
        floor = setup.action_size * (_UNIT_NORMAL_ENTROPY + math.log(_COLLAPSED_STD))
    early = itertools.islice(updates, math.ceil(len(updates) / 2))
    first = next((update for update in early if update.entropy < floor), None)
    if first is None:
        return None
    evidence = _("Entropy was down to {entropy:.2f} by step {steps:,}; below {floor:.2f}, actions hardly vary.")
    change: dict[str, object] = {"entropy_coef": max(0.01, 2 * settings.entropy_coef)}
    if not setup.discrete:
        change["log_std_init"] = max(0.0, settings.log_std_init)
    return Diagnosis(
        "entropy-collapse",
        _("The policy stopped exploring early."),
        evidence.format(entropy=first.entropy, steps=first.env_steps, floor=floor),
        _("Add more action noise."),
        change,
    )


def _flat(settings: Settings, updates: Sequence[Update]) -> Diagnosis | None:
    returns = _returns(updates)
    if len(returns) < _FEWEST_FOR_A_TREND:
        return None
    quarter = len(returns) // 4
    first, last = statistics.fmean(returns[:quarter]), statistics.fmean(returns[-quarter:])
    best = max(statistics.fmean(returns[start : start + quarter]) for start in range(len(returns) - quarter + 1))
    if best - first > min(_FLAT_GAIN * abs(first), _FLAT_SHARE_OF_THE_WAY * abs(settings.reward_threshold - first)):
        return None
    evidence = _("Training episodes earned {first:,.1f} in the first quarter of the run and {last:,.1f} in the last.")
    change: dict[str, object] = {"hidden_sizes": [max(32, min(1024, 2 * width)) for width in settings.hidden_sizes]}
    if _mean_kl(updates) < _LOW_KL and settings.learning_rate < Settings.learning_rate:
        change = {"learning_rate": min(Settings.learning_rate, max(3e-3, 10 * settings.learning_rate))}
    advice = _("Use a higher learning rate or a larger network.")
    return Diagnosis(
        "flat-returns", _("The returns stayed flat."), evidence.format(first=first, last=last), advice, change
    )


def _mean_kl(updates: Sequence[Update]) -> float:
    # One wild update can wreck a policy and leave later ones nothing to move, which a median would hide.
    return statistics.fmean([update.approx_kl for update in updates if math.isfinite(update.approx_kl)] or [0.0])


def _returns(updates: Sequence[Update]) -> list[float]:
    return [update.episode_return for update in updates if update.episode_return is not None]


def _lower_rate(settings: Settings) -> float:
    return min(settings.learning_rate / 3, 3e-3)
