import zipfile

import pytest

from rlsetup.environment.packages import distributions
from rlsetup.indexes import resolver, settings, uv
from rlsetup.model.machine import Machine
from rlsetup.system.errors import Problem
from tests.lab.hosts import CHINESE
from tests.lab.index import set_variables
from tests.lab.wheels import build_wheel

WINDOWS = Machine("windows", "x86_64", "3.11")


def resolve(*requirements, machine=WINDOWS, variant="cpu", **options):
    return {
        w.name: w for w in resolver.Resolver(machine, settings.load(), variant=variant, **options).wheels(requirements)
    }


def versions(*requirements, **options):
    return {name: wheel.version for name, wheel in resolve(*requirements, **options).items()}


def installed(folder, name, version, **options):
    with zipfile.ZipFile(build_wheel(folder, name, version, **options)) as wheel:
        wheel.extractall(folder / name)
    return next(distributions([folder / name]))


def test_the_closure_is_for_the_machine_not_for_this_computer(index):
    needs = ["colorama; sys_platform == 'win32'", "triton; sys_platform == 'linux'", "zipp; python_version < '3.10'"]
    index.add("gymnasium", "1", requires=[*needs, "mujoco; extra == 'mujoco'"])
    for name in ("colorama", "triton", "zipp", "mujoco"):
        index.add(name, "1")
    index.add("mujoco", "1", tag="cp39-cp39-win_amd64")
    index.add("mujoco", "2", sdist=True)
    found = resolve("gymnasium[mujoco]", machine=Machine("windows", "x86_64", "3.9"))
    assert set(found) == {"gymnasium", "colorama", "zipp", "mujoco"}
    assert found["mujoco"].filename == "mujoco-1-cp39-cp39-win_amd64.whl"
    assert len(found["mujoco"].sha256) == 64
    assert found["mujoco"].size == (index.folder / "simple" / found["mujoco"].filename).stat().st_size
    assert set(resolve("gymnasium", machine=Machine("linux", "arm64", "3.13"))) == {"gymnasium", "triton"}


@pytest.mark.parametrize("layout", ["torch", "flat"])
def test_only_torch_comes_from_pytorchs_index_in_one_run_of_uv(index, monkeypatch, layout):
    monkeypatch.setenv("RLSETUP_TORCH_INDEX", getattr(index, layout))
    runs, run = [], uv.run
    monkeypatch.setattr(uv, "run", lambda *arguments, **options: runs.append(1) or run(*arguments, **options))
    index.hashes = False
    index.add_torch("2.9.1", "cu126", requires=["numpy"])
    index.add("torchvision", "0.24.1+cu126", variant="cu126", requires=["torch==2.9.1"])
    index.add("numpy", "9", variant="cu126")
    index.add("numpy", "2")
    found = versions("torch==2.9.1+cu126", "torchvision==0.24.1+cu126", variant="cu126")
    assert found == {"torch": "2.9.1+cu126", "torchvision": "0.24.1+cu126", "numpy": "2"}
    assert (len(runs), index.downloads()) == (1, [])


@pytest.mark.parametrize("layout", ["torch", "flat"])
def test_pytorchs_index_supplies_what_only_it_has(index, monkeypatch, tmp_path, layout):
    build_wheel(tmp_path / "wheels", "filelock", "1")
    set_variables(monkeypatch, {"RLSETUP_TORCH_INDEX": getattr(index, layout), "PIP_FIND_LINKS": tmp_path / "wheels"})
    index.add_torch("2.9.1", "cu126", requires=["numpy", "triton==3", "filelock"])
    for name, there, here in [("numpy", "9", "2"), ("triton", "3", "2")]:
        index.add(name, there, variant="cu126")
        index.add(name, here)
    found = versions("torch==2.9.1+cu126", variant="cu126")
    assert found == {"torch": "2.9.1+cu126", "numpy": "2", "triton": "3", "filelock": "1"}


def test_an_untagged_torch_is_not_swapped_for_a_cpu_build(index):
    index.add("torch", "2.9.1")
    index.add("torch", "2.9.1+cpu")
    assert versions("torch==2.9.1", variant="cu128") == {"torch": "2.9.1"}


def test_the_newest_of_all_sources_wins_and_a_local_copy_among_equals(index, second_index, monkeypatch, tmp_path):
    folder = tmp_path / f"{CHINESE} [1], 2"
    local = build_wheel(folder, "numpy", "2")
    build_wheel(folder, "glfw", "1")
    index.add("numpy", "2")
    index.add("glfw", "2")
    second_index.add("glfw", "3")
    set_variables(monkeypatch, {"PIP_FIND_LINKS": folder, "PIP_EXTRA_INDEX_URL": second_index.simple})
    found = resolve("numpy", "glfw")
    assert (found["numpy"].url, found["glfw"].version) == (local.as_uri(), "3")


