"""No install, rollback or undo loses a file that the user added or edited."""

import os
import time
from pathlib import Path

import pytest

from rlsetup.cli.screen import Screen
from rlsetup.system.errors import Problem
from tests.lab.environments import Environment
from tests.lab.hosts import CHINESE
from tests.lab.snapshots import snapshot
from tests.lab.wheels import build_wheel

INSTALL = ("install", "--yes", "--no-verify", "--json")
UNDO = ("install", "--undo", "--json")
ASSETS = "gymnasium/envs/mujoco/assets"


@pytest.fixture
def index(index):
    index.add_stack("2.14.1", gymnasium=None)
    index.add("gymnasium", "1.4.0", files={f"{ASSETS}/pendulum.xml": "as released"})
    return index


@pytest.fixture
def installed(cli, index, here, monkeypatch):
    index.serve_here(monkeypatch)
    cli(*INSTALL).succeeded()
    return here


def work_in(environment):
    """Both files are two days old, as copies by Explorer would be."""
    for name, text in {"my_robot.xml": "my robot", "pendulum.xml": "my edit"}.items():
        path = environment.site_packages / ASSETS / name
        path.write_text(text)
        os.utime(path, (time.time() - 2 * 86400,) * 2)
    return environment.site_packages / ASSETS / "my_robot.xml"


def saved_texts(result):
    return [Path(path).read_text() for path in result.json["saved"]]


def answer_yes_after(monkeypatch, action):
    """Do something in another window while the first question waits."""
    pending, asked = [action], []

    def confirm(screen, question):
        asked.append(question)
        while pending:
            pending.pop()()

    monkeypatch.setattr(Screen, "confirm", confirm)
    return asked


@pytest.mark.slow
def test_undo_leaves_an_added_file_and_saves_an_edited_one(host, index):
    index.serve(host)
    environment = host.venv(CHINESE)
    host.rlsetup(*INSTALL, "--python", environment.root).succeeded()
    robot = work_in(environment)
    undone = host.rlsetup(*UNDO, "--yes", "--python", environment.root).succeeded()
    [copy] = environment.root.glob(".rlsetup/saved/**/pendulum.xml")
    assert (robot.read_text(), copy.read_text(), environment.versions()) == ("my robot", "my edit", {})
    assert undone.json["saved"] == [host.path(copy)]
    assert host.path(copy).rpartition(".rlsetup")[2] in undone.err


def test_an_upgrade_lists_and_saves_an_edit_and_undo_brings_it_back(cli, index, installed):
    robot = work_in(installed)
    before = snapshot(installed.root)
    index.add("gymnasium", "1.4.1", files={f"{ASSETS}/pendulum.xml": "newer"})
    upgraded = cli(*INSTALL, "--upgrade").succeeded()
    assert upgraded.json["changes"]["edited"] == [str(robot.with_name("pendulum.xml"))]
    assert (robot.read_text(), saved_texts(upgraded)) == ("my robot", ["my edit"])
    cli(*UNDO, "--yes").succeeded()
    assert snapshot(installed.root) == before


def test_a_file_whose_name_a_new_release_takes_is_saved(cli, index, installed):
    robot = work_in(installed)
    index.add("gymnasium", "1.4.1", files={f"{ASSETS}/my_robot.xml": "theirs"})
    assert saved_texts(cli(*INSTALL, "--upgrade").succeeded()) == ["my robot", "my edit"]
    assert robot.read_text() == "theirs"


def test_a_rollback_keeps_what_was_saved_during_the_install(cli, index, installed, monkeypatch):
    index.add("gymnasium", "1.4.1", files={f"{ASSETS}/pendulum.xml": "newer"})

    def fails(*arguments):
        work_in(installed)
        raise Problem("It went wrong.")

    monkeypatch.setattr("rlsetup.installer.apply.record", fails)
    failed = cli(*INSTALL, "--upgrade")
    assets = {path.name: path.read_text() for path in (installed.site_packages / ASSETS).iterdir()}
    assert (failed.status, assets) == (1, {"my_robot.xml": "my robot", "pendulum.xml": "as released"})
    assert saved_texts(failed) == ["my edit"]


def test_an_edit_does_not_reach_the_next_environment(cli, installed, native):
    work_in(installed)
    cli(*INSTALL, "--env", "other").succeeded()
    other = Environment(native, native.folder / "other", installed.series)
    assert (other.site_packages / ASSETS / "pendulum.xml").read_text() == "as released"


def test_undo_first_lists_what_goes_and_who_is_left_without_it(cli, installed, native):
    installed.install(build_wheel(native.folder, "stable-baselines3", "2.3.2", requires=["torch>=1.13"]))
    before = snapshot(installed.root)
    unasked = cli(*UNDO)
    assert (unasked.status, snapshot(installed.root)) == (2, before)
    assert unasked.json["changes"]["stranded"] == {"stable-baselines3 2.3.2": ["torch>=1.13"]}
    assert "mujoco 4.2.0" in " ".join(unasked.err.split())
    assert "stable-baselines3 2.3.2 stays, but will lack torch>=1.13" in unasked.err


def test_a_plan_that_waited_at_its_prompt_is_checked_again(cli, index, native, monkeypatch):
    index.serve_here(monkeypatch)
    environment = native.venv()
    answer_yes_after(monkeypatch, lambda: environment.install(build_wheel(native.folder, "gymnasium", "1.0.0")))
    refused = cli("install", "--no-verify", "--json", "--python", environment.root)
    assert (refused.status, refused.json["error"]["id"]) == (1, "plan-outdated")
    assert environment.versions() == {"gymnasium": "1.0.0"}


def test_an_undo_that_waited_at_its_prompt_asks_again(cli, installed, native, monkeypatch):
    asked = answer_yes_after(monkeypatch, lambda: installed.install(build_wheel(native.folder, "gymnasium", "1.0.0")))
    cli(*UNDO).succeeded()
    assert (len(asked), installed.versions()) == (2, {"gymnasium": "1.0.0"})
    assert installed.run("import gymnasium; print(gymnasium.__version__)").out == "1.0.0\n"
