"""A smoke training as the user sees it: the learning curve while it runs, then the verdict and its proof."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence

from rich.console import Group, RenderableType

from rlsetup.cli.screen import Screen, safe
from rlsetup.cli.screens import curve
from rlsetup.environment.interpreter import Target
from rlsetup.model.findings import Finding
from rlsetup.system.language import _
from rlsetup.training.model import Failure, Progress, Result, Setup, TrainOptions
from rlsetup.training.settings import Diagnosis

_INDENT = 7
_CURVE_WIDTH = 72
_MEGABYTE = 1_000_000


class TrainingDisplay(contextlib.ExitStack):
    """Live progress, then the verdict. It is the training's `Observer`."""

    def __init__(self, screen: Screen, target: Target, request: TrainOptions) -> None:
        super().__init__()
        self._screen = screen
        self._pointer = ["--python", str(target.python)] if target.origin == "named" else []
        self._draw = self.enter_context((_redrawn if screen.live else _line_by_line)(screen, request))

    def progress(self, progress: Progress) -> None:
        self._draw(progress)

    def verdict(self, result: Result) -> None:
        self.close()
        _show_verdict(self._screen, result, self._pointer)
        if result.mean_return is not None and (result.request.watch or result.request.out):
            watching = _("Showing the agent; close its window to end.")
            self.enter_context(self._screen.working(watching if result.request.watch else _("Filming the agent...")))

    def finished(self, result: Result) -> None:
        self.close()
        _show_outputs(self._screen, result, self._pointer)


def _show_verdict(screen: Screen, result: Result, pointer: Sequence[str]) -> None:
    """`pointer` is what makes another command work on the same target."""
    if result.progress.updates:
        screen.say()
    if result.failure:
        _show_failure(screen, result.failure, pointer)
    else:
        verdict = _(
            "Passed: a mean return of {mean:,.1f} over 10 evaluation episodes, after {steps:,} steps ({seconds:.1f} s)."
        )
        verdict = verdict.format(mean=result.mean_return, steps=result.env_steps, seconds=result.seconds)
        screen.say(safe("[ ok ] ", "green"), safe(verdict, "bold"))
        for line in _proof(result):
            screen.say(line, indent=_INDENT)


def _show_outputs(screen: Screen, result: Result, pointer: Sequence[str]) -> None:
    if result.files:
        names = ", ".join(path.name for path in result.files)
        screen.say(_("In {folder}: {names}").format(folder=result.request.out, names=names), indent=_INDENT)
    for notice in result.notices:
        screen.say(safe("[warn] ", "yellow"), notice.message)
        _show_causes(screen, notice.findings, pointer)


@contextlib.contextmanager
def _line_by_line(screen: Screen, request: TrainOptions) -> Iterator[Callable[[Progress], None]]:
    shown: int | None = None

    def show(progress: Progress) -> None:
        nonlocal shown
        if progress.setup and shown != len(progress.updates):
            shown = len(progress.updates)
            screen.say(_status(progress) if shown else _heading(request, progress, progress.setup))

    screen.say(_loading(request))
    yield show


@contextlib.contextmanager
def _redrawn(screen: Screen, request: TrainOptions) -> Iterator[Callable[[Progress], None]]:
    from rich.live import Live
    from rich.spinner import Spinner

    latest = Progress(request.settings())
    spinner, running = Spinner("line"), True

    def remember(progress: Progress) -> None:
        nonlocal latest
        latest = progress

    def picture() -> RenderableType:
        spinner.update(text=safe(_("Training...") if latest.setup else _loading(request)))
        return Group(*_chart(screen, request, latest), *([spinner] if running else []))

    with Live(console=screen.console, get_renderable=picture, refresh_per_second=8, redirect_stdout=False):
        try:
            yield remember
        finally:
            running = False


