"""Uses of the old Gym API, and rendering without a render mode."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterator

from rlsetup.explain.script.source import FUNCTIONS, Script, Trouble, constant, keyword, last_name, loads
from rlsetup.projects.code import dotted
from rlsetup.system.language import _

_GYMS = ("gym", "gymnasium")
# Their environments rightly return other numbers of values.
_OTHER_APIS = (
    *("stable_baselines3", "sb3_contrib", "stable_baselines", "baselines", "torchrl", "dm_control", "pettingzoo"),
    *("envpool", "tianshou", "ray", "vmas", "brax", "isaacgym", "robosuite", "procgen"),
)
_MAKES_AN_ENV = re.compile(r"gym(?:nasium)?\.(?:make(?:_vec)?|(?:wrappers|vector)\..+|envs\..+Env)")
_OLD_MUJOCO_TASK = re.compile(
    r"(?:Ant|HalfCheetah|Hopper|Humanoid(?:Standup)?|Inverted(?:Double)?Pendulum|Pusher|Reacher|Swimmer|Walker2d)-v[23]"
)


def old_calls(script: Script) -> Iterator[Trouble]:
    for env, call in script.method_calls("step"):
        match script.parent(call):
            case ast.Assign(targets=[ast.Tuple(elts=names) | ast.List(elts=names)]) if _are_four(names):
                if _is_gym_env(script, env):
                    yield Trouble("gym-step-api", call.lineno)
    for env, call in script.method_calls("reset"):
        match script.parent(call):
            case ast.Assign(targets=[ast.Name() | ast.Attribute() as target]) if _is_gym_env(script, env):
                if not _is_used_as_a_pair(script, target):
                    detail = _("`{name}` gets the whole pair.").format(name=dotted(target))
                    yield Trouble("gym-reset-api", call.lineno, detail)
            case ast.Call(func=ast.Name(id="len")) | ast.Attribute(attr="shape") if _is_gym_env(script, env):
                yield Trouble("gym-reset-api", call.lineno, _("This measures the pair, not the observation."))
    for env, call in script.method_calls("seed"):
        if _is_gym_env(script, env) and not script.is_conditional(call):
            yield Trouble("gym-reset-api", call.lineno, _("`seed()` no longer exists."))


def old_custom_environments(script: Script) -> Iterator[Trouble]:
    for definition in script.all(ast.ClassDef):
        if not any(_is_from_gym(script, base) and last_name(base) in ("Env", "MujocoEnv") for base in definition.bases):
            continue
        methods = {method.name: method for method in definition.body if isinstance(method, ast.FunctionDef)}
        if "reset" in methods and not _takes_a_seed(methods["reset"].args):
            yield Trouble("gym-reset-api", methods["reset"].lineno, _("This `reset` takes no seed."))
        for node in ast.walk(methods["step"]) if "step" in methods else ():
            returned = node.value if isinstance(node, ast.Return) and script.scope(node) is methods["step"] else None
            if isinstance(returned, ast.Tuple) and _are_four(returned.elts):
                yield Trouble("gym-step-api", returned.lineno, _("This `step` returns four values."))


def missing_render_mode(script: Script) -> Iterator[Trouble]:
    makes = _makes(script)
    modeless = bool(makes) and not any(given.arg in ("render_mode", None) for call in makes for given in call.keywords)
    for env, call in script.method_calls("render"):
        if _is_gym_env(script, env):
            if call.args or keyword(call, "mode"):
                yield Trouble("render-mode-missing", call.lineno, _("`render()` no longer takes a mode."))
            elif modeless:
                yield Trouble("render-mode-missing", call.lineno)
    for call in script.all(ast.Call):
        if modeless and last_name(call) == "RecordVideo" and _is_from_gym(script, call):
            yield Trouble("render-mode-missing", call.lineno)


def retired_tasks(script: Script) -> Iterator[Trouble]:
    for call in _makes(script):
        task = constant(call.args[0] if call.args else keyword(call, "id"))
        if isinstance(task, str) and _OLD_MUJOCO_TASK.fullmatch(task) and not script.imports("gymnasium_robotics"):
            yield Trouble("mujoco-py-legacy", call.lineno)
    if any(script.full_name(call).startswith("gymnasium.vector.") for call in script.all(ast.Call)):
        for lookup in script.all(ast.Subscript):
            if constant(lookup.slice) == "final_observation" and isinstance(lookup.ctx, ast.Load):
                yield Trouble("vector-autoreset", lookup.lineno)


def _are_four(values: list[ast.expr]) -> bool:
    return len(values) == 4 and not any(isinstance(value, ast.Starred) for value in values)


def _takes_a_seed(parameters: ast.arguments) -> bool:
    return bool(parameters.kwarg) or any(one.arg == "seed" for one in (*parameters.args, *parameters.kwonlyargs))


def _is_from_gym(script: Script, node: ast.expr) -> bool:
    return script.full_name(node).partition(".")[0] in _GYMS


def _makes(script: Script) -> list[ast.Call]:
    return [
        call for call in script.all(ast.Call) if last_name(call) in ("make", "make_vec") and _is_from_gym(script, call)
    ]


def _is_gym_env(script: Script, env: ast.expr) -> bool:
    return _names_a_gym_env(script, "" if _is_parameter(script, env) else dotted(env), last_name(env))


@functools.cache
def _names_a_gym_env(script: Script, variable: str, name: str) -> bool:
    """Certain where only Gym makes it; else by its name, if nothing in the script offers another API."""
    values = script.values_of(variable)
    made = [isinstance(value, ast.Call) and bool(_MAKES_AN_ENV.fullmatch(script.full_name(value))) for value in values]
    if made and all(made):
        return True
    if script.imports(*_OTHER_APIS) or not script.imports(*_GYMS) or _has_an_api_of_its_own(script):
        return False
    from_elsewhere = any(script.full_name(value) and not _is_from_gym(script, value) for value in values)
    return not from_elsewhere and (any(made) or name.lower().endswith(("env", "envs")))


def _is_parameter(script: Script, name: ast.expr) -> bool:
    scope = script.scope(name)
    return isinstance(scope, FUNCTIONS) and any(one.arg == dotted(name) for one in scope.args.args)


@functools.cache
def _has_an_api_of_its_own(script: Script) -> bool:
    return any(
        isinstance(method, ast.FunctionDef) and method.name in ("reset", "seed")
        for definition in script.all(ast.ClassDef)
        if not any(_is_from_gym(script, base) and last_name(base) == "Env" for base in definition.bases)
        if re.search("Env|Wrapper", definition.name + "".join(map(last_name, definition.bases)))
        for method in definition.body
    )


def _is_used_as_a_pair(script: Script, target: ast.expr) -> bool:
    """Whether the script takes the result apart later, or never looks at it."""
    scope = script.scope(target) if isinstance(target, ast.Name) else script.tree
    return dotted(target) == "_" or dotted(target) in _taken_apart(script, scope)


@functools.cache
def _taken_apart(script: Script, scope: ast.AST) -> set[str]:
    return {dotted(node) for node in loads(scope) if _takes_apart(script.parent(node))}


def _takes_apart(use: ast.AST) -> bool:
    match use:
        case ast.Subscript(slice=ast.Constant(value=0)) | ast.Assign(targets=[ast.Tuple()]) | ast.Starred():
            return True
        case ast.Return() | ast.Call(func=ast.Name(id="isinstance" | "type")):
            return True
    return False
