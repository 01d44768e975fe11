"""Read what is installed from the files on disk, importing none of it. Damaged metadata reads as less metadata."""

from __future__ import annotations

import base64
import contextlib
import csv
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from rlsetup.environment.interpreter import Target
from rlsetup.model.spec import EnvironmentSpec
from rlsetup.system import state

_METADATA_FOLDER = re.compile(r"(?P<name>[A-Za-z0-9][^-]*)(?:-(?P<version>[^-]+)(?:-py[\d.]+)?)?\.(?:dist|egg)-info")
_TORCH_SETTING = re.compile(r"^(\w+)\b[^=\n]*= *['\"]([^'\"]+)", re.MULTILINE)
_OFFICIAL_TAG = re.compile(r"(cpu|cu\d+)?")
_LIBRARY = re.compile(r"\.(dll|pyd|dylib|so(\.\d+)*)$", re.IGNORECASE)
ALGORITHMS = ("sha256=", "sha384=", "sha512=")
_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class RecordedFile:
    """A line of a RECORD. `digest` is as written there, such as `sha256=...`, or empty."""

    path: Path
    digest: str
    size: int | None

    def is_changed(self) -> bool:
        """Whether the file is there with other content than was installed."""
        try:
            return self.path.is_file() and not has_digest(self.path, self.digest)
        except (OSError, ValueError):
            return False  # A line that names no readable file says nothing about the package.


@dataclass(frozen=True)
class Distribution:
    """An installed package, under its normalised name. `folder` is its .dist-info or .egg-info."""

    name: str
    version: str
    folder: Path

    @property
    def site(self) -> Path:
        return self.folder.parent

    def installer(self) -> str:
        return _read(self.folder / "INSTALLER").strip()

    def is_from_source(self) -> bool:
        """Whether it comes from the user's own checkout or repository, editable or not, so that no index has it."""
        origin = state.load(self.folder / "direct_url.json")
        developed = "-" not in self.folder.stem  # As `setup.py develop` leaves it, in the checkout.
        return developed or ("url" in origin and "archive_info" not in origin and self.installer() != "conda")

    def edits(self) -> list[Path]:
        """Its files that differ from its RECORD. conda rewrites files after their RECORD is made."""
        files = [] if self.installer() == "conda" else self.files()
        return [file.path for file in files if not is_disposable(file.path) and file.is_changed()]

    def requirements(self) -> list[Requirement]:
        """What it declares, with markers not yet evaluated."""
        headers = _read(self.folder / "METADATA").partition("\n\n")[0]
        declared = []
        for line in re.findall(r"^Requires-Dist: *(.+)$", headers, re.MULTILINE):
            with contextlib.suppress(InvalidRequirement):
                declared.append(Requirement(line))
        return declared

    def files(self) -> list[RecordedFile]:
        return read_record(self.folder, self.site)

    def modules(self) -> list[str]:
        """Its top-level import names, as far as its metadata tells."""
        return _read(self.folder / "top_level.txt").split() or [self.name.replace("-", "_")]

    def top_level(self) -> list[Path]:
        """The folders that it imports from, for when there is no RECORD to list its files."""
        folders = (self.site / name for name in self.modules() if name.isidentifier())
        return [folder for folder in folders if (folder / "__init__.py").is_file()]  # Others may be shared.


def distributions(folders: Iterable[Path]) -> Iterator[Distribution]:
    """Every copy of every package in these folders, in their order."""
    for folder in dict.fromkeys(folders):
        with contextlib.suppress(OSError):
            yield from filter(None, map(distribution_at, sorted(folder.iterdir())))


def distribution_at(path: Path) -> Distribution | None:
    """The package whose metadata folder this is, if it is one."""
    match = _METADATA_FOLDER.fullmatch(path.name)
    version = match and (match["version"] or _version_in(path))
    return Distribution(canonicalize_name(match["name"]), version, path) if match and version else None


