"""Gather the facts, side by side, so that the whole takes little longer than importing torch."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from rlsetup import background, process
from rlsetup.diagnosis import binaries, experiments, inventory, steps, survey
from rlsetup.diagnosis.dlls import analysis
from rlsetup.diagnosis.facts import Facts, Survey
from rlsetup.diagnosis.trials import Prober
from rlsetup.machine.detection import detect
from rlsetup.machine.model import Machine
from rlsetup.target import packages
from rlsetup.target.interpreter import Target


def gather(
    target: Target, machine: Machine | None, patience: float, on_survey: Callable[[Survey, Machine], None]
) -> Facts:
    """`on_survey` gets the quick facts while the probes are still running."""
    installed = packages.installed(target)
    with _prober(target, patience) as prober:
        learning = background.start(lambda: prober.run(steps.worth_trying(steps.LEARNING, installed)))
        detection = background.start(lambda: machine or detect(target))
        around = survey.take(target, Path.cwd())
        simulation = background.start(lambda: prober.run(steps.worth_trying(steps.SIMULATION, installed)))
        machine = background.result(detection)
        on_survey(around, machine)
        trials = experiments.with_suspects_tested(prober, background.result(simulation), around.variables)
        backends = experiments.other_backends(prober, trials, around)
        trials |= experiments.window(prober, trials, around)
        mismatch, lost = binaries.extension_mismatch(around), tuple(analysis.lost_libraries(target))
        unmet, locked = tuple(inventory.unmet(target, machine)), inventory.locked(target.prefix)
        trials |= experiments.with_suspects_tested(prober, background.result(learning), around.variables)
        cards = experiments.other_cards(prober, trials)
    analyses = mismatch | dict(binaries.analyse(around, trials))
    return Facts(around, machine, trials, backends, analyses, lost, cards, unmet, locked)


@contextlib.contextmanager
def _prober(target: Target, patience: float) -> Iterator[Prober]:
    with tempfile.TemporaryDirectory(prefix="rlsetup-", ignore_cleanup_errors=True) as scratch:
        prober = Prober(target, Path(scratch), patience)
        try:
            yield prober
        except BaseException:
            # A rollback may follow, and a probe would hold the files that it has to move.
            prober.stopped.set()
            process.end_all()
            raise
