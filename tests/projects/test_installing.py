"""Projects against a loopback index, with the real uv and stand-in wheels."""

import hashlib
import shutil
import subprocess
import sys
import tarfile

import pytest
from packaging.requirements import Requirement

from rlsetup.environment import stored_spec
from rlsetup.indexes import settings, vcs
from rlsetup.installer import own_wheel
from tests.lab.environments import Environment
from tests.lab.index import Index
from tests.lab.projects import unresolved, used_for, write
from tests.lab.snapshots import snapshot
from tests.lab.wheels import build_sdist, build_wheel

SERIES = "{}.{}".format(*sys.version_info)
TRAP = "open({!r}, 'w')\nfrom setuptools import setup\nsetup(name='mine', version='1.2', install_requires=['tqdm'])"


@pytest.fixture
def index(index, monkeypatch):
    for name, version in [("pip", "26.0"), ("tqdm", "4.1"), ("tqdm", "4.9"), ("numpy", "1.23.5"), ("numpy", "2.3.0")]:
        index.add(name, version)
    return index.serve_here(monkeypatch)


@pytest.fixture
def repo(tmp_path):
    return tmp_path / "repo"


@pytest.fixture
def install(cli, index, repo, native):
    def run(files, *flags):
        where = ("--env", repo / ".venv", "--python", native.python())
        return cli("install", "--project", write(repo, files), *where, "--yes", "--json", *flags)

    return run


def environment(native, repo):
    return Environment(native, repo / ".venv", SERIES)


def source_release(index, name, version, *, requires=(), setup=""):
    """With the metadata that a real one has."""
    folder = index.folder / "drafts"
    with tarfile.open(build_sdist(folder, name, version, requires=requires)) as archive:
        archive.extractall(folder, filter="data")
    lines = ["Metadata-Version: 1.1", f"Name: {name}", f"Version: {version}"]
    files = {"PKG-INFO": "\n".join(lines), f"{name}.egg-info/requires.txt": "\n".join(requires), "setup.py": setup}
    stem = write(folder / f"{name}-{version}", files)
    return index.add_file(type(stem)(shutil.make_archive(str(stem), "gztar", folder, stem.name)))


def test_a_project_is_proved_and_a_second_run_asks_no_more_of_it(install, native, repo):
    reply = install({"train.py": "import tqdm, numpy\nnumpy.float", "requirements.txt": "tqdm==4.1"}).succeeded().json
    assert reply["verified"] and reply["plan"]["sources"] == ["requirements.txt", "train.py"]
    assert environment(native, repo).versions() == {"pip": "26.0", "tqdm": "4.1", "numpy": "1.23.5"}
    again = install({}).succeeded().json
    assert (again["changes"]["added"], again["plan"]["substitutions"]) == ({}, [])


def test_a_pin_without_a_wheel_moves_if_it_is_imported_and_goes_if_not(install, index):
    index.add("scipy", "1.5.2", tag="cp37-cp37m-win32")
    for version in ("1.6.0", "1.9.0"):
        index.add("scipy", version)
    files = {"train.py": "import scipy", "requirements.txt": "scipy==1.5.2\ntqdm==4.5\nnowhere==1"}
    expected = {"scipy==1.5.2": "scipy==1.6.0", "tqdm==4.5": None, "nowhere==1": None}
    assert used_for(install(files, "--dry-run").succeeded().json["plan"]) == expected


def test_of_two_pins_that_contradict_the_dependency_gives_way(install, index):
    index.add("rich", "1.0", requires=["tqdm>=4.5"])
    files = {"train.py": "import rich, tqdm", "requirements.txt": "rich==1.0\ntqdm==4.1"}
    [change] = install(files, "--dry-run").succeeded().json["plan"]["substitutions"]
    assert (change["wanted"], change["used"], "rich" in change["reason"]) == ("tqdm==4.1", "tqdm==4.9", True)


def test_a_side_scripts_package_never_moves_a_pin(install, index):
    index.add("rich", "1.0", requires=["tqdm>=4.5"])
    files = {"train.py": "import tqdm", "plot.py": "import rich", "requirements.txt": "tqdm==4.1"}
    plan = install(files, "--dry-run").succeeded().json["plan"]
    assert (plan["packages"], list(unresolved(plan))) == ({"tqdm": "4.1"}, ["rich"])


def test_a_package_that_needs_a_later_torch_gets_one(install, index):
    for version in ("2.4.1", "2.5.1"):
        index.add_torch(version, "cpu")
    index.add("kornia", "1.0", requires=["torch>=2.5"])
    files = {"train.py": "import kornia", "requirements.txt": "kornia==1.0\ntorch==2.4.1"}
    assert used_for(install(files, "--dry-run").succeeded().json["plan"]) == {"torch==2.4.1": "torch==2.5.1+cpu"}


