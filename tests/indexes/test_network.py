"""Passwords, proxies and certificates, each through both rlsetup's own requests and uv's."""

import ssl

import pytest

from rlsetup.indexes import download, failures, resolver, settings
from rlsetup.model.machine import Machine
from rlsetup.system import process
from rlsetup.system.errors import BadInput, Problem
from tests.lab.index import set_variables

MACHINE = Machine("windows", "x86_64", "3.11")


def get():
    sources = settings.load()
    return download.fetch(resolver.Resolver(MACHINE, sources, variant="cpu").wheels(["torch==2.9.1+cpu"]), sources)


def failure(kind=Problem):
    with pytest.raises(kind) as raised:
        get()
    return f"{raised.value.message}\n{raised.value.hint}"


def stock(index):
    index.add_torch("2.9.1", "cpu", requires=["numpy"])
    index.add("numpy", "2")


def log_in(index, monkeypatch, login):
    addresses = {"PIP_INDEX_URL": index.simple, "RLSETUP_TORCH_INDEX": index.torch}
    set_variables(monkeypatch, {name: url.replace("://", f"://{login}@") for name, url in addresses.items()})


def test_a_password_is_used_but_is_in_no_argument_result_or_file(index, monkeypatch, tmp_path):
    stock(index)
    index.login = "ana:s3@cret"
    log_in(index, monkeypatch, "ana:s3%40cret")
    seen, run = [], process.run

    def watched(argv, **options):
        files = [path for folder in (options["cwd"], argv[3].parent) for path in folder.iterdir() if path.is_file()]
        seen.extend([*argv, *(path.read_text("utf-8") for path in files)])
        return run(argv, **options)

    monkeypatch.setattr(process, "run", watched)
    fetched = get()
    assert len(fetched) == 2
    assert "cret" not in repr([fetched, seen])
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"s3@cret" in path.read_bytes()]


def test_a_wrong_password_is_explained_and_not_shown(index, monkeypatch):
    index.login = "ana:right"
    log_in(index, monkeypatch, "ana:s3cret")
    said = failure()
    assert "wants a user name and a password" in said
    assert "s3cret" not in said


def test_pips_proxy_carries_everything(index, nobody, monkeypatch):
    stock(index)
    variables = {"PIP_INDEX_URL": f"{nobody}/simple", "RLSETUP_TORCH_INDEX": f"{nobody}/whl", "PIP_PROXY": index.url}
    set_variables(monkeypatch, variables)
    assert len(get()) == 2


@pytest.mark.parametrize("variable", ["PIP_PROXY", "HTTP_PROXY"])
def test_a_dead_proxy_is_named_without_its_password(nobody, monkeypatch, variable):
    monkeypatch.setenv(variable, nobody.replace("://", "://ana:s3cret@"))
    said = failure()
    assert f"through the proxy {nobody.removeprefix('http://')}" in said
    assert "s3cret" not in said


def test_an_unknown_authority_is_explained_until_it_is_trusted(secure_index, certificates, monkeypatch):
    stock(secure_index)
    said = failure()
    assert "is not trusted" in said
    assert "PIP_CERT" in said
    monkeypatch.setenv("PIP_CERT", str(certificates / "ca.pem"))
    assert len(get()) == 2


def test_a_trusted_host_needs_no_authority(secure_index, monkeypatch):
    stock(secure_index)
    monkeypatch.setenv("PIP_TRUSTED_HOST", "127.0.0.1:1")
    assert "is not trusted" in failure()
    monkeypatch.setenv("PIP_TRUSTED_HOST", "127.0.0.1")
    assert len(get()) == 2


def test_a_client_certificate_is_presented(secure_index, certificates, monkeypatch):
    stock(secure_index)
    secure_index.tls.verify_mode = ssl.CERT_REQUIRED
    monkeypatch.setenv("PIP_CERT", str(certificates / "ca.pem"))
    failure()
    monkeypatch.setenv("PIP_CLIENT_CERT", str(certificates / "client.pem"))
    assert len(get()) == 2


def test_a_missing_certificate_file_is_named(secure_index, monkeypatch):
    monkeypatch.setenv("PIP_CERT", "gone.pem")
    assert "gone.pem can't be used" in failure(BadInput)


def test_an_install_over_tls_with_a_password_and_a_cut(host, secure_index, certificates):
    secure_index.add_stack()
    secure_index.login = "ana:s3cret"
    secure_index.serve(host).cut(r"torch-.*\.whl$", after=200, times=1)
    host.variables |= {"PIP_INDEX_URL": secure_index.simple.replace("://", "://ana:s3cret@")}
    install = ["install", "--yes", "--cpu", "--no-verify", "--python", (environment := host.venv()).python]
    assert "is not trusted" in host.rlsetup(*install).err
    result = host.rlsetup(*install, env={"PIP_CERT": certificates / "ca.pem"}).succeeded()
    assert environment.versions()["torch"] == "2.13.0+cpu"
    assert "s3cret" not in result.text + (environment.root / "pylock.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("evidence", "words"),
    [
        ("ProxyError: OSError: Tunnel connection failed: 407 Proxy Authentication Required", "wants a user name"),
        ("NameResolutionError: gaierror: [Errno 11001] getaddrinfo failed", "seems to be offline"),
        ("invalid peer certificate: UnknownIssuer", "is not trusted"),
        ("SSLCertVerificationError: certificate verify failed: certificate has expired", "clock"),
        ("ConnectionResetError: [WinError 10054] 远程主机强迫关闭了一个现有的连接。", "can't be reached"),
        ("error sending request for url (https://a.test:407/certificate/)", "can't be reached"),
    ],
)
def test_causes_are_told_apart(evidence, words, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.test:1")
    assert words in failures.explain("https://a.test/simple/", evidence).message
