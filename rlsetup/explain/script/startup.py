"""Trouble in how a script sets itself up: MUJOCO_GL and workers."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator

from rlsetup.explain.script.source import Script, Trouble, assignments, constant, keyword, last_name
from rlsetup.projects.code import is_main_guard
from rlsetup.system.language import _

# Source: gl_context.py in the mujoco wheels from 2.2.2 to 4.2.0.
_BACKENDS_ANYWHERE = ("", "glfw", "enable", "enabled", "on", "true", "1", "disable", "disabled", "off", "false", "0")
_SYSTEM_OF_BACKEND = {"egl": "linux", "osmesa": "linux", "glx": "linux", "wgl": "win32", "cgl": "darwin"}
_GYMNASIUM_BACKENDS = ("glfw", "egl", "osmesa")
_WORKER_MAKERS = (
    *("ParallelEnv", "AsyncVectorEnv", "SubprocVecEnv", "ProcessPoolExecutor", "MultiCollector"),
    *("aSyncDataCollector", "MultiSyncDataCollector", "MultiaSyncDataCollector"),
    *("AsyncCollector", "MultiSyncCollector", "MultiAsyncCollector"),
)
_PROCESS_STARTERS = ("multiprocessing.Pool", "multiprocessing.Process", "multiprocessing.spawn")


def wrong_backend(script: Script) -> Iterator[Trouble]:
    for value in _values_of_mujoco_gl(script):
        backend = constant(value)
        if not isinstance(backend, str):
            continue
        system = _SYSTEM_OF_BACKEND.get(backend.lower().strip())
        if system is None and backend.lower().strip() not in _BACKENDS_ANYWHERE:
            yield Trouble.at("mujoco-gl-invalid", value.lineno, _("There is no backend `{name}`.").format(name=backend))
        elif system and backend not in _GYMNASIUM_BACKENDS and script.imports("gymnasium"):
            yield Trouble.at("mujoco-gl-invalid", value.lineno, _("Gymnasium rejects `{name}`.").format(name=backend))
        elif system and not script.is_conditional(value):
            detail = _("`{name}` works on one system only, and is set on all.").format(name=backend)
            yield Trouble.at("mujoco-gl-invalid", value.lineno, detail, warning=system == sys.platform)


def forks(script: Script) -> Iterator[Trouble]:
    for call in script.all(ast.Call):
        method = constant(call.args[0] if call.args else keyword(call, "method")) or constant(
            keyword(call, "start_method")
        )
        is_asked = last_name(call) in ("set_start_method", "get_context") or keyword(call, "start_method")
        if is_asked and method in ("fork", "forkserver") and not script.is_conditional(call):
            works_here = sys.platform != "win32" and script.around.target is not None
            yield Trouble.at("fork-unavailable", call.lineno, warning=works_here, rewrite=("fork(server)?", "spawn"))


def unguarded_workers(script: Script) -> Iterator[Trouble]:
    """Follow the calls that run at import, through the script's own functions. No worker imports a notebook."""
    functions = {node.name: node for node in script.tree.body if isinstance(node, ast.FunctionDef)}
    waiting: list[ast.AST] = [] if script.is_notebook else list(script.tree.body)
    while waiting:
        node = waiting.pop()
        if is_main_guard(node) or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            continue
        waiting += ast.iter_child_nodes(node)
        if isinstance(node, ast.Call) and _starts_workers(script, node):
            yield Trouble.at("spawn-main-guard", node.lineno)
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
