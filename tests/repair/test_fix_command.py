"""`rlsetup fix` on a real venv, with faults that the test decides. The gallery has the real doctor."""

import subprocess
from dataclasses import replace

import pytest

from rlsetup import journal
from rlsetup.accelerators.detection import detect
from rlsetup.cli.screen import Screen
from rlsetup.cli.terminal import Terminal
from rlsetup.doctor import checkup
from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment import startup_hook
from rlsetup.environment.interpreter import describe
from rlsetup.environment.location import Location
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Gpu
from rlsetup.model.remedies import Reinstall, Replan, Require, SetAside, SetVariable, SoftwareOpenGL
from rlsetup.workflows import verify
from rlsetup.workflows.repair import RepairLoop
from tests.lab.environments import UV
from tests.lab.facts import facts, only_problem, package
from tests.lab.index import Index
from tests.lab.snapshots import snapshot
from tests.lab.wheels import build_wheel


class Patient:
    """`symptoms()` gives the problems of the moment; every other area is healthy."""

    def __init__(self, environment, cli):
        self.environment, self.cli = environment, cli
        self.target = describe(Location(environment.python))
        self.machine = replace(detect(self.target), driver_state="no-gpu", driver=None, gpus=())
        self.symptoms = list

    def run_doctor(self, location=None, **_options):
        problems = self.symptoms()
        healthy = {"torch", "mujoco"} - {finding.area for finding in problems}
        findings = (*problems, *(Finding(area, area, "ok", "works") for area in sorted(healthy)))
        return DoctorReport(self.machine, self.target, findings)

    def stray(self, name):
        (self.target.site_packages / name).write_text(name)
        return self.target.site_packages / name

    def suffers_from(self, *paths):
        """One file at a time, as the loader stops at the first."""
        self.symptoms = lambda: [blame(path) for path in paths if path.exists()][:1]

    def fix(self, *arguments):
        return self.cli("fix", *arguments, "--python", self.environment.root)

    def outcomes(self, *arguments):
        result = self.fix("--json", *arguments)
        return result.status, [action["outcome"] for action in result.json["actions"]]


def blame(path, area="torch", status="fail", id="dll-wrong-version"):
    return Finding(id, area, status, f"{path.name} is in the way", remedy=SetAside((path,)))


@pytest.fixture
def patient(native, cli, monkeypatch):
    patient = Patient(native.venv(), cli)
    monkeypatch.setattr(checkup, "run_doctor", patient.run_doctor)
    return patient


@pytest.fixture
def source(tmp_path, monkeypatch):
    index = Index(tmp_path / "index")
    for name, value in index.variables().items():
        monkeypatch.delenv(name, raising=False) if value is None else monkeypatch.setenv(name, str(value))
    yield index
    index.close()


def test_a_repair_uncovers_the_next_fault_and_one_undo_takes_both_back(patient):
    patient.suffers_from(patient.stray("first.dll"), patient.stray("second.dll"))
    before = snapshot(patient.environment.root)
    assert patient.outcomes("--yes") == (0, ["uncovered", "repaired"])
    assert patient.outcomes("--yes") == (0, [])
    assert patient.outcomes("--undo", "--dry-run") == (0, ["planned"])
    undone = patient.fix("--undo", "--yes", "--json").succeeded()
    assert undone.json["findings"][0]["summary"] == "first.dll is in the way"
    assert snapshot(patient.environment.root) == before
    assert patient.outcomes("--undo", "--yes") == (0, [])


def test_a_dry_run_shows_the_repair_and_writes_nothing(patient):
    patient.suffers_from(stray := patient.stray("old.dll"))
    before = sorted(patient.environment.root.rglob("*"))
    assert f"Move aside {stray}" in patient.fix("--dry-run").succeeded().out
    assert patient.outcomes("--dry-run") == (0, ["planned"])
    assert sorted(patient.environment.root.rglob("*")) == before


def test_nothing_is_changed_without_agreement(patient, monkeypatch):
    patient.suffers_from(stray := patient.stray("old.dll"))
    assert patient.outcomes() == (2, ["planned"])
    monkeypatch.setattr(Screen, "agrees", lambda *_arguments, **_options: False)
    assert patient.outcomes() == (1, ["declined"])
    assert stray.exists()


