"""How many seeds pass: `python -m benchmarks.seeds [ROW ...] [--seeds N]`. Exits with 1 unless all do."""

from __future__ import annotations

import argparse
import functools
import math
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from rlsetup.environment import interpreter
from rlsetup.environment.location import Location, named
from rlsetup.training import smoke
from rlsetup.training.gpu import Doctor
from rlsetup.training.model import TrainOptions
from rlsetup.training.settings import diagnose
from tests.lab.hosts import Host

SEEDS_FOR_A_PROCESS = 25  # Their settings must fit on one Windows command line.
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


def sweep(python, request, seeds):
    target = interpreter.describe(Location(python))
    requests = [replace(request, seed=seed) for seed in seeds]
    results = smoke.train_together(target, requests, Doctor(tuple))
    if unfinished := next((result.failure for result in results if not result.progress.ending), None):
        sys.exit(str(unfinished))
    return results


def diagnoses(result):
    """What the run's metrics would be diagnosed with. A healthy run has none."""
    progress = result.progress
    return [found.id for found in diagnose(progress.settings, progress.setup, progress.updates)]


def _show(row, results, budget):
    steps = [result.progress.updates[-1].env_steps for result in results]
    print(
        f"{row:<22}{sum(result.passed for result in results):>3} of {len(results):<4}",
        f"steps: median {statistics.median(steps):>7,.0f}, worst {max(steps):>7,} of {budget:>7,}",
        f"  median {statistics.median(result.seconds for result in results):.1f} s",
        flush=True,
    )
    for result in results:
        if diagnoses(result) or result.failure:
            ending = f"FAILED: {result.failure.reason}" if result.failure else "passed"
            print(f"    seed {result.progress.settings.seed}: {ending}", *diagnoses(result))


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
        size = min(SEEDS_FOR_A_PROCESS, math.ceil(count / options.workers))
        shares = [range(first, min(first + size, count)) for first in range(0, count, size)]
        with ThreadPoolExecutor(options.workers) as pool:
            runs = [run for share in pool.map(functools.partial(sweep, python, request), shares) for run in share]
        _show(row, runs, request.settings().max_steps)
        all_passed &= all(run.passed for run in runs)
    return 0 if all_passed else 1


if __name__ == "__main__":
    sys.exit(main())
