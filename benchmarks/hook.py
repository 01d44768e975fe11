"""What the start-up hook adds to every start of Python: `python -m benchmarks.hook [RUNS]`.

The peer is the same venv with no hook, started in turn with it. The hook has one setting of each kind.
"""

from __future__ import annotations

import argparse
import compileall
import statistics
import subprocess
import tempfile
import time
import venv
import zipfile
from pathlib import Path

from rlsetup.components.bridges import BRIDGES
from rlsetup.environment import interpreter, location, startup_hook
from rlsetup.indexes import urls
from rlsetup.indexes.settings import Sources
from rlsetup.installer import generated
from rlsetup.model.project import ProjectSpec

LIMIT_MILLISECONDS = 5


def milliseconds_to_start(python: Path) -> float:
    start = time.perf_counter()
    subprocess.run([python, "-c", "pass"], check=True)
    return 1000 * (time.perf_counter() - start)


def _bridges_line(site_packages: Path) -> bytes:
    """Install the bridges, and return the .pth line that starts them."""
    [wheel] = generated.wheels(ProjectSpec(bridges=tuple(BRIDGES)), Sources(site_packages.parent))
    with zipfile.ZipFile(urls.local_path(wheel.url)) as archive:
        archive.extractall(site_packages, [name for name in archive.namelist() if name.endswith(".py")])
        compileall.compile_dir(site_packages, quiet=1)
        return archive.read("rlsetup-bridges.pth")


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
        hooks = {"the hook": content, "every bridge": _bridges_line(target.site_packages)}
        times: dict[str, list[float]] = {name: [] for name in ("nothing", *hooks)}
        for _run in range(runs):
            for name, measured in times.items():
                startup_hook.hook_path(target).write_bytes(hooks.get(name, b""))
                measured.append(milliseconds_to_start(target.python))
    without = statistics.median(times.pop("nothing"))
    print(f"Python {target.version} on {target.os} starts in {without:.1f} ms, median of {runs}")
    for name, measured in times.items():
        print(f"{name:<13} adds {statistics.median(measured) - without:4.1f} ms  (limit: {LIMIT_MILLISECONDS} ms)")


if __name__ == "__main__":
    main()
