"""A generated project on the walkers, beside Stable-Baselines3: `python -m benchmarks.locomotion [SEEDS [PLOT]]`.

Each run is a whole `python train.py`. The peer's steps all take about as long, so a part of its million is timed.
"""

import csv
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.lab.hosts import Host

PEER = Path(__file__).with_name("peer_locomotion.py")
PUBLISHED = {"HalfCheetah-v4": 5819, "Hopper-v4": 2609, "Walker2d-v4": 3589}
FIRST_SEED = 201  # The configs were tuned on lower ones.
PEERS_STEPS, MILLION = 10_240, 1_000_000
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
for _ in range(3000):
    observation, _, fell, cut, _ = env.step(agent.act_deterministically(observation[None])[0])
    observation = env.reset()[0] if fell or cut else observation
print(sum(seconds) / len(seconds))
"""
PLOT = "import json, sys; from utils import logger; logger.plot_seeds(json.load(sys.stdin), sys.argv[1])"


def measure(host, python, project, task, seeds):
    """Prints the task's row, and returns its learning curves."""
    ours, theirs, returns, curves = [], [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        name, start = f"{task}-{seed}", time.perf_counter()
        host.run(
            python, "train.py", "--set", f"task={task}", "--set", f"seed={seed}", "--name", name, cwd=project
        ).succeeded()
        ours.append(time.perf_counter() - start)
        theirs.append(MILLION * float(host.run(python, PEER, task, PEERS_STEPS).succeeded().out))
        rows = list(csv.DictReader((project / "runs" / name / "metrics.csv").read_text().splitlines()))
        returns.append(float(rows[-1]["greedy_return"]))
        curves.append([(int(row["env_steps"]), float(row["episode_return"])) for row in rows if row["episode_return"]])
        print(f"  seed {seed}: {returns[-1]:,.0f} in {ours[-1]:.0f} s; the peer {theirs[-1]:.0f} s", flush=True)
    floor = MILLION * float(host.run(python, "-c", FLOOR, f"runs/{name}/best.pt", cwd=project).succeeded().out)
    seconds, peers = statistics.fmean(ours), statistics.fmean(theirs)
    print(f"{task}: {statistics.fmean(returns):,.0f} +/- {statistics.pstdev(returns):,.0f} (best {PUBLISHED[task]:,})")
    print(f"  {seconds:.0f} s against {peers:.0f} s, {seconds / peers:.3f}x (goal 0.15x); MuJoCo alone {floor:.0f} s")
    return curves


def main(seeds=3, plot="locomotion.png"):
    with tempfile.TemporaryDirectory() as folder:
        host, project = Host(Path(folder)), Path(folder, "project")
        python = host.clone().install("stable-baselines3").install("pandas", dependencies=True).python
        host.rlsetup("new", project).succeeded()
        curves = {task: measure(host, python, project, task, int(seeds)) for task in PUBLISHED}
        host.run(python, "-c", PLOT, Path(plot).absolute(), cwd=project, input=json.dumps(curves)).succeeded()


if __name__ == "__main__":
    main(*sys.argv[1:])
