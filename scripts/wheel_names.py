"""The public dotted names of one release, read from its archive or, for a compiled library, by importing it."""

from __future__ import annotations

import ast
import functools
import json
import subprocess
from collections.abc import Collection, Iterator, Mapping

from uv import find_uv_bin

from rlsetup.projects.code import dotted, parse

Names = dict[str, bool]
"""Each with whether it is meant to be used from outside, unlike a plain module's imports and variables."""

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# `dir` leaves out a deprecated alias such as `numpy.float`, so the names of earlier releases are tried too.
_LISTER = """
import contextlib, importlib, json, pkgutil, sys, warnings
warnings.simplefilter("ignore")
top = importlib.import_module(sys.argv[1])
names = {f"{top.__name__}.{one.name}" for one in pkgutil.iter_modules(top.__path__)}
for name in {*dir(top), *(known.split(".")[1] for known in json.load(sys.stdin) if "." in known)}:
    with contextlib.suppress(Exception):
        value = getattr(top, name)
        names.add(f"{top.__name__}.{name}")
        names.update(f"{top.__name__}.{name}.{field}" for field in (dir(value) if name.startswith("Mj") else ()))
public = {name for name in names if not name.rpartition(".")[2].startswith("_") or name == "numpy._core"}
print(json.dumps(sorted(public)))
"""


def imported(pin: str, module: str, python: str, earlier: Collection[str]) -> Names:
    argv = [find_uv_bin(), "run", "-q", "--no-project", "--isolated", "--python", python, "--with", pin, "python"]
    known = json.dumps([name for name in earlier if name.startswith(f"{module}.")])
    listed = subprocess.check_output([*argv, "-c", _LISTER, module], input=known, text=True)
    return dict.fromkeys(json.loads(listed), True)


def parsed(sources: Mapping[str, bytes], *, has_shims: bool) -> Names:
    """`sources` are by their paths in site-packages. A keyword is spelled `Class(name=)`.

    With `has_shims`, a module's `__getattr__` is taken to serve any name that its text spells.
    """
    trees: dict[str, ast.Module] = {}
    for path in sorted(sources, key=lambda path: path.endswith(".py")):
        try:
            trees[path.rpartition(".")[0].replace("/", ".")] = parse(sources[path].decode("utf-8-sig", "replace"))
        except SyntaxError:
            trees[path.rpartition(".")[0].replace("/", ".")] = parse("")
    seen: set[str] = set()

    @functools.cache
    def bound_in(module: str) -> frozenset[str]:
        file = module if module in trees else f"{module}.__init__"
        if file not in trees or file in seen:
            return frozenset()
        seen.add(file)
        names = {name for node in _statements(trees[file]) for name in _bound_by(node, file)}
        starred = (bound_in(name[:-2]) for name in names if name.endswith(".*"))
        return frozenset(name for name in names.union(*starred) if name.isidentifier() and name[0] != "_")

    modules = {file.removesuffix(".__init__") for file in trees}
    members = (name for tree in trees.values() for node in _statements(tree) for name in _members_of(node))
    bound = {
        f"{module}.{name}": f"{module}.__init__" in trees for module in sorted(modules) for name in bound_in(module)
    }
    defined = (
        f"{file}.{node.name}"
        for file, tree in trees.items()
        for node in _statements(tree)
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    )
    unmeant = (
        f"{file.removesuffix('.__init__')}.{name}" for file in trees for name in _also_in(trees[file], has_shims)
    )
    return dict.fromkeys(unmeant, False) | bound | dict.fromkeys([*modules, *members, *bound.keys() & defined], True)


def _also_in(tree: ast.Module, has_shims: bool) -> Iterator[str]:
    statements = list(_statements(tree))
    yield from (one.asname or one.name for node in statements if isinstance(node, ast.ImportFrom) for one in node.names)
    binds = (getattr(node, "name", "") or dotted(getattr(node, "targets", [node])[0]) for node in statements)
    if has_shims and "__getattr__" in binds:
        yield from (one.value for one in ast.walk(tree) if isinstance(one, ast.Constant) and isinstance(one.value, str))


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Those at the top level, under `if` and `try` too."""
    for child in ast.iter_child_nodes(node):
        yield child
        if isinstance(child, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _statements(child)


def _bound_by(node: ast.AST, file: str) -> Iterator[str]:
    """What a module takes from another library isn't its own. A star import gives `module.*`."""
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            yield node.name
        case ast.Assign(targets=[ast.Name(id="__all__")]):
            yield from (str(one.value) for one in ast.walk(node.value) if isinstance(one, ast.Constant))
        case ast.Assign(targets=targets):
            yield from (dotted(one) for target in targets for one in getattr(target, "elts", [target]))
        case ast.AnnAssign():
            yield dotted(node.target)
        case ast.ImportFrom():
            source = ".".join(filter(None, [*file.split(".")[: -node.level], node.module]))
            if source.partition(".")[0] == file.partition(".")[0]:
                yield from (f"{source}.*" if one.name == "*" else one.asname or one.name for one in node.names)


def _members_of(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _FUNCTIONS) and node.name[0] != "_":
        yield from _keywords(node.name, node)
    elif isinstance(node, ast.ClassDef) and node.name[0] != "_":
        for method in (one for one in node.body if isinstance(one, _FUNCTIONS)):
            if method.name == "__init__":
                yield from _keywords(node.name, method)
            elif method.name[0] != "_":
                yield from _keywords(f"{node.name}.{method.name}", method)


def _keywords(name: str, function: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[str]:
    yield f"{name}()"
    yield from (f"{name}({one.arg}=)" for one in (*function.args.args, *function.args.kwonlyargs) if one.arg != "self")
