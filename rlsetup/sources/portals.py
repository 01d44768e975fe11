"""Tell a captive portal's login page from what a package source sends."""

from __future__ import annotations

import re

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
