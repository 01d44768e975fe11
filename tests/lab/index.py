"""A package index on the loopback interface that serves stand-in wheels, and misbehaves on request.

/simple/PROJECT/         like the default index
/whl/VARIANT/PROJECT/    like PyTorch's
/flat/VARIANT/           PyTorch's wheels on one page, like Aliyun's mirror
/files/PLACE/FILENAME    the files; PLACE is `simple` or a variant
"""

import base64
import contextlib
import hashlib
import html
import json
import os
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from packaging.utils import canonicalize_name

from tests.lab.wheels import build_sdist, build_wheel, metadata_of

STACK = {"torchrl": "0.15.0", "tensordict": "0.15.7", "mujoco": "4.2.0", "gymnasium": "1.4.0", "glfw": "2.10.0"}
_ALSO_WANTED = {"numpy": "2.3.0", "pip": "26.0", "tensorboard": "2.20.0", "matplotlib": "3.10.0", "pillow": "12.0.0"}
_ALSO_WANTED |= {"pyyaml": "6.0.3", "imageio": "2.37.0", "setuptools": "69.5.1"}
LOGIN_PAGE = b'<html><h1>Campus Wi-Fi</h1><form><input type="password"></form><a href="/terms">Terms</a></html>'
_JSON = "application/vnd.pypi.simple.v1+json"


@dataclass
class Request:
    method: str
    path: str
    range: str | None


@dataclass
class _File:
    path: Path
    place: str
    yanked: bool
    python: str | None
    sha256: str

    @property
    def project(self):
        return canonicalize_name(self.path.name.partition("-")[0])

    @property
    def link(self):
        return f"/files/{self.place}/{quote(self.path.name)}"


@dataclass
class _Fault:
    kind: str
    pattern: str
    amount: int | None
    times: float


