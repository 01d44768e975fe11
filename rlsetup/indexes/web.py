"""HTTP with the user's certificates, proxy and passwords."""

from __future__ import annotations

import contextlib
import functools
import http.client
import ssl
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import requests
import requests.adapters
import urllib3.exceptions

from rlsetup import __version__
from rlsetup.indexes import failures, pages, tls, urls
from rlsetup.indexes.settings import Sources
from rlsetup.system import background
from rlsetup.system.errors import Problem

CONNECTIONS = 16
GONE = (404, 410)
_CONNECT_SECONDS = 10
_RETRIES_UNANSWERED = 2
_BLOCK_BYTES = 1 << 16
# A page gets the user's timeout and a second more for each kilobyte that has come, up to so many timeouts in all.
_PAGE_BYTES_A_SECOND = 1000
_PAGE_TIMEOUTS = 10
_NO_SUCH_FILE = "absent-0-py3-none-any.whl"
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504, 520, 527)
_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError, ssl.SSLError, ConnectionError, TimeoutError)


class Failure(Exception):
    """A request that went wrong. A `transient` fault may be gone at the next try."""

    def __init__(self, url: str, evidence: str, *, transient: bool = True, status: int | None = None) -> None:
        super().__init__(evidence)
        self.url, self.evidence, self.transient, self.status = url, evidence, transient, status


@dataclass(frozen=True)
class Page:
    url: str
    """Where it was found, after redirects."""
    content_type: str
    body: bytes


class Client:
    def __init__(self, sources: Sources) -> None:
        self.logins = list(sources.logins)
        self._sources = sources
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"rlsetup/{__version__}"
        self._session.mount("http://", requests.adapters.HTTPAdapter(pool_maxsize=CONNECTIONS))
        self._session.mount("https://", tls.Adapter(sources, CONNECTIONS))

    @contextlib.contextmanager
    def open(
        self,
        url: str,
        headers: Mapping[str, str],
        *,
        method: str = "GET",
        within: float | None = None,
        silence: float | None = None,
    ) -> Iterator[requests.Response]:
        """One try, which raises Failure.

        The headers must be there `within` so many seconds, name look-up included, and no pause may exceed `silence`.
        """
        silence = silence or self._sources.stall_seconds
        try:
            sending = background.start(lambda: self._send(method, url, headers, silence))
            with background.result(sending, within or 2 * silence) as response:
                if (status := response.status_code) >= 400:
                    # The server's own wording may quote the address.
                    evidence = f"HTTP {status} {http.client.responses.get(status, 'Error')}"
                    raise Failure(response.url, evidence, transient=status in _PASSING_STATUSES, status=status)
                yield response
        except _ERRORS as error:
            raise _failure(url, error) from None

    def listing(self, url: str, *, within: float | None = None, patient: bool = False) -> Page:
        """A page of links to files."""
        page = self._page(url, pages.ACCEPT, within, patient)
        if pages.may_replace_listing(page.body) and (pages.asks_to_sign_in(page.body) or self._has_everything(url)):
            raise _portal(url)
        return page

    def text(self, url: str) -> bytes:
        """A document that is no web page."""
        body = self._page(url, "*/*").body
        if pages.is_markup(body):
            raise _portal(url)
        return body

    def sample(self, url: str) -> None:
        """Raise Failure unless an archive starts to arrive."""
        with self.open(url, {"Accept-Encoding": "identity"}) as response:
            check_is_archive(url, response, self._body(url, response, _BLOCK_BYTES))

    def _has_everything(self, url: str) -> bool:
        """A portal answers every address with its page, even one that can't exist."""
        with contextlib.suppress(Failure), self.open(urls.below(url, _NO_SUCH_FILE).rstrip("/"), {}):
            return True
        return False

    def _body(self, url: str, response: requests.Response, enough: int) -> bytes:
        timeout, start, body = self._sources.stall_seconds, time.monotonic(), bytearray()
        while len(body) < enough and (block := response.raw.read1(_BLOCK_BYTES, decode_content=True)):
            body += block
            if time.monotonic() - start > min(timeout + len(body) / _PAGE_BYTES_A_SECOND, _PAGE_TIMEOUTS * timeout):
                raise Failure(url, failures.CRAWL)
        return bytes(body)

    def _page(self, url: str, accept: str, within: float | None = None, patient: bool = False) -> Page:
        """A small document, read whole. An absent server is not asked again; a silent one only if `patient`."""
        final = ("ConnectionRefused", "NameResolution", *(() if patient else ("timed out",)))
        for attempt in range(self._sources.retries + 1):
            time.sleep(pause(attempt))
            try:
                with self.open(url, {"Accept": accept}, within=within) as response:
                    body = self._body(url, response, pages.LARGEST_PAGE)
                    return Page(response.url, response.headers.get("Content-Type", ""), body)
            except Failure as failure:
                last = failure
                absent = any(sign in failure.evidence for sign in final)
                # A server that has answered gets every retry. One that may be blocked mustn't keep the user waiting.
                if absent or not failure.transient or (failure.status is None and attempt >= _RETRIES_UNANSWERED):
                    break
        raise last

    def size(self, url: str) -> int | None:
        if self._sources.offline:
            return None
        headers = {"Accept-Encoding": "identity"}
        with contextlib.suppress(Failure), self.open(url, headers, method="HEAD", within=_CONNECT_SECONDS) as response:
            return None if "html" in response.headers.get("Content-Type", "") else length_of(response) or None
        return None

    def is_gone(self, url: str) -> bool:
        """Whether the server says that it has no such file. Some say so to every HEAD, so a GET must agree."""
        return all(self._refusal(method, url) in GONE for method in ("HEAD", "GET"))

    def explain(self, failure: Failure) -> Problem:
        return failures.explain(failure.url, failure.evidence, self._sources)

    def _refusal(self, method: str, url: str) -> int | None:
        try:
            with self.open(url, {}, method=method, within=_CONNECT_SECONDS):
                return None
        except Failure as failure:
            return failure.status

    def _send(self, method: str, url: str, headers: Mapping[str, str], silence: float) -> requests.Response:
        sources = self._sources
        login = urls.login_for(url, self.logins)
        return self._session.request(
            method,
            url,
            headers=dict(headers),
            auth=(login.user.encode(), login.password.encode()) if login else None,  # type: ignore[arg-type]
            proxies={"http": sources.proxy, "https": sources.proxy} if sources.proxy else None,
            timeout=(min(_CONNECT_SECONDS, silence), silence),
            stream=True,
        )


