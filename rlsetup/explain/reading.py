"""Read a log from a file, a notebook or a stream, and refuse what isn't one."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import IO

from rlsetup.explain.excerpt import LogExcerpt
from rlsetup.system import textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

LOG_LIMIT_MB = 200
NOTEBOOK_LIMIT_MB = 20

# Windows counts a megabyte as 2**20 bytes, and a file that it shows as 200 MB is within the limit.
_LOG_LIMIT = LOG_LIMIT_MB * 2**20
_CHUNK = 2**20
_SAMPLE = 8192
_NOT_TEXT = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_BINARY_SHARE = 0.02


def read_file(path: Path) -> str:
    if path.suffix.lower() == ".ipynb":
        return _notebook_outputs(path)
    try:
        if path.stat().st_size > _LOG_LIMIT:
            raise _too_large(str(path))
        with path.open("rb") as file:
            return read_stream(file, str(path))
    except FileNotFoundError:
        raise BadInput(_("There is no file {path}.").format(path=path)) from None
    except OSError as error:
        raise BadInput(_("Can't read {path}: {reason}").format(path=path, reason=error.strerror)) from None


def read_stream(stream: IO[bytes], name: str) -> str:
    digest, size = LogExcerpt(), 0
    while chunk := stream.read(_CHUNK):
        if not size:
            refuse_binary(textfiles.decode(chunk[:_SAMPLE]), name)
        size += len(chunk)
        if size > _LOG_LIMIT:
            raise _too_large(name)
        digest.feed(chunk)
        if len(chunk) < _CHUNK:
            break  # A terminal would wait for a second end of input.
    return digest.text()


def refuse_binary(text: str, name: str) -> None:
    sample = text[:_SAMPLE]
    if len(_NOT_TEXT.findall(sample)) > max(2, len(sample) * _BINARY_SHARE):
        raise BadInput(
            _("{path} is a binary file, not text.").format(path=name), _("Save the error as text, or paste it.")
        )


def _too_large(name: str) -> BadInput:
    return BadInput(
        _("{path} is larger than the limit of {limit:g} MB.").format(path=name, limit=LOG_LIMIT_MB),
        _("The error is usually at the end: save the last part as a file of its own."),
    )


def _notebook_outputs(path: Path) -> str:
    digest = LogExcerpt()
    try:
        for cell in json.loads(textfiles.read(path, NOTEBOOK_LIMIT_MB * textfiles.MEGABYTE))["cells"]:
            for output in cell.get("outputs", ()):
                text = "\n".join(output.get("traceback", ())) + "".join(output.get("text", ()))
                digest.add(f"{text}\n".encode(errors="replace").decode())  # JSON may hold lone surrogates.
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise BadInput(_("{path} isn't a Jupyter notebook.").format(path=path)) from None
    return digest.text()
