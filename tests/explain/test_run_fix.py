"""`run --fix` against a loopback index: what it changes, what it leaves, and what it takes back."""

import os
import sys

import pytest

from rlsetup.environment import stored_spec
from rlsetup.model.spec import EnvironmentSpec
from tests.lab.snapshots import snapshot
from tests.lab.wheels import build_wheel

OLD_WRAPPER = {"gymnasium/wrappers.py": "AutoResetWrapper = 1"}


class Bench:
    def __init__(self, host, index):
        self.host, self.index, self.env = host, index, host.venv()
        index.serve(host)

    def has(self, name, version, **options):
        self.env.install(build_wheel(self.host.folder, name, version, **options))

    def run(self, source, *flags, **options):
        (self.host.folder / "train.py").write_text(source)
        return self.host.rlsetup("run", "--python", self.env.root, *flags, "train.py", **options)

    def fix(self, source, **options):
        return self.run(source, "--fix", "--yes", **options)


@pytest.fixture
def bench(native, index):
    return Bench(native, index)


def test_all_that_is_missing_comes_in_one_change_and_one_undo_takes_back_every_round(host, index):
    bench = Bench(host, index)
    for name in ("tqdm", "tyro", "einops", "wandb"):
        index.add(name, "1.0")
    (host.folder / "helper.py").write_text("import tyro\n")
    before = snapshot(bench.env.site_packages)
    source = "print('start')\nimport tqdm, helper\nif False:\n    import wandb\n__import__('einops')\nprint('end')\n"
    result = bench.fix(source).succeeded()
    assert result.out.split() == ["start", "start", "start", "end"]
    assert {"tqdm", "tyro", "einops"} == bench.env.versions().keys()
    assert "from the beginning" in result.err and "Repaired" in result.err
    host.rlsetup("fix", "--undo", "--yes", "--python", bench.env.root).succeeded()
    assert snapshot(bench.env.site_packages) == before


@pytest.mark.parametrize("flags", [(), ("--yes",), ("--fix",)])
def test_nothing_changes_without_a_yes_to_a_repair(bench, flags):
    bench.index.add("tqdm", "1.0")
    bench.has("pip", "26.0")
    result = bench.run("import tqdm", *flags)
    assert (result.status, list(bench.env.versions())) == (1, ["pip"])
    assert f"{bench.env.python} -m pip install tqdm" in result.err and " python -m" not in result.err
    assert bench.index.requests == [] or flags == ("--fix",)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 1)])
def test_a_terminal_is_offered_the_repair(bench, answer, status):
    bench.index.add("tqdm", "1.0")
    bench.has("pip", "26.0")
    (bench.host.folder / "train.py").write_text("import tqdm")
    ours, theirs = os.openpty()
    os.write(ours, answer)
    argv = [*bench.host.rlsetup_argv(), "run", "--python", bench.env.root, "train.py"]
    with bench.host.start(*argv, stdin=theirs, env={"FORCE_COLOR": "1"}) as program:
        assert b"Install tqdm?" in program.communicate(timeout=120)[1]
    assert (program.returncode, "tqdm" in bench.env.versions()) == (status, status == 0)


def test_an_unknown_name_and_a_module_of_the_users_are_never_installed(bench):
    for name in ("lunar-tools", "dm-tree"):
        bench.index.add(name, "1.0")
    (bench.host.folder / "lib").mkdir()
    (bench.host.folder / "lib" / "tree.py").touch()
    assert "(module-unknown)" in bench.fix("import lunar_tools").err
    local = bench.fix("import tree").err
    assert "(module-local)" in local and str(bench.host.folder / "lib") in local
    assert bench.env.versions() == {}


@pytest.mark.parametrize("content", ["raise ImportError('its library is missing')", "import tqdm.absent"])
def test_a_change_that_does_not_get_past_the_error_is_taken_back(bench, content):
    bench.index.add("tqdm", "1.0", files={"tqdm/__init__.py": content})
    result = bench.fix("import tqdm")
    assert (result.status, bench.env.versions()) == (1, {})
    assert "taken back" in result.err and "Repaired" not in result.err


def test_a_change_stays_when_the_program_fails_later(bench):
    bench.index.add("tqdm", "1.0")
    result = bench.fix("import tqdm\nraise SystemExit(7)")
    assert result.status == 7 and "tqdm" in bench.env.versions() and "Repaired" not in result.err