@functools.lru_cache(maxsize=4)
def client(sources: Sources) -> Client:
    return Client(sources)


def pause(failures_so_far: int) -> float:
    """Seconds to wait before the next try."""
    return min(0.25 * 2.0 ** (failures_so_far - 1), 8) if failures_so_far else 0


def length_of(response: requests.Response) -> int | None:
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() else None


def check_is_archive(url: str, response: requests.Response, start: bytes) -> None:
    if pages.replaces_archive(response.headers.get("Content-Type", ""), start):
        raise _portal(url)


def _portal(url: str) -> Failure:
    return Failure(url, failures.PORTAL, transient=False)


def _failure(url: str, error: BaseException) -> Failure:
    """The libraries wrap errors in layers. The innermost says what happened; an outer one, that a proxy took part."""
    layers = [error]
    while (inner := layers[-1].__cause__ or layers[-1].__context__) and inner not in layers:
        layers.append(inner)
    telling = (urllib3.exceptions.ProxyError, urllib3.exceptions.NameResolutionError)
    names = [type(layer).__name__ for layer in layers if isinstance(layer, telling)]
    # A malformed address is quoted in its error, password and all.
    malformed = isinstance(error, ValueError)
    detail = "invalid URL or proxy URL" if malformed else f"{type(layers[-1]).__name__}: {layers[-1]}"
    untrusted = any(isinstance(layer, ssl.SSLCertVerificationError) for layer in layers)
    return Failure(url, ": ".join([*names, detail]), transient=not (malformed or untrusted))
