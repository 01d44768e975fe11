"""The packages around the stack, and requirements that aren't met."""

from dataclasses import replace

import pytest

from rlsetup.components.outputs import FILM, LOG, PLOT
from rlsetup.doctor import inventory
from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment.facts import Unmet
from rlsetup.model.remedies import Require
from rlsetup.model.spec import EnvironmentSpec
from rlsetup.workflows.rounds import regressions
from tests.lab.facts import LAPTOP, WINDOWS, facts, judge, only_problem, package, problems, raised, words

PROTOBUF = Unmet(package("tensorboard", "2.22.0"), "protobuf", ">=6.31.1", "3.20.3")
WERKZEUG = Unmet(package("tensorboard", "2.22.0"), "werkzeug", ">=1.0.1", None)
USERS_OWN = Unmet(package("imitation", "1.0.0"), "gymnasium", "<0.30", "1.4.0")
NO_LOG = {LOG: raised("ImportError: cannot import name 'x' from 'google.protobuf'", inside="tensorboard")}


def with_unmet(*unmet, results=None):
    return replace(facts(results), unmet=unmet)


def installed(site, *declared):
    for name_and_version, *requires in declared:
        folder = site / f"{name_and_version}.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text("".join(f"Requires-Dist: {line}\n" for line in requires))
    return replace(WINDOWS, site_packages=site, search_path=(site,))


def test_a_requirement_that_a_probe_dies_of_is_one_failure():
    found = only_problem(with_unmet(PROTOBUF, results=NO_LOG), "dependency-conflict")
    assert found.summary == "tensorboard 2.22.0 needs protobuf>=6.31.1, but 3.20.3 is installed"
    assert found.remedy == Require(("protobuf>=6.31.1",))


def test_only_the_requirement_that_the_error_names_is_blamed():
    found = problems(with_unmet(WERKZEUG, PROTOBUF, USERS_OWN, results=NO_LOG))
    assert [(one.status, one.remedy) for one in found] == [
        ("fail", Require(("protobuf>=6.31.1",))),
        ("warn", Require(("werkzeug>=1.0.1",))),
        ("warn", None),
    ]


def test_the_dependant_gives_way_where_another_package_holds_the_version():
    found = only_problem(
        with_unmet(replace(PROTOBUF, held_by=package("onnx", "1.13")), results=NO_LOG), "dependency-conflict"
    )
    assert "onnx 1.13" in found.summary and found.remedy == Require(("tensorboard!=2.22.0",))


def test_a_missing_module_is_installed_under_the_name_that_was_declared():
    dateutil = Unmet(package("matplotlib", "3.11.2"), "python-dateutil", ">=2.7", None)
    results = {PLOT: raised("ModuleNotFoundError: no", inside="matplotlib", missing_module="dateutil")}
    found = only_problem(with_unmet(dateutil, results=results), "dependency-missing")
    assert found.remedy == Require(("python-dateutil>=2.7",))


def test_a_module_that_no_index_rightly_has_is_never_installed():
    results = {PLOT: raised("ModuleNotFoundError: no", inside="matplotlib", missing_module="isaacgym")}
    assert only_problem(facts(results), "dependency-missing").remedy is None


def test_a_requirement_of_the_users_own_package_is_reported_and_left_alone():
    found = only_problem(with_unmet(USERS_OWN), "dependency-conflict", "warn")
    assert "imitation 1.0.0 needs gymnasium<0.30" in words(found) and found.remedy is None


def test_a_warning_does_not_excuse_a_later_failure_of_its_kind():
    states = with_unmet(USERS_OWN), with_unmet(USERS_OWN, PROTOBUF, results=NO_LOG)
    before, after = (DoctorReport(LAPTOP, WINDOWS, tuple(judge(state))) for state in states)
    assert [found.status for found in regressions(before, after)] == ["fail"]
    assert not regressions(after, before)


def test_a_sound_package_that_fails_is_upgraded():
    results = {LOG: raised("TypeError: Descriptors cannot be created directly.")}
    found = only_problem(facts(results, add=[package("tensorboard", "2.8.0")]), "probe-failed")
    assert found.remedy == Require(("tensorboard>2.8.0",))


def test_a_broken_pillow_is_blamed_once():
    error = raised("ImportError: broken", inside="PIL")
    assert "pillow" in only_problem(facts({FILM: error, PLOT: error}), "probe-failed").summary


@pytest.mark.parametrize("name", ["tensorboard", "matplotlib", "pillow", "pyyaml"])
def test_a_package_is_missed_only_where_rlsetup_installed_it(name):
    absent = facts(without=[name])
    assert not problems(absent)
    assert only_problem(
        replace(absent, static=replace(absent.static, spec=EnvironmentSpec())), "extra-missing"
    ).remedy == Require((name,))


def test_unmet_requirements_are_those_of_pip_check(tmp_path):
    target = installed(
        tmp_path,
        ("agent-1.0", "Proto_Buf>=6", "absent", "torch==2.13.0", "odd>1", "checkout", "tensordict>=0.1"),
        ("marked-1.0", 'a; extra == "all"', 'b; sys_platform == "linux"', 'c; python_full_version < "3.11.3"'),
        ("holder-2.0", "proto-buf<4"),
        ("content-1.0", "proto-buf>=3"),
        *[(name,) for name in ("proto_buf-3.20", "torch-2.13.0+cpu", "odd-junk", "tensordict_nightly-2026.1")],
    )
    (tmp_path / "checkout.egg-info").mkdir()
    found = [(str(one.dependant), one.name, one.version, str(one.held_by)) for one in inventory.unmet(target, LAPTOP)]
    assert found == [("agent 1.0", "proto-buf", "3.20", "holder 2.0"), ("agent 1.0", "absent", None, "None")]


def test_a_package_that_is_there_is_really_tried(host):
    environment = host.venv()
    installed(environment.site_packages, ("pyyaml-1.0", "helper>=2"), ("helper-1.0",))
    (environment.site_packages / "yaml").mkdir()
    (environment.site_packages / "yaml" / "__init__.py").write_text("raise ImportError('too old')")
    findings = host.rlsetup("doctor", "--json", "--python", environment.root).json["findings"]
    assert [(found["status"], found["summary"]) for found in findings if found["area"] == "packages"] == [
        ("fail", "pyyaml 1.0 needs helper>=2, but 1.0 is installed")
    ]


def test_a_requirement_of_an_add_on_is_repaired():
    unmet = replace(USERS_OWN, dependant=package("stable-baselines3", "2.3.2"))
    assert only_problem(with_unmet(unmet), "dependency-conflict", "warn").remedy == Require(("gymnasium<0.30",))
