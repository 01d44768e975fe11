"""Linear layers with nothing between them, and graphs that are kept alive."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator

from rlsetup.explain.script.source import Script, Trouble, assignments, constant, keyword, last_name
from rlsetup.projects.code import dotted
from rlsetup.system.language import _

_LINEAR = ("torch.nn.Linear", "torch.nn.LazyLinear")


def missing_activations(script: Script) -> Iterator[Trouble]:
    for call in script.all(ast.Call):
        if script.full_name(call) == "torch.nn.Sequential":
            for first, second in itertools.pairwise(call.args):
                if _is_linear(script, first) and _is_linear(script, second):
                    yield Trouble.at("activation-missing", second.lineno)
    for definition in script.all(ast.ClassDef):
        layers = {dotted(target) for target, value in assignments(definition) if _is_linear(script, value)} - {""}
        for method in definition.body:
            if isinstance(method, ast.FunctionDef):
                yield from _chained_layers(method, layers)


def retained_graphs(script: Script) -> Iterator[Trouble]:
    """Retaining is right where a second backward pass follows before any optimizer steps."""
    calls = sorted(
        (call for method in ("backward", "step") for _owner, call in script.method_calls(method)), key=_place
    )
    for call, following in itertools.zip_longest(calls, calls[1:]):
        if last_name(call) == "backward" and constant(keyword(call, "retain_graph")) is True:
            shared = following and last_name(following) == "backward" and script.scope(following) is script.scope(call)
            if not shared:
                detail = _("`retain_graph=True` hides this error instead of curing it.")
                yield Trouble.at("backward-twice", call.lineno, detail)


def _place(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _is_linear(script: Script, node: ast.expr) -> bool:
    """Also inside a helper such as `layer_init(...)`. Without a bias it is taken for a deliberate projection."""
    if not isinstance(node, ast.Call):
        return False
    if script.full_name(node) in _LINEAR:
        return constant(keyword(node, "bias")) is not False
    return "init" in last_name(node) and bool(node.args) and _is_linear(script, node.args[0])


def _chained_layers(method: ast.FunctionDef, layers: set[str]) -> Iterator[Trouble]:
    raw: set[str] = set()  # Names that hold a linear layer's untouched output.

    def is_raw(value: ast.expr) -> bool:
        return dotted(value) in raw or (isinstance(value, ast.Call) and dotted(value.func) in layers)

    for statement in method.body:
        if not isinstance(statement, ast.Assign | ast.Return):
            raw.clear()  # A branch, a loop or an in-place call may well apply the activation.
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and dotted(node.func) in layers and node.args and is_raw(node.args[0]):
                yield Trouble.at("activation-missing", node.lineno)
        if isinstance(statement, ast.Assign):
            still_raw = is_raw(statement.value)
            raw -= {dotted(name) for target in statement.targets for name in ast.walk(target)}
            raw |= {dotted(target) for target in statement.targets if still_raw} - {""}
