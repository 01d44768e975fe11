"""pylock.toml (PEP 751): the exact files of an install, written so that rlsetup, uv or pip can repeat it."""

from __future__ import annotations

import contextlib
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import PathDistribution
from pathlib import Path
from typing import Any

import tomlkit
from packaging import pylock
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_version
from tomlkit.exceptions import TOMLKitError

from rlsetup import __version__
from rlsetup.environment import needs, platforms, stored_spec
from rlsetup.environment.packages import Distribution
from rlsetup.indexes import urls, vcs
from rlsetup.indexes.model import Fetched, Wheel
from rlsetup.installer.lock import Lock, Notes
from rlsetup.model.machine import Machine
from rlsetup.model.plan import Plan
from rlsetup.system import paths, redaction, textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_NEWEST_FORMAT = 2
"""Of the table [tool.rlsetup]."""

_LARGEST = 10 * textfiles.MEGABYTE
Entry = Mapping[str, Any]


def render(
    fetched: Sequence[Fetched],
    kept: Sequence[Distribution],
    machine: Machine,
    plan: Plan,
    previous: Path | None = None,
    *,
    bundle: Path | None = None,
) -> bytes:
    """The lock of an install. In a `bundle`'s own lock, paths are relative to that folder.

    A kept package has its entry from the `previous` lock. With no such entry its file is unknown, and the standard has
    no place for that: if the stack needs it, its version goes under [tool.rlsetup.kept].
    """
    earlier, generated = _entries_in(previous), plan.wanted.project.generated if plan.wanted.project else set()
    fetched = [item for item in fetched if item.wheel.name not in generated]
    entries = {item.wheel.name: _entry(item.wheel, bundle) for item in fetched}
    for package in kept:
        if entry := earlier.get((package.name, canonicalize_version(package.version))):
            entries.setdefault(package.name, entry)
    unknown = {package.name: package.version for package in kept if package.name not in entries}
    needed = _needed(plan, fetched, kept, machine) if unknown else set()
    notes = Notes(
        os=machine.os,
        arch=machine.arch,
        python=machine.python,
        spec=plan.spec,
        bundle=bundle is not None,
        planned=tuple(plan.packages),
        kept={name: unknown[name] for name in sorted(needed & unknown.keys())},
    )
    values = platforms.marker_values(machine)
    document = {
        "lock-version": "1.0",
        "created-by": f"rlsetup {__version__}",
        "requires-python": f"=={machine.python}.*",
        "environments": [" and ".join(f"{name} == '{values[name]}'" for name in ("sys_platform", "platform_machine"))],
        "packages": [_in_short_form(entries[name]) for name in sorted(entries)],
        "tool": {"rlsetup": {"version": plan.spec.format_version, **notes.to_table()}},
    }
    return tomlkit.dumps(document).encode()


def load(path: Path) -> Lock:
    """Read a lock file of at most 10 MB, whichever tool wrote it, or the one in a bundle's or environment's folder."""
    path = paths.typed(path)
    if path.is_dir():
        path = path / stored_spec.LOCK_FILENAME
    newer = BadInput(_("{path} is in a newer format than this rlsetup knows.").format(path=path), _("Update rlsetup."))
    try:
        document = pylock.Pylock.from_dict(tomlkit.loads(textfiles.read(path, _LARGEST)).unwrap())
        table = (document.tool or {}).get("rlsetup")
        if table is not None and table["version"] > _NEWEST_FORMAT:
            raise newer
        return Lock(path, document, None if table is None else Notes.from_table(table))
    except pylock.PylockUnsupportedVersionError:
        raise newer from None
    except (TOMLKitError, pylock.PylockValidationError, RecursionError) as error:
        reason = str(error)[:300]
    except (KeyError, TypeError, ValueError):
        reason = _("its table [tool.rlsetup] is damaged")
    message = _("{path} is not a valid lock file: {reason}").format(path=path, reason=reason)
    raise BadInput(message, _("--from takes a pylock.toml, or the folder that rlsetup bundle made."))


def _entry(wheel: Wheel, bundle: Path | None) -> Entry:
    if wheel.url.startswith("git+"):
        repository, commit, inside = vcs.parts(wheel.url)
        origin = {"type": "git", "url": repository, "commit-id": commit} | ({"subdirectory": inside} if inside else {})
        return {"name": wheel.name, "version": wheel.version, "vcs": origin}
    file: dict[str, object] = {} if wheel.is_direct else {"name": wheel.filename}
    if urls.is_local(wheel.url):
        path = urls.local_path(wheel.url)
        file["path"] = (path.relative_to(bundle) if bundle else path).as_posix()
    else:
        file["url"] = wheel.url
    file |= {"size": wheel.size, "hashes": {"sha256": wheel.sha256}}
    source = (
        {"wheels": [file]} if wheel.filename.endswith(".whl") else {"archive" if wheel.is_direct else "sdist": file}
    )
    return {"name": wheel.name, "version": wheel.version, **source}


def _in_short_form(entry: Entry) -> Entry:
    """One line for each file, as other tools write it, and no secret in its address."""

    def inline(value: Any) -> Any:
        if isinstance(value, list):
            array = tomlkit.array()
            array.extend(map(inline, value))
            return array
        if isinstance(value, Mapping):
            if "url" in value:
                public = str(value.get("hashes", {}).get("sha256"))
                value = {**value, "url": redaction.without_credentials(value["url"], public)}
            table = tomlkit.inline_table()
            table.update({key: inline(item) for key, item in value.items()})
            return table
        return value

    return {key: inline(value) for key, value in entry.items()}


def _entries_in(path: Path | None) -> dict[tuple[str, str], Entry]:
    try:
        packages = load(path).document.to_dict()["packages"] if path else []
    except BadInput:
        return {}
    return {(entry["name"], canonicalize_version(entry.get("version", ""))): entry for entry in packages}


def _needed(plan: Plan, fetched: Sequence[Fetched], kept: Sequence[Distribution], machine: Machine) -> set[str]:
    """The stack's packages and all that they bring in, as against the user's other packages."""
    installed = {package.name: package for package in kept}
    new = {item.wheel.name: item.path for item in fetched}

    def declared_by(name: str) -> Iterable[Requirement]:
        return _declared_by(new[name]) if name in new else installed[name].requirements() if name in installed else ()

    return {
        name
        for name, _need in needs.closure([*plan.packages, *plan.requirements, *plan.extras, *new], declared_by, machine)
    }


def _declared_by(wheel: Path) -> Iterator[Requirement]:
    with zipfile.ZipFile(wheel) as archive:
        [folder, *_] = (entry for entry in zipfile.Path(archive).iterdir() if entry.name.endswith(".dist-info"))
        lines = PathDistribution(folder).requires or []
    for line in lines:
        with contextlib.suppress(InvalidRequirement):
            yield Requirement(line)
