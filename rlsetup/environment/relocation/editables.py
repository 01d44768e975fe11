"""Editable installs of a project that has moved together with its venv."""

from __future__ import annotations

import ast
import contextlib
import json
import locale
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from rlsetup.environment import startup_hook
from rlsetup.environment.interpreter import Target

Follow = Callable[[str], str | None]
"""A path's new place, or None if it stays."""

_FILES = ("*.pth", "*.egg-link", "_*editable*.py", "*.dist-info/direct_url.json")
_LITERAL = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""")
_FILE_URL = re.compile(r'"file:[^"]+"')
_LINE = re.compile(r"[^\r\n]+")


def rewritten(target: Target, former: Sequence[Path]) -> dict[Path, bytes]:
    def follow(path: str) -> str | None:
        return next(filter(None, (_counterpart(Path(path), old, target.prefix) for old in former)), None)

    files = {}
    for path in (path for pattern in _FILES if former for path in target.site_packages.glob(pattern)):
        with contextlib.suppress(OSError, ValueError):
            text, encoding = _read(path)
            if path != startup_hook.hook_path(target) and (new := _followed(text, path.suffix, follow)) != text:
                files[path] = new.encode(encoding)
    return files


def _counterpart(path: Path, old: Path, new: Path) -> str | None:
    """What lies beside the venv as `path` used to. A path that still exists is followed only into a copied project."""
    if not path.is_absolute() or path.anchor != old.anchor:
        return None
    moved = os.path.normpath(new / os.path.relpath(path, old))
    copied = path.is_relative_to(old.parent if old.name == new.name else old)
    return moved if Path(moved) != path and _exists(moved) and (copied or not _exists(str(path))) else None


def _exists(path: str) -> bool:
    """setuptools names a single module without its suffix."""
    return os.path.exists(path) or os.path.exists(f"{path}.py")  # noqa: PTH110 - it never raises


def _followed(text: str, suffix: str, follow: Follow) -> str:
    def literal(found: re.Match[str]) -> str:
        with contextlib.suppress(SyntaxError, ValueError):
            if moved := follow(ast.literal_eval(found[0])):
                return ascii(moved)
        return found[0]

    def url(found: re.Match[str]) -> str:
        moved = follow(url2pathname(urlsplit(json.loads(found[0])).path))
        return json.dumps(Path(moved).as_uri()) if moved else found[0]

    def line(found: re.Match[str]) -> str:
        if found[0].startswith("import "):
            return _LITERAL.sub(literal, found[0])
        moved = follow(found[0].rstrip())
        return found[0] if not moved else startup_hook.path_line(moved) if suffix == ".pth" else moved

    if suffix == ".json":
        return _FILE_URL.sub(url, text)
    return _LITERAL.sub(literal, text) if suffix == ".py" else _LINE.sub(line, text)


def _read(path: Path) -> tuple[str, str]:
    """The text and its encoding, tried in the order that Python tries them for a .pth file."""
    content = path.read_bytes()
    with contextlib.suppress(UnicodeDecodeError):
        return content.decode(), "utf-8"
    encoding = locale.getpreferredencoding(False)
    return content.decode(encoding), encoding
