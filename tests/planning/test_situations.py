"""Plans for what the sources really offer, and for environments that already hold something."""

import pytest

from rlsetup.model.plan import InstalledVersions, InstallOptions
from rlsetup.planning.planner import plan
from rlsetup.system.errors import Problem
from tests.lab.machines import GT_710, GTX_1080, RTX_3060, RTX_5070, Shelf, machine

WORKING = {"torch": "2.9.1+cu126", "torchrl": "0.10.1", "tensordict": "0.10.0"}
WORKING |= {"mujoco": "3.3.7", "gymnasium": "1.2.0", "glfw": "2.7.0"}
DOWN = "connection refused"


def offered(computer, shelf, **options):
    return plan(computer, InstallOptions(**options), InstalledVersions(offers=shelf))


def changes(computer, installed, **options):
    found = plan(computer, InstallOptions(**options), InstalledVersions(installed))
    return {name: version for name, version in found.packages.items() if installed.get(name) != version}


def test_only_the_folder_of_the_first_choice_is_read_if_it_is_there():
    shelf = Shelf("2.14.1+cu126", "2.11.0+cu128", "2.16.0")
    found = offered(machine(RTX_3060), shelf)
    assert found.packages["torch"] == "2.14.1+cu126"
    assert [question for question in shelf.asked if question[0] == "torch"] == [("torch", "cu126")]
    assert len(shelf.asked) == len(set(shelf.asked))
    assert not any("next best" in reason for reason in found.reasons)


@pytest.mark.parametrize(
    ("computer", "shelf", "torch"),
    [
        (machine(RTX_3060), Shelf("2.9.1+cu126", "2.11.0+cu128", "2.16.0+cu132", "2.16.0"), "2.11.0+cu128"),
        (machine(GTX_1080), Shelf("2.9.1+cu126", "2.11.0+cu128"), "2.9.1+cu126"),
        (machine(RTX_3060), Shelf("2.13.0+cu126", "2.12.1+cu126"), "2.12.1+cu126"),
        (machine(RTX_3060), Shelf("2.13.0+cu126", "2.16.0"), "2.13.0+cu126"),
        (machine(RTX_3060), Shelf(local=["2.9.1+cu128"], error=DOWN), "2.9.1+cu128"),
        (
            machine(RTX_3060),
            Shelf("2.14.1+cu126", "2.9.1+cu126", tensordict=["0.10.0"], torchrl=["0.10.1"]),
            "2.9.1+cu126",
        ),
        (machine(os="linux"), Shelf("2.16.0", local=["2.13.0+cpu"], error=DOWN), "2.13.0+cpu"),
        (machine(GTX_1080, os="linux"), Shelf("2.16.0", "2.9.1", "2.7.1", local=["2.13.0+cpu"], error=DOWN), "2.7.1"),
    ],
)
def test_the_next_best_is_taken_and_said(computer, shelf, torch):
    found = offered(computer, shelf)
    assert found.packages["torch"] == torch
    assert any("next best" in reason for reason in found.reasons)


def test_pypis_windows_wheel_is_the_cpu_build():
    found = offered(machine(), Shelf("2.16.0", "2.17.0rc1", "junk", error=DOWN))
    assert (found.packages["torch"], found.variant, found.warnings) == ("2.16.0", "cpu", ())


def test_pypis_linux_wheel_is_the_last_resort_announced_with_its_size():
    found = offered(machine(os="linux"), Shelf("2.16.0", error=DOWN))
    assert (found.packages["torch"], found.variant) == ("2.16.0", "cu132")
    assert "912 MB" in found.warnings[0]


@pytest.mark.parametrize(
    ("shelf", "id", "words"),
    [
        (Shelf("2.16.0", local=["2.16.0+cpu"], error=DOWN), "download-failed", DOWN),
        (Shelf("2.16.0", "2.16.0+cpu", "2.16.0+cu132"), "no-matching-distribution", "2.14.1+cu126"),
        (Shelf("2.14.1+cu126", torchrl=[]), "no-matching-distribution", "wheel of torchrl"),
        (Shelf("2.14.1+cu126", mujoco=[]), "no-matching-distribution", "wheel of mujoco"),
        (Shelf("2.14.1+cu126", gymnasium=["1.0.0"]), "no-matching-distribution", "wheel of gymnasium"),
    ],
)
def test_what_is_missing_is_an_error_and_never_a_cpu_build(shelf, id, words):
    with pytest.raises(Problem) as caught:
        offered(machine(RTX_3060), shelf)
    assert caught.value.id == id
    assert words in caught.value.message


