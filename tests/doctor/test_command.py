"""`rlsetup doctor` on real interpreters with tiny packages that misbehave."""

import os
import random
import signal
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rlsetup.components import registry
from rlsetup.components.mujoco import GLFW, MUJOCO, NUMPY
from rlsetup.components.torch import CPU, TORCH
from rlsetup.doctor import probe_runner, python, stack, static_facts
from rlsetup.environment import interpreter, location, stored_spec
from rlsetup.environment.facts import Facts
from rlsetup.installer import pylock_file
from rlsetup.model.plan import Plan
from rlsetup.system import child, process
from tests.lab import facts
from tests.lab.hosts import CHINESE, Host

CRASH = "import faulthandler; faulthandler._read_null()"
RUBBISH = """
import os
os.write(1, bytes(range(256)) * 999 + b'\\n@rlsetup {"event": "passed"}\\n')
os.write(2, b'\\x1b[2J[bold]' + b'x' * 99999)
os._exit(0)
"""


def fake(environment, name, code):
    folder = environment.site_packages / name
    folder.mkdir()
    (folder / "__init__.py").write_text(code)


def doctor(host, environment, *arguments, **options):
    result = host.rlsetup("doctor", "--json", "--python", environment.root, *arguments, **options)
    assert "Traceback" not in result.err
    assert result.status == any(found["status"] == "fail" for found in result.json["findings"]), result
    return result.json


def with_id(reply, id):
    (found,) = (found for found in reply["findings"] if found["id"] == id)
    return found


def failures(reply):
    return [found["id"] for found in reply["findings"] if found["status"] == "fail"]


def test_an_empty_environment_is_one_failure_and_keeps_the_contract(host):
    reply = doctor(host, host.venv(CHINESE))
    assert failures(reply) == ["torch-missing"]
    assert reply["schema"] == 1 and reply["machine"]["os"] == host.name and CHINESE in reply["target"]["python"]
    assert all({"id", "status", "summary", "evidence", "fix"} <= set(found) for found in reply["findings"])
    assert [found["area"] for found in reply["findings"] if found["status"] == "skip"] == [
        "torchrl",
        "mujoco",
        "gymnasium",
        "rendering",
        "packages",
    ]


def test_a_torch_that_crashes_python(host):
    environment = host.venv()
    fake(environment, "torch", CRASH)
    found = with_id(doctor(host, environment), "native-crash")
    assert found["area"] == "torch" and "__init__.py, line 1" in found["evidence"][0]


@pytest.mark.slow
def test_a_torch_that_hangs(native):
    environment = native.venv()
    fake(environment, "torch", "import threading\nthreading.Event().wait()")
    assert with_id(doctor(native, environment, "--timeout", "1"), "probe-timeout")["area"] == "torch"


@pytest.mark.parametrize(
    ("code", "id"), [(RUBBISH, "native-crash"), ("raise SystemExit", "probe-failed")], ids=["rubbish", "exit"]
)
@pytest.mark.slow
def test_a_torch_that_prints_rubbish_or_just_leaves(native, code, id):
    environment = native.venv()
    fake(environment, "torch", code)
    assert with_id(doctor(native, environment), id)["area"] == "torch"
    shown = native.rlsetup("doctor", "--verbose", "--python", environment.root)
    assert shown.status == 1 and "\x1b" not in shown.text


def test_ctrl_c_ends_the_doctor_and_its_probes(linux):
    environment, fifo = linux.venv(), linux.folder / "alive"
    os.mkfifo(fifo)
    fake(environment, "torch", f"import signal\nalive = open({str(fifo)!r}, 'w')\nsignal.pause()")
    # A background job inherits a SIGINT that is ignored.
    argv = linux.rlsetup_argv("import signal; signal.signal(signal.SIGINT, signal.default_int_handler)")
    with linux.start(*argv, "doctor", "--python", environment.root) as program, fifo.open() as alive:
        program.send_signal(signal.SIGINT)
        _, said = program.communicate()
        assert alive.read() == ""  # Returns once the probe has ended.
    assert program.returncode == 130 and b"Traceback" not in said


def test_the_steps_after_a_crash_still_run(native):
    environment = native.venv()
    fake(environment, "numpy", CRASH)
    fake(environment, "glfw", "__version__ = '9'\ndef get_version(): return 3, 4")
    runner = probe_runner.ProbeRunner(interpreter.describe(location.Location(environment.python)), native.folder)
    endings = {step: result.ending for step, result in runner.run([NUMPY, MUJOCO, GLFW]).items()}
    assert endings == {NUMPY: "crashed", GLFW: "passed"}


def test_a_child_that_says_nothing_is_a_crash_of_its_first_step():
    ((step, result),) = probe_runner.read_results(child.Report((), process.Outcome(None, stderr="gone")), [TORCH, CPU])
    assert (step, result.ending, result.stderr) == (TORCH, "crashed", "gone")


def test_the_variable_that_breaks_an_import_is_found_by_experiment(native):
    environment = native.venv()
    fake(
        environment,
        "torch",
        "import os\nassert 'TORCH_LOGS' not in os.environ\n__version__ = '2'\nclass version: cuda = None",
    )
    reply = doctor(native, environment, env={"TORCH_LOGS": "all", "OMP_NUM_THREADS": "1"})
    assert "TORCH_LOGS=all" in with_id(reply, "harmful-variable")["summary"]


