"""A verified install beside an expert by hand, from the same warm cache: `python -m benchmarks.first_run [--wine]`.

The expert runs `uv venv` and `uv pip install`, and then Stable-Baselines3, tuned to the same reward threshold.
On Linux without a display, rlsetup also repairs the rendering; `xvfb-run` gives it one.
"""

import argparse
import contextlib
import functools
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.install import STACK, gather_wheels
from tests.lab import cache, wine
from tests.lab.environments import UV
from tests.lab.hosts import Host, WineHost
from tests.lab.index import no_sources

PEER = Path(__file__).with_name("peer_sb3.py")


def with_rlsetup(host, root, wheels):
    sources = {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels[0]}
    host.rlsetup("install", "--yes", "--cpu", "--env", root, env=sources).succeeded()


def by_hand(host, root, wheels):
    uv = host.tool_python().with_name("uv.exe") if isinstance(host, WineHost) else UV
    host.run(uv, "venv", "--python", host.python(), root).succeeded()
    links = [word for folder in wheels for word in ("--find-links", folder)]
    host.run(uv, "pip", "install", "--python", root, "--no-index", *links, *STACK, "stable-baselines3").succeeded()
    assert host.run(root / ("Scripts/python.exe" if host.is_windows else "bin/python"), PEER, "fast", 0).json["passed"]


def gather_peer(host, folder):
    platform = ["--platform", "win_amd64", "--python-version", "3.11"] if isinstance(host, WineHost) else []
    download = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder, *platform]
    cache.install([*download, "stable-baselines3", "pandas", "tzdata"])


def compare(host, runs):
    wheels = [
        cache.made_once(f"benchmark-wheels-{host.name}", functools.partial(gather_wheels, kind=type(host)))
        / "bundle/wheels",
        cache.made_once(f"peer-{host.name}", functools.partial(gather_peer, host)),
    ]
    host.variables |= no_sources(host.folder / "uv")
    times = {with_rlsetup: [], by_hand: []}
    for _run in range(1 + runs):  # The first warms the caches.
        for install, taken in times.items():
            if hasattr(os, "sync"):
                os.sync()  # Or this run would pay for writing out the files of the one before.
            start = time.perf_counter()
            install(host, host.folder / "env", wheels)
            taken.append(time.perf_counter() - start)
            print(f"{install.__name__:<13} {taken[-1]:5.1f} s", flush=True)
            shutil.rmtree(host.folder / "env")
    ours, theirs = (statistics.median(taken[1:]) for taken in times.values())
    print(f"cold: {times[with_rlsetup][0] / times[by_hand][0]:.2f}x")
    print(f"median: {ours:.1f} s against {theirs:.1f} s, {ours / theirs:.2f}x (goal 1.25x)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--wine", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, wine.running() if options.wine else contextlib.nullcontext():
        compare((WineHost if options.wine else Host)(Path(folder)), options.runs)


if __name__ == "__main__":
    main()
