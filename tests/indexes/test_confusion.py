"""A public namesake never takes the place of the package that the user's settings name."""

import hashlib

import pytest

from rlsetup.indexes import download, resolver, settings
from rlsetup.installer.available import IndexedVersions
from rlsetup.model.machine import Machine
from rlsetup.system.errors import BadInput, Problem
from tests.indexes.test_resolver import installed, resolve, versions
from tests.lab.index import set_variables
from tests.lab.wheels import build_wheel

MACHINE = Machine("windows", "x86_64", "3.11")


def offered(project, variant=None):
    return IndexedVersions(settings.load(), MACHINE).versions(project, variant)


@pytest.fixture
def public(index):
    index.add("mujoco", "1", requires=["glfw", "numpy"])
    index.add("numpy", "2")
    for version in ("1", "99"):
        index.add("glfw", version)
    return index


@pytest.fixture
def private(public, second_index, monkeypatch):
    second_index.add("glfw", "1", files={"glfw/ours.py": ""})
    monkeypatch.setenv("UV_INDEX", second_index.simple)
    return second_index


@pytest.fixture
def uv_toml(monkeypatch, tmp_path):
    def write(text):
        (tmp_path / "uv.toml").write_text(text)
        set_variables(monkeypatch, {"UV_INDEX": None, "UV_NO_CONFIG": None, "UV_CONFIG_FILE": tmp_path / "uv.toml"})

    return write


@pytest.fixture
def constrain(monkeypatch, tmp_path):
    monkeypatch.setenv("PIP_CONSTRAINT", str(tmp_path / "limits.txt"))
    return (tmp_path / "limits.txt").write_text


@pytest.mark.parametrize("way", ["variable", "beside pip's", "index", "flat", "extra", "first match"])
def test_the_first_index_that_has_a_project_supplies_it(public, private, uv_toml, monkeypatch, way):
    files = {
        "index": f'[[index]]\nurl = "{private.simple}"',
        "flat": f'[[index]]\nurl = "{private.flat}/simple/"\nformat = "flat"',
        "extra": f'[pip]\nextra-index-url = ["{private.simple}"]',
        "first match": f'index-strategy = "unsafe-first-match"\n[[index]]\nurl = "{private.simple}"',
    }
    if way in files:
        uv_toml(files[way])
    if way == "beside pip's":
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", public.simple)
    assert (offered("glfw"), offered("numpy")) == ({"1"}, {"2"})
    found = resolve("mujoco")
    assert (found["glfw"].url.startswith(private.url), found["numpy"].version) == (True, "2")


def test_it_holds_where_only_the_namesake_would_fit(public, private):
    public.add_torch("2.9.1", "cpu", requires=["glfw>1"])
    with pytest.raises(Problem, match="no set of wheels"):
        resolve("torch==2.9.1+cpu")
    assert not [request for request in public.requests if "/simple/glfw" in request.path]
    private.add("numpy", "1", tag="cp39-cp39-win32")
    assert not offered("numpy")


@pytest.mark.parametrize("status", [401, 403, 503])
def test_a_private_index_that_fails_is_not_passed_over(private, monkeypatch, status):
    monkeypatch.setenv("PIP_RETRIES", "0")
    private.fail("", status)
    for attempt in (offered, resolve):
        with pytest.raises(Problem, match=private.url.removeprefix("http://")):
            attempt("glfw")


def test_uvs_own_ways_out_work(private, uv_toml, monkeypatch):
    private.fail("/(numpy|mujoco)/", 403)
    uv_toml(f'[[index]]\nurl = "{private.simple}"\nignore-error-codes = [403]')
    assert versions("mujoco") == {"mujoco": "1", "glfw": "1", "numpy": "2"}
    monkeypatch.setenv("UV_INDEX_STRATEGY", "unsafe-best-match")
    assert (offered("glfw"), versions("glfw")) == ({"1", "99"}, {"glfw": "99"})


def test_folders_installed_packages_and_pytorchs_index_still_count(public, private, monkeypatch, tmp_path):
    monkeypatch.setenv("PIP_FIND_LINKS", str(build_wheel(tmp_path / "a, b", "numpy", "1").parent))
    public.add_torch("2.9.1", "cpu", requires=["mujoco", "triton==3", "mine"])
    public.add("triton", "3", variant="cpu")
    public.add("triton", "2")
    provided = [installed(tmp_path, "mine", "1"), installed(tmp_path, "mujoco", "0.1")]
    found = versions("torch==2.9.1+cpu", "mujoco>=1", provided=provided)
    assert found == {"torch": "2.9.1+cpu", "triton": "3", "mujoco": "1", "glfw": "1", "numpy": "2"}
    private.add("torch", "2.8.0+cpu")
    assert offered("torch", "cpu") == {"2.8.0+cpu"}


@pytest.mark.parametrize("local", [False, True])
def test_a_url_constraint_names_the_file(public, second_index, constrain, local):
    path = second_index.add("glfw", "5", requires=["pillow"])
    public.add("pillow", "1")
    second_index.login = "ana:s3cret"
    url = path.as_uri() if local else f"{second_index.url}/files/simple/{path.name}".replace("://", "://ana:s3cret@")
    constrain(f"GLFW @ {url}\nunused @ git+https://a.test/unused\n")
    assert offered("glfw") == {"5"}
    sources = settings.load()
    fetched = download.fetch(resolver.Resolver(MACHINE, sources).wheels(["mujoco"]), sources)
    files = {item.wheel.name: item.path for item in fetched}
    assert files.keys() == {"glfw", "mujoco", "numpy", "pillow"}
    assert files["glfw"].read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    "file", ["glfw.git", "glfw-5.tar.gz", "other-5-py3-none-any.whl", "glfw-5-cp39-cp39-win32.whl"]
)
def test_a_url_constraint_that_is_no_fitting_wheel_is_refused(public, constrain, file):
    constrain(f"glfw @ {public.url}/{file}")
    for attempt in (lambda: offered("glfw"), lambda: resolve("mujoco")):
        with pytest.raises(BadInput, match="The constraint glfw @"):
            attempt()


@pytest.mark.parametrize("line", ["-e ./glfw", "glfw-5-py3-none-any.whl", "--no-index", "-i https://a.test/simple"])
def test_no_line_is_dropped_in_silence(public, constrain, line):
    constrain(f"--index-url {public.simple}/\n{line}")
    with pytest.raises(BadInput, match=line):
        offered("glfw")


def test_a_constraints_hash_must_match(index, constrain):
    index.hashes = False
    right = hashlib.sha256(index.add("glfw", "1").read_bytes()).hexdigest()
    constrain(f"glfw==1 --hash=sha256:{'0' * 64} --hash=sha256:{right}")
    assert download.fetch([resolve("glfw")["glfw"]], settings.load())[0].wheel.sha256 == right
    constrain(f"glfw==1 --hash=sha256:{'0' * 64}")
    with pytest.raises(Problem, match="none of the hashes"):
        download.fetch([resolve("glfw")["glfw"]], settings.load())


def test_uvs_constraints_hold_beside_pips(public, constrain, uv_toml, monkeypatch, tmp_path):
    for version in "234":
        public.add("glfw", version)
    constrain("glfw<99")
    (tmp_path / "uv.txt").write_text("glfw!=4")
    monkeypatch.setenv("UV_CONSTRAINT", str(tmp_path / "uv.txt"))
    uv_toml('constraint-dependencies = ["glfw!=3"]')
    assert offered("glfw") == {"1", "2"}
