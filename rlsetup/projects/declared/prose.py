"""What a README says: the versions that it states, what it has pip install, and the commands that it starts with."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from rlsetup.projects.declared import pip
from rlsetup.projects.declared.model import Declarations, Role

_STATED = re.compile(
    r"(?<![a-z0-9_./-])([a-z][a-z0-9_-]{1,30}?)(?:\]\([^)\s]{0,200}\))?[ `*|:：(（]{0,6}(?:version|版本)?[ :：为]{0,3}"
    r"(==?|>=|<=?|~=|≥)? {0,2}v?(\d{1,2}(?:\.\d{1,3}){1,3})(?![\d%]|-v|\.\d)"
    r"(\+(?!c)| or (?:higher|later|newer|above)|以上)?",
    re.IGNORECASE,
)
_PIP = re.compile(r"\bpip3? install ([ -~]{1,500})")
_COMMAND = re.compile(r"\bpython(?:3(?:\.\d+)?)? +(?:-u +)?((?:-m +[\w.]+|[^\s`]+\.py)\b[^\n`#|;&<>]*)")
_WORD = re.compile(r"\"([^\"]*)\"|'([^']*)'|(\S+)")
_NAMES = {"pytorch": "torch", "opencv": "opencv-python"}


def read(file: Path, text: str, known: Collection[str], into: Declarations) -> None:
    """Nothing here is installed for its own sake: it only says which release, and from where, if the code needs it."""
    for command in _PIP.findall(text):
        if not re.search(r"(^| )-(r|i|f|-index|-extra|-find|-requirement)", command):
            for word in _words(re.split(r"[`#&|]|; |<br", command)[0]):
                if re.match(r"git\+|[\w\[\],-]+([<>=~]=?\d[\w.+*]*)?$", word) and word[0] != "-":
                    pip.add(word, file, into, Role.OPTIONAL)
    for name, operator, version, or_later in _STATED.findall(text):
        name = _NAMES.get(name.lower(), canonicalize_name(name))
        # Before 2.2, a version of MuJoCo is that of mujoco-py's engine.
        if name in known and not (name == "mujoco" and version < "2.2"):
            operator = ">=" if or_later or operator == "≥" else "==" if operator in ("", "=") else operator
            series = ".*" if operator == "==" and version.count(".") == 1 else ""
            into.add(f"{name}{operator}{version}{series}", file, Role.OPTIONAL)


def commands(text: str) -> Iterator[list[str]]:
    """Python's arguments in each."""
    return (list(_words(found)) for found in _COMMAND.findall(re.sub(r"\\\n\s*", " ", text)))


def _words(command: str) -> Iterator[str]:
    return ("".join(groups) for groups in _WORD.findall(command))
