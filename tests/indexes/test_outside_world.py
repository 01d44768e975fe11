"""Mirrors, PyTorch's hosts, conda and Windows, each behaving as its users have reported."""

import io
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rlsetup.accelerators.adapters import Adapter
from rlsetup.accelerators.cuda import driver
from rlsetup.cli.screens import downloads
from rlsetup.cli.terminal import Terminal
from rlsetup.indexes import catalogue, certificates, download, failures, mirrors, resolver, settings, uv
from rlsetup.indexes.model import Progress, Wheel
from rlsetup.installer import create_env
from rlsetup.model.machine import Machine
from rlsetup.planning import planner
from rlsetup.system import process, state
from rlsetup.system.errors import BadInput, Problem
from tests.lab import cache
from tests.lab.index import set_variables

MACHINE = Machine("windows", "x86_64", "3.11")
# Lets each package's first link succeed, as a cached file that OneDrive hasn't touched does.
_REFUSES_LATER_LINKS = """
#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    static __thread int count;
    if (strstr(to, "site-packages") && count++) return errno = EMLINK, -1;
    return syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}
"""


def stock(index):
    index.add_torch("2.9.1", "cpu", requires=["numpy"])
    index.add("numpy", "2", requires=["filelock"])
    index.add("filelock", "3")


def get():
    sources = settings.load()
    wheels = resolver.Resolver(MACHINE, sources, variant="cpu").wheels(["torch==2.9.1+cpu"])
    return {item.wheel.name: item.wheel.version for item in download.fetch(wheels, sources)}


def failure(kind=Problem):
    with pytest.raises(kind) as raised:
        get()
    return raised.value


EVERYTHING = {"torch": "2.9.1+cpu", "numpy": "2", "filelock": "3"}


@pytest.mark.parametrize("lost", ["filelock", "torch", ""])
@pytest.mark.parametrize("ranked", [False, True])
def test_a_lost_metadata_file_costs_no_release(index, second_index, monkeypatch, lost, ranked):
    stock(index)
    index.add("filelock", "2")
    index.fail(rf"/{lost}[^/]*\.metadata$", 404)
    set_variables(monkeypatch, {"UV_INDEX": second_index.simple if ranked else None})
    assert get() == EVERYTHING


@pytest.mark.parametrize("refusal", ["no connection", "403"])
def test_torchs_files_come_from_the_index_when_their_host_is_blocked(index, second_index, nobody, monkeypatch, refusal):
    stock(index)
    second_index.add_torch("2.9.1", "cpu", requires=["numpy"])
    index.fail("^/files/cpu/", 403)
    second_index.file_host = index.url if refusal == "403" else nobody
    set_variables(monkeypatch, {"RLSETUP_TORCH_INDEX": second_index.torch, "PIP_RETRIES": 0})
    assert get() == EVERYTHING


def test_a_locked_address_on_a_blocked_host_falls_back_only_under_its_hash(index, nobody):
    path = index.add_torch("2.9.1", "cpu")
    [listed] = resolver.Resolver(MACHINE, settings.load(), variant="cpu").wheels(["torch==2.9.1+cpu"])
    locked = Wheel("torch", listed.version, path.name, f"{nobody}/{path.name}", listed.sha256)
    assert download.fetch([locked], settings.load())[0].path.read_bytes() == path.read_bytes()
    with pytest.raises(Problem):
        download.fetch([Wheel("torch", listed.version, path.name, locked.url)], settings.load())


@pytest.mark.parametrize("name", mirrors.MIRRORS)
def test_the_mirror_that_has_failed_is_not_advised(name):
    sources, mirror = settings.load(mirror=name), mirrors.MIRRORS[name]
    for url in (mirror.index, mirror.torch_index):
        advised = failures.explain(url, "HTTP 404 Not Found", sources).hint.rpartition("--mirror ")[2].strip(".")
        assert advised != name
        assert not url.startswith(mirrors.MIRRORS[advised].torch_index)


@pytest.mark.parametrize("variable", ["PIP_CERT", "REQUESTS_CA_BUNDLE"])
def test_a_certificate_file_adds_to_the_systems_store(secure_index, certificates, monkeypatch, variable):
    stock(secure_index)
    # To OpenSSL, this variable is the system's store.
    set_variables(monkeypatch, {"SSL_CERT_FILE": certificates / "ca.pem", variable: certificates / "client.pem"})
    assert get() == EVERYTHING