def _chart(screen: Screen, request: TrainOptions, progress: Progress) -> Iterator[RenderableType]:
    if progress.setup:
        yield safe(_heading(request, progress, progress.setup))
    returns = [update.eval_return for update in progress.updates]
    if known := [value for value in returns if value is not None and math.isfinite(value)]:
        width, unicode = min(_CURVE_WIDTH, screen.console.width), screen.console.encoding.startswith("utf")
        unicode = unicode and not screen.console.legacy_windows
        yield safe(
            "\n".join(curve.draw(known, progress.settings.reward_threshold, width=width, unicode=unicode)), "cyan"
        )
        yield safe(_status(progress))


def _loading(request: TrainOptions) -> str:
    return _("Loading {library}...").format(library="TorchRL" if request.backend == "torchrl" else "PyTorch")


def _heading(request: TrainOptions, progress: Progress, setup: Setup) -> str:
    return _("PPO on {task} with {backend} on {device}, seed {seed}, reward threshold {threshold:,g}").format(
        task=setup.task,
        backend=request.backend,
        device=_device(setup),
        seed=progress.settings.seed,
        threshold=progress.settings.reward_threshold,
    )


def _device(setup: Setup) -> str:
    return f"{setup.device} ({setup.device_name})" if setup.device_name else setup.device


def _status(progress: Progress) -> str:
    update = progress.updates[-1]
    evaluated, noisy = (
        "-" if value is None else f"{value:,.1f}" for value in (update.eval_return, update.episode_return)
    )
    line = _("step {steps:>7,}   evaluation return {evaluated:>7}   in training {noisy:>7}   KL {kl:.3g}")
    return line.format(steps=update.env_steps, evaluated=evaluated, noisy=noisy, kl=round(update.approx_kl, 3))


def _proof(result: Result) -> Iterator[str]:
    progress = result.progress
    assert progress.setup and progress.ending
    where = _("Parameters, batches and gradients were on {device}; peak memory {megabytes:,.0f} MB.")
    yield where.format(device=_device(progress.setup), megabytes=progress.ending.peak_memory / _MEGABYTE)
    agreement = _("A forward and backward pass there matched float64 on the CPU to {difference:.0e}.")
    yield agreement.format(difference=progress.difference_from_cpu)
    if result.gpu_note:
        yield result.gpu_note


def _show_failure(screen: Screen, failure: Failure, pointer: Sequence[str]) -> None:
    blame = _("The stack is at fault.") if failure.fault == "stack" else _("The stack works; the learning is at fault.")
    screen.say(safe("[FAIL] ", "bold red"), safe(blame, "bold"))
    for line in filter(None, (failure.reason, failure.details)):
        screen.say(line, indent=_INDENT)
    _show_causes(screen, failure.findings, pointer)
    for diagnosis in failure.diagnoses:
        _show_diagnosis(screen, diagnosis)
    if failure.fault == "stack" and not failure.findings:
        screen.say(_("The doctor found no cause. To see all that it checked:"), indent=_INDENT)
        screen.command(["rlsetup", "doctor", "--verbose", *pointer], indent=_INDENT + 4)


def _show_causes(screen: Screen, findings: Sequence[Finding], pointer: Sequence[str]) -> None:
    if not findings:
        return
    from rlsetup.cli.screens import doctor  # It loads the whole catalogue, which a healthy run needn't wait for.

    screen.say()
    doctor.show(screen, findings)
    if any(finding.remedy for finding in findings):
        screen.say(_("To repair it (shows the plan and asks first):"), indent=_INDENT)
        screen.command(["rlsetup", "fix", *pointer], indent=_INDENT + 4)


def _show_diagnosis(screen: Screen, diagnosis: Diagnosis) -> None:
    screen.say()
    screen.say(safe(diagnosis.summary, "bold"), " ", diagnosis.evidence, indent=_INDENT)
    screen.say(diagnosis.advice, " ", _("For example, add:"), indent=_INDENT)
    words = [word for name, value in diagnosis.change.items() for word in ("--set", f"{name}={_as_typed(value)}")]
    screen.command(words, indent=_INDENT + 4)


def _as_typed(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return f"{value:.2g}" if isinstance(value, float) else str(value)