def test_a_repair_that_does_not_help_is_no_success_and_is_taken_back(patient):
    stray = patient.stray("innocent.dll")
    patient.symptoms = lambda: [blame(stray)]
    assert patient.outcomes("--yes") == (1, ["ineffective"])
    assert stray.exists()
    assert journal.last_change(patient.target.prefix, "fix") is None


def test_a_repair_that_breaks_something_is_taken_back_and_the_earlier_one_stays(patient):
    bad, needed = patient.stray("bad.dll"), patient.stray("needed.dll")
    lost = Finding("dll-missing", "mujoco", "fail", "needed.dll: not found")
    patient.symptoms = lambda: [
        *([blame(bad)] if bad.exists() else []),
        blame(needed, "python", "warn") if needed.exists() else lost,
    ]
    assert patient.outcomes("--yes") == (0, ["repaired", "rolled-back"])
    assert (bad.exists(), needed.exists()) == (False, True)
    patient.fix("--undo", "--yes").succeeded()
    assert bad.exists()


def test_ctrl_c_while_checking_takes_the_repair_back(patient):
    stray = patient.stray("old.dll")

    def symptoms():
        if not stray.exists():
            raise KeyboardInterrupt
        return [blame(stray)]

    patient.symptoms = symptoms
    assert patient.outcomes("--yes") == (130, ["planned"])
    assert stray.exists()


def test_a_change_that_was_killed_is_taken_back_first(patient):
    file = patient.stray("torch.dll")
    (killed := patient.target.prefix / ".rlsetup/undo/1").mkdir(parents=True)
    journal.Change(patient.target.prefix, killed, "install").remove(file)
    assert "cut short" in patient.fix("--yes").succeeded().out
    assert file.exists()


def test_an_id_limits_the_repair(patient):
    one, other = patient.stray("one.dll"), patient.stray("other.dll")
    faults = {one: blame(one), other: blame(other, "mujoco", id="dll-init-failed")}
    patient.symptoms = lambda: [finding for path, finding in faults.items() if path.exists()]
    assert patient.outcomes("dll-init-failed", "--yes") == (0, ["repaired"])
    assert (one.exists(), other.exists()) == (True, False)


def test_a_mistyped_id_gets_a_suggestion(patient):
    result = patient.fix("dll-mising", "--json")
    assert (result.status, result.json["actions"], result.json["findings"]) == (2, [], [])
    assert "rlsetup fix dll-missing" in result.err


def test_what_needs_an_administrator_is_only_explained(patient):
    patient.symptoms = lambda: [Finding("vc-runtime-old", "torch", "fail", "too old", fix="Run vc_redist.x64.exe")]
    result = patient.fix("--yes")
    assert result.status == 1
    assert "Run vc_redist.x64.exe" in result.out
    assert not (patient.target.prefix / ".rlsetup").exists()


def test_a_file_outside_the_environment_is_never_moved(patient, tmp_path):
    (outside := tmp_path / "torch.py").touch()
    patient.suffers_from(outside)
    assert patient.outcomes("--yes") == (1, ["failed"])
    assert outside.exists()


def test_a_cpu_build_beside_a_gpu_is_replaced_through_the_installer(patient, source):
    source.add_stack("2.14.1", ("cpu", "cu126"))
    (cpu,) = (source.folder / "cpu").glob("torch-*")
    subprocess.run([UV, "pip", "install", "-q", "--no-deps", "--python", patient.target.python, cpu], check=True)
    card = Gpu("NVIDIA GeForce RTX 3060", (8, 6))
    patient.machine = replace(patient.machine, driver_state="ok", driver="552.22", gpus=(card,))
    finding = Finding("torch-cpu-build", "torch", "fail", "a CPU build", remedy=Replan(("torch",)))
    patient.symptoms = lambda: [finding] if patient.environment.versions()["torch"].endswith("+cpu") else []
    assert patient.outcomes("--yes") == (0, ["repaired"])
    assert patient.environment.versions()["torch"] == "2.14.1+cu126"
    patient.fix("--undo", "--yes").succeeded()
    assert patient.environment.versions() == {"torch": "2.14.1+cpu"}


