"""start.cmd on a Windows with no Python, with all that it downloads on a loopback server."""

import functools
import hashlib
import http.server
import json
import re
import shutil
import sys
import tarfile
import threading
import zipfile
from urllib.parse import urlsplit

import pytest

from rlsetup import __version__
from rlsetup.indexes import download, mirrors, resolver, settings
from rlsetup.model.machine import Machine
from tests.lab import cache, wine
from tests.lab.environments import Environment
from tests.lab.hosts import CHINESE, Host
from tests.lab.index import no_sources
from tests.lab.wheels import real_tool_wheels

SCRIPT = (cache.CHECKOUT / "start.cmd").read_bytes().decode("ascii")
UV = re.search(r"_UV=([\d.]+)", SCRIPT)[1]
WHEEL = re.search(r"packages/\S+\.whl", SCRIPT)[0].replace("%_UV%", UV)
WHEELS_HASH, RELEASES_HASH = re.findall(r"_SHA256=(\w{64})", SCRIPT)
WINDOWS = Machine("windows", "x86_64", "3.11")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a Windows with no Python, and its own registry")
ECHO = "import json, sys\nprint(json.dumps([sys.executable, *sys.argv[1:]]))\nsys.exit(7)"


def test_the_script_is_as_cmd_needs_it_and_knows_every_mirror():
    assert SCRIPT.count("\n") == SCRIPT.count("\r\n")
    assert dict(re.findall(r'=="(\w+)" set "_INDEX=(http\S+)"', SCRIPT)) == {
        name: mirror.index for name, mirror in mirrors.MIRRORS.items()
    }


def fill_server(folder):
    """uv's real wheel, a release made of it, and a Python packed as uv's are."""
    sources = settings.load()
    [item] = download.fetch([resolver.locate("uv", UV, WINDOWS, sources, None)], sources)
    (folder / WHEEL).parent.mkdir(parents=True)
    shutil.copy(item.path, folder / WHEEL)
    with zipfile.ZipFile(item.path) as wheel, zipfile.ZipFile(folder / "uv-x86_64-pc-windows-msvc.zip", "w") as release:
        release.writestr("uv.exe", wheel.read(f"uv-{UV}.data/scripts/uv.exe"))
    with tarfile.open(folder / "python.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(wine.python(WINDOWS.python).parent, "python", filter=without_extras)


def without_extras(member):
    return None if member.name.endswith((".pdb", "__pycache__")) or member.issym() else member


def sha256_of(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.asked.append(self.path)
        self.path = urlsplit(self.path).path  # So it can stand in for a proxy.
        super().do_GET()


@pytest.fixture
def server(windows, tmp_path):
    folder = cache.made_once("start-server", fill_server, WHEEL, WINDOWS.python)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=folder)) as server:
        server.asked, server.folder, server.url = [], folder, f"http://127.0.0.1:{server.server_port}"
        python = {"name": "cpython", "arch": {"family": "x86_64"}, "os": "windows", "libc": "none"}
        python |= {"major": 3, "patch": 1, "url": f"{server.url}/python.tar.gz"}
        python |= {"sha256": sha256_of(folder / "python.tar.gz")}
        # The one archive stands for 3.12 too, which calls a function that Wine 8 lacks.
        listed = {f"cpython-3.{minor}.1-windows-x86_64-none": {**python, "minor": minor} for minor in (11, 12)}
        (tmp_path / "pythons.json").write_text(json.dumps(listed))
        windows.variables |= no_sources(tmp_path / "cache") | wine.system32_tools()
        windows.variables |= {"UV_PYTHON_DOWNLOADS_JSON_URL": tmp_path / "pythons.json"}
        windows.variables |= {"UV_DOWNLOAD_URL": f"{server.url}/absent", "WINEPATH": None}
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def clone(tmp_path):
    """With a start.py that only tells how it was started."""
    (folder := tmp_path / CHINESE).mkdir()
    (folder / "start.cmd").write_bytes(SCRIPT.encode())
    (folder / "start.py").write_text(ECHO)
    return folder


def start(windows, folder, *arguments, **variables):
    return windows.run("cmd", "/c", r".\start.cmd", *arguments, env=variables, cwd=folder)