class Index:
    """Set `hashes`, `metadata` (PEP 658), `ranges`, `json` (PEP 691) or `login` ("user:password") at any time.

    With a `prefix` such as "/t/TOKEN", or a `signature` such as "token=X" for the links, all else is forbidden.
    With a `file_host`, the links lead there.
    """

    def __init__(self, folder, tls=None):
        self.folder = folder
        self.hashes = self.metadata = self.ranges = True
        self.json = False
        self.login = None
        self.prefix = self.signature = self.file_host = ""
        self.requests = []
        self.stalled = threading.Event()
        """Set once a request is being kept waiting."""
        self._files, self._faults = [], []
        self._closing, self._lock = threading.Event(), threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.index = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.simple, self.torch, self.flat = (f"{self.url}/{root}" for root in ("simple", "whl", "flat"))
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Stop listening: from now on, connections are refused."""
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def add(self, name, version, *, variant=None, yanked=False, sdist=False, **options):
        """Publish a stand-in (see `build_wheel`) under /simple, or in a variant's folder. Returns its file."""
        path = (build_sdist if sdist else build_wheel)(self.folder / (variant or "simple"), name, version, **options)
        return self.add_file(path, variant=variant, yanked=yanked, python=options.get("python"))

    def add_file(self, path, *, variant=None, yanked=False, python=None):
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        self._files.append(_File(path, variant or "simple", yanked, python, digest))
        return path

    def add_torch(self, version, variant, **options):
        """Publish torch VERSION+VARIANT in that variant's folder, with a version.py like the real one."""
        cuda = f"{variant[2:-1]}.{variant[-1]}" if variant.startswith("cu") else None
        files = {"torch/version.py": f"__version__ = '{version}+{variant}'\ncuda = {cuda!r}\n"}
        files |= options.pop("files", {})
        return self.add("torch", f"{version}+{variant}", variant=variant, files=files, **options)

    def add_stack(self, torch="2.13.0", variants=("cpu",), **versions):
        """Publish a stand-in for everything that an install wants. A version of None leaves that project out."""
        for variant in variants:
            self.add_torch(torch, variant)
        needs = {"torchrl": ["torch", "tensordict", "numpy"], "tensordict": ["torch"], "mujoco": ["numpy", "glfw"]}
        for name, version in (STACK | _ALSO_WANTED | versions).items():
            if version:
                self.add(name, version, requires=needs.get(name, ()))

    def fail(self, pattern, status=503, times=float("inf")):
        """Answer with an error where the path matches the regular expression."""
        self._faults.append(_Fault("fail", pattern, status, times))

    def cut(self, pattern, after, times=float("inf")):
        """Hang up after that many bytes of the body."""
        self._faults.append(_Fault("cut", pattern, after, times))

    def stall(self, pattern, after=None, times=float("inf")):
        """Fall silent after that many bytes of the body, or with None before the headers."""
        self._faults.append(_Fault("stall", pattern, after, times))

    def garble(self, pattern, times=float("inf")):
        """Send the right number of bytes, one of them wrong."""
        self._faults.append(_Fault("garble", pattern, None, times))

    def portal(self, pattern="", page=LOGIN_PAGE):
        """Answer with status 200 and a login page, whether or not the path exists."""
        self._faults.append(_Fault("portal", pattern, page, float("inf")))

    def drip(self, pattern, size=1, headers=False):
        """Send `size` bytes every tenth of a second: of the body, or of headers that never end."""
        self._faults.append(_Fault("drip headers" if headers else "drip", pattern, size, float("inf")))

    def mend(self):
        self._faults.clear()

    def downloads(self):
        """The names of the files that were asked for, in order."""
        asked = (request.path for request in self.requests if request.method == "GET")
        return [path.rpartition("/")[2] for path in asked if path.endswith((".whl", ".tar.gz"))]

    def variables(self):
        """What makes this the only source, with an empty cache. None removes a variable."""
        return {
            **no_sources(self.folder / "uv-cache"),
            "PIP_INDEX_URL": self.simple,
            "RLSETUP_TORCH_INDEX": self.torch,
        }

    def serve(self, host):
        """Be the only source for all that `host` runs."""
        host.variables |= self.variables()
        return self

    def serve_here(self, monkeypatch):
        """Be the only source for the test's own process."""
        set_variables(monkeypatch, self.variables())
        return self

    def _link(self, file):
        return self.file_host + self.prefix + file.link + (self.signature and f"?{self.signature}")

    def _fault_for(self, method, path):
        always = ("fail", "portal")
        with self._lock:
            for fault in self._faults:
                if fault.times > 0 and re.search(fault.pattern, path) and (method == "GET" or fault.kind in always):
                    fault.times -= 1
                    return fault
        return _Fault("none", "", None, 0)

    def _content(self, path, accept):
        """The type and the body, or None if there is no such thing."""
        match path.strip("/").split("/"):
            case ["files" | "whl" as root, place, name] if root == "files" or ".whl" in name:
                return self._file(place, name)
            case ["simple" as place, project] | ["whl", place, project]:
                files = [file for file in self._files if (file.place, file.project) == (place, project)]
                as_json = self.json and place == "simple" and _JSON in accept
                return files and (self._json_page(project, files) if as_json else self._page(files))
            case ["flat", place]:
                return (files := [file for file in self._files if file.place == place]) and self._page(files)
            case ["whl", place]:
                return _folders({file.project for file in self._files if file.place == place})
            case ["whl" | "flat"]:
                return _folders({file.place for file in self._files} - {"simple"})
        return None

    def _file(self, place, name):
        for file in self._files:
            if (file.place, file.path.name) == (place, name.removesuffix(".metadata")):
                body = metadata_of(file.path) if name.endswith(".metadata") else file.path.read_bytes()
                return "application/octet-stream", body
        return None

    def _page(self, files):
        links = []
        for file in files:
            attributes = f'href="{self._link(file)}' + (f'#sha256={file.sha256}"' if self.hashes else '"')
            attributes += ' data-core-metadata="true"' * (self.metadata and file.path.suffix == ".whl")
            attributes += ' data-yanked=""' * file.yanked
            attributes += f' data-requires-python="{html.escape(file.python)}"' if file.python else ""
            links.append(f"<a {attributes}>{file.path.name}</a><br>")
        return _html(links)

    def _json_page(self, project, files):
        entries = [
            {
                "filename": file.path.name,
                "url": self._link(file),
                "hashes": {"sha256": file.sha256} if self.hashes else {},
                "size": file.path.stat().st_size,
                "core-metadata": self.metadata and file.path.suffix == ".whl",
                "requires-python": file.python,
                "yanked": file.yanked,
            }
            for file in files
        ]
        return _JSON, json.dumps({"meta": {"api-version": "1.1"}, "name": project, "files": entries}).encode()


