"""Mistakes at the end of an episode: an inverted done mask, and a dropped observation."""

from __future__ import annotations

import ast
import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterator

from rlsetup.explain.script.source import Script, Trouble, assignments, constant, last_name, loads
from rlsetup.projects.code import dotted

_DONE = re.compile(r"(?:b_|next_|is_|batch_)?(?:dones?|terminateds?|terminals?|terminations?)(?:_batch|_t|_buf)?")
_DISCOUNT = re.compile(r"gamma|discount(?:_factor)?", re.IGNORECASE)
_CUT_SHORT = re.compile(r"trunc|time_?out|time_limit")
_CONVERSIONS = ("float", "int", "to", "type", "astype", "unsqueeze", "squeeze", "view", "flatten", "reshape")


def inverted_masks(script: Script) -> Iterator[Trouble]:
    if _stores_done_negated(script):
        return
    for product in script.all(ast.BinOp):
        if _is_product(product) and not _is_product(script.parent(product)) and _discounts_by_done(script, product):
            yield Trouble.at("done-mask-inverted", product.lineno)


def dropped_resets(script: Script) -> Iterator[Trouble]:
    for env, call in script.method_calls("reset"):
        loop = next((outer for outer in script.ancestors(call) if isinstance(outer, ast.For | ast.While)), None)
        if loop and _is_discarded(script.parent(call)) and dotted(env) in _stale_envs(loop):
            yield Trouble.at("reset-dropped", call.lineno)


def _discounts_by_done(script: Script, product: ast.expr) -> bool:
    """Bootstrapping where a time limit ended the episode rightly multiplies by such a flag."""
    factors = [_bare(factor) for factor in _factors(product)]
    names = [last_name(factor) for factor in factors]
    return (
        any(map(_DISCOUNT.fullmatch, names))
        and any(_means_done(script, factor) for factor in factors)
        and not any(map(_CUT_SHORT.search, names))
        and not any(map(_negated, factors))
    )


def _is_product(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)


def _factors(node: ast.expr) -> list[ast.expr]:
    return (
        [*_factors(node.left), *_factors(node.right)] if isinstance(node, ast.BinOp) and _is_product(node) else [node]
    )


def _bare(node: ast.expr) -> ast.expr:
    """`dones` for `dones[t].float()`."""
    match node:
        case ast.Subscript(value=inner) | ast.Call(func=ast.Name(id="float" | "int"), args=[inner]):
            return _bare(inner)
        case ast.Call(func=ast.Attribute(value=inner, attr=method)) if method in _CONVERSIONS:
            return _bare(inner)
    return node


def _negated(node: ast.expr) -> ast.expr | None:
    """`x` for `1 - x`, `~x`, `not x` and `0 if x else 1`."""
    match _bare(node):
        case ast.BinOp(left=one, op=ast.Sub(), right=inner) if constant(one) == 1:
            return _bare(inner)
        case ast.UnaryOp(op=ast.Invert() | ast.Not(), operand=inner):
            return _bare(inner)
        case ast.IfExp(test=inner, body=zero) if constant(zero) == 0:
            return _bare(inner)
    return None


def _is_done(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and bool(_DONE.fullmatch(last_name(node)))


def _means_done(script: Script, node: ast.expr) -> bool:
    return _is_done(node) or _is_copy_of_done(script, dotted(node))


@functools.cache
def _is_copy_of_done(script: Script, name: str) -> bool:
    values = script.values_of(name)
    return bool(values) and all(_is_done(_bare(value)) for value in values)


def _stores_done_negated(script: Script) -> bool:
    """Some scripts keep `1 - done` under the name `dones`, and are right to multiply by it."""
    named = (value for target, value in assignments(script.tree) if _is_done(_bare(target)))
    handed_on = (
        part
        for call in script.all(ast.Call)
        for argument in call.args
        for part in getattr(argument, "elts", [argument])
    )
    masks = (value for _target, value in assignments(script.tree) if isinstance(value, ast.IfExp))
    return any(_negated(part) for value in named for part in ast.walk(value) if isinstance(part, ast.expr)) or any(
        _is_done(_negated(value)) for value in (*handed_on, *masks)
    )


def _is_discarded(user: ast.AST) -> bool:
    match user:
        case ast.Expr() | ast.Assign(targets=[ast.Name(id="_") | ast.Tuple(elts=[ast.Name(id="_"), _])]):
            return True
    return False


@functools.cache
def _stale_envs(node: ast.AST) -> set[str]:
    loop = _Loop(node)
    return {env for env, step in loop.steps.items() if loop.acts_on_a_stale_observation(*step)}


class _Loop:
    """A loop's assignments and reads, indexed by name."""

    def __init__(self, loop: ast.AST) -> None:
        self.steps: dict[str, tuple[ast.Call, str]] = {}
        """Each environment's first `step()`, and the name that its observation gets."""
        self._copies: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._values: dict[str, list[ast.expr]] = defaultdict(list)
        self._first_read = {dotted(node): node.lineno for node in sorted(loads(loop), key=lambda node: -node.lineno)}
        for target, value in assignments(loop):
            self._copies[dotted(value)].append((value.lineno, dotted(target)))
            for name in () if isinstance(target, ast.Subscript) else _names_in(target):
                self._values[name].append(value)
            match target, value:
                case ast.Tuple(elts=[first, *_]), ast.Call(func=ast.Attribute(value=env, attr="step")) as call:
                    if dotted(env) and dotted(first) not in ("", "_"):
                        self.steps.setdefault(dotted(env), (call, dotted(first)))

    def acts_on_a_stale_observation(self, step: ast.Call, observation: str) -> bool:
        """Whether the loop reads an observation before `step()`, and only ever gets one from `step()`."""
        names, waiting = set[str](), [(step.lineno, observation)]
        while waiting:
            line, name = waiting.pop()
            if name and name not in names:
                names.add(name)
                waiting += (copy for copy in self._copies[name] if copy[0] > line)
        values = (value for name in names for value in self._values[name] if value is not step)
        refreshed = any(names.isdisjoint(_names_in(value)) for value in values)
        return not refreshed and any(self._first_read.get(name, math.inf) <= step.lineno for name in names)


def _names_in(node: ast.expr) -> set[str]:
    return set(map(dotted, ast.walk(node)))
