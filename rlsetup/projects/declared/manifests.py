"""pyproject.toml, setup.cfg and setup.py, a script's inline metadata, and uv's and Poetry's locks."""

from __future__ import annotations

import ast
import configparser
import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli
from packaging.version import Version

from rlsetup.projects import code
from rlsetup.projects.declared.model import Declarations, Package, Role
from rlsetup.system import paths, textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_INLINE = re.compile(r"^# /// script\n((?:#(?: .*)?\n)+?)# ///$", re.MULTILINE)
_COMPILING_BACKENDS = re.compile("maturin|scikit_build|mesonpy")


def read_package(folder: Path, into: Declarations) -> None:
    """A local requirement, such as `-e .`."""
    into.packages.setdefault(folder, Package())
    for name, read in READERS.items():
        if (folder / name).is_file():
            read(folder / name, into)


def read_pyproject(file: Path, into: Declarations) -> None:
    if file in into.files:
        return
    with _toml(textfiles.read(file), file) as document:
        project, tools = document.get("project", {}), document.get("tool", {})
        poetry = tools.get("poetry", {})
        own = {**poetry, **project}
        if own:
            into.files[file] = None
        if "name" in own and "build-system" in document:
            commands = [f"{name} = {target}" for name, target in own.get("scripts", {}).items()]
            compiled = bool(_COMPILING_BACKENDS.search(document["build-system"].get("build-backend", "")))
            _describe(file, into, own["name"], own.get("version"), commands, compiled)
        _add_standard(project, tools.get("uv", {}), file, into)
        for name, limit in poetry.get("dependencies", {}).items():
            for one in limit if isinstance(limit, list) else [limit]:
                _add_poetrys(name, one if isinstance(one, dict) else {"version": one}, file, into)
        for source in poetry.get("source", ()):
            into.indexes.update({("extra-index-url", source["url"]): None} if "url" in source else {})


def read_inline(script: Path, text: str, into: Declarations) -> bool:
    """PEP 723. Returns whether the script has any."""
    if found := _INLINE.search(text):
        with _toml(re.sub(r"(?m)^# ?", "", found[1]), script) as document:
            _add_standard(document, document.get("tool", {}).get("uv", {}), script, into)
    return bool(found)


def read_lock(file: Path, into: Declarations) -> None:
    with _toml(textfiles.read(file, 20 * textfiles.MEGABYTE), file) as document:
        for package in document.get("package", ()):
            if {"editable", "virtual", "directory", "git"}.isdisjoint(package.get("source", {})):
                pin = f"{package['name']}=={package['version']}"
                where = " or ".join(f"({marker})" for marker in _locked_markers(package))
                into.add("; ".join(filter(None, [pin, where])), file, Role.LOCKED, pin)


def read_cfg(file: Path, into: Declarations) -> None:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read_string(textfiles.read(file))
    except configparser.Error as error:
        raise BadInput(_("{path} is not valid {format}.").format(path=file, format="INI"), str(error)[:300]) from None
    sections = {name: dict(section) for name, section in parser.items()}
    extras = {"extras_require": sections.get("options.extras_require", {})}
    entry_points = {"entry_points": sections.get("options.entry_points", {})}
    _add_setuptools(
        {**sections.get("metadata", {}), **sections.get("options", {}), **extras, **entry_points}, file, into
    )


