"""AMD and Intel GPUs, with stand-in adapters and a loopback index: no such card is at hand."""

import json
import sys
from dataclasses import replace

import pytest

from rlsetup.accelerators import machine_files
from rlsetup.accelerators.vendors import cards
from rlsetup.components.torch import GPU, TORCH
from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment import stored_spec
from rlsetup.model.plan import InstalledVersions, InstallOptions
from rlsetup.model.remedies import SetVariable
from rlsetup.model.spec import EnvironmentSpec
from rlsetup.planning import planner
from rlsetup.system.errors import BadInput, Problem
from rlsetup.workflows import verify
from tests.lab.environments import Environment
from tests.lab.facts import facts, judge, only_problem, passed, problems, raised
from tests.lab.index import Index
from tests.lab.machines import RTX_3060, Shelf, machine

RX_7900, ARC, RADEON_780M = "AMD Radeon RX 7900 XTX", "Intel(R) Arc(TM) B580 Graphics", "AMD Radeon 780M Graphics"
ROCM = "2.15.0+rocm10.2.0"
SERIES = "{}.{}".format(*sys.version_info)


def having(*names, **more):
    return machine(other_gpus=names, **more)


@pytest.mark.parametrize(
    ("name", "device", "expected"),
    [
        (RX_7900, "", "gfx1100"),
        ("AMD Radeon RX 9070 XT", "", "gfx1201"),
        ("AMD Radeon(TM) RX 7700S", "", "gfx1102"),
        ("AMD Radeon RX 7700 XT", "", "gfx1101"),
        ("AMD Radeon RX 6800M", "", "gfx1031"),
        ("AMD Radeon RX 6800 XT", "", "gfx1030"),
        ("AMD Radeon(TM) Graphics", "15bf", "gfx1103 integrated"),
        ("AMD Radeon(TM) 8060S Graphics", "", "gfx1151 integrated"),
        ("AMD Radeon(TM) Graphics", "1638", "unsupported"),
        ("Radeon RX 580 Series", "", "unsupported"),
        ("Intel(R) Arc(TM) A370M Graphics", "", ""),
        (ARC, "", ""),
        ("Intel(R) Arc(TM) B390 GPU", "", "integrated"),
        ("Intel(R) Arc(TM) 140V GPU (16GB)", "", "integrated"),
        ("Intel(R) Iris(R) Xe Graphics", "9a49", "unsupported"),
    ],
)
def test_a_card_is_known_by_its_id_or_its_name(name, device, expected):
    written = machine_files.to_json(having(name, device_ids=((name, device),) if device else ()))
    [card] = cards.of(machine_files._machine(json.loads(json.dumps(written))))
    assert f"{card.target} {'integrated' * card.integrated}{'unsupported' * (not card.supported)}".strip() == expected


@pytest.mark.parametrize("os", ["windows", "linux"])
@pytest.mark.parametrize(
    ("names", "option", "variant", "words"),
    [
        ([RADEON_780M, RX_7900], None, "rocm10.2.0", "torch[device-gfx1100]==2.15.0+rocm10.2.0"),
        ([RADEON_780M, ARC], None, "xpu", "Unconfirmed on hardware"),
        ([RADEON_780M], None, "cpu", "add --accelerator rocm"),
        ([RADEON_780M], "rocm", "rocm10.2.0", "device-gfx1103"),
        (["Intel(R) UHD Graphics 630"], None, "cpu", "no build of PyTorch that supports it"),
        ([RX_7900], "cpu", "cpu", "as you asked"),
    ],
)
def test_the_plan_for_each_kind_of_card(os, names, option, variant, words):
    plan = planner.plan(having(*names, os=os), InstallOptions(accelerator=option))
    assert (plan.variant, words in json.dumps(plan.to_json()), plan.unconfirmed) == (variant, True, variant != "cpu")


def test_nvidia_wins_unless_another_is_named():
    both = machine(RTX_3060, other_gpus=(ARC,))
    assert planner.plan(both).variant.startswith("cu")
    assert planner.plan(both, InstallOptions(accelerator="xpu")).variant == "xpu"
    with pytest.raises(Problem, match="no AMD GPU"):
        planner.plan(both, InstallOptions(accelerator="rocm"))
    with pytest.raises(BadInput, match="contradict"):
        planner.plan(both, InstallOptions(accelerator="xpu", cuda="12.6"))


