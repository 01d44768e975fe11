"""Uses of another Gym API than the installed one, and rendering without a render mode."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterator

from rlsetup.explain.model import settled
from rlsetup.explain.script.source import FUNCTIONS, Script, Trouble, keyword, last_name, loads
from rlsetup.model.remedies import Require
from rlsetup.projects.code import dotted
from rlsetup.system.language import _

_GYMS = ("gym", "gymnasium")
# Their environments rightly return other numbers of values.
_OTHER_APIS = (
    *("stable_baselines3", "sb3_contrib", "stable_baselines", "baselines", "torchrl", "dm_control", "pettingzoo"),
    *("envpool", "tianshou", "ray", "vmas", "brax", "isaacgym", "robosuite", "procgen"),
)
_MAKES_AN_ENV = re.compile(r"gym(?:nasium)?\.(?:make(?:_vec)?|(?:wrappers|vector)\..+|envs\..+Env)")


def new_steps(script: Script) -> Iterator[Trouble]:
    for env, call in script.method_calls("step") if _has_the_old_api(script) else ():
        match script.parent(call):
            case ast.Assign(targets=[ast.Tuple(elts=[_, _, _, _, _])]) if _is_gym_env(script, env):
                cause = _("This takes five values from `step()`, and {package} gives four.")
                cause, fix = cause.format(package=script.around.label("gym")), _("Install {requirement}.")
                remedy = Require(("gym>=0.26",))
                yield Trouble(
                    settled("gym-step-api", cause, fix.format(requirement="gym>=0.26"), remedy=remedy), call.lineno
                )


def old_steps(script: Script) -> Iterator[Trouble]:
    if _has_the_old_api(script):
        return
    for env, call in script.method_calls("step"):
        match script.parent(call):
            case ast.Assign(targets=[ast.Tuple(elts=names) | ast.List(elts=names)]) if _are_four(names):
                if _is_gym_env(script, env):
                    yield Trouble.at("gym-step-api", call.lineno)


def old_resets(script: Script) -> Iterator[Trouble]:
    if _has_the_old_api(script):
        return
    for env, call in script.method_calls("reset"):
        match script.receiver(call):
            case ast.Assign(targets=[ast.Name() | ast.Attribute() as target]) if _is_gym_env(script, env):
                if not _is_used_as_a_pair(script, target):
                    detail = _("`{name}` gets the whole pair.").format(name=dotted(target))
                    yield Trouble.at("gym-reset-api", call.lineno, detail)
            case ast.Call(func=ast.Name(id="len")) | ast.Attribute(attr="shape") if _is_gym_env(script, env):
                yield Trouble.at("gym-reset-api", call.lineno, _("This measures the pair, not the observation."))
    for env, call in script.method_calls("seed"):
        if _is_gym_env(script, env) and not script.is_conditional(call):
            yield Trouble.at("gym-reset-api", call.lineno, _("`seed()` no longer exists."))


def old_custom_environments(script: Script) -> Iterator[Trouble]:
    for definition in () if _has_the_old_api(script) else script.all(ast.ClassDef):
        if not any(_is_from_gym(script, base) and last_name(base) in ("Env", "MujocoEnv") for base in definition.bases):
            continue
        methods = {method.name: method for method in definition.body if isinstance(method, ast.FunctionDef)}
        if "reset" in methods and not _takes_a_seed(methods["reset"].args):
            yield Trouble.at("gym-reset-api", methods["reset"].lineno, _("This `reset` takes no seed."))
        for node in ast.walk(methods["step"]) if "step" in methods else ():
            returned = node.value if isinstance(node, ast.Return) and script.scope(node) is methods["step"] else None
            if isinstance(returned, ast.Tuple) and _are_four(returned.elts):
                yield Trouble.at("gym-step-api", returned.lineno, _("This `step` returns four values."))


def missing_render_mode(script: Script) -> Iterator[Trouble]:
    if _has_the_old_api(script):
        return
    makes = _makes(script)
    modeless = bool(makes) and not any(given.arg in ("render_mode", None) for call in makes for given in call.keywords)
    for env, call in script.method_calls("render"):
        if _is_gym_env(script, env):
            if call.args or keyword(call, "mode"):
                yield Trouble.at("render-mode-missing", call.lineno, _("`render()` no longer takes a mode."))
            elif modeless:
                yield Trouble.at("render-mode-missing", call.lineno)
    for call in script.all(ast.Call):
        if modeless and last_name(call) == "RecordVideo" and _is_from_gym(script, call):
            yield Trouble.at("render-mode-missing", call.lineno)


def old_vector_infos(script: Script) -> Iterator[Trouble]:
    is_vectorised = any(
        re.match(r"gymnasium\.(vector\.|make_vec)", script.full_name(one)) for one in script.all(ast.Call)
    )
    if not _has_gymnasium_1(script) or any(one.attr == "SAME_STEP" for one in script.all(ast.Attribute)):
        return
    for node in script.all(ast.Constant):
        user = script.parent(node)
        is_read = isinstance(user, ast.Subscript) and isinstance(user.ctx, ast.Load)
        is_asked_for = isinstance(user, ast.Compare) or (isinstance(user, ast.Call) and last_name(user) == "get")
        if node.value in ("final_info", "final_observation") and (is_vectorised or "infos" in ast.unparse(user)):
            if is_asked_for:
                detail = _("`{key}` is never there, so this silently does nothing for the whole run.")
                yield Trouble.at("vector-autoreset", node.lineno, detail.format(key=node.value))
            elif is_read:
                yield Trouble.at("vector-autoreset", node.lineno)


def transforms_without_a_space(script: Script) -> Iterator[Trouble]:
    for call in script.all(ast.Call) if _has_gymnasium_1(script) else ():
        is_short = len(call.args) + len(call.keywords) == 2 and all(given.arg for given in call.keywords)
        if is_short and script.full_name(call) == "gymnasium.wrappers.TransformObservation":
            cause = _(
                "Since Gymnasium 1.0, `TransformObservation` takes the new observation space as a third argument."
            )
            fix = _("Add `env.observation_space`, or the space that the function leads to. Or install Gymnasium 0.29.")
            yield Trouble(settled("wrapper-attribute", cause, fix), call.lineno)


def _has_the_old_api(script: Script) -> bool:
    return bool(script.around.meets("gym<0.26")) and not script.imports("gymnasium")


def _has_gymnasium_1(script: Script) -> bool:
    return script.imports("gymnasium") and not script.around.meets("gymnasium<1")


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