def test_releases_newer_than_the_tables_are_taken_as_unconfirmed():
    newer = {"torchrl": ["0.15.0", "0.16.0"], "tensordict": ["0.15.7", "0.16.1"]}
    found = offered(machine(RTX_3060, driver="620.10"), Shelf("2.16.0+cu132", "2.17.0+cu132", **newer))
    assert [found.packages[name] for name in ("torch", "torchrl", "tensordict")] == ["2.17.0+cu132", "0.16.0", "0.16.1"]
    assert found.unconfirmed
    assert offered(machine(), Shelf("2.16.0", **newer)).packages["torchrl"] == "0.15.0"


def test_a_python_newer_than_the_tables_gets_the_gpu_once_wheels_exist():
    shelf = Shelf("2.16.0+cu132", "2.16.0", torchrl=["0.15.1"])
    found = offered(machine(RTX_3060, driver="620.10", python="3.15"), shelf)
    assert (found.variant, found.unconfirmed) == ("cu132", True)


def test_a_build_without_its_companion_is_passed_over():
    shelf = Shelf("2.14.1+cu126", "2.12.1+cu126", torchvision=["0.29.1", "0.27.1+cu126"])
    found = plan(machine(RTX_3060), InstallOptions(adding=("torchvision",)), InstalledVersions(offers=shelf))
    assert (found.packages["torch"], found.packages["torchvision"]) == ("2.12.1+cu126", "0.27.1+cu126")


@pytest.mark.parametrize(
    ("computer", "installed"),
    [
        (machine(RTX_3060), WORKING | {"torchvision": "0.24.1+cu126"}),
        (machine(os="linux"), WORKING),
        (machine(), WORKING | {"torch": "2.9.1+xpu"}),
        (machine(), WORKING | {"torch": "2.13.0+cpu", "torchrl": "0.15.0", "tensordict": "0.15.7"}),
        (machine(), plan(machine(), InstallOptions(nightly=True)).packages),
        (machine(python="3.9"), plan(machine(python="3.9"), InstallOptions(profile="legacy")).packages),
    ],
)
def test_what_works_is_kept_without_asking_any_source(computer, installed):
    shelf = Shelf()
    assert plan(computer, InstallOptions(), InstalledVersions(installed, offers=shelf)).packages == installed
    assert shelf.asked == []


@pytest.mark.parametrize(
    ("computer", "differences", "expected"),
    [
        (machine(GTX_1080), {"torch": "2.9.1+cpu"}, {"torch": "2.9.1+cu126"}),
        (machine(GTX_1080, driver="581.57"), {"torch": "2.9.1+cu130"}, {"torch": "2.9.1+cu126"}),
        (machine(GT_710, driver="472.12"), {}, {"torch": "2.9.1+cpu"}),
        (machine(RTX_3060), {"tensordict": "0.15.7"}, {"tensordict": "0.10.0"}),
        (machine(RTX_3060), {"torchrl": "0.15.0"}, {"torchrl": "0.11.0", "tensordict": "0.11.0"}),
        (machine(RTX_3060), {"gymnasium": "1.0.0"}, {"gymnasium": "1.4.0"}),
        (machine(RTX_3060), {"mujoco": "not a version"}, {"mujoco": "3.8.0"}),
        (machine(RTX_3060), {"torchaudio": "2.7.0"}, {"torchaudio": "2.9.1+cu126"}),
        (
            machine(RTX_5070, driver="572.16"),
            {"torchvision": "0.24.1+cu126"},
            {"torch": "2.9.1+cu128", "torchvision": "0.24.1+cu128"},
        ),
    ],
)
def test_only_what_does_not_work_is_changed(computer, differences, expected):
    assert changes(computer, WORKING | differences) == expected


def test_a_build_for_the_lesser_of_two_cards_is_replaced():
    assert changes(machine(GTX_1080, RTX_5070, driver="576.02"), WORKING) == {"torch": "2.8.0+cu128"}


def test_upgrade_keeps_nothing_but_the_profile():
    assert changes(machine(RTX_3060), WORKING, upgrade=True) == plan(machine(RTX_3060)).packages
    legacy = plan(machine(python="3.9"), InstallOptions(profile="legacy")).packages
    assert changes(machine(python="3.9"), legacy, upgrade=True) == {}
    assert "gymnasium" in changes(machine(python="3.9"), legacy, profile="current")


def test_a_kept_mujoco_must_open_a_non_ascii_path():
    found = plan(machine(RTX_3060), InstallOptions(), InstalledVersions(WORKING, non_ascii_path=True))
    assert (found.packages["mujoco"], found.packages["gymnasium"]) == ("4.2.0", "1.4.0")


def test_nightlies_and_releases_never_stay_together():
    nightly = plan(machine(RTX_3060), InstallOptions(nightly=True), InstalledVersions(WORKING))
    assert nightly.conflicts == ("torchrl", "tensordict")
    stable = plan(machine(RTX_3060), InstallOptions(upgrade=True), InstalledVersions(nightly.packages))
    assert stable.conflicts == ("torchrl-nightly", "tensordict-nightly")
