"""From no environment to every add-on proved, with the real packages and an rlsetup that is installed elsewhere."""

import pytest

from rlsetup.components import registry
from tests.lab import hosts

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("add-ons")]

PROOFS = {
    "torchvision": "ops.nms runs on the CPU",
    "sb3": "PPO learns with two worker processes",
    "tianshou": "collects and updates",
    "atari": "AtariPreprocessing",
    "box2d": "lander scores 200",
    "dm-control": "and renders",
    "robotics": "solves FetchReach",
    "pettingzoo": "parallel API test",
    "video": "writes every frame",
    "jupyter": "runs this Python",
}


@pytest.fixture(scope="module")
def installed(request, tmp_path_factory, wheel):
    host = hosts.windows(request, tmp_path_factory.mktemp("all"))
    adding = [f"--with={component.name}" for component in registry.ADD_ONS]
    return host.run(host.install_tool(wheel), "install", "--yes", "--json", *adding, timeout=1800)


def test_all_install_together_and_the_agent_trains(installed):
    reply = installed.succeeded().json
    assert reply["verified"] and PROOFS.keys() == {component.name for component in registry.ADD_ONS}
    assert [training["mean_return"] >= 950 for training in reply["trainings"]] == [True, True]


@pytest.mark.parametrize("name", PROOFS)
def test_each_is_proved(installed, name):
    [finding] = [finding for finding in installed.json["findings"] if finding["area"] == name]
    assert finding["status"] == "ok" and PROOFS[name] in finding["summary"], finding
    assert registry.COMPONENTS[name].main_package in installed.json["plan"]["packages"]