def installed(target: Target) -> dict[str, Distribution]:
    """For each name, the copy that the target would import."""
    found: dict[str, Distribution] = {}
    for distribution in distributions((*target.search_path, target.site_packages)):
        found.setdefault(distribution.name, distribution)
    return found


def read_record(folder: Path, site: Path) -> list[RecordedFile]:
    """The RECORD in a metadata folder that belongs in `site`, wherever it is now."""
    recorded = []
    with contextlib.suppress(csv.Error):
        for row in csv.reader(_read(folder / "RECORD").splitlines()):
            if len(row) == 3 and row[0]:
                size = int(row[2]) if row[2].isdecimal() and len(row[2]) < 20 else None
                recorded.append(RecordedFile(Path(os.path.normpath(site / row[0])), row[1], size))
    return recorded


def torch_variant(torch: Distribution) -> str:
    """Like `cpu`, `cu126` or `rocm6.4`. PyPI's and conda's builds carry no tag, so torch's own file is asked first."""
    settings = _torch_settings(torch)
    tag = (torch.version if "+" in torch.version else settings.get("__version__", "")).partition("+")[2]
    if cuda := settings.get("cuda"):
        return "cu" + "".join(cuda.split(".")[:2])
    if "hip" in settings and not tag.startswith("rocm"):
        return "rocm" + ".".join(settings["hip"].split(".")[:2])
    if "xpu" in settings or tag.startswith("xpu"):
        return "xpu"
    return tag if tag.startswith("rocm") or (tag and _OFFICIAL_TAG.fullmatch(tag)) else "cpu"


def is_foreign_torch(installed: Mapping[str, Distribution], spec: EnvironmentSpec | None) -> bool:
    """Whether torch is a build of the user's own choosing, which none of those that rlsetup installs equals."""
    if not (torch := installed.get("torch")):
        return False
    tags = {torch_variant(torch), torch.version.partition("+")[2]} - (
        {spec.variant} if spec and spec.accelerator else set()
    )
    return torch.is_from_source() or "torch-directml" in installed or not all(map(_OFFICIAL_TAG.fullmatch, tags))


def is_library(path: Path) -> bool:
    return bool(_LIBRARY.search(path.name))


def may_be_edited(path: Path) -> bool:
    """Whether the user may have meant a change to this file. Nobody edits a library, or a file down to nothing."""
    return path.is_file() and not is_library(path) and path.stat().st_size > 0


def is_disposable(path: Path) -> bool:
    """Bytecode and packages' metadata are never the user's work."""
    in_metadata = any(part.endswith((".dist-info", ".egg-info")) or part == "conda-meta" for part in path.parts)
    return in_metadata or (path.suffix == ".pyc" and path.parent.name == "__pycache__")


def has_digest(path: Path, digest: str) -> bool:
    """`digest` is as in a RECORD. One that can't be checked matches anything."""
    if not digest.startswith(ALGORITHMS):
        return True
    with path.open("rb") as content:
        return is_digest_of(content, digest)


def is_digest_of(content: IO[bytes], digest: str) -> bool:
    algorithm, _equals, expected = digest.partition("=")
    actual = hashlib.new(algorithm)
    while chunk := content.read(_CHUNK_BYTES):
        actual.update(chunk)
    # The standard asks for URL-safe base 64, but some builds write the other alphabet, or hexadecimal.
    encoded = base64.urlsafe_b64encode(actual.digest()).decode().rstrip("=")
    return expected.rstrip("=").replace("+", "-").replace("/", "_") in (encoded, actual.hexdigest())


def _torch_settings(torch: Distribution) -> dict[str, str]:
    return dict(_TORCH_SETTING.findall(_read(torch.site / "torch" / "version.py")))


def _version_in(folder: Path) -> str | None:
    found = re.search(r"^Version: *(\S+)", _read(folder / "PKG-INFO"), re.MULTILINE)
    return found and found[1]


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").replace("\0", "")
    except OSError:
        return ""
