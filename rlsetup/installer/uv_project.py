"""In a uv project, `uv sync` undoes every install that pyproject.toml doesn't describe. These lines describe it."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from rlsetup.indexes import mirrors, urls
from rlsetup.model.plan import TIED_TO_TORCH, TORCH_FAMILY, Plan
from rlsetup.system import redaction, textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

# PyTorch's variant folders have nothing for a colleague's Mac.
_MARKER = "sys_platform != 'darwin'"
_SHAPES = {
    "project": dict,
    "project.dependencies": list,
    "project.dynamic": list,
    "project.requires-python": str,
    "tool": dict,
    "tool.uv": dict,
    "tool.uv.sources": dict,
    "tool.uv.index": list,
}


def find(folder: Path) -> Path | None:
    """The folder's pyproject.toml, if uv manages it."""
    path = folder / "pyproject.toml"
    with contextlib.suppress(BadInput):
        document = _read(path)
        settings = _at(document, "tool.uv")
        marked = settings is not None or any((folder / name).is_file() for name in ("uv.lock", ".python-version"))
        if marked and "project" in document and _at(document, "tool.uv.managed") is not False:
            return path
    return None


def lines(plan: Plan, index_url: str | None, *, flat: bool = False, vendors_own: Sequence[str] = ()) -> str:
    """What to merge into pyproject.toml. `index_url` is the variant's folder; `flat` if that is one page of links."""
    return _with_plan(tomlkit.document(), plan, index_url, flat, vendors_own)


def edited(
    path: Path, plan: Plan, index_url: str | None, *, flat: bool = False, vendors_own: Sequence[str] = ()
) -> str:
    """The file (at most 1 MB) with those lines merged in. Everything else stays, comments and line ends too."""
    document = _read(path)
    if "dependencies" in (_at(document, "project.dynamic") or ()):
        raise BadInput(_("{path} takes its dependencies from elsewhere, so add the lines by hand.").format(path=path))
    text = _with_plan(document, plan, index_url, flat, vendors_own)
    return text.replace("\n", "\r\n") if b"\r\n" in path.read_bytes() else text


def _read(path: Path) -> tomlkit.TOMLDocument:
    try:
        document = tomlkit.parse(textfiles.read(path))
    except (TOMLKitError, RecursionError) as error:
        raise BadInput(_("{path} is not valid TOML: {error}").format(path=path, error=error)) from None
    for key, shape in _SHAPES.items():
        value = _at(document, key)
        entries = value if key == "tool.uv.index" and isinstance(value, list) else ()
        if not isinstance(value, shape | None) or not all(isinstance(entry, dict) for entry in entries):
            raise BadInput(_("In {path}, {key} is not of the kind that uv expects.").format(path=path, key=key))
    return document


def _at(document: tomlkit.TOMLDocument, dotted: str) -> Any:
    value: Any = document
    for key in dotted.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _with_plan(
    document: tomlkit.TOMLDocument, plan: Plan, index_url: str | None, flat: bool, vendors_own: Sequence[str]
) -> str:
    project = _table(document, "project")
    _require_python(project, plan.python)
    if "dependencies" not in project:
        project["dependencies"] = tomlkit.array()
    _require_stack(project["dependencies"], replace(plan, requirements=(*plan.requirements, *vendors_own)))
    family = [*(name for name in TORCH_FAMILY if name in plan.packages), *vendors_own]
    if "+" not in plan.packages["torch"]:
        # The plan takes the default index's own wheel, which an earlier redirection would hide.
        for name in family:
            (_at(document, "tool.uv.sources") or {}).pop(name, None)
    elif index_url:
        uv = _table(_table(document, "tool", implied=True), "uv", implied=True)
        index = _declare_index(uv, plan.variant, redaction.without_login(index_url), flat)
        for name in family:
            _redirect(_table(uv, "sources"), name, index)
    return tomlkit.dumps(document)


def _table(parent: Any, key: str, *, implied: bool = False) -> Any:
    if key not in parent:
        parent[key] = tomlkit.inline_table() if isinstance(parent, InlineTable) else tomlkit.table(implied)
    return parent[key]


def _require_python(project: Any, python: str) -> None:
    """uv locks for every Python that the project admits, and older ones may lack the planned releases."""
    limits = SpecifierSet()
    with contextlib.suppress(InvalidSpecifier):
        limits = SpecifierSet(project.get("requires-python", ""))
    if limits.contains(f"3.{int(python.partition('.')[2]) - 1}.99"):
        others = sorted(str(limit) for limit in limits if limit.operator not in (">", ">="))
        project["requires-python"] = ",".join([f">={python}", *others])


def _require_stack(dependencies: Any, plan: Plan) -> None:
    """All of it, since `uv sync` removes what isn't listed, and redirects only direct dependencies."""
    pins = {name: version.partition("+")[0] for name, version in plan.packages.items()}
    missing = {name: Requirement(f"{name}=={version}") for name, version in pins.items()}
    missing |= {requirement.name: requirement for requirement in map(Requirement, plan.requirements)}
    for place, entry in reversed(list(enumerate(dependencies))):
        with contextlib.suppress(InvalidRequirement):
            present = Requirement(str(entry))
            name = canonicalize_name(present.name)
            wanted = missing.pop(name, None)
            if name in plan.conflicts:
                del dependencies[place]
            elif (limited := _limited(present, pins.get(name), wanted)) != present:
                dependencies[place] = str(limited)
    if missing:
        dependencies.extend(map(str, missing.values()))
        if "\n" not in dependencies.as_string():
            dependencies.multiline(True)


def _limited(present: Requirement, pin: str | None, wanted: Requirement | None) -> Requirement:
    """The user's requirement with the plan's limits, keeping its extras and marker."""
    limited = Requirement(str(present))
    limited.extras |= wanted.extras if wanted and wanted.name in TORCH_FAMILY else set()
    if pin and (canonicalize_name(present.name) in TIED_TO_TORCH or not present.specifier.contains(pin)):
        limited.url, limited.specifier = None, SpecifierSet(f"=={pin}")
    elif wanted and not pin and not present.url:
        limited.specifier &= SpecifierSet(",".join(str(limit) for limit in wanted.specifier if limit.operator == "<"))
    return limited


def _declare_index(uv: Any, variant: str, url: str, flat: bool) -> str:
    """The name under which the index is known: the user's own, if they have declared it already."""
    if "index" not in uv:
        uv["index"] = tomlkit.array() if isinstance(uv, InlineTable) else tomlkit.aot()
    name, indexes = f"pytorch-{variant}", uv["index"]
    for index in indexes:
        if "name" in index and str(index.get("url", "")).rstrip("/") == url.rstrip("/"):
            return str(index["name"])
    if redaction.may_hold_secret(url):
        # The file gets shared, and PyTorch's own index has the same builds.
        return _declare_index(uv, variant, urls.below(mirrors.PYTORCH, variant), flat=False)
    # `explicit` keeps all other packages away from PyTorch's index, whose copies of them are old.
    entry = {"name": name, "url": url, "explicit": True} | ({"format": "flat"} if flat else {})
    if (namesake := next((index for index in indexes if index.get("name") == name), None)) is None:
        indexes.append(entry)
    else:
        namesake.pop("format", None)
        namesake.update(entry)
    return name


def _redirect(sources: Any, name: str, index: str) -> None:
    wanted = {"index": index, "marker": _MARKER}
    if sources.get(name) not in (wanted, [wanted], {"index": index}, [{"index": index}]):
        source = tomlkit.inline_table()
        source.update(wanted)
        sources[name] = source
