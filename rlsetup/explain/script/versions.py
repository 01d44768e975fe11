"""What the installed releases, or else the newest, don't have: modules, names, keywords and task ids."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator

from packaging.requirements import Requirement

from rlsetup.components import names, rules
from rlsetup.environment import needs
from rlsetup.explain.mechanisms import drift, modules, tasks
from rlsetup.explain.model import match_of
from rlsetup.explain.script.source import Script, Trouble, constant, keyword, last_name
from rlsetup.projects.code import TASK_ID
from rlsetup.projects.scripts import STANDARD

_ALSO_FOLDERS = ("gym", "gymnasium", "torch", "mujoco")
_NEWEST = "9999"
_NAMES_A_TASK = re.compile(r"env|task", re.IGNORECASE)


def missing_modules(script: Script) -> Iterator[Trouble]:
    imported = [(node, alias.name) for node in script.all(ast.Import) for alias in node.names]
    taken_from = [(node, node.module or "") for node in script.all(ast.ImportFrom) if not node.level]
    for statement, name in (*imported, *taken_from) if script.around.target else ():
        module = name.partition(".")[0]
        if not (_is_there(module, script) or script.is_conditional(statement)):
            yield Trouble(modules.missing(module, script.around), statement.lineno)


def _is_there(module: str, script: Script) -> bool:
    if module in STANDARD:
        return (elsewhere := rules.replacement_of(module, script.around.os)) is None or elsewhere.harmless
    return script.around.can_import(module) or (module in script.own_modules and module not in _ALSO_FOLDERS)


def absent_names(script: Script) -> Iterator[Trouble]:
    for node, name in _used_names(script):
        library = names.library(name.partition(".")[0])
        if library and not script.around.lacks(library.package) and not script.is_conditional(node):
            version = script.around.version(library.package)
            lifetimes = filter(None, map(library.lifetime, itertools.accumulate(name.split("."), "{}.{}".format)))
            if absent := next((one for one in lifetimes if not one.is_in(version)), None):
                yield from _as_trouble(absent, node.lineno, script)


def absent_keywords(script: Script) -> Iterator[Trouble]:
    """A function may still take a keyword through `**kwargs`, so only those with a successor count."""
    for call in script.all(ast.Call):
        library = names.library(script.full_name(call).partition(".")[0])
        for given in call.keywords if library and not script.is_conditional(call) else ():
            lifetime = library and library.lifetime(f"{last_name(call)}({given.arg}=)")
            if lifetime and lifetime.successor:
                yield from _as_trouble(lifetime, given.lineno, script)


def retired_tasks(script: Script) -> Iterator[Trouble]:
    library = next((name for name in ("gymnasium", "gym") if script.imports(name)), None)
    for node, task in _task_ids(script) if library else ():
        assert library is not None
        known = [rule for rule in rules.rules() if rule.tasks and re.fullmatch(rule.tasks, task)]
        if any(rule.bridge == "mujoco-tasks" for rule in known):
            if script.around.version("mujoco-py") is None and not script.imports("gymnasium_robotics"):
                yield Trouble(match_of("mujoco-py-legacy", rewrite=(r"-v[123]\b", "-v4")), node.lineno)
        elif rule := next((one for one in known if one.renumbered and not _has(one, library, script)), None):
            current = f"{task.rpartition('-')[0]}-{rule.renumbered}"
            yield Trouble(tasks.renumbered(task, current, library, script.around), node.lineno)


def _has(rule: rules.Rule, library: str, script: Script) -> bool:
    limits = (one for one in map(Requirement, rule.limits) if one.name == library)
    return any(needs.allows(one, script.around.version(library) or _NEWEST) for one in limits)


def _task_ids(script: Script) -> Iterator[tuple[ast.expr, str]]:
    """Those given to `make`, and the defaults of options and variables that name a task."""
    for node in script.all(ast.Constant):
        if isinstance(node.value, str) and TASK_ID.fullmatch(node.value):
            user = script.parent(node)
            user = script.parent(user) if isinstance(user, ast.keyword) else user
            match user:
                case ast.Call() if last_name(user) == "add_argument":
                    is_used = keyword(user, "default") is node
                case ast.Call():
                    is_used = last_name(user).startswith("make") or last_name(user) == "GymEnv"
                case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                    is_used = bool(_NAMES_A_TASK.search(last_name(target)))
                case _:
                    is_used = False
            if is_used:
                yield node, str(constant(node))


def _as_trouble(lifetime: names.Lifetime, line: int, script: Script) -> Iterator[Trouble]:
    if finding := drift.of_lifetime(lifetime, "", script.around.without_program()):
        yield Trouble(finding, line)


def _used_names(script: Script) -> Iterator[tuple[ast.alias | ast.Attribute, str]]:
    for plain in script.all(ast.Import):
        yield from ((alias, alias.name) for alias in plain.names)
    for statement in (one for one in script.all(ast.ImportFrom) if not one.level):
        yield from ((alias, f"{statement.module}.{alias.name}") for alias in statement.names)
    for attribute in script.all(ast.Attribute):
        if isinstance(attribute.ctx, ast.Load) and not isinstance(script.parent(attribute), ast.Attribute):
            yield attribute, script.full_name(attribute)
