"""Remove what identifies a person or a network, and what would let someone in."""

from __future__ import annotations

import contextlib
import getpass
import os
import platform
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from rlsetup.system import redaction
from rlsetup.workflows.report import folders

_SECRET_NAME = r"\w{0,60}(?:token|secret|passw(?:or)?d|api_?key|access_?key|credential)\w{0,60}"
_SHORTEST_SECRET = 6
_URL_PASSWORD = re.compile(r"://[^/\s:]*:([^\s]+)@")
# Names that point to nobody, and that a report needs as ordinary words.
_ANYONES = ("root", "user", "admin", "administrator", "localhost", "python", "torch", "gpu", "cuda", "test", "host")
_PUBLIC_HOST = (
    r"(?:[\w-]+\.)*(?:pytorch\.org|nvidia\.com|microsoft\.com|aka\.ms|python\.org"
    r"|github\.com/(?:pytorch|google-deepmind|Farama-Foundation|openai|numpy|astral-sh|pypa))(?![\w.-])"
)
# It may hold spaces and apostrophes, so it ends at the next separator, or with the line if that is near.
_FOLDER_NAME = r"(?:[^\\/\n:;\"]{1,64}(?=[\\/;])|[^\\/\s:;\"]+(?: [^\\/\s:;\"]+$)?)"
_PATTERNS = tuple(
    (re.compile(pattern, re.IGNORECASE | re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"(?<=://)\S{1,2000}@", ""),
        (r"[^\s:/@=]{1,200}:[^\s@/]{1,200}@(?=[\w.-]+:\d)", ""),
        (rf"\b((?:https?|socks\w*|ssh|ftp|file(?=://[^/]))://)(?!{_PUBLIC_HOST})[^\s'\"`<>)]+", r"\1<host>"),
        (r"(://[^\s?#]{1,500})[?#][^\s'\"`]+", r"\1"),
        (r"(?<![\w./\\-])(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?/\S*(?:simple|whl)\S*", "<host>"),
        (r"\b(host=['\"])[^'\"]+", r"\1<host>"),
        (rf"\b({_SECRET_NAME}['\"]? ?[=:] ?['\"]?)[^\s'\"]+", r"\1<secret>"),
        (r"\b(Bearer|Authorization: Basic) [\w.~+/=-]{8,}", r"\1 <secret>"),
        (r"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|pypi-|xox[abp]-|AKIA|eyJ)[\w.-]{16,}", "<secret>"),
        (r"\b[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b", "<email>"),
        (r"(?<![\w.])(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3}(?!\.?\d)", "<host>"),
        (r"(?:[a-z]:|/mnt/[a-z])?[\\/]+(?:Users|home)[\\/]+" + _FOLDER_NAME, "~"),
        (r"(?<![\w:\\>~])\\{2,4}(?:\?\\+UNC\\+)?[\w.$-]+(?=\\)", r"\\\\<host>"),
    )
)


@dataclass(frozen=True)
class Identity:
    """What is private about one computer. Whatever looks private on any computer is removed as well."""

    homes: tuple[str, ...] = ()
    users: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    folder_names: tuple[str, ...] = ()
    """Also hidden where they stand alone, as a conda environment's name does."""

    def remove_from(self, text: str) -> str:
        text = redaction.without_escapes(text)
        for secret in _longest_first(self.secrets):
            text = text.replace(secret, "<secret>")
        for home in _longest_first(self.homes):
            # Tracebacks double a path's backslashes, and URLs turn them round.
            any_slashes = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]+", home.rstrip("\\/"))))
            any_slashes = any_slashes.replace("'", "'{1,2}")  # PowerShell doubles an apostrophe.
            text = re.sub(rf"(?<![\w.]){any_slashes}(?![\w-])", "~", text, flags=re.IGNORECASE)
        for pattern, replacement in _PATTERNS:
            text = pattern.sub(replacement, text)
        text = folders.mask_paths(text, self.homes[0] if self.homes else "~")
        for name in _longest_first(name for name in self.folder_names if len(name) > 2 or not name.isascii()):
            text = re.sub(rf"(?<![\w<.-]){re.escape(name)}(?![\w>-])", folders.mask(name), text, flags=re.ASCII)
        names = {**dict.fromkeys(self.hosts, "<host>"), **dict.fromkeys(self.users, "<user>")}
        for name in _longest_first(name for name in names if len(name) > 1 and name.lower() not in _ANYONES):
            text = re.sub(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z])", names[name], text, flags=re.IGNORECASE)
        return text


def this_computer(variables: Mapping[str, str] = os.environ, paths: Iterable[Path] = ()) -> Identity:
    """`paths` are those that the report is about."""

    def values(*names: str) -> list[str]:
        return [variables[name] for name in names if variables.get(name)]

    homes = [home for home in values("HOME", "USERPROFILE") if Path(home).name]
    users = [*values("USER", "USERNAME", "LOGNAME", "SUDO_USER"), *(Path(home).name for home in homes)]
    with contextlib.suppress(OSError, KeyError, ImportError):
        users.append(getpass.getuser())
    hosts = [platform.node(), *values("COMPUTERNAME", "HOSTNAME", "USERDOMAIN", "USERDNSDOMAIN")]
    hosts += [host for display in values("DISPLAY") if (host := display.rpartition(":")[0])]
    named = [value for name, value in variables.items() if re.fullmatch(_SECRET_NAME, name, re.IGNORECASE)]
    in_urls = [
        form for value in variables.values() for raw in _URL_PASSWORD.findall(value) for form in (raw, unquote(raw))
    ]
    listed = values("PYTHONPATH", "PYTHONHOME", "CONDA_DEFAULT_ENV")
    folder_names = folders.private_names([*map(str, paths), *(one for all in listed for one in all.split(os.pathsep))])
    return Identity(
        folder_names=tuple(folder_names - set(users)),
        homes=tuple(homes),
        users=tuple(users),
        hosts=(*hosts, *(host.partition(".")[0] for host in hosts)),
        secrets=tuple(secret for secret in (*named, *in_urls) if len(secret) >= _SHORTEST_SECRET),
    )


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(set(texts), key=lambda text: (-len(text), text))
