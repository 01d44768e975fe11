"""A generated project never loses an agent, and judges each task by its own threshold."""

import shutil
from pathlib import Path

import pytest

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
    layers = project / "models/layers.py"
    layers.write_text(layers.read_text().replace("nn.Tanh", "nn.ReLU"))
    assert "models/layers.py changed" in train("--resume", "001", max_steps=1536).out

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
