import sys

import pytest

from rlsetup.indexes import mirrors, pip_config, settings, urls, uv
from rlsetup.indexes.model import Index
from rlsetup.system.errors import BadInput
from tests.lab.hosts import CHINESE
from tests.lab.index import set_variables

A, B, C = (f"https://{name}.test/simple" for name in "abc")
PIP_FILE = "pip.ini" if sys.platform == "win32" else "pip.conf"


@pytest.fixture
def load(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    set_variables(monkeypatch, {"PIP_INDEX_URL": None, "RLSETUP_TORCH_INDEX": None})

    def load(options=None, **variables):
        set_variables(monkeypatch, variables)
        return settings.load(**(options or {}))

    return load


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def addresses(sources):
    return [place.url for place in sources.indexes]


def test_with_no_settings_the_default_index_is_uvs_and_pytorchs_own(load):
    sources = load()
    assert addresses(sources) == [uv.default_index()]
    assert urls.is_web_address(uv.default_index())
    assert sources.torch_index == mirrors.PYTORCH


def test_every_pip_setting_is_read(load, tmp_path):
    wheels = tmp_path / CHINESE
    wheels.mkdir()
    text = f"""[global]
index-url = {A}
extra_index_url =
    {B}
    {C}
find-links = {wheels}
trusted-host = a.test b.test:8443
cert = ca.pem
client-cert = me.pem
proxy = proxy.test:3128
timeout = 7.5
retries = 2
[install]
constraint = limits.txt
[download]
no-index = true
"""
    sources = load(PIP_CONFIG_FILE=write(tmp_path / "pip.ini", text))
    assert sources.indexes == (Index(wheels.as_uri(), flat=True), Index(A), Index(B), Index(C))
    assert sources.trusted_hosts == ("a.test", "b.test:8443")
    assert (sources.cert, sources.client_cert) == (tmp_path / "ca.pem", tmp_path / "me.pem")
    assert (sources.proxy, sources.stall_seconds, sources.retries) == ("http://proxy.test:3128", 7.5, 2)
    assert sources.constraints == ((tmp_path / "limits.txt").as_uri(),)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_config_file_as_notepad_saves_it(load, tmp_path, encoding):
    path = write(tmp_path / "pip.ini", f'# 清华镜像\r\n[global]\r\nindex-url = "{A}"  # 快\r\n', encoding)
    assert addresses(load(PIP_CONFIG_FILE=path)) == [A]


@pytest.mark.parametrize(("named", "winners"), [(False, [0, 1, 2, 3, 3]), (True, [0, 0, 0, 3, 4])])
def test_files_rank_in_pips_order_and_a_named_one_replaces_the_users(linux, monkeypatch, tmp_path, named, winners):
    layers = ["shared/pip/pip.conf", "home/.pip/pip.conf", "user/pip/pip.conf", "env/pip.conf", "named.conf"]
    for rank, name in enumerate(layers):
        write(tmp_path / name, "[global]\n" + "".join(f"option-{n} = {rank}\n" for n in range(rank, len(layers))))
    folders = {"XDG_CONFIG_DIRS": tmp_path / "shared", "HOME": tmp_path / "home", "XDG_CONFIG_HOME": tmp_path / "user"}
    set_variables(monkeypatch, folders | {"PIP_CONFIG_FILE": tmp_path / "named.conf" if named else None})
    options = pip_config.read(tmp_path / "env")
    assert [int(options[f"option-{n}"]) for n in range(len(layers))] == winners


def test_install_outranks_global_and_variables_outrank_both(load, tmp_path):
    write(tmp_path / "env" / PIP_FILE, f"[install]\nindex-url = {A}\n")
    named = write(tmp_path / "named.ini", f"[global]\nindex-url = {B}\n")
    place = {"prefix": tmp_path / "env"}
    assert Index(A) in load(place, PIP_CONFIG_FILE=named, PIP_INDEX_URL="").indexes
    assert Index(A) not in load(place, PIP_INDEX_URL=C).indexes


def test_the_users_pip_ini_is_found_on_windows(windows, index, tmp_path):
    write(tmp_path / "profile" / "pip" / "pip.ini", f"[global]\nfind-links = {windows.path(tmp_path / CHINESE)}\n")
    (tmp_path / CHINESE).mkdir()
    index.serve(windows)
    code = "from rlsetup.indexes import settings, urls; print(urls.local_path(settings.load().indexes[0].url)); exit()"
    variables = {"PIP_CONFIG_FILE": None, "PIP_FIND_LINKS": None}
    # Wine sets USERPROFILE afresh for each program.
    prelude = f"import os; os.environ['USERPROFILE'] = {windows.path(tmp_path / 'profile')!r}\n{code}"
    result = windows.run(*windows.rlsetup_argv(prelude), env=variables).succeeded()
    assert result.out.strip() == windows.path(tmp_path / CHINESE)


def test_no_index_leaves_out_pytorchs_index_unless_it_is_named(load, tmp_path):
    sources = load(PIP_NO_INDEX="yes", PIP_EXTRA_INDEX_URL=A, PIP_FIND_LINKS=f"{tmp_path.as_uri()} gone")
    assert (addresses(sources), sources.torch_index) == ([tmp_path.as_uri()], None)
    assert load({"torch_index": B}).torch_index == B
    assert load(RLSETUP_TORCH_INDEX=C).torch_index == C
    assert load({"torch_index": "none"}).torch_index is None


def test_offline_keeps_only_what_is_local(load, tmp_path):
    sources = load({"offline": True}, PIP_INDEX_URL=A, PIP_EXTRA_INDEX_URL=tmp_path.as_uri())
    assert (addresses(sources), sources.torch_index) == ([tmp_path.as_uri()], None)


@pytest.mark.parametrize("name", mirrors.MIRRORS)
def test_a_mirror_replaces_both_indexes(load, name):
    sources, mirror = load({"mirror": name.upper()}, PIP_INDEX_URL=A, PIP_EXTRA_INDEX_URL=B), mirrors.MIRRORS[name]
    assert (addresses(sources), sources.torch_index) == ([mirror.index, B], mirror.torch_index)
    assert load({"mirror": name, "torch_index": C}).torch_index == C


def test_uvs_settings_fill_in_what_pip_lacks(load, tmp_path):
    text = f"""link-mode = "copy"
cache-dir = "my cache"
find-links = ["."]
[[index]]
name = "school"
url = "{A}"
default = true
[[index]]
name = "torch"
url = "{B}"
explicit = true
"""
    write(tmp_path / "uv.toml", text)
    login = {"UV_INDEX_SCHOOL_USERNAME": "ana", "UV_INDEX_SCHOOL_PASSWORD": "p@ss/word"}
    sources = load(
        UV_CONFIG_FILE=tmp_path / "uv.toml", UV_NO_CONFIG=None, UV_CACHE_DIR=None, UV_INDEX=f"c={C}", **login
    )
    assert addresses(sources) == [tmp_path.as_uri(), C, A]
    assert (sources.cache, sources.link_mode) == (tmp_path / "my cache", "copy")
    assert urls.login_for(A, sources.logins).password == "p@ss/word"
    assert addresses(load(PIP_INDEX_URL=B)) == [tmp_path.as_uri(), C, B]


def test_uvs_cache_variables(load, tmp_path):
    assert load(UV_CACHE_DIR="here").cache == tmp_path / "here"
    passing = load(UV_NO_CACHE="1").cache
    assert passing != tmp_path / "here"
    assert list(passing.iterdir()) == []


def test_passwords_are_kept_apart_and_go_only_to_their_server(load):
    sources = load(PIP_INDEX_URL="https://ana:s3%40cret@a.test/simple", PIP_PROXY="http://ana:s3cret@proxy.test:1")
    assert "cret" not in repr(sources)
    assert urls.login_for("https://a.test:443/files/x.whl", sources.logins).password == "s3@cret"
    assert urls.login_for("http://a.test/simple", sources.logins) is None
    assert urls.login_for("https://files.a.test/simple", sources.logins) is None


@pytest.mark.parametrize(
    ("options", "variables", "words"),
    [
        ({"mirror": "moon"}, {}, "aliyun, nju, sjtu, tuna"),
        ({}, {"PIP_TIMEOUT": "soon"}, "must be a number"),
        ({}, {"PIP_INDEX_URL": "https://ana:s3/cret@a.test/simple"}, "not a valid address"),
        ({}, {"PIP_INDEX_URL": "a.test/simple"}, "not a valid address"),
        ({"torch_index": "ftp://a.test"}, {}, "not a valid address"),
        ({"torch_index": "a.test/whl"}, {}, "not a valid address"),
        ({}, {"PIP_CONFIG_FILE": "no-section.ini"}, "Line 1"),
        ({}, {"PIP_CONFIG_FILE": "no-value.ini"}, "Line 2"),
        ({}, {"UV_CONFIG_FILE": "no-value.ini"}, "uv's settings"),
    ],
)
def test_bad_settings_are_named_without_their_passwords(load, tmp_path, options, variables, words):
    write(tmp_path / "no-section.ini", "index-url = https://ana:s3cret@a.test\n")
    write(tmp_path / "no-value.ini", "[global]\ns3cret\n")
    with pytest.raises(BadInput) as raised:
        load(options, **variables)
    said = raised.value.message + raised.value.hint
    assert words in said
    assert "cret" not in said