def test_a_lock_gives_the_versions_of_what_is_not_declared(install, index):
    index.add("rich", "1.0", requires=["tqdm"])
    lock = '[[package]]\nname = "tqdm"\nversion = "4.1"\n[[package]]\nname = "numpy"\nversion = "1.23.5"'
    added = install({"train.py": "import rich", "poetry.lock": lock}, "--dry-run").succeeded().json["changes"]["added"]
    assert added == {"rich": "1.0", "tqdm": "4.1", "pip": "26.0"}


def test_an_import_is_never_looked_up_by_its_spelling(install, index):
    index.add("frobnicate", "1.0")
    result = install({"train.py": "import frobnicate"})
    assert (result.status, list(unresolved(result.json["plan"]))) == (1, ["frobnicate"])
    assert not any("frobnicate" in request.path for request in index.requests)


def test_a_source_release_is_found_where_the_solver_would_go_back_to_an_old_wheel(install, index, native, repo):
    index.add("omegaconf", "1.0")
    index.add("omegaconf", "2.0", requires=["grammar"])
    source_release(index, "grammar", "4.9", requires=["tqdm<4.5"])
    assert "grammar 4.9" in install({"train.py": "import omegaconf"}).succeeded().json["plan"]["reasons"][-1]
    assert environment(native, repo).versions() == {"pip": "26.0", "omegaconf": "2.0", "grammar": "4.9", "tqdm": "4.1"}


def test_a_release_that_fails_to_build_gives_way_to_the_next(install, index, native, repo):
    broken = write(
        index.folder / "rich-1.0", {"pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "gone"'}
    )
    index.add_file(type(broken)(shutil.make_archive(str(broken), "gztar", index.folder, broken.name)))
    index.add("rich", "1.1")
    result = install({"train.py": "import rich", "requirements.txt": "rich==1.0"}).succeeded()
    assert "could not be built" in result.err and used_for(result.json["plan"]) == {"rich==1.0": "rich==1.1"}


def test_an_early_pure_release_is_no_stand_in_for_a_compiled_package(install, index):
    index.add("nes-py", "0.1")
    index.add("nes-py", "8.2", tag="cp39-cp39-macosx_11_0_ppc")
    assert "compiler" in unresolved(install({"train.py": "import nes_py"}, "--dry-run").json["plan"])["nes-py"]


def test_an_archive_is_installed_under_its_own_name_and_bundled(install, cli, index, native, repo, tmp_path):
    archive = source_release(index, "gadget", "3.0", requires=["tqdm"])
    install({"train.py": "import gadget", "requirements.txt": f"{index.url}/files/simple/{archive.name}#egg=tool"})
    assert environment(native, repo).versions() == {"pip": "26.0", "gadget": "3.0", "tqdm": "4.9"}
    in_use = {name.lower(): version for name, version in own_wheel.versions_in_use().items()}
    for line in own_wheel.requirements():
        index.add(name := Requirement(line).name, in_use[name])
    cli("bundle", "--project", repo, "--out", "bundle").succeeded()
    index.close()
    assert cli("install", "--from", "bundle", "--env", "twin", "--yes", "--json").succeeded().json["verified"]
    assert environment(native, repo).versions() == Environment(native, tmp_path / "twin", SERIES).versions()


def test_github_needs_no_git(monkeypatch):
    monkeypatch.setenv("PATH", "")
    file = vcs.file_for("b", "git+https://github.com/a/b.git@v1#egg=b", settings.load(offline=True))
    assert file.url == "https://github.com/a/b/archive/v1.tar.gz"


def test_what_needs_a_compiler_is_named_and_the_rest_installed(install, index, native, repo):
    source_release(index, "physics", "1.0", setup="setup(ext_modules=[Extension('x', ['x.c'])])")
    result = install({"train.py": "import physics, tqdm", "requirements.txt": "physics"})
    assert result.status == 1 and "compiler" in unresolved(result.json["plan"])["physics"]
    assert "project-unsupported" in [finding["id"] for finding in result.json["findings"]]
    assert "tqdm" in environment(native, repo).versions()


def test_an_editable_project_is_importable_and_its_setup_never_runs(install, cli, native, repo, tmp_path):
    files = {"setup.py": TRAP.format(str(tmp_path / "ran")), "mine/__init__.py": "", "requirements.txt": "-e ."}
    before = snapshot(write(repo, files | {"scripts/train.py": "import mine"}))
    install({}).succeeded()
    where = environment(native, repo).run("import mine, tqdm; print(mine.__file__)").succeeded().out
    assert where.strip() == str(repo / "mine" / "__init__.py") and not (tmp_path / "ran").exists()
    cli("install", "--undo", "--project", repo, "--yes").succeeded()
    assert environment(native, repo).versions() == {}
    for made in (".venv", "mine/__pycache__"):
        shutil.rmtree(repo / made, ignore_errors=True)
    assert snapshot(repo) == before


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_requirement_is_locked_at_its_commit(install, cli, native, repo, tmp_path):
    with tarfile.open(build_sdist(tmp_path, "gadget", "3.0")) as archive:
        archive.extractall(tmp_path, filter="data")
    git = ["git", "-C", origin := tmp_path / "gadget-3.0", "-c", "user.name=x", "-c", "user.email=x@example.org"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "x"], ["tag", "v3"]):
        subprocess.run([*git, *arguments], check=True)
    install({"train.py": "import gadget", "requirements.txt": f"-e git+{origin.as_uri()}@v3#egg=gadget"}).succeeded()
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert commit in (repo / ".venv" / "pylock.toml").read_text()
    assert install({}).succeeded().json["changes"]["added"] == {}
    assert cli("install", "--from", repo / ".venv", "--env", "twin", "--yes", "--json").succeeded().json["verified"]
    moved = install({"requirements.txt": f"gadget @ git+{origin.as_uri()}@{commit}"}, "--dry-run").succeeded()
    assert list(moved.json["changes"]["added"]) == ["gadget"]


