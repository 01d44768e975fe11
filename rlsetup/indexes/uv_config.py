"""uv's own settings, from uv.toml files and UV_* variables, under the names of pip's options."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import tomlkit
from tomlkit.exceptions import TOMLKitError

from rlsetup.indexes.model import Index, Setting
from rlsetup.system import textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_OPTIONS = {
    **{name: name for name in ("index-url", "find-links", "no-index", "offline", "no-cache")},
    **{name: name for name in ("link-mode", "python-install-mirror", "index-strategy", "constraint-dependencies")},
    "allow-insecure-host": "trusted-host",
}
_VARIABLES = {
    "UV_INDEX_URL": "index-url",
    "UV_DEFAULT_INDEX": "index-url",
    "UV_INDEX_STRATEGY": "index-strategy",
    "UV_FIND_LINKS": "find-links",
    "UV_CONSTRAINT": "constraint",
    "UV_INSECURE_HOST": "trusted-host",
    "UV_HTTP_TIMEOUT": "timeout",
    "UV_HTTP_RETRIES": "retries",
    "UV_OFFLINE": "offline",
    "UV_NO_CACHE": "no-cache",
    "UV_LINK_MODE": "link-mode",
    "UV_PYTHON_INSTALL_MIRROR": "python-install-mirror",
    "SSL_CLIENT_CERT": "client-cert",
}
_LISTS = ("find-links", "trusted-host", "constraint-dependencies")
_LOCATIONS = ("index-url", "find-links")
_NAMED_INDEX = re.compile(r"(?:(?P<name>[\w.-]+)=)?(?P<url>.*)", re.DOTALL)


def read() -> dict[str, str]:
    """A list has one item on each line. A project's pyproject.toml is left out: its indexes are its own affair."""
    found = [option for path in filter(os.path.isfile, _files()) for option in _from_file(path)]
    options: dict[str, str] = {}
    for name, value in [*found, *_from_variables()]:
        options[name] = Setting(f"{value}\n{options.get(name, '')}".strip(), value.origin) if name in _LISTS else value
    return options


def indexes() -> list[Index]:
    """The indexes that uv asks before its default one, in its order. Their locations are as written, logins and all."""
    found = [
        Index(Setting(_named_index(entry), name))
        for name in ("UV_INDEX", "UV_EXTRA_INDEX_URL")
        for entry in os.getenv(name, "").split()
    ]
    for path in reversed([*filter(os.path.isfile, _files())]):
        with _tables(path) as tables:
            found += [index for table in reversed(tables) for index in _extra_indexes(table, path)]
    return found


def is_on(value: str | None) -> bool:
    """pip and uv take the same words for yes."""
    return (value or "").lower() in ("1", "true", "t", "yes", "y", "on")


def _files() -> Iterator[Path]:
    """From the weakest to the strongest."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        yield Path(named).absolute()
        return
    if is_on(os.environ.get("UV_NO_CONFIG")):
        return
    if sys.platform == "win32":
        folders = [os.environ.get("PROGRAMDATA"), os.environ.get("APPDATA")]
    else:
        shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
        folders = ["/etc", *reversed(shared), os.environ.get("XDG_CONFIG_HOME") or str(Path.home() / ".config")]
    yield from (Path(folder, "uv", "uv.toml") for folder in folders if folder)
    yield from [*filter(os.path.isfile, (folder / "uv.toml" for folder in (Path.cwd(), *Path.cwd().parents)))][:1]


@contextlib.contextmanager
def _tables(path: Path) -> Iterator[list[Mapping[str, Any]]]:
    """A file's settings, the weaker first."""
    try:
        table = tomlkit.loads(textfiles.read(path)).unwrap()
        yield [table, table.get("pip", {})]
    except (TOMLKitError, AttributeError, KeyError, TypeError) as error:
        raise BadInput(_("uv's settings in {path} can't be read: {reason}").format(path=path, reason=error)) from None


def _from_file(path: Path) -> list[tuple[str, Setting]]:
    with _tables(path) as tables:
        options = [option for table in tables for option in (*_plain_options(table), *_default_index(table))]
        return [(name, Setting(_beside(path, value) if name in _LOCATIONS else value, path)) for name, value in options]


def _beside(path: Path, location: str) -> str:
    return location if "://" in location else str(path.parent / location)


def _plain_options(table: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, name in _OPTIONS.items():
        value = table.get(key, [])
        yield from ((name, str(item)) for item in (reversed(value) if isinstance(value, list) else [value]))


def _default_index(table: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for index in reversed(table.get("index", [])):
        if index.get("default") and not index.get("explicit"):
            name = "find-links" if index.get("format") == "flat" else "index-url"
            yield name, _with_login(index.get("name"), index["url"])


def _extra_indexes(table: Mapping[str, Any], path: Path) -> Iterator[Index]:
    for index in [*table.get("index", []), *({"url": url} for url in table.get("extra-index-url", []))]:
        if not (index.get("default") or index.get("explicit")):
            location = _beside(path, _with_login(index.get("name"), index["url"]))
            ignored = tuple(index.get("ignore-error-codes", ()))
            yield Index(Setting(location, path), flat=index.get("format") == "flat", ignored_statuses=ignored)


def _from_variables() -> Iterator[tuple[str, Setting]]:
    for variable, name in _VARIABLES.items():
        if value := os.environ.get(variable, "").strip():
            value = _named_index(value) if name == "index-url" else value
            yield name, Setting(value.replace(",", "\n") if name == "find-links" else value, variable)


def _named_index(entry: str) -> str:
    [(name, url), *_rest] = _NAMED_INDEX.findall(entry)
    return _with_login(name, url)


def _with_login(name: str | None, url: str) -> str:
    """A named index may have its login in two variables of its own."""
    stem = "UV_INDEX_" + re.sub(r"\W", "_", name or "").upper()
    user, password = (quote(os.environ.get(f"{stem}_{part}", ""), safe="") for part in ("USERNAME", "PASSWORD"))
    return url.replace("://", f"://{user}:{password}@", 1) if user or password else url
