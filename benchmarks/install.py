"""From nothing to the first import of the stack, beside venv and pip: `python -m benchmarks.install [RUNS]`.

Both start with an empty cache, and take the same wheels from one local folder that publishes no hashes.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from rlsetup.environment import location
from tests.lab import cache
from tests.lab.hosts import Host
from tests.lab.index import no_sources

FIRST_IMPORT = "import torch, torchrl, mujoco, gymnasium"
STACK = ["torch", "torchrl", "mujoco", "gymnasium", "glfw", "imageio", "tensorboard", "matplotlib", "pillow", "pyyaml"]


def with_rlsetup(host, root):
    host.rlsetup("install", "--yes", "--no-verify", "--cpu", "--env", root).succeeded()


def with_pip(host, root):
    host.run(host.python(), "-m", "venv", root).succeeded()
    host.run(location.interpreter_in(root), "-m", "pip", "install", *STACK).succeeded()


def gather_wheels(folder, kind=Host):
    folder.mkdir()
    kind(folder).rlsetup("bundle", "--yes", "--cpu", "--out", folder / "bundle").succeeded()


def measure(install, wheels):
    """Seconds until it is installed, and until the import has ended."""
    folder = Path(tempfile.mkdtemp())
    host = Host(folder)
    host.variables |= no_sources(folder / "uv") | {"PIP_CACHE_DIR": folder / "pip"}
    host.variables |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels.as_uri(), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    try:
        if hasattr(os, "sync"):
            os.sync()  # Or this run would pay for writing out the files of the one before.
        start = time.perf_counter()
        install(host, folder / "env")
        installed = time.perf_counter() - start
        host.run(location.interpreter_in(folder / "env"), "-c", FIRST_IMPORT).succeeded()
        return installed, time.perf_counter() - start
    finally:
        shutil.rmtree(folder)


def main(runs=5):
    wheels = cache.made_once(f"benchmark-wheels-{sys.platform}", gather_wheels) / "bundle" / "wheels"
    times = {with_rlsetup: [], with_pip: []}
    for _run in range(runs):
        for install, taken in times.items():
            taken.append(measure(install, wheels))
            print(
                f"{install.__name__:<13} installed {taken[-1][0]:5.1f} s   imported {taken[-1][1]:5.1f} s", flush=True
            )
    ours, theirs = (statistics.median(total for _installed, total in taken) for taken in times.values())
    print(f"median: {ours:.1f} s against {theirs:.1f} s, {ours / theirs:.2f}x (target: at most 0.4x)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
