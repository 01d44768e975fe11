"""A generated project on the walkers, beside Stable-Baselines3: `python -m benchmarks.locomotion [TASK ...]`.

Each run is a whole `python train.py`. A shared computer's speed drifts, so the two take turns: every few seconds the
run is paused, and the peer makes one update. Its updates all take about as long, and are scaled to a million steps.
"""

import argparse
import csv
import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from tests.lab.hosts import Host

PEER = Path(__file__).with_name("peer_locomotion.py")
PUBLISHED = {"HalfCheetah-v4": 5819, "Hopper-v4": 2609, "Walker2d-v4": 3589}
SEEDS = (301, 302, 303)  # The configs were tuned on others.
TURN_SECONDS, MILLION = 10, 1_000_000
FLOOR = """
import sys, time, mujoco
from utils import replay
_, env, agent = replay._restore(replay.Path(sys.argv[1]))
observation, seconds, step = env.reset(seed=0)[0], [], mujoco.mj_step
def timed(*arguments, **options):
    start = time.perf_counter()
    step(*arguments, **options)
    seconds.append(time.perf_counter() - start)
mujoco.mj_step = timed
for _ in range(10_000):
    observation, _, fell, cut, _ = env.step(agent.act_deterministically(observation[None])[0])
    observation = env.reset()[0] if fell or cut else observation
print(sum(seconds) / len(seconds))
"""
ROW = "best agent {:,.0f}, last {:,.0f}; {:.0f} s against {:.0f} s, {:.3f}x; MuJoCo alone {:.0f} s"
PLOT = "import json, sys; from utils import logger; logger.plot_seeds(json.load(sys.stdin), sys.argv[1])"


def one_update(peer):
    peer.stdin.write(b"\n")
    peer.stdin.flush()
    return float(peer.stdout.readline())


def in_turns(run, peer):
    """The run's seconds, and the steps that the peer would have made in that time."""
    seconds = steps = 0.0
    while run.returncode is None:
        started = time.perf_counter()
        psutil.Process(run.pid).resume()
        try:
            run.communicate(timeout=TURN_SECONDS)
        except subprocess.TimeoutExpired:
            psutil.Process(run.pid).suspend()
        turn = time.perf_counter() - started
        seconds, steps = seconds + turn, steps + turn / one_update(peer)
    assert run.returncode == 0
    return seconds, steps


def measure(host, python, project, task, seeds):
    """Prints the task's row, and returns its learning curves."""
    figures, curves = [], []
    with host.start(python, PEER, task, stdin=subprocess.PIPE) as peer:
        one_update(peer)  # The first includes warming up.
        for seed in seeds:
            name, settings = f"{task}-{seed}", ("--set", f"task={task}", "--set", f"seed={seed}")
            seconds, steps = in_turns(host.start(python, "train.py", *settings, "--name", name, cwd=project), peer)
            best = re.search(r"return (\S+)", host.run(python, "train.py", "--eval", name, cwd=project).out)[1]
            rows = list(csv.DictReader((project / "runs" / name / "metrics.csv").read_text().splitlines()))
            floor = MILLION * float(host.run(python, "-c", FLOOR, f"runs/{name}/best.pt", cwd=project).out)
            peers = seconds * MILLION / steps
            figures.append((float(best), float(rows[-1]["greedy_return"]), seconds, peers, seconds / peers, floor))
            curves.append(
                [(int(row["env_steps"]), float(row["episode_return"])) for row in rows if row["episode_return"]]
            )
            print(f"  seed {seed}: {ROW.format(*figures[-1])}", flush=True)
    means = map(statistics.fmean, zip(*figures, strict=True))
    print(f"{task}: {ROW.format(*means)}; the goals are {PUBLISHED[task]:,} and 0.15x", flush=True)
    return curves


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(PUBLISHED), metavar="TASK")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--plot", type=Path, default=Path("locomotion.png"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        host, project = Host(Path(folder)), Path(folder, "project")
        python = host.clone().install("stable-baselines3").install("pandas", dependencies=True).python
        host.rlsetup("new", project).succeeded()
        curves = {task: measure(host, python, project, task, options.seeds) for task in options.tasks}
        host.run(python, "-c", PLOT, options.plot.absolute(), cwd=project, input=json.dumps(curves)).succeeded()


if __name__ == "__main__":
    main()
