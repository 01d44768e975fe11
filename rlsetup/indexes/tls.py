"""Which certificates are trusted, and which one is presented."""

from __future__ import annotations

import contextlib
import ssl
import sys
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import certifi
import requests.adapters
import truststore
import urllib3.exceptions

from rlsetup.indexes import urls
from rlsetup.indexes.settings import Sources
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _


class Adapter(requests.adapters.HTTPAdapter):
    """Trusts what pip trusts: the system's store, the usual public roots, and the user's own file."""

    def __init__(self, sources: Sources, connections: int) -> None:
        super().__init__(pool_maxsize=connections)
        self._sources = sources
        self._contexts: dict[bool, ssl.SSLContext] = {}
        self._lock = threading.Lock()

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host = super().build_connection_pool_key_attributes(request, verify, cert)[0]
        address = urlsplit(request.url)
        trusted = {name.lower() for name in self._sources.trusted_hosts}
        checked = trusted.isdisjoint([address.hostname, f"{address.hostname}:{address.port or 443}"])
        with self._lock:
            if checked not in self._contexts:
                self._contexts[checked] = self._context(checked)
        return host, {"ssl_context": self._contexts[checked], "cert_reqs": "REQUIRED" if checked else "NONE"}

    def cert_verify(self, *arguments: Any, **options: Any) -> None:
        """The context holds the certificates already; requests would load them again for each connection."""

    def _context(self, checked: bool) -> ssl.SSLContext:
        context = _checking_context(self._sources) if checked else _credulous_context()
        if self._sources.client_cert:
            with _reading_certificate(self._sources.client_cert, self._sources.origins.get("client-cert")):
                context.load_cert_chain(self._sources.client_cert, password="")
        return context


def _checking_context(sources: Sources) -> ssl.SSLContext:
    # Windows and macOS fetch missing roots only when they do the checking. OpenSSL is surer with a file of one's own.
    if sources.cert is None and sys.platform in ("win32", "darwin"):
        context: ssl.SSLContext = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
    context.load_verify_locations(certifi.where())
    if path := sources.cert:
        with _reading_certificate(path, sources.origins.get("cert")):
            context.load_verify_locations(**{"capath" if path.is_dir() else "cafile": str(path)})
    return context


def _credulous_context() -> ssl.SSLContext:
    """For the hosts that the user has declared trusted."""
    warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


@contextlib.contextmanager
def _reading_certificate(path: Path, origin: str | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = _("The certificate file {path} can't be used: {reason}").format(path=path, reason=error.strerror)
        raise BadInput(urls.with_origin(message, origin), _("It must be a PEM file.")) from None
