"""Trouble in how a script sets itself up: MUJOCO_GL, renamed imports, and workers."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator

from rlsetup.explain import specifics
from rlsetup.explain.script.source import Script, Trouble, assignments, constant, keyword, last_name
from rlsetup.known_issues import renames
from rlsetup.projects.code import is_main_guard
from rlsetup.system.language import _

# Source: gl_context.py in the mujoco wheels from 2.2.2 to 4.2.0.
_BACKENDS_ANYWHERE = ("", "glfw", "enable", "enabled", "on", "true", "1", "disable", "disabled", "off", "false", "0")
_SYSTEM_OF_BACKEND = {"egl": "linux", "osmesa": "linux", "glx": "linux", "wgl": "win32", "cgl": "darwin"}
_GYMNASIUM_BACKENDS = ("glfw", "egl", "osmesa")
_WORKER_MAKERS = (
    *("ParallelEnv", "AsyncVectorEnv", "SubprocVecEnv", "ProcessPoolExecutor", "MultiCollector"),
    *(name for old, new in renames.TORCHRL.items() for name in (old, new.name) if "aSync" in old or "MultiSync" in old),
)
_PROCESS_STARTERS = ("multiprocessing.Pool", "multiprocessing.Process", "multiprocessing.spawn")


def wrong_backend(script: Script) -> Iterator[Trouble]:
    for value in _values_of_mujoco_gl(script):
        backend = constant(value)
        if not isinstance(backend, str):
            continue
        system = _SYSTEM_OF_BACKEND.get(backend.lower().strip())
        if system is None and backend.lower().strip() not in _BACKENDS_ANYWHERE:
            yield Trouble("mujoco-gl-invalid", value.lineno, _("There is no backend `{name}`.").format(name=backend))
        elif system and backend not in _GYMNASIUM_BACKENDS and script.imports("gymnasium"):
            yield Trouble("mujoco-gl-invalid", value.lineno, _("Gymnasium rejects `{name}`.").format(name=backend))
        elif system and not script.is_conditional(value):
            detail = _("`{name}` works on one system only, and is set on all.").format(name=backend)
            yield Trouble("mujoco-gl-invalid", value.lineno, detail, warning=system == sys.platform)


def renamed_names(script: Script) -> Iterator[Trouble]:
    for node, name in _imported_names(script):
        module, _dot, last = name.rpartition(".")
        if script.is_conditional(node):
            continue
        if module.partition(".")[0] == "torchrl" and last in renames.TORCHRL:
            yield Trouble("torchrl-renamed-api", node.lineno, specifics.renamed(last, renames.TORCHRL[last]))
        elif module.startswith("gymnasium.wrappers") and last in renames.GYMNASIUM_WRAPPERS:
            yield Trouble("wrapper-attribute", node.lineno, specifics.renamed(last, renames.GYMNASIUM_WRAPPERS[last]))
    for call in script.all(ast.Call):
        for given in call.keywords:
            if given.arg in renames.TORCHRL_KEYWORDS and script.full_name(call).startswith("torchrl."):
                detail = specifics.renamed(given.arg, renames.TORCHRL_KEYWORDS[given.arg])
                yield Trouble("torchrl-renamed-api", given.lineno, detail)


def unguarded_workers(script: Script) -> Iterator[Trouble]:
    """Follow the calls that run at import, through the script's own functions."""
    functions = {node.name: node for node in script.tree.body if isinstance(node, ast.FunctionDef)}
    waiting: list[ast.AST] = list(script.tree.body)
    while waiting:
        node = waiting.pop()
        if is_main_guard(node) or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            continue
        waiting += ast.iter_child_nodes(node)
        if isinstance(node, ast.Call) and _starts_workers(script, node):
            yield Trouble("spawn-main-guard", node.lineno)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in functions:
            waiting += functions.pop(node.func.id).body


def _values_of_mujoco_gl(script: Script) -> Iterator[ast.expr]:
    for target, value in assignments(script.tree):
        if isinstance(target, ast.Subscript) and constant(target.slice) == "MUJOCO_GL":
            yield value
    for call in script.all(ast.Call):
        if (
            last_name(call) in ("setdefault", "putenv")
            and len(call.args) == 2
            and constant(call.args[0]) == "MUJOCO_GL"
        ):
            yield call.args[1]


def _imported_names(script: Script) -> Iterator[tuple[ast.alias | ast.Attribute, str]]:
    for statement in script.all(ast.ImportFrom):
        yield from ((alias, f"{statement.module}.{alias.name}") for alias in statement.names)
    yield from ((attribute, script.full_name(attribute)) for attribute in script.all(ast.Attribute))


def _starts_workers(script: Script, call: ast.Call) -> bool:
    name = script.full_name(call)
    if last_name(call) == "DataLoader":
        return bool(constant(keyword(call, "num_workers")))
    vector_class = keyword(call, "vec_env_cls")
    return (
        name.rpartition(".")[2] in _WORKER_MAKERS
        or name.endswith(_PROCESS_STARTERS)
        or constant(keyword(call, "vectorization_mode")) == "async"
        or (vector_class is not None and last_name(vector_class) == "SubprocVecEnv")
    )