def test_a_python_is_fetched_once_through_the_users_index_and_proxy(windows, server, clone):
    (settings_file := clone.with_name("pip.ini")).write_text("[global]\nindex-url = http://127.0.0.1:9/simple/\n")
    arguments = ["--with", "wandb >=0.17", CHINESE]
    first = start(windows, clone, *arguments, PIP_CONFIG_FILE=settings_file, PIP_PROXY=server.url)
    assert first.status == 7, first
    python, *passed = json.loads(first.out)
    assert python.startswith(windows.path(clone / ".tools")) and passed == arguments
    assert server.asked[0] == f"http://127.0.0.1:9/{WHEEL}"
    server.asked.clear()
    assert (start(windows, clone, "doctor").status, server.asked) == (7, [])


def test_the_release_is_taken_by_default_and_only_with_its_hash(windows, server, clone):
    refused = start(windows, clone, UV_DOWNLOAD_URL=server.url)
    assert (refused.status, "published hash" in refused.err, "any key" in refused.text) == (1, True, True), refused
    assert not [*clone.rglob("*.exe"), *clone.rglob("*.zip")]
    ours = sha256_of(server.folder / "uv-x86_64-pc-windows-msvc.zip")
    (clone / "start.cmd").write_bytes(SCRIPT.replace(RELEASES_HASH, ours).encode())
    done = start(windows, clone, "doctor", UV_DOWNLOAD_URL=server.url)
    assert done.status == 7, done


def test_an_installed_python_is_used_but_not_the_stores_placeholder(windows, server, clone, tmp_path):
    (store := tmp_path / "WindowsApps").mkdir()
    wine.compile_c("int main(void) { return 9009; }", store / "python.exe")
    assert "No suitable Python" in start(windows, clone, "doctor", WINEPATH=store).err
    server.asked.clear()
    done = start(windows, clone, "doctor", WINEPATH=windows.python().parent)
    assert (done.status, server.asked) == (7, []), done


@pytest.mark.parametrize("form", ["{}", "http=127.0.0.1:9;https=http://{};ftp=127.0.0.1:9"])
def test_the_proxy_in_windows_settings_is_used(windows, server, clone, form):
    key = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings"
    proxy = form.format(server.url.removeprefix("http://"))
    windows.run("reg", "add", key, "/f", "/v", "ProxyServer", "/d", proxy).succeeded()
    switch = ["reg", "add", key, "/f", "/v", "ProxyEnable", "/t", "REG_DWORD", "/d"]
    try:
        windows.run(*switch, 1).succeeded()
        start(windows, clone, "doctor", UV_DOWNLOAD_URL="http://127.0.0.1:9")
    finally:
        windows.run(*switch, 0)
    assert server.asked == ["http://127.0.0.1:9/uv-x86_64-pc-windows-msvc.zip"]


def test_alone_in_a_zip_it_says_so(windows, clone):
    (clone / "start.py").unlink()
    assert "Extract the whole ZIP" in start(windows, clone, "doctor").err


def test_a_bundle_with_its_python_needs_nothing_and_may_then_be_removed(windows, server, index, tmp_path):
    index.add_stack(pip=None, pyyaml=None)
    for wheel in real_tool_wheels(WINDOWS):
        index.add_file(wheel)
    index.serve(here := Host(tmp_path))
    here.variables["UV_PYTHON_DOWNLOADS_JSON_URL"] = tmp_path / "pythons.json"
    (tmp_path / "pc.json").write_text('{"os": "windows", "arch": "x86_64", "python": "3.11", "gpus": []}')
    here.rlsetup("bundle", "--machine", "pc.json", "--with-python", "--out", CHINESE).succeeded()
    index.close()
    server.asked.clear()
    assert __version__ in start(windows, tmp_path / CHINESE, "--version").succeeded().out
    done = start(windows, tmp_path / CHINESE, "--yes", "--no-verify", "--env", tmp_path / "env").succeeded()
    assert "start.cmd" in done.text and server.asked == []
    shutil.rmtree(tmp_path / CHINESE)
    Environment(windows, tmp_path / "env", "3.11").run("import torch").succeeded()
