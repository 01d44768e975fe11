"""A project for each obstacle, installed from the real index and then run with plain Python."""

import pytest

from tests.lab.environments import Environment
from tests.lab.hosts import CHINESE
from tests.lab.projects import write

OLD_LOOP = """
env.seed(0)
env.reset()
for _ in range(20):
    observation, reward, done, info = env.step(env.action_space.sample())
    if done:
        env.reset()
print("shape", observation.shape)
"""
TRAINS = """
import torch
weights = torch.zeros(observation.size, requires_grad=True)
optimiser = torch.optim.Adam([weights])
(weights * torch.as_tensor(observation).float()).sum().backward()
optimiser.step()
print("torch", torch.__version__, bool(weights.abs().sum()))
"""
WALKERS = """
import os
os.environ["MUJOCO_GL"] = "egl"
import gym, importlib.util
for task in ("Hopper-v2", "Walker2d-v3", "InvertedPendulum-v2", "Humanoid-v2", "Reacher-v2", "Swimmer-v2"):
    gym.make(task).reset()
ant = gym.make("Ant-v2")
ant.reset()
print("contacts", any(ant.step([0] * 8)[0][27:].any() for _ in range(50)))
env = gym.make("HalfCheetah-v2")
env.render()
print("frame", env.render("rgb_array").std() > 10, "mujoco_py", importlib.util.find_spec("mujoco_py"))
"""
WORKERS = """
import multiprocessing
multiprocessing.set_start_method("fork")
if __name__ == "__main__":
    with multiprocessing.Pool(2) as pool:
        print("训练，", pool.map(abs, [-1, -2]))
"""
FREEZE = "box2d-py==2.3.5\r\ngym==0.21.0\r\nnvidia-cudnn-cu11==8.5.0.96\r\nuvloop==0.17.0\r\ntensorflow==1.14.0\r\n"

PROJECTS = {
    "mujoco-py-tasks-a-linux-renderer-and-an-old-torch": (
        {"README.md": "Tested with PyTorch 1.2 and Python 3.7.", "main.py": WALKERS + OLD_LOOP + TRAINS},
        ["contacts True", "frame True mujoco_py None", "shape (17,)", "torch 1.7.1+cpu True", "returns can differ"],
    ),
    "a-freeze-with-gym-0.21-and-box2d-py": (
        {
            "requirements.txt": FREEZE.encode("utf-16"),
            "main.py": "import gym\nenv = gym.make('LunarLander-v2')" + OLD_LOOP + "print(gym.__version__)",
        },
        ["shape (8,)", "0.21.0"],
    ),
    "atari-py": (
        {"main.py": "import gym\nenv = gym.make('PongNoFrameskip-v4')\ngym.envs.atari.AtariEnv" + OLD_LOOP},
        ["shape (210, 160, 3)", "atari_py runs on ale-py"],
    ),
    "atari-without-its-games-and-a-renumbered-task": (
        {
            "environment.yml": "dependencies:\n- cudnn=8=0\n- pip:\n  - gym[atari,accept-rom-license]==0.23.1",
            "main.py": "import gym\nenv = gym.make('BreakoutDeterministic-v4')" + OLD_LOOP,
            "swing.py": "import gym\nenv = gym.make('Pendulum-v0')" + OLD_LOOP,
            "README.md": "python main.py",
        },
        ["shape (210, 160, 3)", "shape (3,)", "Pendulum-v0 runs as Pendulum-v1"],
    ),
    "fork-and-a-code-page": ({"main.py": WORKERS}, ["[1, 2]", "workers are spawned"]),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_it_runs_unedited(windows, name):
    files, expected = PROJECTS[name]
    repo = write(windows.folder / CHINESE, files)
    base = ("--env", repo / ".venv", "--python", windows.python("3.9"))
    reply = windows.rlsetup("install", "--project", repo, *base, "--yes", "--json").succeeded().json
    assert reply["verified"] and not [one for one in reply["findings"] if one["id"] == "project-failed"]
    python = Environment(windows, repo / ".venv", "3.9").python
    runs = (windows.run(python, script, cwd=repo, env={"PYTHONIOENCODING": None}) for script in repo.glob("*.py"))
    said = "".join(run.succeeded().text for run in runs)
    assert [text for text in expected if text not in said] == [], said


def test_an_installed_python_does_where_the_best_cannot_be_fetched(windows, index):
    index.add("pip", "26.0")
    repo = write(windows.folder / "repo", {"main.py": "", "environment.yml": "dependencies: [python=3.8]"})
    index.serve(windows)
    mirror = {"UV_PYTHON_INSTALL_MIRROR": f"{index.url}/pythons", "UV_PYTHON_INSTALL_DIR": windows.folder / "pythons"}
    reply = windows.rlsetup("install", "--project", repo, "--yes", "--json", env=mirror).succeeded().json
    assert reply["target"]["prefix"] == windows.path(repo / ".venv")
    assert [(one["wanted"], one["used"]) for one in reply["plan"]["substitutions"]] == [("python=3.8", "python==3.11")]
