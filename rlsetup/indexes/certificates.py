"""The user's own certificates. For pip they add to the usual ones, and for uv they would replace them."""

from __future__ import annotations

import contextlib
import os
import ssl
from pathlib import Path

from rlsetup.indexes.model import Setting

_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
# Activating conda on Windows points these at its copy of the public roots, and marks them as its own.
_CONDAS_MARKS = {"SSL_CERT_FILE": "__CONDA_OPENSSL_CERT_FILE_SET", "SSL_CERT_DIR": "__CONDA_OPENSSL_CERT_DIR_SET"}


def from_variables() -> Setting | None:
    return next((Setting(value, name) for name in _VARIABLES if (value := _users(name))), None)


def for_uv(own: Path | None, folder: Path) -> dict[str, str | None]:
    """The variables under which uv trusts what pip trusts. A file of all roots may be written into `folder`."""
    directory = str(own) if own and own.is_dir() else _users("SSL_CERT_DIR")
    if not (own or directory):
        return dict.fromkeys(_CONDAS_MARKS)
    (bundle := folder / "roots.pem").write_bytes(b"\n".join(_roots(own)))
    return {"SSL_CERT_FILE": str(bundle), "SSL_CERT_DIR": directory}


def _roots(own: Path | None) -> list[bytes]:
    import certifi

    store = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    store.load_default_certs()
    roots = [ssl.DER_cert_to_PEM_cert(root).encode() for root in store.get_ca_certs(binary_form=True)]
    # The store lists authorities only, and a server may have signed its own certificate.
    for path in dict.fromkeys(filter(None, [own, _users("SSL_CERT_FILE"), certifi.where()])):
        with contextlib.suppress(OSError):  # rlsetup's own request comes first, and names a file that is missing.
            roots.append(Path(path).read_bytes())
    return roots


def _users(variable: str) -> str | None:
    return None if os.environ.get(_CONDAS_MARKS.get(variable, "")) else os.environ.get(variable)
