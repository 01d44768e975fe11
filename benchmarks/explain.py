"""Time and peak memory of `rlsetup explain`, from an ordinary log to the limit: `python -m benchmarks.explain [MB]`.

The peers are `rlsetup --version` for the ordinary log, and for large ones a Python loop that only reads the lines and
looks for one word. Each large log has its error in the middle, and must still be explained. `rlsetup run` is timed
beside a bare `python`.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

MEGABYTE = 1_000_000
ORDINARY = Path(__file__).parents[1] / "tests" / "explain" / "logs" / "27.txt"
ERROR = " RuntimeError: CUDA error: no kernel image is available for execution on the device "
RLSETUP = (sys.executable, "-m", "rlsetup")
PEER = (sys.executable, "-c", "import sys; sum('Error' in line for line in open(sys.argv[1], encoding=sys.argv[2]))")


def progress(noise: random.Random) -> str:
    return f"update {noise.randrange(10**6)}  return {noise.random() * 1000:.2f}  value loss {noise.random():.5f}\n"


SHAPES: dict[str, tuple[Callable[[random.Random], str], str]] = {
    "training log": (progress, "utf-8"),
    "coloured, UTF-16": (lambda noise: f"\x1b[32m回合\x1b[0m {progress(noise)}", "utf-16"),
    "one endless line": (lambda noise: noise.randbytes(24).hex(), "utf-8"),
    "one warning, repeated": (
        lambda noise: f"a.py:{noise.randrange(99)}: UserWarning: Using a target size (1)\n",
        "utf-8",
    ),
}


def measure(*argv: str | Path) -> tuple[float, float, str]:
    """Seconds, peak megabytes, and stdout."""
    peak, start, quiet = 0, time.perf_counter(), subprocess.DEVNULL
    with tempfile.TemporaryFile() as output, psutil.Popen(argv, stdout=output, stdin=quiet, stderr=quiet) as child:
        while child.poll() is None:
            with contextlib.suppress(psutil.Error):
                # On Windows a venv's python.exe is only a launcher for the real one.
                family = [child, *child.children()] if sys.platform == "win32" else [child]
                peak = max(peak, *(member.memory_info().rss for member in family))
            time.sleep(0.005)
        seconds = time.perf_counter() - start
        output.seek(0)
        return seconds, peak / MEGABYTE, output.read().decode()


def write(path: Path, shape: str, megabytes: int) -> None:
    line, encoding = SHAPES[shape]
    noise = random.Random(0)
    block = "".join(line(noise) for _ in range(2000))
    blocks = megabytes * MEGABYTE // len(block.encode(encoding)) - 1
    with path.open("w", encoding=encoding, newline="") as file:
        for number in range(blocks):
            file.write(block + (ERROR if number == blocks // 2 else ""))


def ordinary(runs: int) -> None:
    ours, floor = (
        statistics.median(measure(*RLSETUP, *arguments)[0] for _ in range(runs))
        for arguments in (("explain", str(ORDINARY)), ("--version",))
    )
    print(f"ordinary log: {ours:.2f} s (target 0.5 s); rlsetup --version: {floor:.2f} s; ratio {ours / floor:.1f}\n")


def running(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "empty.py")).touch()
        commands = ((*RLSETUP, "run", "--python", sys.executable, script), (sys.executable, script))
        times = zip(*([measure(*argv)[0] for argv in commands] for _ in range(runs)), strict=True)
        ours, bare = map(statistics.median, times)
    print(f"run: {ours:.2f} s; python alone: {bare:.2f} s; added {ours - bare:.2f} s (target 0.3 s)\n")


def large(path: Path, shape: str, megabytes: int) -> None:
    write(path, shape, megabytes)
    seconds, memory, reply = measure(*RLSETUP, "explain", path, "--json")
    peer = measure(*PEER, path, SHAPES[shape][1])[0]
    found = "no-kernel-image" in (match["id"] for match in json.loads(reply)["matches"])
    print(f"{shape:22} {megabytes:4} {seconds:8.2f} {memory:8.0f} {peer:7.2f} {seconds / peer:6.1f}  {found}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", nargs="?", type=int, default=200, help="the largest log (default: 200)")
    parser.add_argument("--runs", type=int, default=9, help="runs on the ordinary log (default: 9)")
    options = parser.parse_args()
    ordinary(options.runs)
    running(options.runs)
    print(f"{'log':22} {'MB':>4} {'seconds':>8} {'peak MB':>8} {'peer s':>7} {'ratio':>6}  explained")
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            for megabytes in sorted({max(1, options.megabytes // share) for share in (4, 2, 1)}):
                large(Path(folder, "log.txt"), shape, megabytes)


if __name__ == "__main__":
    main()