def no_sources(cache):
    """Variables that hide this computer's pip and uv settings, proxies and cache."""
    inherited = [name for name in os.environ if re.fullmatch(r"(PIP|UV)_.*|.*_PROXY", name.upper())]
    return {**dict.fromkeys(inherited), "PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "UV_CACHE_DIR": cache}


def set_variables(monkeypatch, variables):
    for name, value in variables.items():
        if value is None:
            monkeypatch.delenv(name, raising=False)
        else:
            monkeypatch.setenv(name, str(value))


def _folders(names):
    return names and _html([f'<a href="{name}/">{name}</a><br>' for name in sorted(names)])


def _html(lines):
    return "text/html", "\n".join(["<!DOCTYPE html><html><body>", *lines, "</body></html>"]).encode()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        # A request that comes through the proxy setting has a whole URL here, so an index can stand in for a proxy.
        index, path = self.server.index, unquote(urlsplit(self.path).path)
        index.requests.append(Request(self.command, path, self.headers["Range"]))
        fault = index._fault_for(self.command, path)
        if index.login and self.headers["Authorization"] != "Basic " + base64.b64encode(index.login.encode()).decode():
            self.send_error(401)
        elif fault.kind == "portal":
            self._send("text/html", fault.amount, _Fault("none", "", None, 0), ranges=False)
        elif not path.startswith(index.prefix) or (path.endswith(".whl") and index.signature not in self.path):
            self.send_error(403, f"Forbidden: {self.path}")
        elif fault.kind == "drip headers":
            self._drip(b"HTTP/1.0 200 OK\r\nX: " + b"x" * 60_000, 1)
        elif fault.kind == "fail":
            self.send_error(fault.amount)
        elif fault.kind == "stall" and fault.amount is None:
            self._fall_silent()
        elif content := index._content(path.removeprefix(index.prefix), self.headers["Accept"] or ""):
            self._send(*content, fault)
        else:
            self.send_error(404)

    do_HEAD = do_GET

    def _send(self, kind, body, fault, ranges=True):
        ranges, size = ranges and self.server.index.ranges, len(body)
        wanted = ranges and re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        if wanted and int(wanted[1]) >= size:
            self.send_error(416)
            return
        self.send_response(206 if wanted else 200)
        if wanted:
            first, last = int(wanted[1]), min(int(wanted[2] or size), size - 1)
            body = body[first : last + 1]
            self.send_header("Content-Range", f"bytes {first}-{last}/{size}")
        self.send_header("Accept-Ranges", "bytes" if ranges else "none")
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if fault.kind == "garble":
            middle = len(body) // 2
            body = body[:middle] + bytes([body[middle] ^ 1]) + body[middle + 1 :]
        if fault.kind == "drip":
            self._drip(body, fault.amount)
        elif self.command == "GET":
            self.wfile.write(body[: fault.amount])
        if fault.kind == "stall":
            self._fall_silent()

    def _drip(self, data, size):
        for start in range(0, len(data), size):
            self.wfile.write(data[start : start + size])
            if self.server.index._closing.wait(0.1):
                return

    def _fall_silent(self):
        self.server.index.stalled.set()
        self.server.index._closing.wait()
