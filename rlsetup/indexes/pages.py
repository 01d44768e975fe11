"""The files that an index page or a folder lists (PEP 503 and 691), and a captive portal's page in their place."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import quote, unquote, urldefrag, urljoin

from packaging.utils import parse_sdist_filename, parse_wheel_filename

from rlsetup.indexes import urls
from rlsetup.indexes.model import Wheel
from rlsetup.system import redaction, textfiles

JSON = "application/vnd.pypi.simple.v1+json"
ACCEPT = f"{JSON}, text/html;q=0.1"

LARGEST_PAGE = 100 * textfiles.MEGABYTE
SHA256 = re.compile(r"[0-9a-f]{64}")
_PLAIN_FILENAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+!-]*")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
_ARCHIVE_START = (b"P", b"\x1f")
_LISTING = re.compile(
    rb"\.(?:whl|tar\.gz|zip)[\"'#?>]|pypi:repository-version|>\s*(?:Links for|Index of|Directory listing)",
    re.IGNORECASE,
)
_SIGN_IN = re.compile(
    rb"type=.?password|method=.?post|http-equiv=.?refresh|<title>[^<]{0,200}\b(?:log|sign)[ -]?(?:in|on)\b",
    re.IGNORECASE,
)
_TAG = re.compile(rb"<[^<>]*>")


@dataclass(slots=True)
class Link:
    """An entry as the page has it. A page holds thousands, so the costly parts of reading one wait for `wheel`."""

    page: str
    href: str
    sha256: str | None = None
    size: int | None = None
    requires_python: str | None = None
    yanked: bool = False

    @property
    def filename(self) -> str:
        return unquote(self.href.partition("#")[0].partition("?")[0].rpartition("/")[2])

    def wheel(self) -> Wheel | None:
        """None if this is neither a wheel nor a source archive."""
        try:
            name, version = identify(self.filename)
            url, fragment = urldefrag(urljoin(self.page, self.href))
        except ValueError:
            return None
        if not (urls.is_web_address(url) or (urls.is_local(url) and urls.is_local(self.page))):
            return None
        digest = str(self.sha256 or fragment.partition("sha256=")[2][:64]).lower()
        sha256 = digest if SHA256.fullmatch(digest) else None
        return Wheel(name, version, self.filename, redaction.without_login(url), sha256, self.size)


def identify(filename: str) -> tuple[str, str]:
    """A file's project and version. Raises ValueError, also for a name that could lead out of a folder."""
    if not _PLAIN_FILENAME.fullmatch(filename):
        raise ValueError(filename)
    name, version, *_ = parse_wheel_filename(filename) if filename.endswith(".whl") else parse_sdist_filename(filename)
    return name, str(version)


def parse(url: str, content_type: str, body: bytes) -> list[Link]:
    """Raises ValueError for a JSON page that is malformed."""
    if not content_type.startswith(JSON):
        anchors = _Anchors(url)
        anchors.feed(body.decode(errors="replace"))
        return anchors.links
    try:
        return [
            Link(
                url,
                str(file["url"]),
                file.get("hashes", {}).get("sha256"),
                file["size"] if isinstance(file.get("size"), int) else None,
                str(file.get("requires-python") or ""),
                bool(file.get("yanked")),
            )
            for file in json.loads(body)["files"]
        ]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(repr(error)) from None


def read_local(url: str, *, flat: bool) -> list[Link]:
    """A folder of wheels if `flat`, else a project's folder with its index.html; or a page that is named outright."""
    path = urls.local_path(url)
    if flat and os.access(path, os.R_OK) and path.is_dir():
        folder = urls.below(path.as_uri())
        return [Link(folder, quote(entry.name)) for entry in sorted(path.iterdir())]
    page = path if flat else Path(path, "index.html")
    if not os.access(page, os.R_OK):
        return []
    return parse(page.as_uri(), "text/html", textfiles.read(page, LARGEST_PAGE).encode())


class _Anchors(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.base = url
        self.links: list[Link] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        href = attributes.get("href")
        if href and tag == "base":
            self.base = urljoin(self.base, href)
        elif href and tag == "a":
            python = attributes.get("data-requires-python")
            self.links.append(Link(self.base, href, requires_python=python, yanked="data-yanked" in attributes))


def is_markup(body: bytes) -> bool:
    return bool(_MARKUP.match(body))


def replaces_archive(content_type: str, start: bytes) -> bool:
    """Some servers call every file HTML, so the first byte has the last word."""
    return bool(start) and not start.startswith(_ARCHIVE_START) and ("html" in content_type or is_markup(start))


def may_replace_listing(body: bytes) -> bool:
    """Neither a list of files nor an empty one."""
    if body.lstrip().startswith(b"{") or _LISTING.search(body):
        return False
    return asks_to_sign_in(body) or bool(_TAG.sub(b"", body).strip())


def asks_to_sign_in(body: bytes) -> bool:
    return bool(_SIGN_IN.search(body))
