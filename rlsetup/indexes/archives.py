"""Look into a source archive, and build a wheel from one."""

from __future__ import annotations

import io
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from rlsetup.indexes import uv
from rlsetup.indexes.model import Fetched, Wheel
from rlsetup.indexes.settings import Sources
from rlsetup.system import redaction, textfiles
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_BUILD_SECONDS = 900
_LARGEST_MEMBER = 50 * textfiles.MEGABYTE
# gym 0.18 to 0.21 ask for `opencv-python>=3.`, which is no version, so that no installer takes them as they are.
_TRAILING_DOT = re.compile(rb"""([A-Za-z][<>=]=\d[\d.]*?)\.(?=["';]|$)""")
# Old setup scripts import pkg_resources.
_OLD_BUILD_TOOLS = "setuptools<81"


class BuildFailed(Problem):
    def __init__(self, archive: Wheel, said: str) -> None:
        name = f"{archive.name} {archive.version}"
        super().__init__(_("{name} could not be built from its source.").format(name=name), said, id="build-failed")
        self.archive = archive


def members(path: Path, wanted: re.Pattern[str]) -> dict[str, bytes]:
    try:
        return dict(_members(path, wanted))
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError):
        raise Problem(_("{file} is no source archive or wheel.").format(file=path.name), id="download-failed") from None


def mended(text: bytes) -> bytes:
    return _TRAILING_DOT.sub(rb"\1", text)


def build(archive: Fetched, folder: Path, sources: Sources) -> Path:
    """The wheel is pure Python, so rlsetup's own interpreter can build it for any other."""
    limits = folder / "limits.txt"
    limits.write_text(_OLD_BUILD_TOOLS)
    arguments = [
        "build",
        "--wheel",
        str(_with_mended_setup(archive.path, folder)),
        "--out-dir",
        str(folder),
        "--python",
        sys.executable,
    ]
    variables = uv.resolving(sources, signed_links=redaction.may_hold_secret(archive.wheel.url))
    variables["SETUPTOOLS_SCM_PRETEND_VERSION"] = archive.wheel.version  # An archive has no tags to tell it.
    outcome = uv.run(arguments, sources, deadline=_BUILD_SECONDS, env=variables)
    if not outcome.ok and "pkg_resources" in outcome.stderr:
        arguments += ["--build-constraints", limits.as_uri()]
        outcome = uv.run(arguments, sources, deadline=_BUILD_SECONDS, env=variables)
    if not outcome.ok:
        problem = uv.problem(outcome, sources)
        raise (
            BuildFailed(archive.wheel, problem.hint)
            if problem.id in ("failed", "no-matching-distribution")
            else problem
        )
    [wheel] = folder.glob("*.whl")
    return wheel


def _members(path: Path, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            entries = (
                one for one in zipped.infolist() if wanted.search(one.filename) and one.file_size < _LARGEST_MEMBER
            )
            yield from ((one.filename, zipped.read(one)) for one in entries)
        return
    with tarfile.open(path) as tar:
        for member in tar:
            if (
                member.isfile()
                and wanted.search(member.name)
                and member.size < _LARGEST_MEMBER
                and (file := tar.extractfile(member))
            ):
                yield member.name, file.read()


def _with_mended_setup(archive: Path, folder: Path) -> Path:
    setup = members(archive, re.compile(r"^[^/]+/setup\.py$"))
    if all(mended(text) == text for text in setup.values()):
        return archive
    with tarfile.open(copy := folder / "mended.tar.gz", "w:gz", compresslevel=1) as tar:
        for name, data in members(archive, re.compile(r"[^/]$")).items():
            member, content = tarfile.TarInfo(name), mended(data) if name in setup else data
            member.size, member.mtime = len(content), int(archive.stat().st_mtime)
            tar.addfile(member, io.BytesIO(content))
    return copy