def test_condas_own_certificates_leave_uv_with_the_systems_store(monkeypatch, tmp_path):
    marks = {"__CONDA_OPENSSL_CERT_FILE_SET": 1, "__CONDA_OPENSSL_CERT_DIR_SET": 1}
    others = dict.fromkeys(["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
    set_variables(monkeypatch, {"SSL_CERT_FILE": tmp_path / "cacert.pem", "SSL_CERT_DIR": tmp_path, **marks, **others})
    assert certificates.for_uv(settings.load().cert, tmp_path) == {"SSL_CERT_FILE": None, "SSL_CERT_DIR": None}


@pytest.mark.parametrize("variable", ["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "PIP_PROXY", "HTTP_PROXY"])
def test_the_variable_behind_a_failure_is_named(index, nobody, monkeypatch, variable):
    stock(index)
    set_variables(monkeypatch, {"PIP_INDEX_URL": None if "UV" in variable else index.simple, variable: nobody})
    assert f"(set by {variable})" in failure().message


def test_the_file_behind_a_failure_is_named(secure_index, monkeypatch, tmp_path):
    (settings_file := tmp_path / "pip.ini").write_text("[global]\ncert = gone.pem\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(settings_file))
    assert f"(set by {settings_file})" in failure(BadInput).message


@pytest.mark.parametrize(("variant", "timeout", "found"), [("cpu", None, False), ("cpu", 1, False), ("cu126", 1, True)])
def test_a_gpu_build_is_waited_for(index, monkeypatch, variant, timeout, found):
    index.add_torch("2.9.1", variant)
    index.stall("^/whl/", times=1)
    monkeypatch.setattr(catalogue, "TORCH_INDEX_SECONDS", 999 if timeout else 0.2)
    set_variables(monkeypatch, {"PIP_TIMEOUT": timeout})
    assert bool(catalogue.of(settings.load()).torch_folder(variant)) == found


@pytest.mark.parametrize(("forbidden", "shut_out"), [("^/whl/", True), ("^/whl/cu126", False)])
def test_a_403_for_everything_means_blocked(index, forbidden, shut_out):
    stock(index)
    index.fail(forbidden, 403)
    listed = catalogue.of(settings.load())
    assert listed.torch_folder("cu126") is None
    problem = listed.torch_index_failure()
    assert bool(problem and "refuses this computer" in problem.message) == shut_out


def test_a_python_mirror_that_has_aged_is_passed_over(index, second_index, monkeypatch, tmp_path):
    asked, run = [], uv.run

    def without_the_real_host(arguments, sources, **options):
        asked.append(sources.python_mirror)
        return run(arguments, sources, **options) if sources.python_mirror else process.Outcome(0)

    set_variables(monkeypatch, {"UV_PYTHON_INSTALL_MIRROR": index.url, "UV_PYTHON_INSTALL_DIR": tmp_path / "pythons"})
    monkeypatch.setattr(uv, "run", without_the_real_host)
    create_env.fetch_python("3.9", settings.load(mirror="tuna"))
    assert asked == [index.url, None]
    assert "cpython-3.9" in index.requests[0].path


def test_a_file_that_a_scanner_holds_is_waited_for(monkeypatch, tmp_path):
    waited, replace = [], Path.replace

    def held_for_eight_seconds(source, destination):
        if sum(waited) < 8:
            raise PermissionError
        return replace(source, destination)

    monkeypatch.setattr(state.time, "sleep", waited.append)
    monkeypatch.setattr(Path, "replace", held_for_eight_seconds)
    state.write_whole(tmp_path / "record", b"whole")
    assert (tmp_path / "record").read_bytes() == b"whole"


@pytest.mark.parametrize("known", [False, True])
def test_an_install_copies_where_links_are_refused(linux, index, known):
    if not shutil.which("gcc"):
        cache.unavailable("needs gcc")
    library = linux.folder / "links.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", library], input=_REFUSES_LATER_LINKS.encode())
    index.add_stack()
    index.serve(linux)
    variables = {"LD_PRELOAD": library, "OneDrive": linux.folder if known else None}
    done = linux.rlsetup("install", "--yes", "--no-verify", "--env", "env", env=variables).succeeded()
    assert ("OneDrive will upload" in done.text) == known
    linux.run(linux.folder / "env/bin/python", "-c", "import torch.version, torchrl, mujoco, gymnasium").succeeded()


@pytest.mark.parametrize("number", [4551, 1260])
def test_a_program_that_a_policy_blocks_is_named(cli, monkeypatch, number):
    def blocked(*arguments, **options):
        error = OSError(22, "应用程序控制策略已阻止此文件。")
        error.winerror = number
        raise error

    monkeypatch.setattr(subprocess, "Popen", blocked)
    assert uv.problem(process.run(["uv.exe"], deadline=1)).id == "dll-blocked"
    assert "dll-blocked" in [one["id"] for one in cli("doctor", "--python", sys.executable, "--json").json["findings"]]


def test_a_gpu_in_eco_mode_is_remembered():
    found = [Adapter("NVIDIA", "NVIDIA GeForce RTX 4060 Laptop GPU", "581.57", present=False)]
    with pytest.raises(Problem) as raised:
        planner.plan(driver.with_gpus(MACHINE, driver.Failure("NVML error 9"), found))
    assert "RTX 4060 Laptop GPU is switched off" in raised.value.message
    assert "Eco" in raised.value.hint
    without_the_library = planner.plan(driver.with_gpus(MACHINE, None, found))
    assert (without_the_library.variant, "Eco" in without_the_library.warnings[0]) == ("cpu", True)


def test_a_pipe_gets_a_line_now_and_then_for_all_files(monkeypatch):
    monkeypatch.setattr(sys, "stdout", shown := io.StringIO())
    monkeypatch.setattr(downloads.time, "monotonic", lambda: second)
    second, wheels = 0, [Wheel(name, "1", "", "") for name in ("torch", "cudnn", "cublas")]
    with downloads.display(Terminal(), len(wheels)) as show:
        for second in range(61):
            for wheel in wheels:
                show(Progress(wheel, "downloading", second * 10**7, 6 * 10**8))
    assert len(shown.getvalue().splitlines()) == 3 + 3
