"""The doctor against a bare import of what it checks: `python -m benchmarks.doctor [--runs N] [--python PATH]`."""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rlsetup.components import registry
from tests.lab.hosts import Host

FIRST_LINE_LIMIT_SECONDS = 0.5
RATIO_LIMIT = 1.2


def timed(argv: list[str | Path]) -> tuple[float, float]:
    """Seconds to the first line of output, and to the end."""
    start = time.perf_counter()
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as program:
        assert program.stdout is not None
        program.stdout.readline()
        first_line = time.perf_counter() - start
        said = program.stdout.read()
    if program.returncode:
        sys.exit(f"{argv[-1]} failed, so its time means nothing.\n{said.decode(errors='replace')}")
    return first_line, time.perf_counter() - start


def import_line(python: str | Path) -> str:
    """Of every package of a component that this Python has."""
    finding = "import importlib.util, sys; print(*filter(importlib.util.find_spec, sys.argv[1:]), sep=', ')"
    return "import " + subprocess.check_output([python, "-c", finding, *registry.MODULES], text=True).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--python", help="a healthy environment's interpreter; default: the tests' stack")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        python = arguments.python or Host(Path(folder)).stack().python
    doctor: list[str | Path] = [sys.executable, "-m", "rlsetup", "doctor", "--python", python]
    imports = import_line(python)
    timed(doctor)  # Writes the bytecode and fills the disk cache, for both.
    # In turns, so that a busy moment slows both alike.
    rounds = [(*timed(doctor), timed([python, "-c", imports])[1]) for _ in range(arguments.runs)]
    first_line, whole, bare = map(statistics.median, zip(*rounds, strict=True))
    print(f"Medians of {arguments.runs} runs")
    print(f"first line    {first_line:6.2f} s   (limit {FIRST_LINE_LIMIT_SECONDS} s)")
    print(f"whole doctor  {whole:6.2f} s")
    print(f"bare import   {bare:6.2f} s   ({imports})")
    print(f"ratio         {whole / bare:6.2f}     (limit {RATIO_LIMIT})")


if __name__ == "__main__":
    main()