def test_hashes_are_checked(install, index, tmp_path):
    right = hashlib.sha256(build_wheel(tmp_path, "tqdm", "4.1").read_bytes()).hexdigest()
    assert "hashes" in install({"train.py": "", "requirements.txt": f"tqdm==4.1 --hash=sha256:{'0' * 64}"}).text
    install({"requirements.txt": f"tqdm==4.1 --hash=sha256:{right}"}).succeeded()


def test_a_named_index_is_shown_and_used_and_its_password_is_not_kept(install, repo, tmp_path):
    with Index(tmp_path / "private") as private:
        private.login = "ana:hunter2"
        private.add("inhouse", "1.0")
        address = private.simple.replace("//", "//ana:hunter2@")
        result = install({"train.py": "import inhouse", "requirements.txt": f"--extra-index-url {address}\ninhouse"})
    assert private.simple.partition("//")[2] in " ".join(result.succeeded().json["plan"]["reasons"])
    kept = [(repo / ".venv" / name).read_text() for name in ("pylock.toml", ".rlsetup/spec.json")]
    assert not any("hunter2" in text for text in (*kept, result.text))


def test_a_list_alone_goes_into_the_usual_environment(cli, index, native, tmp_path):
    here = native.venv(".venv")
    write(tmp_path, {"freeze.txt": "tqdm==4.1\r\npkg_resources==0.0.0\r\n".encode("utf-16")})
    assert used_for(cli("install", "-r", "freeze.txt", "--yes", "--json").succeeded().json["plan"]) == {
        "pkg_resources==0.0.0": None
    }
    assert here.versions() == {"pip": "26.0", "tqdm": "4.1"}


def test_the_doctor_and_fix_go_by_the_stored_spec(install, cli, index, native, repo):
    index.add("gym", "0.25.2")
    index.add("gym", "0.26.2")
    install({"train.py": "import gym, numpy\nnumpy.float\nenv.seed(0)", "requirements.txt": "gym==0.26.2"}).succeeded()
    made = environment(native, repo)
    healthy = made.versions()
    assert "gym==0.25.2 stands in for gym==0.26.2" in made.run("import gym").err
    made.uninstall("numpy", "rlsetup-bridges")
    assert cli("doctor", "--python", made.root).status == 1
    cli("fix", "--python", made.root, "--yes").succeeded()
    assert made.versions() == healthy and not any("rlsetup" in request.path for request in index.requests)


def test_a_lock_serves_another_clone(install, cli, native, repo, tmp_path):
    install({"shared/__init__.py": "", "scripts/train.py": "import shared, tqdm"}).succeeded()
    clone = shutil.copytree(repo, tmp_path / "clone", ignore=shutil.ignore_patterns(".venv"))
    cli("install", "--from", repo / ".venv", "--env", clone / ".venv", "--yes").succeeded()
    assert stored_spec.load(clone / ".venv") == stored_spec.load(repo / ".venv")
    assert str(clone) in environment(native, clone).run("import shared; print(shared.__file__)").out
