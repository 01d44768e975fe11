"""Builds that no index could bring back, and the limits of the user's other packages."""

import json

import pytest

from tests.lab.snapshots import snapshot
from tests.lab.wheels import build_wheel

INSTALL = ("install", "--yes", "--no-verify", "--json", "--python", "env")
OTHER_BUILDS = {
    "rocm": [("torch", "2.9.1+rocm6.4")],
    "xpu": [("torch", "2.9.1+xpu")],
    "source": [("torch", "2.9.0a0+git1234567")],
    "directml": [("torch", "2.9.1"), ("torch-directml", "0.2.5")],
}


@pytest.fixture
def having(native):
    def make(*packages):
        wheels = (build_wheel(native.folder, name, version, requires=needs) for name, version, *needs in packages)
        return native.venv().install(*wheels)

    return make


@pytest.mark.parametrize("build", OTHER_BUILDS)
def test_another_vendors_torch_stays_until_a_variant_is_named(cli, stocked, having, build):
    stocked.add("torchrl", "0.10.1", requires=["torch", "tensordict"])
    stocked.add("tensordict", "0.10.0", requires=["torch"])
    environment = having(*OTHER_BUILDS[build])
    cli(*INSTALL, "--upgrade").succeeded()
    assert environment.versions()["torch"] == OTHER_BUILDS[build][0][1]
    assert "mujoco" in environment.versions()
    cli(*INSTALL, "--upgrade", "--cpu").succeeded()
    assert environment.versions()["torch"] == "2.14.1+cpu"


def test_an_editable_checkout_survives_an_upgrade(cli, stocked, having, tmp_path):
    environment = having(("gymnasium", "1.2.0"))
    origin = {"url": (tmp_path / "Gymnasium").as_uri(), "dir_info": {"editable": True}}
    (environment.site_packages / "gymnasium-1.2.0.dist-info/direct_url.json").write_text(json.dumps(origin))
    cli(*INSTALL, "--upgrade").succeeded()
    assert environment.versions()["gymnasium"] == "1.2.0"


@pytest.mark.parametrize(
    ("name", "limit", "fitting"),
    [("torch", "<2.15", "2.14.1+cpu"), ("gymnasium", "<1.3", "1.2.0"), ("mujoco", "<4", "3.3.0")],
)
def test_a_limit_on_the_stack_holds_in_an_upgrade(cli, stocked, having, name, limit, fitting):
    stocked.add_torch("2.16.0", "cpu")
    stocked.add("gymnasium", "1.2.0")
    stocked.add("mujoco", "3.3.0")
    environment = having(("mine", "1", f"{name}{limit}"))
    assert cli(*INSTALL, "--upgrade").succeeded().json["changes"]["warnings"] == []
    assert environment.versions()[name] == fitting


def test_a_limit_on_a_dependency_chooses_the_release_that_allows_it(cli, stocked, having):
    stocked.add("mujoco", "4.2.1", requires=["numpy>=2"])
    environment = having(("mine", "1", "numpy<2"), ("numpy", "1.26.4"))
    cli(*INSTALL).succeeded()
    assert {"numpy": "1.26.4", "mujoco": "4.2.0"}.items() <= environment.versions().items()


def test_a_limit_that_nothing_meets_stops_the_install(cli, index, having, monkeypatch):
    index.serve_here(monkeypatch).add_stack("2.14.1", mujoco=None)
    index.add("mujoco", "4.2.1", requires=["numpy>=2"])
    environment = having(("mine", "1", "numpy<2"), ("numpy", "1.26.4"))
    before = snapshot(environment.root)
    refused = cli(*INSTALL)
    assert (refused.status, snapshot(environment.root)) == (1, before)
    assert "mine 1 needs numpy<2" in refused.json["error"]["message"]
