"""Locations as people write them, turned into URLs with the password kept apart."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from rlsetup.indexes.model import Setting
from rlsetup.system import paths, redaction
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_SCHEME = re.compile(r"file:|[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Login:
    url: str
    user: str = field(repr=False)
    password: str = field(repr=False)


def parse(location: str, base: Path | None = None) -> tuple[str, Login | None]:
    """A path or a URL as a URL without `user:password@`, and the login that it held."""
    if not _SCHEME.match(location):
        return paths.typed(location, base).as_uri(), None
    if is_local(location):
        return local_path(location).absolute().as_uri(), None
    if not is_web_address(location):
        raise invalid(location)
    parts = urlsplit(location)
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    if parts.username is None:
        return url, None
    return url, Login(url, unquote(parts.username), unquote(parts.password or ""))


def invalid(location: str) -> BadInput:
    # A password with a slash in it can't be told from the rest, so nothing before the last @ is shown.
    shown = location.rpartition("@")[2]
    if "://" not in shown and not re.match(r"[./\\~]|[A-Za-z]:", shown):
        shown = redaction.without_credentials(f"https://{shown}").removeprefix("https://")
    shown = redaction.without_credentials(shown)
    hint = _("It must start with https://, http:// or file:, and a password in it must be percent-encoded.")
    message = _("This package source is not a valid address: {url}").format(url=shown)
    return BadInput(with_origin(message, location.origin if isinstance(location, Setting) else None), hint)


def with_origin(message: str, origin: str | None) -> str:
    """An error's message, with the variable, file or option behind the setting that is at fault."""
    return f"{message} {_('(set by {origin})').format(origin=origin)}" if origin else message


def is_web_address(url: str) -> bool:
    try:
        scheme, host, _port = _origin(url)
    except ValueError:
        return False
    return scheme in _PORTS and bool(host)


def is_local(url: str) -> bool:
    return url[:5].lower() == "file:"


def local_path(url: str) -> Path:
    parts = urlsplit(url)
    if re.fullmatch(r"[A-Za-z]:.*", parts.netloc):  # file://C:/wheels, with a slash too few
        return Path(unquote(parts.netloc + parts.path))
    path = url2pathname(parts.path)
    return Path(path if parts.netloc in ("", "localhost") else f"//{parts.netloc}{path}")


def below(url: str, *folders: str) -> str:
    path, mark, query = url.partition("#")[0].partition("?")
    return "/".join([path.rstrip("/"), *folders, ""]) + mark + query


def server(url: str) -> str:
    """The host and port, for messages."""
    return urlsplit(url).netloc.rpartition("@")[2]


def login_for(url: str, logins: Iterable[Login]) -> Login | None:
    """A password goes only to the server that it was given for; among several, to the nearest path."""
    same_server = [login for login in logins if _origin(login.url) == _origin(url)]
    return max(same_server, key=lambda login: len(login.url) if url.startswith(login.url) else 0, default=None)


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _PORTS.get(parts.scheme)