def read_setup(file: Path, into: Declarations) -> None:
    """Only what is written out counts. What it would compute, the code's imports make up for."""
    try:
        nodes = list(ast.walk(code.parse(textfiles.read(file))))
    except (SyntaxError, ValueError, RecursionError):
        return
    assigned = {code.dotted(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    for call in (node for node in nodes if isinstance(node, ast.Call) and code.dotted(node.func).endswith("setup")):
        options = {given.arg or "": _literal(given.value, assigned) for given in call.keywords}
        compiled = any(given.arg == "ext_modules" and ast.unparse(given.value) != "[]" for given in call.keywords)
        _add_setuptools({**options, "ext_modules": compiled}, file, into)


READERS = {"pyproject.toml": read_pyproject, "setup.cfg": read_cfg, "setup.py": read_setup}


def _locked_markers(package: Mapping[str, Any]) -> Iterable[str]:
    """uv's alternatives, or Poetry's, which may differ by group."""
    markers = package.get("resolution-markers") or package.get("markers", ())
    if isinstance(markers, str):
        return [markers]
    return list(markers.values() if isinstance(markers, dict) else markers)


def _literal(node: ast.expr | None, assigned: dict[str, Any]) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [one for item in items for one in _strings(_literal(item, assigned))]
        case ast.BinOp(left=left, right=right):
            parts = [_literal(left, assigned), _literal(right, assigned)]
            return list(dict.fromkeys(one for part in parts if isinstance(part, list) for one in part))
        case ast.Dict(keys=keys, values=values):
            return {
                str(_literal(key, assigned)): _literal(one, assigned) for key, one in zip(keys, values, strict=True)
            }
        case ast.Name(id=name):
            if isinstance(value := assigned.pop(name, None), ast.expr):
                value = _literal(value, assigned)
            assigned[name] = value
            return value
    return None


def _strings(value: Any) -> list[str]:
    lines = value.splitlines() if isinstance(value, str) else value if isinstance(value, list) else []
    return list(dict.fromkeys(line.strip() for line in lines if line.strip()))


def _add_setuptools(options: Mapping[str, Any], file: Path, into: Declarations) -> None:
    if file in into.files:
        return
    tables = {name: one for name in ("extras_require", "entry_points") if isinstance(one := options.get(name), dict)}
    if isinstance(options.get("name"), str):
        commands = _strings(tables.get("entry_points", {}).get("console_scripts"))
        _describe(file, into, options["name"], options.get("version"), commands, options.get("ext_modules") is True)
    project = {
        "requires-python": options.get("python_requires"),
        "dependencies": [line for line in _strings(options.get("install_requires")) if not line.startswith("file:")],
        "optional-dependencies": {name: _strings(lines) for name, lines in tables.get("extras_require", {}).items()},
    }
    _add_standard(project, {}, file, into)


def _describe(file: Path, into: Declarations, name: str, version: Any, commands: list[str], compiled: bool) -> None:
    package = into.packages.setdefault(file.parent, Package())
    package.name, package.commands, package.is_compiled = name, tuple(commands), compiled or package.is_compiled
    with contextlib.suppress(ValueError):
        package.version = str(Version(str(version)))


def _add_standard(project: Mapping[str, Any], uv: Mapping[str, Any], file: Path, into: Declarations) -> None:
    if python := project.get("requires-python"):
        into.add(f"python{python}", file, Role.LIMIT)
    for line in project.get("dependencies", ()):
        name = re.split(r"[^\w.\[\],-]", line)[0]
        if not _add_source(name, uv.get("sources", {}).get(name.partition("[")[0]), file, into, Role.REQUIRED):
            into.add(line.replace("git+git://", "git+https://"), file, Role.REQUIRED, line)
    for line in (line for lines in project.get("optional-dependencies", {}).values() for line in lines):
        into.add(line, file, Role.OPTIONAL)
    for line in uv.get("constraint-dependencies", ()):
        into.add(line, file, Role.LIMIT)
    for index in uv.get("index", ()):
        into.indexes["index-url" if index.get("default") else "extra-index-url", index["url"]] = None


def _add_source(name: str, source: Any, file: Path, into: Declarations, role: Role) -> bool:
    """A table of uv's or Poetry's that says where a package comes from. Returns whether it is one."""
    match source:
        case {"git": url}:
            revision = next((f"@{source[key]}" for key in ("rev", "tag", "branch") if key in source), "")
            inside = f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
            into.add(f"{name} @ git+{url}{revision}{inside}", file, role)
        case {"url": url}:
            into.add(f"{name} @ {url}", file, role)
        case {"path": path} if paths.typed(path, file.parent).is_file():
            into.add(f"{name} @ {paths.typed(path, file.parent).as_uri()}", file, role)
        case {"path": path} if paths.typed(path, file.parent).is_dir():
            read_package(paths.typed(path, file.parent), into)
        case {"path": _} | {"workspace": True}:
            into.refuse(f"{name} = {source}", file)
        case _:
            return False
    return True


def _add_poetrys(name: str, table: Mapping[str, Any], file: Path, into: Declarations) -> None:
    role = Role.LIMIT if name == "python" else Role.OPTIONAL if table.get("optional") else Role.REQUIRED
    name += f"[{','.join(table['extras'])}]" if table.get("extras") else ""
    if not _add_source(name, table, file, into, role):
        pythons = re.findall(r"([<>=!]+)([\d.*]+)", _specifier(table.get("python", "*")))
        markers = [f'python_full_version {operator} "{version}"' for operator, version in pythons]
        markers += [f"({table['markers']})"] if "markers" in table else []
        markers += [f'sys_platform == "{table["platform"]}"'] if "platform" in table else []
        line = name + _specifier(table.get("version", "*"))
        into.add("; ".join(filter(None, [line, " and ".join(markers)])), file, role, line)


def _specifier(poetrys: str) -> str:
    """Of alternatives, the last is the newest."""
    limits = []
    for operator, version in re.findall(r"([\^~<>=!]*)\s*(\d[\w.*+]*)", poetrys.rpartition("|")[2]):
        numbers = [int(number) for number in re.findall(r"\d+", version)[:3]]
        significant = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
        if (place := {"^": significant, "~": min(1, len(numbers) - 1)}.get(operator)) is None:
            limits.append(f"{'==' if operator in ('', '=') else operator}{version}")
        else:
            limits += [f">={version}", "<" + ".".join(map(str, [*numbers[:place], numbers[place] + 1]))]
    return ",".join(limits)


@contextlib.contextmanager
def _toml(text: str, file: Path) -> Iterator[dict[str, Any]]:
    """A value of the wrong kind shows only where it is used."""
    try:
        yield tomli.loads(text)
    except (tomli.TOMLDecodeError, AttributeError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(_("{path} is not valid {format}.").format(path=file, format="TOML"), str(error)[:300]) from None