@pytest.mark.parametrize(
    ("python", "options", "offers"),
    [("3.10", {}, None), ("3.11", {"torch": "2.9.1"}, None), ("3.11", {}, Shelf("2.14.1", error="It is down."))],
)
def test_a_build_that_cannot_be_had_gives_way_unless_it_was_asked_for(python, options, offers):
    computer, situation = having(RX_7900, python=python), InstalledVersions(offers=offers)
    plan = planner.plan(computer, InstallOptions(**options), situation)
    assert (plan.variant, plan.cpu_beside_gpu, RX_7900 in plan.warnings[-1]) == ("cpu", True, True)
    with pytest.raises(Problem):
        planner.plan(computer, InstallOptions(accelerator="rocm", **options), situation)


def test_a_new_environment_gets_a_python_that_the_build_has():
    assert planner.pythons_for(having(RX_7900, python="3.10"))[0] != "3.10"


@pytest.fixture
def amd(index, tmp_path, monkeypatch):
    """AMD's index, laid out as its RELEASES.md says, beside a default index where others have taken its names."""
    index.add_stack("2.15.0", ("cpu", "xpu"))
    index.serve_here(monkeypatch)
    index.add("stowaway", "1")
    with Index(tmp_path / "amd") as amd:
        chips = [f"amd-torch-device-{chip}=={ROCM}; extra == 'device-{chip}'" for chip in ("gfx1100", "gfx1201")]
        version = {"torch/version.py": f"__version__ = '{ROCM}'\ncuda = None\nhip = '10.2.0'\n"}
        amd.add("torch", ROCM, requires=["rocm[libraries]==10.2.0", *chips], files=version)
        amd.add("rocm", "10.2.0", sdist=True, requires=["rocm-sdk-core==10.2.0"])
        amd.add("rocm-sdk-core", "10.2.0")
        for chip in ("gfx1100", "gfx1201"):
            amd.add(f"amd-torch-device-{chip}", ROCM)
        for name in ("rocm", "rocm-sdk-core"):
            index.add(name, "10.2.0", requires=["stowaway"])
        monkeypatch.setenv("RLSETUP_ROCM_INDEX", amd.simple)
        yield amd


@pytest.fixture
def install(cli, native, tmp_path):
    def run(*arguments, gpu=RX_7900):
        described = {"os": native.name, "arch": "x86_64", "python": SERIES, "gpus": [{"name": gpu}]}
        (tmp_path / "pc.json").write_text(json.dumps(described))
        return cli("install", "--machine", "pc.json", "--yes", *arguments)

    return run


def versions_in(native, name=".venv"):
    return Environment(native, native.folder / name, SERIES).versions()


def test_rocm_comes_whole_from_amds_index_and_goes_whole(amd, index, install, native):
    install("--no-verify").succeeded()
    installed = versions_in(native)
    assert {"rocm", "rocm-sdk-core", "amd-torch-device-gfx1100"} <= installed.keys() and installed["torch"] == ROCM
    assert not {"stowaway", "amd-torch-device-gfx1201"} & installed.keys()
    assert not [name for name in index.downloads() if name.startswith("rocm")]
    assert "Everything is installed already" in install("--no-verify").succeeded().out

    install("--no-verify", "--from", ".venv/pylock.toml", "--env", "twin").succeeded()
    assert versions_in(native, "twin") == installed
    assert "doesn't have" in install("--from", ".venv/pylock.toml", "--env", "other", gpu="AMD Radeon RX 9070").err

    amd.close()
    index.add("tqdm", "1")
    install("--no-verify", "--with", "tqdm").succeeded()
    assert versions_in(native) == {**installed, "tqdm": "1"}
    install("--no-verify", "--cpu").succeeded()
    assert not [name for name, version in versions_in(native).items() if "rocm" in name + version]