def test_the_users_files_are_reported_and_never_run(native):
    environment, work = native.venv(), native.folder / "work"
    work.mkdir()
    names = ["checks.py", "json.py", "ppo.py", "torch.py"]
    for name in names:
        (work / name).write_text(f"open({str(work / 'ran')!r}, 'w')")
    found = [one for one in doctor(native, environment, cwd=work)["findings"] if one["id"] == "module-shadowed"]
    assert [(one["summary"].split()[-1], one["status"]) for one in found] == [("json", "warn"), ("torch", "fail")]
    assert sorted(path.name for path in work.iterdir()) == names


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("path.pth", b"C:\\\xff\xfe\x81\x8d\n"),
        ("exit.pth", b"import os; os._exit(3)\n"),
        ("sitecustomize.py", b"import os; os._exit(3)"),
    ],
)
def test_the_start_up_file_that_stops_python_is_named(native, name, content):
    environment = native.venv()
    (environment.site_packages / "innocent.pth").write_text("import os\n")
    (environment.site_packages / name).write_bytes(content)
    reply = doctor(native, environment)
    found = with_id(reply, "python-broken")
    assert name in found["summary"] and "innocent" not in found["summary"] and found["repairable"]
    assert reply["target"] is None and failures(reply) == ["python-broken"]


def test_the_variable_that_stops_python_is_named(native, cli, monkeypatch):
    environment = native.venv()
    monkeypatch.setenv("PYTHONHOME", str(native.folder / "nowhere"))
    result = cli("doctor", "--python", environment.root)
    assert result.status == 1 and "doesn't start because of PYTHONHOME=" in result.out


def test_a_venv_whose_python_is_gone(native, cli):
    environment = native.venv()
    (environment.root / "pyvenv.cfg").write_text(f"home = {native.folder / 'uninstalled'}\n")
    if not native.is_windows:
        environment.python.unlink()
        environment.python.write_bytes(b"")
    assert "uninstalled, which is gone" in cli("doctor", "--python", environment.root).out


@pytest.mark.parametrize(
    "wrong", [("--python", "nowhere"), ("--python", sys.executable, "--save-frame", "no/frame.png")]
)
def test_bad_input_keeps_the_contracts_fields(cli, wrong):
    result = cli("doctor", "--json", *wrong)
    assert result.status == 2 and result.json["findings"] == [] and {"machine", "target"} <= set(result.json)


def test_the_screen_starts_with_the_target_and_ends_with_what_to_do(native, cli):
    environment = native.venv("[red] env")
    lines = cli("doctor", "--python", environment.root, "--save-frame", "frame.png").out.splitlines()
    assert lines[0] == f"rlsetup doctor: {environment.root}"
    assert "[skip] Rendering   needs a working MuJoCo" in lines
    assert any(line.startswith("    rlsetup fix --python") and "[red] env" in line for line in lines)
    assert lines[-1] == "Nothing was rendered, so frame.png wasn't written."


def test_the_survey_reads_what_earlier_installs_left(native):
    environment = native.venv()
    fake(environment, "torch", "")
    (environment.site_packages / "torch-2.16.0.dist-info").mkdir()
    (environment.root / "conda-meta").mkdir()
    (environment.root / "conda-meta" / "pytorch-2.5.1-py3.11_cuda12.4_0.json").touch()
    lock = pylock_file.render([], [], facts.LAPTOP, Plan("3.11", "cu126", {}, ()))
    (environment.root / stored_spec.LOCK_FILENAME).write_bytes(lock)
    around = static_facts.take(interpreter.describe(location.Location(environment.python)), native.folder)
    assert (around.torch_variant, around.spec.variant) == ("cpu", "cu126")
    assert around.conda_versions == {"torch": "2.5.1"}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    environment = Host(tmp_path_factory.mktemp("bare")).venv()
    fake(environment, "torch", "")
    return interpreter.describe(location.Location(environment.python))


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(content=st.binary(max_size=200), requirement=st.text(max_size=12), seed=st.integers())
def test_corrupt_metadata_is_judged_without_a_crash(bare, content, requirement, seed):
    chance = random.Random(seed)
    for name in ("torch", "torchvision", "torchrl", "tensordict", "gym", "numpy"):
        folder = bare.site_packages / f"{name}-{chance.choice(['1.0', 'junk', '2!x+'])}.dist-info"
        folder.mkdir(exist_ok=True)
        declared = f"Requires-Dist: torch{requirement}\nRequires-Dist: tensordict===x\n".encode(errors="replace")
        (folder / chance.choice(["METADATA", "INSTALLER", "RECORD"])).write_bytes(declared + content)
    around = static_facts.take(bare, bare.prefix)
    failing = facts.facts(
        {chance.choice([probe for probe in registry.PROBES if not probe.thorough]): facts.raised("ValueError: odd")}
    )
    assert python.judge(around) and stack.judge(Facts(around, failing.machine, failing.results))
