"""pip's settings, found and ranked as https://pip.pypa.io/en/stable/topics/configuration/ describes."""

from __future__ import annotations

import configparser
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from rlsetup.indexes.model import Setting
from rlsetup.system import textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_FILENAME = "pip.ini" if sys.platform == "win32" else "pip.conf"
_ALIASES = {"pypi-url": "index-url", "default-timeout": "timeout"}


def read(prefix: Path | None) -> dict[str, str]:
    """The options that `pip install` would have in the environment at `prefix`, by their long names."""
    sections: dict[str, dict[str, str]] = {"global": {}, "install": {}}
    for path in filter(os.path.isfile, _files(prefix)):
        parser = _parse(path)
        for name in filter(parser.has_section, sections):
            sections[name] |= (_option(key, value, path) for key, value in parser.items(name))
    variables = dict(_option(name[4:], value, name) for name, value in os.environ.items() if name.startswith("PIP_"))
    ranked = (sections["global"], sections["install"], variables)
    return {name: value for options in ranked for name, value in options.items() if value}


def words(value: str) -> list[str]:
    """A list's items. pip splits at every space; a line that names an existing path is left whole."""
    lines = map(str.strip, value.splitlines())
    found = [word for line in lines for word in ([line] if os.access(line, os.F_OK) else line.split())]
    return [Setting(word, value.origin) for word in found] if isinstance(value, Setting) else found


def _files(prefix: Path | None) -> Iterator[Path]:
    """From the weakest to the strongest."""
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named.lower() in ("/dev/null", "nul"):
        return
    shared = platformdirs.site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep)
    yield from (Path(folder, _FILENAME) for folder in shared)
    if sys.platform == "linux":
        yield Path("/etc", _FILENAME)
    if not os.access(named, os.F_OK):
        yield Path.home() / ("pip" if sys.platform == "win32" else ".pip") / _FILENAME
        if sys.platform == "darwin":
            yield Path.home() / ".config" / "pip" / _FILENAME
        yield platformdirs.user_config_path("pip", appauthor=False, roaming=True) / _FILENAME
    if prefix:
        yield prefix / _FILENAME
    if named:
        yield Path(named)


def _parse(path: Path) -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=["#"])
    try:
        parser.read_string(textfiles.read(path))
    except configparser.ParsingError as error:
        # The error's own text quotes the line, which may hold a password.
        line = getattr(error, "lineno", None) or error.errors[0][0]
        message = _("Line {line} of pip's settings in {path} can't be read.").format(line=line, path=path)
        raise BadInput(message, _("Settings are written as name = value, under a line [global].")) from None
    return parser


def _option(name: str, value: str, origin: str | Path) -> tuple[str, Setting]:
    name = name.lower().replace("_", "-").removeprefix("--")
    # cmd's `set NAME="value"` leaves the quotes in the value.
    return _ALIASES.get(name, name), Setting(value.strip().strip("\"'"), origin)
