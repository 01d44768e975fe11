"""A verified install beside an expert by hand, from the same warm cache: `python -m benchmarks.first_run [RUNS]`.

The expert runs `uv venv` and `uv pip install`, and then Stable-Baselines3, tuned to the same reward threshold.
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.install import STACK, gather_wheels
from rlsetup.environment import location
from tests.lab import cache
from tests.lab.environments import UV
from tests.lab.hosts import Host
from tests.lab.index import no_sources

PEER = Path(__file__).with_name("peer_sb3.py")


def with_rlsetup(host, root, wheels):
    host.rlsetup(
        "install", "--yes", "--cpu", "--env", root, env={"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels[0]}
    ).succeeded()


def by_hand(host, root, wheels):
    host.run(UV, "venv", "--python", host.python(), root).succeeded()
    links = [word for folder in wheels for word in ("--find-links", folder)]
    host.run(UV, "pip", "install", "--python", root, "--no-index", *links, *STACK, "stable-baselines3").succeeded()
    assert host.run(location.interpreter_in(root), PEER, "fast", 0).json["passed"]


def gather_peer(folder):
    download = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder]
    cache.install([*download, "stable-baselines3", "pandas"])


def main(runs=3):
    wheels = [
        cache.made_once("benchmark-wheels", gather_wheels) / "bundle/wheels",
        cache.made_once("peer", gather_peer),
    ]
    times = {with_rlsetup: [], by_hand: []}
    with tempfile.TemporaryDirectory() as folder:
        host, root = Host(Path(folder)), Path(folder, "env")
        host.variables |= no_sources(Path(folder, "uv"))
        for _run in range(1 + runs):  # The first warms the caches.
            for install, taken in times.items():
                start = time.perf_counter()
                install(host, root, wheels)
                taken.append(time.perf_counter() - start)
                print(f"{install.__name__:<13} {taken[-1]:5.1f} s", flush=True)
                shutil.rmtree(root)
    ours, theirs = (statistics.median(taken[1:]) for taken in times.values())
    print(f"median: {ours:.1f} s against {theirs:.1f} s, {ours / theirs:.2f}x (goal 1.25x)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
