"""A parsed script, with the questions that the checks ask of it.

A check that needs the whole script for each call site caches that answer, or its time would be quadratic.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from rlsetup.explain.model import match_of
from rlsetup.explain.surroundings import Surroundings
from rlsetup.model.findings import Finding
from rlsetup.projects.code import dotted, is_main_guard, parse

_Node = TypeVar("_Node", bound=ast.AST)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Trouble(NamedTuple):
    match: Finding
    line: int

    @classmethod
    def at(cls, id: str, line: int, detail: str = "", **more: Any) -> Trouble:
        return cls(match_of(id, detail, **more), line)


class Script:
    def __init__(self, text: str, around: Surroundings, own_modules: frozenset[str], is_notebook: bool) -> None:
        self.tree = parse(text)
        self.around, self.own_modules, self.is_notebook = around, own_modules, is_notebook
        self._nodes: dict[type, list[Any]] = defaultdict(list)
        self._parents: dict[ast.AST, ast.AST] = {}
        for node in ast.walk(self.tree):
            self._nodes[type(node)].append(node)
            self._parents.update(dict.fromkeys(ast.iter_child_nodes(node), node))
        self._imported = dict(self._imports())
        self._packages = {name.partition(".")[0] for name in self._imported.values()}
        self._assigned: dict[str, list[ast.expr]] = defaultdict(list)
        for target, value in assignments(self.tree):
            self._assigned[dotted(target)].append(value)

    def all(self, kind: type[_Node]) -> list[_Node]:
        return self._nodes[kind]

    def method_calls(self, method: str) -> Iterator[tuple[ast.expr, ast.Call]]:
        """Each call of a method with this name, and the object that it is called on."""
        for call in self.all(ast.Call):
            if isinstance(call.func, ast.Attribute) and call.func.attr == method:
                yield call.func.value, call

    def imports(self, *packages: str) -> bool:
        return not self._packages.isdisjoint(packages)

    def full_name(self, node: ast.expr) -> str:
        """What a name or a call refers to: `nn.Linear(...)` is `torch.nn.Linear`. Empty if it wasn't imported."""
        first, dot, rest = dotted(node.func if isinstance(node, ast.Call) else node).partition(".")
        return self._imported[first] + dot + rest if first in self._imported else ""

    def values_of(self, name: str) -> list[ast.expr]:
        """Everything that is assigned to a name such as `env` or `self.env`, anywhere."""
        return self._assigned.get(name, []) if name else []

    def parent(self, node: ast.AST) -> ast.AST:
        return self._parents[node]

    def receiver(self, node: ast.expr) -> ast.AST:
        """The parent; but in `a, b = x, y`, the assignment of this one value."""
        values = self.parent(node)
        match self._parents.get(values):
            case ast.Assign(targets=[ast.Tuple(elts=names)]) if isinstance(values, ast.Tuple):
                return ast.Assign(names[values.elts.index(node) :][:1], node)
        return values

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def scope(self, node: ast.AST) -> ast.AST:
        return next((outer for outer in self.ancestors(node) if isinstance(outer, FUNCTIONS)), self.tree)

    def is_conditional(self, node: ast.AST) -> bool:
        """Under a `try`, an `or`, or an `if` other than the main guard: the author has thought of the other case."""
        return any(
            isinstance(outer, ast.Try | ast.IfExp | ast.BoolOp)
            or (isinstance(outer, ast.If) and not is_main_guard(outer))
            for outer in self.ancestors(node)
        )

    def _imports(self) -> Iterator[tuple[str, str]]:
        for statement in self.all(ast.Import):
            for alias in statement.names:
                package = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (package, package)
        for from_import in self.all(ast.ImportFrom):
            for alias in () if from_import.level else from_import.names:
                yield alias.asname or alias.name, f"{from_import.module}.{alias.name}"


def last_name(node: ast.AST) -> str:
    """`Linear` for `nn.Linear` and for a call of it."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def assignments(root: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each target with its value; `a, b = x, y` counts as two."""
    for node in ast.walk(root):
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
                yield from zip(names, values, strict=False)
            case ast.Assign(targets=targets, value=value):
                yield from ((target, value) for target in targets)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                yield target, value
            case ast.withitem(optional_vars=ast.expr() as target, context_expr=value):
                yield target, value


def loads(root: ast.AST) -> Iterator[ast.Name | ast.Attribute]:
    """Each place where a name is read."""
    names = (node for node in ast.walk(root) if isinstance(node, ast.Name | ast.Attribute))
    return (name for name in names if isinstance(name.ctx, ast.Load))


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((given.value for given in call.keywords if given.arg == name), None)


def constant(node: ast.AST | None) -> object:
    return node.value if isinstance(node, ast.Constant) else None
