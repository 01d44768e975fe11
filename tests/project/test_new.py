"""`rlsetup new`, and the project that it makes."""

import ast
import csv
import errno
import sys
from pathlib import Path

import pytest

from rlsetup.training import new_project
from tests.lab.hosts import CHINESE

_TAUGHT = (
    *("models/networks.py", "algorithm/backend.py", "algorithm/trainer.py", "utils/logger.py"),
    *("envs/point_mass.py", "configs/default.yaml", "train.py", "README.md"),
)
_LIBRARIES = {"torch", "numpy", "gymnasium", "gym", "yaml", "PIL", "glfw", "mujoco", "matplotlib"}


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_the_project_has_the_layout_that_tutorials_teach(cli, tmp_path):
    reply = cli("new", "deep/mine", "--json").succeeded().json
    assert reply["files"] == listing(tmp_path / "deep" / "mine")
    assert set(_TAUGHT) <= set(reply["files"])


def test_the_project_imports_only_itself_and_the_stack():
    files = new_project.files()
    allowed = {name.partition("/")[0] for name in files} | _LIBRARIES | sys.stdlib_module_names
    for name, text in files.items():
        assert "rlsetup" not in text, name
        for node in ast.walk(ast.parse(text if name.endswith(".py") else "", feature_version=(3, 8))):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0 and node.module.partition(".")[0] in allowed, name
            elif isinstance(node, ast.Import):
                assert {alias.name.partition(".")[0] for alias in node.names} <= allowed, name


@pytest.mark.parametrize("mine", ["mine", "mine/utils", "mine/utils/logger.py", "mine/README.md"])
def test_a_file_in_the_way_stops_everything(cli, tmp_path, mine):
    (tmp_path / mine).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / mine).write_text("mine")
    run = cli("new", "mine")
    assert run.status == 2 and str(Path(mine)) in run.err
    assert (listing(tmp_path), (tmp_path / mine).read_text()) == ([mine], "mine")


def test_other_files_may_be_there(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / ".gitignore").write_text("mine")
    assert "train.py" in cli("new", ".").succeeded().out
    assert (tmp_path / "notes.txt").read_text() == (tmp_path / ".gitignore").read_text() == "mine"


def test_a_failure_half_way_leaves_nothing(cli, tmp_path, monkeypatch):
    real_open = Path.open

    def full_disk(path, mode="r", *arguments, **options):
        if mode == "x" and path.name == "logger.py":
            raise OSError(errno.ENOSPC, "No space left", str(path))
        return real_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", full_disk)
    run = cli("new", "deep/mine")
    assert run.status == 1 and "disk filled up" in run.err
    assert not (tmp_path / "deep").exists()


@pytest.mark.slow
def test_it_trains_to_the_reward_threshold_in_a_folder_with_spaces_and_chinese(host):
    project = host.folder / CHINESE
    host.rlsetup("new", project).succeeded()
    run = host.run(host.stack().python, "train.py", cwd=project).succeeded()
    assert "Reached the reward threshold of 950" in run.out
    saved = listing(project / "runs" / "001")
    assert [name.partition(".")[0] for name in saved] == [
        "best",
        "checkpoint",
        "events",
        "metrics",
        "settings",
        "versions",
    ]


@pytest.mark.slow
def test_it_learns_its_own_task_across_a_resume(native):
    native.rlsetup("new", "mine").succeeded()
    train = (native.stack().python, native.folder / "mine" / "train.py")
    first = native.run(*train, "--set", "task=PointMass", "--set", "target_return=80", "--set", "max_steps=512")
    assert first.status == 1 and "Did not reach" in first.out
    assert "Resuming from step 512" in native.run(*train, "--resume", "--set", "max_steps=50000").succeeded().out
    rows = list(csv.DictReader((native.folder / "mine/runs/001/metrics.csv").read_text().splitlines()))
    assert [int(row["env_steps"]) for row in rows] == [512 * (1 + index) for index in range(len(rows))]

    misspelt = native.run(*train, "--set", "epoch=3")
    assert misspelt.status == 2 and "Did you mean 'epochs'?" in misspelt.err
