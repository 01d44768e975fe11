"""What the start-up hook adds to every start of Python: `python -m benchmarks.hook [RUNS]`.

The peer is the same venv with no hook, started in turn with it. The hook has one setting of each kind.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import tempfile
import time
import venv
from pathlib import Path

from rlsetup.environment import interpreter, location, startup_hook

LIMIT_MILLISECONDS = 5


def milliseconds_to_start(python: Path) -> float:
    start = time.perf_counter()
    subprocess.run([python, "-c", "pass"], check=True)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=200)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder)
        target = interpreter.describe(location.named(folder))
        settings = startup_hook.Settings().overriding("MUJOCO_GL", "glfw", current="egl")
        if target.os == "windows":
            settings = settings.searching(target.scripts)
        content = startup_hook.render(settings.preloading(target.scripts / "opengl32.dll"), target.prefix)
        plain, hooked = [], []
        for _run in range(runs):
            plain.append(milliseconds_to_start(target.python))
            startup_hook.hook_path(target).write_bytes(content)
            hooked.append(milliseconds_to_start(target.python))
            startup_hook.hook_path(target).unlink()
    without, with_hook = statistics.median(plain), statistics.median(hooked)
    print(f"Python {target.version} on {target.os}, median of {runs} starts")
    print(f"without the hook  {without:6.1f} ms")
    print(f"with the hook     {with_hook:6.1f} ms  ({with_hook / without:.2f}x)")
    print(f"added             {with_hook - without:6.1f} ms  (limit: {LIMIT_MILLISECONDS} ms)")


if __name__ == "__main__":
    main()
