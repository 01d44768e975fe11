"""Make outside text safe to show and to store."""

from __future__ import annotations

import re
from urllib.parse import unquote

MASK = "***"
ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[@-~])")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# The second form has a slash in its password.
_LOGIN = re.compile(r"(?<=://)(?:[^/\s]{1,4000}@|[^/\s:\[]{1,200}:(?!\d*/)\S{1,2000}@)")
_URL = re.compile(r"(?<=\w://)(?<!file://)[^\s\"`<>，。；、）]*[^\s\"`<>，。；、）'.,:;)\]]", re.IGNORECASE)
_URL_PARTS = re.compile(r"([^/?#]*)([^?#]*)(.*)")
_PUBLIC_HOST = re.compile(
    r"(?:[\w-]+\.)*(?:(?:pytorch|python|farama|numpy|mujoco)\.org|(?:nvidia|microsoft|github)\.com|aka\.ms|pypa\.io)"
    r"|www\.(?:amd|intel)\.com"
)
# A token can look like anything, so it is the harmless parts of a path that are listed.
_LAYOUT_WORD = (
    r"simple|index|html|txt|pypi|pip|python|packages?|files|wheels?|whl|wheelhouse|dist|downloads?|links|flat|web|api"
    r"|repo|repository|artifactory|nexus|mirrors?|proxy|remote|virtual|local|group|all|public|cache|static|storage"
    r"|projects|releases?|stable|nightly|test|constraints|requirements|anaconda|cloud|conda|forge|pythonhosted"
    r"|pytorch|torch|torchvision|torchaudio|cpu|xpu|cu\d{2,3}|rocm\d|\d"
)
_HARMLESS_SEGMENT = re.compile(
    rf"[a-z0-9+.]{{0,3}}|\+?(?:{_LAYOUT_WORD})(?:[-_.](?:{_LAYOUT_WORD}))*|(?:cp|py)\d[\d.]{{0,3}}"
)
_ARCHIVE = re.compile(r"[\w.+!-]+-\d[\w.+!-]*\.(?:whl|tar\.gz|zip)(?:\.metadata)?")
_CONTENT_HASH = re.compile(r"(?<=/packages/[0-9a-f]{2}/[0-9a-f]{2}/)[0-9a-f]{60}(?=/)")


def without_escapes(text: str) -> str:
    """Text that can't move the cursor, change colours or retitle a terminal."""
    return _CONTROL_CHARACTER.sub("", ESCAPE_SEQUENCE.sub("", text))


def without_login(text: str) -> str:
    """Text with the `user:password@` of every URL removed."""
    return _LOGIN.sub("", text)


def without_credentials(text: str, public: str = "") -> str:
    """Text whose URLs have no login, and a mask for all else that could be a secret. `public` is known to be none."""
    return _URL.sub(lambda url: _masked(url[0], public), without_login(text))


def may_hold_secret(url: str, public: str = "") -> bool:
    return without_credentials(url, public) != url


def _masked(address: str, public: str) -> str:
    [(host, path, rest), *_] = _URL_PARTS.findall(address)
    if not _PUBLIC_HOST.fullmatch(host):
        # Indexes file an archive under its project's name, its version or its hash.
        archive = _ARCHIVE.fullmatch(unquote(path.rpartition("/")[2]))
        known = _folded(" ".join([public, archive[0] if archive else "", *_CONTENT_HASH.findall(path)]))
        path = "/".join(
            part if _HARMLESS_SEGMENT.fullmatch(unquote(part)) or _folded(unquote(part)) in known else MASK
            for part in path.split("/")
        )
    return f"{host}{path}{rest and rest[0] + MASK}"


def _folded(name: str) -> str:
    return re.sub(r"[_.]", "-", name.lower())
