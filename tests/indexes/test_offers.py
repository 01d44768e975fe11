from dataclasses import replace

import pytest

from rlsetup.indexes import catalogue, settings
from rlsetup.installer.available import IndexedVersions
from rlsetup.model.machine import Machine
from rlsetup.system.errors import BadInput, Problem
from tests.lab.wheels import build_wheel

WINDOWS = Machine("windows", "x86_64", "3.11")
LINUX = Machine("linux", "x86_64", "3.11", glibc="2.31")


def offers(machine=WINDOWS, **options):
    return IndexedVersions(settings.load(**options), machine)


def torch_requests(index):
    return [request.path for request in index.requests if request.path.startswith("/whl")]


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        (WINDOWS, {"1", "2", "3"}),
        (replace(WINDOWS, python="3.12"), {"1", "3", "4"}),
        (replace(WINDOWS, arch="x86"), {"1", "5"}),
        (LINUX, {"1", "6", "7"}),
        (replace(LINUX, glibc="2.17"), {"1", "6"}),
        (replace(LINUX, glibc="2.41"), {"1", "6", "7", "8"}),
        (replace(LINUX, arch="arm64"), {"1", "9"}),
        (Machine("macos", "arm64", "3.11"), {"1", "10"}),
    ],
)
def test_only_wheels_that_fit_the_machine_are_offered(index, machine, expected):
    tags = ["py2.py3-none-any", "cp311-cp311-win_amd64", "cp39-abi3-win_amd64", "cp312-cp312-win_amd64"]
    tags += ["cp311-cp311-win32", "cp311-cp311-manylinux2014_x86_64", "cp311-cp311-manylinux_2_28_x86_64"]
    tags += ["cp311-cp311-manylinux_2_39_x86_64", "cp311-cp311-manylinux_2_28_aarch64", "cp311-cp311-macosx_11_0_arm64"]
    for version, tag in enumerate([*tags, "cp311-cp311-musllinux_1_2_x86_64"], 1):
        index.add("mujoco", str(version), tag=tag)
    assert offers(machine).versions("mujoco") == expected


@pytest.mark.parametrize("as_json", [False, True])
def test_yanked_too_new_and_source_only_releases_are_not_offered(index, as_json):
    index.json = as_json
    index.add("mujoco", "1", python=">=3.9,<3.11")
    index.add("mujoco", "2", yanked=True)
    index.add("mujoco", "3", python=">=3.12")
    index.add("mujoco", "4", sdist=True)
    index.add("gym", "0.26.2", sdist=True)
    assert offers().versions("mujoco") == {"1"}
    assert offers().versions("gym") == {"0.26.2"}


@pytest.mark.parametrize("layout", ["torch", "flat"])
def test_a_variants_folder_is_read_in_either_layout(index, layout):
    index.add("torch", "2.9.1")
    size = index.add_torch("2.9.1", "cu126").stat().st_size
    index.add("torchvision", "0.24.1+cu126", variant="cu126")
    found = offers(torch_index=getattr(index, layout))
    assert found.versions("torch") == {"2.9.1"}
    assert found.versions("torch", "cu126") == {"2.9.1", "2.9.1+cu126"}
    assert found.versions("torchvision", "cu126") == {"0.24.1+cu126"}
    assert found.versions("torch", "cu999") == {"2.9.1"}
    assert found.size("torch", "2.9.1+cu126") == size
    assert found.torch_index_error() is None
    assert index.downloads() == []


def test_a_local_folder_can_be_the_torch_index(index):
    index.add_torch("2.9.1", "cu126")
    assert offers(torch_index=str(index.folder)).versions("torch", "cu126") == {"2.9.1+cu126"}


def test_each_page_is_read_once(index):
    index.add_stack()
    found = offers()
    for project in ("torch", "mujoco", "torch", "Mujoco"):
        found.versions(project, "cpu")
    paths = [request.path for request in index.requests]
    assert len(paths) == len(set(paths))


def test_a_bucket_that_says_forbidden_for_a_missing_folder_has_still_answered(index):
    index.add_torch("2.9.1", "cu126")
    index.fail("/cu130/", 403)
    found = offers()
    assert not found.versions("torch", "cu130")
    assert found.versions("torch", "cu126") == {"2.9.1+cu126"}


def test_a_silent_torch_index_is_given_up_on_and_tried_once(index, monkeypatch):
    monkeypatch.setattr(catalogue, "TORCH_INDEX_SECONDS", 0.2)
    index.add("torch", "2.9.1")
    index.stall("^/whl")
    found = offers()
    assert [found.versions("torch", variant) for variant in ("cpu", "cu130", "cu126")] == [{"2.9.1"}] * 3
    assert "doesn't answer" in found.torch_index_error()
    assert index.stalled.wait(120)
    assert torch_requests(index) == ["/whl/cpu/torch/"]


def test_an_absent_torch_index_is_explained(nobody):
    assert "can't be reached" in offers(torch_index=nobody).torch_index_error()
    assert "left out" in offers(torch_index="none").torch_index_error()


def test_with_no_torch_anywhere_the_cause_is_the_index_that_is_down(index):
    index.fail("^/whl", 503)
    assert not offers().versions("torch", "cu126")
    with pytest.raises(Problem, match="keeps answering with an error"):
        offers().versions("torch", "cpu")


def test_a_flaky_page_is_asked_for_again(index):
    index.add_torch("2.9.1", "cpu")
    index.fail("^/whl", 503, times=1)
    index.cut("^/whl", after=10, times=1)
    assert offers().versions("torch", "cpu") == {"2.9.1+cpu"}


def test_an_unreachable_index_is_an_error_only_where_local_sources_fall_short(nobody, monkeypatch, tmp_path):
    build_wheel(tmp_path / "wheels", "torch", "2.9.1+cpu")
    monkeypatch.setenv("PIP_INDEX_URL", nobody)
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "wheels"))
    found = offers()
    assert found.versions("torch") == {"2.9.1+cpu"}
    assert "can't be reached" in found.warnings()[0]
    with pytest.raises(Problem, match="can't be reached") as raised:
        found.versions("mujoco")
    assert raised.value.id == "download-failed"


def test_constraints_narrow_the_offer(index, monkeypatch, tmp_path):
    for version in ("2.7.0", "2.8.0", "2.9.1", "2.10.0"):
        index.add_torch(version, "cpu")
    (tmp_path / "more limits.txt").write_text("Torch>=${OLDEST} \\\n  --hash=sha256:00\n-c limits.txt\n", "utf-16")
    lines = ["--no-binary x", "torch<=2.9.1  # tested", "torch<2 ; sys_platform == 'linux'", "-c more limits.txt"]
    (tmp_path / "limits.txt").write_text("\n".join(lines))
    monkeypatch.setenv("OLDEST", "2.8")
    monkeypatch.setenv("PIP_CONSTRAINT", str(tmp_path / "limits.txt"))
    assert offers().versions("torch", "cpu") == {"2.8.0+cpu", "2.9.1+cpu"}
    assert not offers(LINUX).versions("torch", "cpu")


@pytest.mark.parametrize(("text", "words"), [(None, "There is no file"), ("torch=2.9", "no constraint: torch=2.9")])
def test_a_bad_constraints_file_is_named(monkeypatch, tmp_path, text, words):
    if text:
        (tmp_path / "limits.txt").write_text(text)
    monkeypatch.setenv("PIP_CONSTRAINT", str(tmp_path / "limits.txt"))
    with pytest.raises(BadInput, match=words):
        offers().versions("torch")
