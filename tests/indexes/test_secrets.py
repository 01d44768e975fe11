"""No token reaches the screen or a file, wherever in an address it stands."""

import pytest

from rlsetup.indexes import download, mirrors, resolver, settings
from rlsetup.installer import pylock_file, uv_project
from rlsetup.model.machine import Machine
from rlsetup.model.plan import Plan
from rlsetup.system import redaction
from rlsetup.system.errors import BadInput, Problem
from tests.lab.index import set_variables

MACHINE = Machine("windows", "x86_64", "3.11")
PLAN = Plan("3.11", "cpu", {"torch": "2.9.1+cpu"}, (), cpu_beside_gpu=False)
TOKEN = "opensesame"
WHEEL = "my_lib-1.0-py3-none-any.whl"


@pytest.fixture(params=[(f"/t/{TOKEN}", ""), (f"/{TOKEN}/acme/python", ""), ("", f"token={TOKEN}")])
def private(request, index, monkeypatch):
    index.prefix, index.signature = request.param
    index.metadata = False
    root = index.url + index.prefix
    index.addresses = {"PIP_INDEX_URL": f"{root}/simple", "RLSETUP_TORCH_INDEX": f"{root}/whl"}
    set_variables(monkeypatch, index.addresses)
    return index


def holding_the_token(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if TOKEN in str(path.relative_to(folder)) or TOKEN.encode() in path.read_bytes()]


def get():
    sources = settings.load()
    return download.fetch(resolver.Resolver(MACHINE, sources, variant="cpu").wheels(["torch==2.9.1+cpu"]), sources)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        (f"https://ana:a/{TOKEN}@a.test/simple", "https://a.test/simple"),
        (f"https://a.test/t/{TOKEN}/simple/", "https://a.test/t/***/simple/"),
        (f"https://a.test/simple/{TOKEN}", "https://a.test/simple/***"),
        (f"https://a.test/ab1-cd2-ef3/my-lib/1.0/{WHEEL}", f"https://a.test/***/my-lib/1.0/{WHEEL}"),
        (f"https://a.test/{WHEEL}?X-Sig={TOKEN}&b=c/d", f"https://a.test/{WHEEL}?***"),
        (f"https://a.test/simple;key={TOKEN}/#{TOKEN}", "https://a.test/***/#***"),
        (f"https://github.com/a/b?token={TOKEN}", "https://github.com/a/b?***"),
    ],
)
def test_what_could_be_a_secret_is_masked(url, shown):
    for sentence in ("{}", "for url ({}).", "`{}`: gone", "'{}', then", "见 {}。然后"):
        assert redaction.without_credentials(sentence.format(url)) == sentence.format(shown)
    assert not redaction.may_hold_secret(shown)


def test_public_addresses_stay_whole():
    layouts = [f"https://a.test/packages/0a/1b/{'c' * 60}/{WHEEL}", "file:///C:/my%20wheels", "http://[::1]:80/simple"]
    known = [url for mirror in mirrors.MIRRORS.values() for url in (mirror.index, mirror.torch_index)]
    pages = ["https://aka.ms/vs/17/release/vc_redist.x64.exe", "https://www.nvidia.com/drivers"]
    assert not [url for url in (*layouts, *known, *pages) if redaction.may_hold_secret(url)]


def test_a_lock_holds_no_token_and_serves_whoever_has_the_index(private, second_index, tmp_path, monkeypatch):
    private.add_torch("2.9.1", "cpu", requires=["numpy"])
    private.add("numpy", "2")
    fetched = get()
    (tmp_path / "pylock.toml").write_bytes(pylock_file.render(fetched, (), MACHINE, PLAN))
    assert holding_the_token(tmp_path) == []
    assert pylock_file.load(tmp_path).wheels(MACHINE, settings.load()) == tuple(item.wheel for item in fetched)
    second_index.serve_here(monkeypatch)
    with pytest.raises(Problem, match=r"numpy-2.* is from a private source"):
        pylock_file.load(tmp_path).wheels(MACHINE, settings.load())


def test_an_earlier_lock_with_a_token_still_works_and_is_not_copied(private, tmp_path, monkeypatch):
    from tests.indexes.test_lockfile import unpacked

    private.add_torch("2.9.1", "cpu")
    [item], path = get(), tmp_path / "pylock.toml"
    clean = pylock_file.render([item], (), MACHINE, PLAN)
    path.write_text(clean.decode().replace(redaction.without_credentials(item.wheel.url), item.wheel.url))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert pylock_file.load(path).wheels(MACHINE, settings.load()) == (item.wheel,)
    assert pylock_file.render((), unpacked(tmp_path, item.path), MACHINE, PLAN, path) == clean


@pytest.mark.parametrize("refused", ["/torch/", "/numpy/", r"numpy.*\.whl"])
def test_a_refusal_shows_no_token(private, refused):
    private.add_torch("2.9.1", "cpu", requires=["numpy"])
    private.add("numpy", "2")
    private.fail(refused, 403)
    with pytest.raises(Problem) as raised:
        get()
    assert TOKEN not in raised.value.message + raised.value.hint


def test_an_address_without_its_scheme_shows_no_token():
    with pytest.raises(BadInput, match=r"a\.test/t/\*\*\*/whl"):
        settings.load(torch_index=f"a.test/t/{TOKEN}/whl")


def test_pyproject_gets_pytorchs_own_index_in_place_of_one_with_a_token():
    lines = uv_project.lines(PLAN, f"https://a.test/t/{TOKEN}/whl/cpu/", flat=True)
    assert f'url = "{mirrors.PYTORCH}/cpu/"' in lines
    assert "flat" not in lines


def test_an_install_and_its_copy_leave_no_token(host, index, tmp_path):
    index.add_stack()
    index.prefix = f"/t/{TOKEN}"
    root = index.url + index.prefix
    index.serve(host)
    host.variables |= {"PIP_INDEX_URL": f"{root}/simple", "RLSETUP_TORCH_INDEX": f"{root}/whl"}
    first, second = host.venv("first"), host.venv("second")
    install = ["install", "--yes", "--no-verify", "--json", "--python"]
    said = host.rlsetup(*install, first.python, "--cpu").succeeded().text
    fresh = {"UV_CACHE_DIR": tmp_path / "second-cache"}
    said += host.rlsetup(*install, second.python, "--from", first.root, env=fresh).succeeded().text
    assert second.versions() == first.versions()
    assert TOKEN not in said
    assert holding_the_token(tmp_path) == []
