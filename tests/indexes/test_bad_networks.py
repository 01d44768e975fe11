"""Captive portals, and servers that drip."""

import pytest

from rlsetup.indexes import download, resolver, settings
from rlsetup.installer.available import IndexedVersions
from rlsetup.model.machine import Gpu, Machine
from rlsetup.model.plan import InstalledVersions, InstallOptions
from rlsetup.planning import planner
from rlsetup.system.errors import Problem
from tests.lab.index import LOGIN_PAGE

MACHINE = Machine("windows", "x86_64", "3.11")


@pytest.fixture(autouse=True)
def stocked(index):
    index.add("mujoco", "1", requires=["numpy"])
    return index.add("numpy", "2", padding=20_000)


def get():
    sources = settings.load()
    IndexedVersions(sources, MACHINE).versions("mujoco")
    return download.fetch(resolver.Resolver(MACHINE, sources).wheels(["mujoco"]), sources)


def fails(words, attempt=get):
    with pytest.raises(Problem, match=words) as raised:
        attempt()
    assert raised.value.id == "download-failed"


@pytest.mark.parametrize("page", [LOGIN_PAGE, b"<script>location='/a'</script>", "<p>请先认证</p>".encode("gbk")])
@pytest.mark.parametrize("where", ["", "/simple/numpy/", r"\.metadata", r"\.whl$"])
def test_a_portal_is_named_wherever_it_strikes(index, where, page):
    index.portal(where, page)
    fails("captive portal")
    index.mend()
    assert len(get()) == 2


def test_a_portal_is_named_for_uvs_range_requests_constraints_and_its_own_status(index, monkeypatch):
    index.metadata = False
    index.portal(r"\.whl$|limits")
    fails("captive portal")
    index.fail("mujoco/", 511)
    fails("captive portal")
    monkeypatch.setenv("PIP_CONSTRAINT", f"{index.url}/limits.txt")
    fails("captive portal")


@pytest.mark.parametrize("page", [b"<html><body></body></html>", b"<h1>Links for glfw</h1>", b"<p>Nothing yet</p>"])
def test_an_empty_page_is_no_portal(index, page):
    index.portal("/glfw/$", page)
    assert not IndexedVersions(settings.load(), MACHINE).versions("glfw")


def test_a_portal_before_pytorchs_index_gives_no_cpu_build(index):
    index.add_stack()
    index.add("torch", "2.13.0")
    index.portal("^/whl")
    machine = Machine("windows", "x86_64", "3.11", gpus=(Gpu("RTX 3060", (8, 6)),), driver="581.29")
    situation = InstalledVersions(offers=IndexedVersions(settings.load(), machine))
    fails("captive portal", lambda: planner.plan(machine, InstallOptions(), situation))


def test_a_portal_doesnt_cost_the_part_that_has_come(index, stocked):
    wheel = resolver.locate("numpy", "2", MACHINE, sources := settings.load(), None)
    index.cut(r"\.whl", after=5000, times=1)
    index.portal(r"\.whl")
    fails("captive portal", lambda: download.fetch([wheel], sources))
    assert download.missing_bytes([wheel], sources) == stocked.stat().st_size - 5000


@pytest.mark.parametrize("where", ["/simple/mujoco/", "/simple/numpy/", r"numpy.*\.metadata", r"numpy.*\.whl$"])
def test_what_only_drips_is_given_up_on(index, monkeypatch, where):
    monkeypatch.setenv("PIP_TIMEOUT", "1")
    monkeypatch.setattr(resolver, "_FIRST_DEADLINE_SECONDS", 0, raising=False)
    index.drip(where)
    fails("too slowly")


def test_headers_that_never_end_are_given_up_on(index, monkeypatch):
    monkeypatch.setenv("PIP_TIMEOUT", "0.5")
    index.drip("", headers=True)
    fails("doesn't answer")


def test_a_slow_download_outlasts_every_timeout(index, stocked, monkeypatch):
    wheel = resolver.locate("numpy", "2", MACHINE, settings.load(), None)
    monkeypatch.setenv("PIP_TIMEOUT", "0.5")
    index.drip(r"\.whl", size=1000)
    assert download.fetch([wheel], settings.load())[0].path.read_bytes() == stocked.read_bytes()
