import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from rlsetup.environment.packages import distributions
from rlsetup.indexes import download, mirrors, resolver, settings
from rlsetup.installer import pylock_file
from rlsetup.model.machine import Machine
from rlsetup.model.plan import Plan
from rlsetup.system.errors import BadInput, Problem
from tests.lab.environments import UV
from tests.lab.hosts import CHINESE
from tests.lab.wheels import build_wheel

MACHINE = Machine("windows", "x86_64", "3.11")
PLAN = Plan("3.11", "cu126", {"torch": "2.9.1+cu126"}, (), cpu_beside_gpu=False)
FOR_THE_MACHINE = ["--python", sys.executable, "--python-version", "3.11", "--python-platform", "windows"]


@pytest.fixture
def fetched(index, tmp_path, monkeypatch):
    """torch from its folder with no published hash, NumPy from the index, and a local glfw."""
    index.hashes = False
    index.add_torch("2.9.1", "cu126", tag="cp311-cp311-win_amd64", requires=["numpy", "glfw"])
    index.add("numpy", "2")
    monkeypatch.setenv("PIP_FIND_LINKS", str(build_wheel(tmp_path / CHINESE, "glfw", "1").parent))
    sources = settings.load()
    return download.fetch(resolver.Resolver(MACHINE, sources, variant="cu126").wheels(["torch==2.9.1+cu126"]), sources)


@pytest.fixture
def path(tmp_path, fetched):
    (tmp_path / "pylock.toml").write_bytes(pylock_file.render(fetched, (), MACHINE, PLAN))
    return tmp_path / "pylock.toml"


def unpacked(folder, *wheels):
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(folder / "site")
    return list(distributions([folder / "site"]))


def wheels_of(path, machine=MACHINE, **options):
    return {wheel.name: wheel for wheel in pylock_file.load(path).wheels(machine, settings.load(**options))}


def test_a_lock_gives_back_its_files_and_its_plan(path, fetched):
    lock = pylock_file.load(path.parent)
    assert lock.wheels(MACHINE, settings.load()) == tuple(item.wheel for item in fetched)
    assert replace(lock.plan(MACHINE), reasons=()) == replace(PLAN, wanted=PLAN.spec)
    assert lock.pythons(replace(MACHINE, python="3.13")) == ("3.11",)


def test_uv_itself_installs_from_it(path, tmp_path):
    subprocess.run([UV, "pip", "install", "-r", path, "--target", tmp_path / "site", *FOR_THE_MACHINE], check=True)
    assert {package.name for package in distributions([tmp_path / "site"])} == {"torch", "numpy", "glfw"}


def test_kept_packages_keep_their_entries(path, fetched, tmp_path):
    kept = unpacked(tmp_path, *(item.path for item in fetched[1:]))
    assert pylock_file.render(fetched[:1], kept, MACHINE, PLAN, path) == path.read_bytes()


def test_a_kept_package_of_unknown_origin_is_looked_up_if_the_stack_needs_it(path, fetched, tmp_path):
    glfw, numpy, torch = fetched
    kept = unpacked(tmp_path, glfw.path, numpy.path, build_wheel(tmp_path, "my-own-project", "1"))
    path.write_text("not a lock")
    path.write_bytes(pylock_file.render([torch], kept, MACHINE, PLAN, path))
    assert {name: wheel.url for name, wheel in wheels_of(path).items()} == {i.wheel.name: i.wheel.url for i in fetched}


def test_condas_untagged_cuda_torch_is_not_reproduced_as_a_cpu_build(index, path, tmp_path):
    kept = unpacked(tmp_path, index.add("torch", "2.9.1"))
    path.write_bytes(pylock_file.render((), kept, MACHINE, PLAN))
    assert wheels_of(path)["torch"].version == "2.9.1+cu126"


def test_a_local_file_that_is_gone_is_sought_in_the_sources(index, path, fetched):
    index.add("glfw", "1")
    fetched[0].path.unlink()
    assert wheels_of(path)["glfw"] == replace(fetched[0].wheel, url=f"{index.url}/files/simple/glfw-1-py3-none-any.whl")
    index.fail("glfw", 404)
    with pytest.raises(Problem, match=r"aren't there \(1\), such as .*glfw"):
        wheels_of(path)


def test_a_mirror_supplies_the_locked_files(second_index, path, fetched, monkeypatch):
    second_index.add_file(fetched[1].path)
    second_index.add_file(fetched[2].path, variant="cu126")
    monkeypatch.setitem(mirrors.MIRRORS, "nju", mirrors.Mirror(second_index.simple, "", second_index.flat))
    monkeypatch.delenv("RLSETUP_TORCH_INDEX")
    found = wheels_of(path, mirror="nju")
    assert all(found[name].url.startswith(second_index.url) for name in ("torch", "numpy"))


@pytest.mark.parametrize("other", [{"os": "linux"}, {"python": "3.12"}, {"arch": "arm64"}])
def test_another_platform_is_refused(path, other):
    with pytest.raises(Problem, match=r"is for Python 3.11 \(windows, x86_64\), but this is"):
        wheels_of(path, replace(MACHINE, **other))


def test_a_lock_that_uv_wrote_works_too(index, tmp_path):
    index.add("torch", "2.9.1+cpu", tag="cp311-cp311-win_amd64", requires=["triton; sys_platform == 'linux'"])
    index.add("triton", "3", sdist=True)
    path = tmp_path / "pylock.toml"
    argv = [UV, "pip", "compile", "-", "--universal", "--default-index", index.simple, "-o", path, *FOR_THE_MACHINE[:4]]
    subprocess.run(argv, input=b"torch", check=True)
    lock = pylock_file.load(path)
    assert list(wheels_of(path)) == ["torch"]
    assert (lock.plan(MACHINE).variant, lock.pythons(replace(MACHINE, python="3.13"))) == ("cpu", ("3.11",))
    with pytest.raises(Problem, match="doesn't serve"):
        lock.pythons(replace(MACHINE, os="linux"))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('lock-version = "1.0"', 'lock-version = "2.0"', "newer format"),
        ("version = 1\n", "version = 3\n", "newer format"),
        ("[[packages]]", "[[packages", "not a valid lock file"),
        ("hashes", "hushes", "not a valid lock file"),
        ('python = "3.11"', "python = 3.11", "is damaged"),
        ('sha256 = "', 'sha256 = "../', "is damaged"),
        ('name = "numpy-2', 'name = "../numpy-2', "not a valid lock file|is damaged"),
    ],
)
def test_a_damaged_or_newer_lock_is_bad_input(path, old, new, words):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(BadInput, match=words):
        wheels_of(path)


def test_only_gym_may_be_locked_as_source(index, tmp_path):
    index.add("gym", "0.26.2", sdist=True)
    sources, path = settings.load(), tmp_path / "pylock.toml"
    fetched = download.fetch([resolver.locate("gym", "0.26.2", MACHINE, sources, None)], sources)
    path.write_bytes(pylock_file.render(fetched, (), MACHINE, PLAN))
    assert wheels_of(path)["gym"] == fetched[0].wheel
    path.write_text(path.read_text().replace("gym", "box2d"))
    with pytest.raises(Problem, match="builds nothing from source"):
        wheels_of(path)
