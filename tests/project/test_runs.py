"""A generated project never loses an agent, and judges each task by its own threshold."""

import re
import shutil
from pathlib import Path

import pytest

from tests.lab.hosts import CHINESE
from tests.lab.snapshots import snapshot

pytestmark = pytest.mark.slow

# Saved by the template whose checkpoints have format 1: 512 steps of Hopper, with the pendulum's threshold of 950.
RELEASED_RUN = Path(__file__).with_name("released-run")


@pytest.fixture
def project(native, cli):
    cli("new", "mine").succeeded()
    return native.folder / "mine"


@pytest.fixture
def train(native, project):
    def run(*flags, **settings):
        assignments = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
        return native.run(native.stack().python, "train.py", *flags, *assignments, cwd=project)

    return run


def test_a_resume_that_does_not_continue_the_run_leaves_it_alone(train, project):
    train(task="CartPole-v1", max_steps=1024)
    before = snapshot(project / "runs/001")
    assert {"checkpoint.pt", "best.pt"} <= before.keys()

    assert "learning_rate changed" in train("--resume", "001", learning_rate=1e6, max_steps=1536).out
    assert "task changed" in train("--resume", "001", task="CartPole-v0", max_steps=1536).out
    layers = project / "models/networks.py"
    layers.write_text(layers.read_text().replace("nn.Tanh", "nn.ReLU"))
    assert "models/networks.py changed" in train("--resume", "001", max_steps=1536).out

    assert snapshot(project / "runs/001") == before
    assert sorted(path.name for path in project.glob("runs/*")) == ["001", "002", "003", "004"]


def test_a_released_run_resumes_with_its_agent_kept_and_its_tasks_own_mark(train, project):
    run = shutil.copytree(RELEASED_RUN, project / "runs/001")
    resumed = train("--resume", max_steps=1024)
    assert "Resuming from step 512" in resumed.out and "in runs/001" in resumed.out
    assert (resumed.status, "Did not reach the reward threshold of 3800" in resumed.out) == (1, True)
    assert (run / "step-512.pt").read_bytes() == (RELEASED_RUN / "checkpoint.pt").read_bytes()
    assert len((run / "metrics.csv").read_text().splitlines()) == 3


def test_a_task_without_a_mark_succeeds_by_finishing(train):
    assert "has no reward threshold" in train(task="Pendulum", max_steps=512).succeeded().out


def test_an_error_in_the_users_task_keeps_its_traceback(train, project):
    task = project / "envs/point_mass.py"
    task.write_text(task.read_text() + "\nPointMass.reset = lambda self, **options: int('my mistake')\n")
    failed = train(task="PointMass")
    assert (failed.status, "usage:" in failed.err) == (1, False)
    assert "Traceback" in failed.err and "point_mass.py" in failed.err and "my mistake" in failed.err


def test_an_experiment_from_its_own_mujoco_task_to_a_plot_and_a_film(host):
    project = host.folder / CHINESE
    host.rlsetup("new", project).succeeded()

    def train(*flags):
        return host.run(host.stack().python, "train.py", *flags, cwd=project)

    trained = train("--set", "task=Puck", "--set", "eval_every=4096", "--seeds", 1, 2, "--name", "slide").succeeded()
    assert all(words in trained.out for words in ("general.yaml", "steps/s", " left", "over 2 seeds"))
    assert "seed: 2" in (project / "runs/slide-seed2/settings.yaml").read_text()
    assert "mujoco 4" in (project / "runs/slide-seed2/versions.txt").read_text()
    assert float(re.search(r"return (\S+) \+/- ", train("--eval", "slide-seed1").out)[1]) > 80
    train("--record", "slide-seed1").succeeded()
    assert {path.suffix for path in project.glob("runs/**/*.*")} >= {".png", ".gif"}


def test_a_walker_gets_its_own_config_and_a_name_is_never_reused(train, project):
    assert "locomotion.yaml" in train("--name", "hop", task="Hopper-v4", max_steps=1).succeeded().out
    assert "exists already" in train("--name", "hop").err
    assert train("--name", "../out").status == 2 and [path.name for path in project.glob("runs/*")] == ["hop"]


def test_a_failure_is_diagnosed(train):
    failed = train(learning_rate=1e6, max_grad_norm=0, max_steps=2048)
    assert (failed.status, "--set learning_rate=0.003" in failed.out) == (1, True), failed


def test_without_a_display_watch_points_to_record(linux, project):
    shown = linux.run(linux.stack().python, "train.py", "--watch", cwd=project, env={"DISPLAY": None})
    assert "--record" in shown.err.splitlines()[-1]


FAR_AWAY = """
from pathlib import Path
from utils import replay
_, env, _ = replay._restore(Path("runs/001/best.pt"), "rgb_array")
env.reset()
env.render()
task = env.unwrapped
task.set_state(task.data.qpos + [8, 0, 0, 0, 0, 0], task.data.qvel)
frame = env.render().astype(int)
print((frame[..., 0] > frame[..., 2] + 40).mean())
"""


def test_the_camera_follows_a_walker(linux, train, project):
    train(task="Hopper-v4", max_steps=1).succeeded()
    brown = linux.run(linux.stack().python, "-c", FAR_AWAY, cwd=project, env={"MUJOCO_GL": "egl"}).succeeded().out
    assert float(brown) > 0.005


@pytest.mark.parametrize(("rate", "advice"), [(1e-7, "--set learning_rate="), (1.5e-3, "--set hidden_sizes=")])
def test_a_higher_rate_is_advised_only_if_the_policy_hardly_moves(train, rate, advice):
    assert advice in train(task="Ant", max_steps=20_000, learning_rate=rate, eval_every=10**6).out
