"""Make outside text safe to show and to store."""

from __future__ import annotations

import re

ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[@-~])")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]{1,2000}@")


def without_escapes(text: str) -> str:
    """Text that can't move the cursor, change colours or retitle a terminal."""
    return _CONTROL_CHARACTER.sub("", ESCAPE_SEQUENCE.sub("", text))


def without_credentials(text: str) -> str:
    """Text with the `user:password@` of every URL removed."""
    return _URL_CREDENTIALS.sub("", text)