def test_it_stops_after_five_rounds(bench):
    names = ["tqdm", "tyro", "einops", "wandb", "rich", "dill"]
    for name in names:
        bench.index.add(name, "1.0")
    assert bench.fix(f"for name in {names}:\n    __import__(name)").status == 1
    assert bench.env.versions().keys() == set(names[:5])


def test_input_from_a_file_is_there_for_the_second_try(bench):
    bench.index.add("tqdm", "1.0")
    (bench.host.folder / "input").write_text("seven")
    (bench.host.folder / "train.py").write_text("import sys\ntext = sys.stdin.read()\nimport tqdm\nprint(text)")
    argv = [*bench.host.rlsetup_argv(), "run", "--fix", "--yes", "--python", bench.env.root, "train.py"]
    with (bench.host.folder / "input").open() as file, bench.host.start(*argv, stdin=file) as program:
        assert program.communicate(timeout=120)[0].strip() == b"seven"


@pytest.mark.parametrize("obstacle", [None, "another package", "the user's requirement", "the default stack"])
def test_an_older_release_is_taken_only_within_all_limits(bench, obstacle):
    bench.index.add("gymnasium", "0.29.1", files=OLD_WRAPPER)
    bench.index.add("numpy", "1.26.4")
    bench.has("gymnasium", "1.0.0", files={"gymnasium/wrappers.py": ""})
    bench.has("numpy", "1.26.4")
    if obstacle == "another package":
        bench.has("shimmy", "2.0", requires=["gymnasium>=1"])
    elif obstacle:
        spec = EnvironmentSpec() if "stack" in obstacle else EnvironmentSpec((), ("gymnasium>=1",))
        stored_spec.path_in(bench.env.root).parent.mkdir()
        stored_spec.path_in(bench.env.root).write_bytes(stored_spec.render(spec))
    result = bench.fix("from gymnasium.wrappers import AutoResetWrapper")
    assert (result.status, bench.env.versions()["gymnasium"]) == ((1, "1.0.0") if obstacle else (0, "0.29.1"))
    assert not obstacle or "from gymnasium.wrappers import Autoreset\n" in result.err


def test_torch_is_never_replaced(bench):
    bench.has("torch", "2.6.0+cu126")
    bench.index.add("torch", "2.5.0")
    bench.index.add("timm", "1.0", requires=["torch<2.6"])
    assert bench.fix("import timm").status == 1
    assert bench.env.versions() == {"torch": "2.6.0+cu126"}


def test_a_torch_that_comes_with_another_package_is_planned(bench):
    bench.index.add_stack()
    bench.index.add("timm", "1.0", requires=["torch"])
    result = bench.fix("import timm").succeeded()
    assert "Plan for Python" in result.err
    assert bench.env.versions()["torch"] == "2.13.0+cpu" and "mujoco" not in bench.env.versions()


def test_a_guessed_environment_is_not_changed(bench):
    bench.index.add("tqdm", "1.0")
    (bench.host.folder / "train.py").write_text("import tqdm")
    path = {"PATH": os.pathsep.join([str(bench.env.python.parent), os.environ["PATH"]])}
    result = bench.host.rlsetup("run", "--fix", "--yes", "train.py", env=path)
    assert (result.status, bench.env.versions()) == (1, {}) and "--python" in result.err


@pytest.mark.parametrize(
    "needs_the_newer", ["from gymnasium.wrappers import Autoreset", "hasattr(wrappers, 'Autoreset') or exit('too old')"]
)
def test_a_change_that_makes_the_program_fail_sooner_is_no_progress(bench, needs_the_newer):
    newer = {"gymnasium/wrappers.py": "Autoreset = 1"}
    bench.index.add("gymnasium", "0.29.1", files=OLD_WRAPPER)
    bench.index.add("gymnasium", "1.1.0", files=newer)
    bench.index.add("numpy", "1.26.4")
    bench.has("gymnasium", "1.0.0", files=newer)
    source = f"from gymnasium import wrappers\n{needs_the_newer}\nfrom gymnasium.wrappers import AutoResetWrapper"
    assert "taken back" in bench.fix(source).err
    assert bench.env.versions() == {"gymnasium": "1.0.0"}


def test_curing_an_error_that_the_program_survived_is_no_progress(bench):
    bench.index.add("tqdm", "1.0")
    source = (
        "import traceback\ntry:\n    import tqdm\nexcept ImportError:\n    traceback.print_exc()\nexit('no config')"
    )
    assert (bench.fix(source).status, bench.env.versions()) == (1, {})


def test_an_interrupted_program_has_not_failed(bench):
    assert bench.fix("raise KeyboardInterrupt").status in (130, -2)