def test_a_repair_moves_the_one_package_that_no_limit_holds_and_adds_nothing(patient, source):
    source.add_stack("2.14.1")
    source.add("mujoco", "2.3.7")
    old = {"stable-baselines3": "2.3.2", "gymnasium": "0.29.1", "mujoco": "3.3.0", "torch": "2.3.0"}
    needs = {"stable-baselines3": ["gymnasium<0.30", "torch"]}
    patient.environment.install(
        *(build_wheel(source.folder, *pin, requires=needs.get(pin[0], ())) for pin in old.items())
    )
    viewer = only_problem(
        facts(add=[package("gymnasium", "0.29.1"), package("mujoco", "3.3.0")], without=["torchrl", "tensordict"]),
        "mujoco-api-changed",
        "warn",
    )
    patient.symptoms = lambda: [viewer] if patient.environment.versions()["mujoco"] != "2.3.7" else []
    assert patient.outcomes("--yes") == (0, ["repaired"])
    assert patient.environment.versions() == {**old, "mujoco": "2.3.7"}


def test_the_lock_follows_a_repair(patient, source):
    source.add_stack("2.14.1")
    patient.cli("install", "--yes", "--no-verify", "--python", patient.environment.root).succeeded()
    source.add("numpy", "1.26.4")
    finding = Finding("numpy-abi", "torch", "fail", "built for NumPy 1", remedy=Require(("numpy<2",)))
    patient.symptoms = lambda: [finding] if patient.environment.versions()["numpy"] != "1.26.4" else []
    assert patient.outcomes("--yes") == (0, ["repaired"])
    lock = (patient.environment.root / "pylock.toml").read_text()
    assert ("numpy-1.26.4" in lock, "numpy-2" in lock, "torch-2.14.1+cpu" in lock) == (True, False, True)


def test_a_reinstall_does_not_trust_the_copy_in_uvs_cache(patient, source):
    source.add("demo", "1.0", files={"demo/engine.dll": "sound"})
    install = [UV, "pip", "install", "-q", "--link-mode=hardlink", "--python", patient.target.python]
    subprocess.run([*install, *(source.folder / "simple").glob("demo-*")], check=True)
    engine = patient.target.site_packages / "demo/engine.dll"
    engine.write_text("spoilt in place, and so in the cache too")
    finding = Finding("dll-wrong-arch", "torch", "fail", "cut short", remedy=Reinstall(("demo",)))
    patient.symptoms = lambda: [] if engine.read_text() == "sound" else [finding]
    assert patient.outcomes("--yes") == (0, ["repaired"])


def test_a_download_that_fails_does_not_cost_the_other_repairs(patient, source):
    stray = patient.stray("old.dll")
    no_opengl = Finding("opengl-unavailable", "rendering", "warn", "no driver", remedy=SoftwareOpenGL())
    patient.symptoms = lambda: [no_opengl, *([blame(stray)] if stray.exists() else [])]
    assert patient.outcomes("--yes") == (0, ["repaired", "failed"])
    assert patient.outcomes("opengl-unavailable", "--yes") == (1, ["failed"])


def test_install_repairs_inside_its_own_change_and_keeps_its_plan(patient):
    backend = Finding("no-display", "rendering", "warn", "no display", remedy=SetVariable("MUJOCO_GL", "egl"))
    pair = Finding("torchrl-extension", "torchrl", "warn", "another torch", remedy=Replan(("torchrl",)))
    hook = startup_hook.hook_path(patient.target)
    patient.symptoms = lambda: [pair] if hook.exists() else [pair, backend]
    with journal.begin(patient.target.prefix, "install") as change:
        loop = RepairLoop(
            Terminal(yes=True), patient.run_doctor(), patient.run_doctor, None, verify.leaves_the_plan_alone
        )
        loop.run(change)
    assert [finding for finding in loop.report.findings if finding.is_problem] == [pair]
    journal.undo(patient.target.prefix, "install")
    assert not hook.exists()