def test_preferences_hold_while_they_can_and_constraints_always(index, monkeypatch, tmp_path):
    for name in ("numpy", "glfw", "pillow"):
        for version in "123":
            index.add(name, version)
    (tmp_path / "my limits.txt").write_text("pillow<3\n")
    monkeypatch.setenv("PIP_CONSTRAINT", str(tmp_path / "my limits.txt"))
    prefer = {"numpy": "1", "glfw": "1", "odd": "not a version"}
    assert versions("numpy", "glfw>1", "pillow", prefer=prefer) == {"numpy": "1", "glfw": "3", "pillow": "2"}


def test_installed_packages_count_as_available_with_their_own_needs(index, tmp_path):
    index.add("torch", "2.5.1", requires=["nvidia-cublas"], tag="cp311-cp311-win_amd64")
    index.add("torchrl", "1", requires=["torch", "private", "numpy>=2"])
    for name in ("sympy", "numpy", "nvidia-cublas"):
        index.add(name, "2")
    provided = [installed(tmp_path, "torch", "2.5.1", requires=["sympy"])]
    provided += [installed(tmp_path, "private", "1.0.dev0"), installed(tmp_path, "numpy", "1")]
    prefer = {package.name: package.version for package in provided}
    found = versions("torch==2.5.1", "torchrl", provided=provided, prefer=prefer)
    assert found == {"torchrl": "1", "sympy": "2", "numpy": "2"}


def test_gym_alone_may_come_as_source_and_its_wheel_is_better(index):
    index.add("gym", "0.26.2", sdist=True, requires=["numpy"])
    index.add("numpy", "1")
    assert [wheel.filename for wheel in resolve("gym==0.26.2").values()] == [
        "gym-0.26.2.tar.gz",
        "numpy-1-py3-none-any.whl",
    ]
    index.add("gym", "0.26.2")
    assert resolve("gym==0.26.2")["gym"].filename.endswith(".whl")


def test_nothing_else_is_built(index):
    index.add("mujoco", "2.2.2", sdist=True)
    with pytest.raises(Problem) as raised:
        resolve("mujoco")
    assert (raised.value.id, index.downloads()) == ("no-matching-distribution", [])
    assert "mujoco" in raised.value.hint


def test_local_sources_suffice_or_the_dead_index_is_named(nobody, monkeypatch, tmp_path):
    build_wheel(tmp_path / "wheels", "glfw", "1")
    build_wheel(tmp_path / "wheels", "mujoco", "1", requires=["numpy"])
    set_variables(monkeypatch, {"PIP_INDEX_URL": nobody, "PIP_FIND_LINKS": tmp_path / "wheels"})
    assert versions("glfw") == {"glfw": "1"}
    with pytest.raises(Problem, match="can't be reached") as raised:
        resolve("mujoco")
    assert raised.value.id == "download-failed"


def test_a_cuda_build_with_its_index_down_is_a_failed_download(nobody, monkeypatch):
    monkeypatch.setenv("RLSETUP_TORCH_INDEX", nobody)
    with pytest.raises(Problem, match="can't be reached"):
        resolve("torch==2.9.1+cu126", variant="cu126")


def test_an_error_that_only_uv_meets_is_explained_too(index, monkeypatch):
    monkeypatch.setenv("PIP_RETRIES", "0")
    index.add("mujoco", "1", requires=["numpy"])
    index.fail("/numpy/", 503)
    with pytest.raises(Problem, match="keeps answering with an error"):
        resolve("mujoco")


def test_a_uv_project_and_stray_variables_change_nothing(index, monkeypatch, tmp_path):
    for version in "12":
        index.add("numpy", version)
    (tmp_path / "pyproject.toml").write_text(
        '[tool.uv]\nrequired-version = "<0.1"\nconstraint-dependencies = ["numpy<2"]'
    )
    monkeypatch.chdir(tmp_path)
    stray = {"UV_RESOLUTION": "lowest", "UV_PYTHON": "2.7", "UV_TORCH_BACKEND": "nonsense", "UV_REQUIRE_HASHES": "1"}
    set_variables(monkeypatch, stray | {"UV_EXCLUDE_NEWER": "2000-01-01"})
    assert versions("numpy") == {"numpy": "2"}


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("error: failed to write to file: No space left on device (os error 28)", "disk-full"),
        ("error: failed to copy file: 磁盘空间不足。 (os error 112)", "disk-full"),
        ("error: failed to remove file `x.dll`: 拒绝访问。 (os error 5)", "install-access-denied"),
        ("error: Failed to fetch: `https://ana:secret@a.test/x/`\n  cause: operation timed out", "download-failed"),
        ("error: something new", "failed"),
    ],
)
def test_uvs_failures_get_their_kind(said, expected):
    problem = uv.problem(uv.process.Outcome(2, stderr=said))
    assert problem.id == expected
    assert "secret" not in problem.message + problem.hint
