"""The lines of pip's requirements and constraints files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

INCLUDE = re.compile(r"(-[cr]|--constraint|--requirement)[\s=]*(.+)")
SOURCE = re.compile(r"(-[if]|--index-url|--extra-index-url|--find-links)[\s=]*(.+)")
NO_LIMIT = re.compile(r"--(?:pre|prefer-binary|only-binary|no-binary|require-hashes|trusted-host|use-feature)\b.*")
"""These leave open which release is meant, and where it comes from."""
OPTIONS = re.compile(r"\s--[a-z].*")

_COMMENT = re.compile(r"(^|\s)#.*")
_VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
_HASH = re.compile(r"--hash[\s=]+sha256:(\w+)")


def lines(text: str, *, expand: bool) -> Iterator[str]:
    """Whole, and without comments. Only the user's own files may `expand` variables, which could hold a secret."""
    uncommented = "\n".join(_COMMENT.sub("", line) for line in text.splitlines())
    for line in filter(None, map(str.strip, uncommented.replace("\\\n", " ").splitlines())):
        yield _VARIABLE.sub(lambda match: os.environ.get(match[1], match[0]), line) if expand else line


def hashes(line: str) -> frozenset[str]:
    return frozenset(digest.lower() for digest in _HASH.findall(line))
