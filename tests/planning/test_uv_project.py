"""The pyproject.toml lines for a uv project, checked with the real uv."""

import pytest
import tomlkit

from rlsetup.installer import uv_project
from rlsetup.model.plan import Plan
from rlsetup.system.errors import BadInput
from tests.lab.environments import UV
from tests.lab.index import Index

URL = "https://example.org/whl/cu126"
PLAN = Plan("3.10", "cu126", {"torch": "2.14.1+cu126", "torchrl": "0.15.0", "mujoco": "4.2.0"}, (), ("numpy<2",))
PROJECT = """\
# 我的实验
[project]
name = "lab"
version = "1"
requires-python = ">=3.8,<3.99"
dependencies = [
    "Torch>=2",  # the important one
    "mujoco>=3",
    "numpy",
]

[tool.ruff]
line-length = 99
"""


@pytest.fixture
def project(tmp_path):
    path = tmp_path / "pyproject.toml"
    path.write_bytes(PROJECT.encode())
    return path


def merged(path, plan=PLAN, url=URL, **options):
    """Also checks that a second edit changes nothing."""
    path.write_bytes(uv_project.edited(path, plan, url, **options).encode())
    assert uv_project.edited(path, plan, url, **options).encode() == path.read_bytes()
    return tomlkit.parse(path.read_bytes()).unwrap()


@pytest.mark.parametrize("flat", [False, True])
def test_uv_locks_the_cpu_build_without_the_lines_and_the_cuda_build_with_them(native, project, flat):
    def locked():
        arguments = ["lock", "--python", native.python(), "--default-index", index.simple]
        native.run(UV, *arguments, env={"UV_NO_CONFIG": None}).succeeded()
        packages = tomlkit.parse(project.with_name("uv.lock").read_bytes())["package"]
        return {(package["name"], package["version"]) for package in packages}

    with Index(native.folder / "index").serve(native) as index:
        index.add_stack("2.14.1", ["cu126"], numpy="1.26.4")
        index.add_torch("2.15.0", "cu126")
        for version in ("2.14.1", "2.16.0"):
            index.add("torch", version)
        assert ("torch", "2.16.0") in locked()
        merged(project, url=f"{index.flat if flat else index.torch}/cu126", flat=flat)
        assert {("torch", "2.14.1+cu126"), ("torchrl", "0.15.0")} <= locked()


def test_the_rest_of_the_file_stays(project):
    project.write_bytes(PROJECT.replace("\n", "\r\n").encode("utf-8-sig"))
    content = merged(project)
    assert content["project"]["dependencies"] == ["Torch==2.14.1", "mujoco>=3", "numpy<2", "torchrl==0.15.0"]
    assert content["project"]["requires-python"] == ">=3.10,<3.99"
    assert content["tool"]["ruff"] == {"line-length": 99}
    text = project.read_bytes().decode()
    assert text.startswith("# 我的实验\r\n")
    assert "# the important one\r\n" in text
    assert text.count("\n") == text.count("\r\n")


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ('[tool.uv.sources]\ntorch = [{ index = "old" }]\n[[tool.uv.index]]\nname = "old"\nurl = "x"', "pytorch-cu126"),
        (f'[[tool.uv.index]]\nname = "mine"\nurl = "{URL}/"', "mine"),
        ('[[tool.uv.index]]\nname = "pytorch-cu126"\nurl = "x"\nformat = "flat"', "pytorch-cu126"),
        ('[tool.uv]\nindex = [{ name = "other", url = "x" }]\nsources = { a = { path = "a" } }', "pytorch-cu126"),
        ("[tool]\nuv = { package = false }", "pytorch-cu126"),
        ('[tool.uv]\nsources.a.path = "a"\n[dependency-groups]\ndev = []\n[tool.mypy]\nstrict = true', "pytorch-cu126"),
    ],
)
def test_settings_that_are_there_already(project, settings, name):
    project.write_bytes(f"{PROJECT}\n{settings}\n".encode())
    uv = merged(project)["tool"]["uv"]
    assert uv["sources"]["torch"]["index"] == name
    [index] = [index for index in uv["index"] if index["name"] == name]
    assert (index["url"].rstrip("/"), index.get("format")) == (URL, None)


def test_the_default_indexs_own_wheel_needs_no_redirection(project):
    merged(project)
    assert "torch" not in merged(project, Plan("3.11", "cpu", {"torch": "2.16.0"}, ()))["tool"]["uv"]["sources"]


def test_the_lines_are_toml_and_hold_no_password():
    content = tomlkit.parse(uv_project.lines(PLAN, URL.replace("//", "//ana:secret@"))).unwrap()
    assert content["tool"]["uv"]["index"] == [{"name": "pytorch-cu126", "url": URL, "explicit": True}]
    assert "torch==2.14.1" in content["project"]["dependencies"]


def test_only_a_project_that_uv_manages_is_found(project):
    assert uv_project.find(project.parent) is None
    project.with_name("uv.lock").touch()
    assert uv_project.find(project.parent) == project
    project.write_bytes(f"{PROJECT}[tool.uv]\nmanaged = false\n".encode())
    assert uv_project.find(project.parent) is None


@pytest.mark.parametrize(
    "content", ["[project", "project = 1", '[project]\ndynamic = ["dependencies"]', "[tool.uv]\nindex = [1]"]
)
def test_a_file_that_cannot_be_edited_is_refused(project, content):
    project.write_text(content)
    with pytest.raises(BadInput, match=r"pyproject\.toml"):
        uv_project.edited(project, PLAN, URL)
