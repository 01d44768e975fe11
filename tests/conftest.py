import os
import sys

import pytest
from hypothesis import settings

from rlsetup.cli import app
from rlsetup.system import language
from tests.lab import cache, hosts, wine
from tests.lab.environments import UV
from tests.lab.hosts import Host, Result
from tests.lab.index import Index

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = getattr(item, "callspec", None) and item.callspec.params
        if {"windows", "index"} & set(item.fixturenames) or (parameters and parameters.get("host") == "windows"):
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("slow"):
            item.add_marker(pytest.mark.flaky(reruns=1, only_rerun=["WineStartFailure", "DownloadFailure"]))


@pytest.fixture(autouse=True)
def _apart_from_the_developer(tmp_path, monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "FORCE_COLOR", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    # Each of pyenv's shims would be started in every search for Pythons.
    monkeypatch.setenv("PATH", os.pathsep.join(entry for entry in os.get_exec_path() if not entry.endswith("shims")))
    monkeypatch.setenv("RLSETUP_HOME", str(tmp_path / "rlsetup-home"))
    monkeypatch.setenv("RLSETUP_TORCH_INDEX", "none")
    monkeypatch.setenv("RLSETUP_LANG", "en")
    language.select("en")


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Run a command inside the test's own process, in the test's folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        status = app.run([str(word) for word in arguments])
        return Result(status, *capfd.readouterr())

    return run


@pytest.fixture
def index(tmp_path):
    """An empty loopback index. `index.serve(host)` or `index.serve_here(monkeypatch)` makes it the only source."""
    with Index(tmp_path / "index") as index:
        yield index


@pytest.fixture(scope="session")
def _wine():
    if missing := wine.missing_tools():
        cache.unavailable(f"Windows Python under Wine needs {', '.join(missing)}")
    with wine.running():
        yield


@pytest.fixture
def native(tmp_path):
    """Whichever system the tests run on."""
    return Host(tmp_path)


@pytest.fixture
def linux(native):
    if sys.platform != "linux":
        pytest.skip("needs Linux")
    return native


@pytest.fixture
def windows(request, tmp_path):
    return hosts.windows(request, tmp_path)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """rlsetup's, built from the source archive so that this is checked too."""
    folder = tmp_path_factory.mktemp("dist")
    cache.install([UV, "build", "--quiet", "--out-dir", folder, cache.CHECKOUT])
    return next(folder.glob("*.whl"))


@pytest.fixture(params=["linux", "windows"])
def host(request):
    return request.getfixturevalue(request.param)
