import shutil
import socket
import ssl
import subprocess

import pytest

from rlsetup.indexes import catalogue, web
from tests.lab import cache
from tests.lab.index import Index


@pytest.fixture(autouse=True)
def _only_the_loopback_index(request, index, monkeypatch):
    monkeypatch.setattr(web, "pause", lambda failures: 0)
    monkeypatch.setattr(catalogue, "TORCH_INDEX_SECONDS", 120)  # A busy computer must not look like a dead index.
    if "real_sources" not in request.fixturenames:
        index.serve_here(monkeypatch)


@pytest.fixture
def real_sources():
    """Leave this computer's own pip settings in force in the test's process."""


@pytest.fixture
def second_index(tmp_path):
    with Index(tmp_path / "second-index") as index:
        yield index


@pytest.fixture
def nobody():
    """An address that refuses connections. The port is held, so that no other test's server can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """A folder with a private authority, ca.pem, and server.pem and client.pem, which it signed."""
    if not shutil.which("openssl"):
        cache.unavailable("needs openssl")
    folder = tmp_path_factory.mktemp("certificates")

    def make(name, *options):
        key = ["-newkey", "rsa:2048", "-nodes", "-keyout", f"{name}.key"]
        request = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.pem", *options]
        subprocess.run(request, cwd=folder, check=True, capture_output=True)

    make("ca", "-addext", "keyUsage=keyCertSign")
    for name in ("server", "client"):
        extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
        make(name, "-CA", "ca.pem", "-CAkey", "ca.key", *extensions)
        with (folder / f"{name}.pem").open("ab") as file:
            file.write((folder / f"{name}.key").read_bytes())
    return folder


@pytest.fixture
def secure_index(tmp_path, certificates, monkeypatch):
    """An index behind TLS, and the only source. Its `tls` can be told to demand a client certificate."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificates / "server.pem")
    tls.load_verify_locations(certificates / "ca.pem")
    with Index(tmp_path / "secure-index", tls) as index:
        index.tls = tls
        yield index.serve_here(monkeypatch)
