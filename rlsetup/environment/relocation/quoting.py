"""One word of a POSIX shell, as venv, virtualenv, pip and uv write paths."""

from __future__ import annotations

import re

WORD = r"""(?:'[^'\n]*'|"[^"\n]*"|[^\s'"()])+"""
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")


def unquoted(word: str) -> str:
    """Unlike shlex, it leaves the backslashes of a Windows path alone."""
    return _QUOTED.sub(lambda part: part[1] or part[2] or "", word)
