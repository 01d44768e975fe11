"""How many seeds pass: `python -m benchmarks.seeds [ROW ...] [--seeds N]`. Exits with 1 unless all do."""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from rlsetup.environment.location import named
from rlsetup.system import child
from rlsetup.training import smoke, verdict
from rlsetup.training.model import Progress, TrainOptions
from rlsetup.training.settings import diagnose
from tests.lab.hosts import Host

ROWS = {
    "default": (TrainOptions(), 100),
    "torchrl": (TrainOptions(backend="torchrl"), 20),
    "double": (TrainOptions(task="InvertedDoublePendulum"), 20),
    "cartpole": (TrainOptions(task="CartPole"), 20),
    "guide": (TrainOptions(preset="guide"), 5),
}
EXTRA_ROWS = {
    "amp": (TrainOptions(changes={"amp": True}), 20),
    "torchrl-double": (TrainOptions(backend="torchrl", task="InvertedDoublePendulum"), 5),
    "torchrl-cartpole": (TrainOptions(backend="torchrl", task="CartPole"), 5),
    "guide-double": (TrainOptions(preset="guide", task="InvertedDoublePendulum"), 3),
    "guide-double-constant": (
        TrainOptions(preset="guide", task="InvertedDoublePendulum", changes={"lr_schedule": "constant"}),
        3,
    ),
}


@dataclass(frozen=True)
class Run:
    seed: int
    passed: bool
    steps: int
    seconds: float
    diagnoses: tuple[str, ...]
    """What the run's metrics would be diagnosed with. A healthy run has none."""


def sweep(python: Path, request: TrainOptions, seeds: Sequence[int]) -> list[Run]:
    asked = {"run": smoke.trainer_request(request), "seeds": list(seeds)}
    report = child.launch(python, "benchmarks.sweep", asked, deadline=None)
    if not report.outcome.ok:
        sys.exit(verdict.how_it_ended(report))
    return list(_runs(request, report))


def _runs(request: TrainOptions, report: child.Report) -> Iterator[Run]:
    progress = Progress(request.settings())
    for event in report.events:
        progress = smoke.advance(progress, event)
        if event["event"] == "run_ended":
            assert progress.setup is not None
            passed = not (verdict.judge_arithmetic(progress) or verdict.judge(progress, report))
            diagnoses = tuple(found.id for found in diagnose(progress.settings, progress.setup, progress.updates))
            yield Run(event["seed"], passed, progress.updates[-1].env_steps, event["seconds"], diagnoses)
            progress = Progress(request.settings())


def _show(row: str, runs: Sequence[Run], budget: int) -> None:
    steps = [run.steps for run in runs]
    print(
        f"{row:<22}{sum(run.passed for run in runs):>3} of {len(runs):<4}",
        f"steps: median {statistics.median(steps):>7,.0f}, worst {max(steps):>7,} of {budget:>7,}",
        f"  median {statistics.median(run.seconds for run in runs):.1f} s",
        flush=True,
    )
    for run in runs:
        if run.diagnoses or not run.passed:
            print(f"    seed {run.seed}: {'passed' if run.passed else 'FAILED'}", *run.diagnoses)


def main() -> int:
    rows = ROWS | EXTRA_ROWS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(rows)}; default: {', '.join(ROWS)}")
    parser.add_argument("--seeds", type=int, help="for each row, instead of its own number")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--python", help="default: the tests' shared stack")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(rows):
        parser.error(f"no such row: {', '.join(unknown)}")
    python = named(options.python).python if options.python else Host(Path(tempfile.gettempdir())).stack().python
    all_passed = True
    for row in options.rows or ROWS:
        request, count = replace(rows[row][0], device=options.device), options.seeds or rows[row][1]
        shares = filter(None, (range(worker, count, options.workers) for worker in range(options.workers)))
        with ThreadPoolExecutor(options.workers) as pool:
            futures = [pool.submit(sweep, python, request, seeds) for seeds in shares]
        runs = sorted((run for future in futures for run in future.result()), key=lambda run: run.seed)
        _show(row, runs, request.settings().max_steps)
        all_passed &= all(run.passed for run in runs)
    return 0 if all_passed else 1


if __name__ == "__main__":
    sys.exit(main())
