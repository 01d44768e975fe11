"""From the command to a project's plan, with a warm cache: `python -m benchmarks.project [--runs N] [PATH ...]`.

Beside it, uv resolves the plan's finished requirements, which is the least that any tool would have to do.
Without a path, three projects are written: an old script, a long freeze, and 10,000 files.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.lab.environments import UV
from tests.lab.projects import write

LIMIT_SECONDS = 5
_SCRIPT = "import gym, numpy, torch\nenv = gym.make('HalfCheetah-v2')\nobs, reward, done, info = env.step(0)\n"
_FREEZE = """
    absl-py==1.4.0 box2d-py==2.3.5 certifi==2022.12.7 cloudpickle==2.2.1 cycler==0.11.0 grpcio==1.51.3 gym==0.21.0
    imageio==2.26.0 kiwisolver==1.4.4 markdown==3.4.1 matplotlib==3.7.1 mujoco-py==2.1.2.14 numpy==1.23.5 pandas==1.5.3
    nvidia-cudnn-cu11==8.5.0.96 pillow==9.4.0 protobuf==3.20.3 pyyaml==6.0 requests==2.28.2 scipy==1.10.1 six==1.16.0
    stable-baselines3==1.7.0 tensorboard==2.12.0 torch==1.13.1 tqdm==4.65.0 triton==2.0.0 werkzeug==2.2.3"""
_MODULE = "import numpy\n" + "def advantage(rewards, values):\n    return numpy.cumsum(rewards) - values\n" * 20
PROJECTS = {
    "script": {"main.py": _SCRIPT},
    "freeze": {"main.py": _SCRIPT, "requirements.txt": "\n".join(_FREEZE.split())},
    "10,000 files": {"main.py": _SCRIPT, **{f"lib{number % 100}/m{number}.py": _MODULE for number in range(10_000)}},
}


def timed(argv: list[str | Path], given: str = "") -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(argv, input=given, capture_output=True, text=True)
    return time.perf_counter() - start, done.stdout if done.returncode == 0 else ""


def measure(project: Path, machine: Path, runs: int) -> tuple[float, float]:
    ours = [
        sys.executable,
        "-m",
        "rlsetup",
        "install",
        "--project",
        project,
        "--dry-run",
        "--json",
        "--machine",
        machine,
    ]
    plan = json.loads(timed(ours)[1] or sys.exit(f"There is no plan for {project}."))["plan"]
    peer = [UV, "pip", "compile", "-", "--python-platform=windows", f"--python-version={plan['python']}", "--no-build"]
    peer += ["--python", sys.executable]
    # uv can't resolve the releases without a wheel unaided, so it is spared those.
    unbuilt = " ".join(plan["reasons"]).rpartition("no compiler:")[2]
    pins = [f"{name}=={version.partition('+')[0]}" for name, version in plan["packages"].items()]
    given = "\n".join(pin for pin in pins if pin.replace("==", " ") not in unbuilt)
    timed(peer, given)
    rounds = [(timed(ours)[0], timed(peer, given)[0]) for _ in range(runs)]
    return statistics.median(one for one, _ in rounds), statistics.median(other for _, other in rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("paths", nargs="*", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        machine = Path(folder, "pc.json")
        machine.write_text(json.dumps({"os": "windows", "arch": "x86_64", "python": "3.11", "gpus": []}))
        print(f"Medians of {arguments.runs} runs; the limit is {LIMIT_SECONDS} s")
        for project in arguments.paths or [write(Path(folder, name), files) for name, files in PROJECTS.items()]:
            print(
                "{:<30} plan {:5.2f} s   uv alone {:5.2f} s".format(
                    project.name, *measure(project, machine, arguments.runs)
                )
            )


if __name__ == "__main__":
    main()