def test_a_bundle_has_rocm_as_a_wheel(amd, index, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("rlsetup.installer.own_wheel.requirements", list)
    (tmp_path / "pc.json").write_text(json.dumps(machine_files.to_json(having(RX_7900))))
    cli("bundle", "--machine", "pc.json", "--out", "kit").succeeded()
    assert (tmp_path / "kit/wheels/rocm-10.2.0-py3-none-any.whl").exists()


def test_a_uv_project_ties_amds_names_to_its_index(amd, install, tmp_path):
    (project := tmp_path / "pyproject.toml").write_text('[project]\nname = "a"\ndependencies = ["torch"]\n[tool.uv]\n')
    install("--no-verify", "--write-pyproject").succeeded()
    assert "torch[device-gfx1100]" in project.read_text() and "rocm-sdk-core = {index" in project.read_text()


@pytest.mark.parametrize("fault", ["proof", "download", "dependency", "index"])
def test_after_any_setback_the_cpu_build_is_installed_and_stays(amd, install, native, monkeypatch, fault):
    def proof(ui, transaction, change, before):
        findings = (
            judge(on_rocm(raised("RuntimeError: miopenStatusUnknownError")))
            if transaction.plan.variant != "cpu"
            else ()
        )
        return verify.Verification(DoctorReport(transaction.machine, None, tuple(findings)), of_a_project=True)

    monkeypatch.setattr(verify, "verify", proof)
    monkeypatch.setattr(verify, "baseline", lambda ui, transaction: None)
    monkeypatch.setenv("PIP_RETRIES", "0")
    if fault == "download":
        amd.garble(r"rocm_sdk_core.*\.whl$")
    elif fault != "proof":
        amd.fail("rocm-sdk-core" if fault == "dependency" else "", 404 if fault == "dependency" else 503)
    said = install().succeeded().text
    assert versions_in(native)["torch"] == "2.15.0+cpu" and "rocm" not in versions_in(native)
    assert {"proof": "miopen-failed", "download": "damaged", "dependency": "rocm-sdk-core", "index": "AMD's"}[
        fault
    ] in said
    amd.mend()
    again = install().succeeded().out
    assert "Everything is installed already" in again and "--accelerator rocm" in again


def test_an_xpu_build_is_rlsetups_own_only_if_it_chose_it(amd, install, native):
    install("--no-verify", gpu=ARC).succeeded()
    assert (versions_in(native)["torch"], stored_spec.load(native.folder / ".venv").accelerator) == (
        "2.15.0+xpu",
        "xpu",
    )
    assert "your own build" not in install("--dry-run", gpu=ARC).out


def test_a_torch_that_is_there_is_not_displaced_unasked(amd, install, native):
    install("--no-verify", gpu="Radeon RX 580").succeeded()
    assert "Everything is installed already" in install("--no-verify").succeeded().out
    install("--no-verify", "--upgrade").succeeded()
    assert versions_in(native)["torch"] == ROCM


@pytest.mark.parametrize("whose", ["rlsetup's", "the user's"])
def test_a_gpu_build_from_before_is_never_given_up(amd, install, native, whose):
    install("--no-verify").succeeded()
    if whose == "the user's":
        for record in (stored_spec.path_in(native.folder / ".venv"), native.folder / ".venv/pylock.toml"):
            record.unlink()
    assert install("--accelerator", "rocm").status == 1  # A stand-in passes no proof.
    assert versions_in(native)["torch"] == ROCM


def test_another_packages_failure_is_not_blamed_on_the_build(amd, index, install):
    index.garble(r"pillow.*\.whl$")
    refused = install("--no-verify")
    assert (refused.status, "given up" in refused.text, "amd.com/en/support" in refused.out) == (1, False, True)


def on_rocm(result, *others):
    spec = EnvironmentSpec(variant="rocm10.2.0", accelerator="rocm")
    results = {TORCH: passed(version=ROCM, cuda=None, hip="10.2"), GPU: result}
    return replace(facts(results, machine=having(RX_7900), torch_variant="rocm10.2.0", spec=spec), other_cards=others)


def test_the_doctor_on_a_rocm_build():
    works = passed(gradient_error=1e-6, name=RX_7900)
    assert not problems(on_rocm(works))
    assert (
        "--cpu" in only_problem(on_rocm(raised("RuntimeError: No HIP GPUs are available")), "rocm-failed").commands[0]
    )
    in_a_layer = raised("RuntimeError: miopenStatusUnknownError", facts={"layer": "BatchNorm2d"})
    assert "BatchNorm2d" in only_problem(on_rocm(in_a_layer), "miopen-failed").evidence[0]
    integrated_first = on_rocm(raised("RuntimeError: HIP error: invalid device function"), works)
    assert only_problem(integrated_first, "rocm-failed").remedy == SetVariable("HIP_VISIBLE_DEVICES", "1")


@pytest.mark.parametrize(("name", "warned"), [(RX_7900, True), (RADEON_780M, False)])
def test_a_cpu_build_that_worked_before_does_not_fail_now(name, warned):
    results = {
        TORCH: passed(version="2.16.0+cpu", cuda=None),
        GPU: raised("AssertionError: Torch not compiled with CUDA"),
    }
    found = problems(facts(results, machine=having(name), torch_variant="cpu"))
    assert [(one.status, "--accelerator" in one.commands[0]) for one in found] == [("warn", True)] * warned
