"""What one script or notebook imports, and the signs in it of the releases that it was written for."""

from __future__ import annotations

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from rlsetup.system import textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

LARGEST_NOTEBOOK = 30 * textfiles.MEGABYTE
TASK_ID = re.compile(r"(?<![\w/-])(?:ALE/)?[A-Za-z][\w-]{1,60}-v\d\b")
SETS_THE_RENDERER = "MUJOCO_GL=egl"
FOUR_VALUES = "obs, reward, done, info = env.step()"
FIVE_VALUES = "obs, reward, terminated, truncated, info = env.step()"

_UNPACKED = {("step", 4): FOUR_VALUES, ("step", 5): FIVE_VALUES, ("reset", 2): "obs, info = env.reset()"}
# A vector environment, or one of another suite, keeps its own API whatever gym's release is.
_ONE_ENV = re.compile(r"(?!.*(vec|envs|venv|multi|parallel)).*env.*", re.IGNORECASE)
_TELLING_TEXT = re.compile(r"^final_(?:info|observation)$|NoFrameskip|Deterministic-v4|^ALE/")
_MAGIC = re.compile(r"^([ \t]*)(?:%%?[A-Za-z]|![^=]).*", re.MULTILINE)
_LONGEST_NAME = 100
_GENERICS = ("list", "dict", "tuple", "set", "type")


class Need(IntEnum):
    TRIED = 0
    """The author has thought of doing without it."""
    CONDITIONAL = 1
    LATER = 2
    """In a function, which may never be called."""
    ALWAYS = 3


@dataclass(frozen=True)
class Import:
    module: str
    names: tuple[str, ...]
    need: Need
    level: int = 0


@dataclass
class Code:
    imports: list[Import] = field(default_factory=list)
    signs: set[str] = field(default_factory=set)
    """Each imported name that it uses, such as `numpy.float`, and the idioms that rules ask about."""
    tasks: dict[str, None] = field(default_factory=dict)
    has_main: bool = False
    text: str = ""


def read(path: Path) -> Code:
    """Raises BadInput for a file that is too large, or isn't Python 3."""
    is_notebook = path.suffix.lower() == ".ipynb"
    cells = cells_of(path) if is_notebook else [textfiles.read(path)]
    try:
        trees = list(_valid(map(without_magics, cells))) if is_notebook else [parse(cells[0])]
        reader = _Reader(Code(has_main=is_notebook, text="\n".join(cells)))
        return reader.read(trees)
    except (SyntaxError, ValueError, TypeError, LookupError, RecursionError, MemoryError):
        raise BadInput(_("{path} can't be read as Python.").format(path=path)) from None


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Such as the "invalid escape sequence" of a Windows path.
        return ast.parse(text)


def dotted(node: ast.AST) -> str:
    """`self.env` for that expression; empty for anything but a plain or dotted name."""
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and any(dotted(part) == "__name__" for part in ast.walk(node.test))


def cells_of(notebook: Path) -> list[str]:
    try:
        cells = json.loads(textfiles.read(notebook, LARGEST_NOTEBOOK))["cells"]
        return ["".join(cell["source"]).replace("\r\n", "\n") for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BadInput(_("{path} isn't a Jupyter notebook.").format(path=notebook)) from None


def without_magics(cell: str) -> str:
    return _MAGIC.sub(r"\1pass", cell)


def _valid(cells: Iterator[str]) -> Iterator[ast.Module]:
    for cell in cells:
        with contextlib.suppress(SyntaxError):
            yield parse(cell)


class _Reader:
    """One pass, since a repository has thousands of files."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._aliases: dict[str, str] = {}
        self._used: set[str] = set()
        self._late_annotations = False

    def read(self, trees: list[ast.Module]) -> Code:
        pending: list[tuple[ast.AST, Need, bool]] = [(tree, Need.ALWAYS, False) for tree in reversed(trees)]
        while pending:
            node, need, tried = pending.pop()
            if not tried or isinstance(node, ast.Import | ast.ImportFrom):
                self._note(node, need)
            if isinstance(node, ast.Try) and node.handlers and not all(map(_gives_up, node.handlers)):
                need, tried = Need.TRIED, tried or any(map(_expects_old_or_new, node.handlers))
            elif isinstance(node, ast.If) and not is_main_guard(node):
                need, tried = min(need, Need.CONDITIONAL), tried or _asks_for_a_release(node.test)
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                need = min(need, Need.LATER)
            pending += [(child, need, tried) for child in ast.iter_child_nodes(node)][::-1]
        for name in self._used:
            self._code.signs.update(["spec.timestep_limit"] if name.endswith("spec.timestep_limit") else [])
            first, *rest = name.split(".")
            if first in self._aliases:
                self._add_with_parents(".".join([self._aliases[first], *rest]))
        return self._code

    def _note(self, node: ast.AST, need: Need) -> None:
        match node:
            case ast.Attribute(ctx=ast.Load()):
                self._used.add(dotted(node))
            case ast.Constant(value=str(text)) if len(text) < _LONGEST_NAME:
                self._code.tasks.update({text: None} if TASK_ID.fullmatch(text) else {})
                self._code.signs.update(_of_a_text(text))
            case ast.Call():
                self._code.signs.update(_of_a_call(node))
            case ast.Import() | ast.ImportFrom():
                self._note_import(node, need)
            case ast.arg(annotation=ast.expr() as hint) | ast.AnnAssign(annotation=hint) if not self._late_annotations:
                self._code.signs.update(_of_an_annotation(hint))
            case ast.stmt():
                self._code.has_main |= is_main_guard(node)
                self._code.signs.update(_of_a_statement(node))

    def _note_import(self, node: ast.Import | ast.ImportFrom, need: Need) -> None:
        if isinstance(node, ast.Import):
            self._code.imports += [Import(alias.name, (), need) for alias in node.names]
            roots = {alias.name: alias.name.partition(".")[0] for alias in node.names}
            self._aliases |= {
                one.asname or roots[one.name]: one.name if one.asname else roots[one.name] for one in node.names
            }
            full_names = list(roots)
        else:
            names = tuple(alias.name for alias in node.names if alias.name != "*")
            self._code.imports.append(Import(node.module or "", names, need, node.level))
            self._late_annotations |= node.module == "__future__" and "annotations" in names
            package = "." * node.level + (node.module or "")
            self._aliases |= {alias.asname or alias.name: f"{package}.{alias.name}" for alias in node.names}
            full_names = [f"{package}.{alias.name}" for alias in node.names]
        for name in full_names if need >= Need.LATER else ():
            self._add_with_parents(name)

    def _add_with_parents(self, name: str) -> None:
        while name and name not in self._code.signs:
            self._code.signs.add(name)
            name = name.rpartition(".")[0]


def _of_a_text(text: str) -> Iterator[str]:
    yield from (f"'{found}'" for found in _TELLING_TEXT.findall(text))
    if text in ("MUJOCO_GL", "PYOPENGL_PLATFORM"):
        yield SETS_THE_RENDERER
    elif text in ("fork", "forkserver"):
        yield "set_start_method('fork')"


def _of_a_statement(node: ast.stmt) -> Iterator[str]:
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Call(func=ast.Attribute() as method)):
            is_plain = _ONE_ENV.fullmatch(dotted(method.value)) and not any(
                isinstance(one, ast.Starred) for one in names
            )
            if is_plain and (method.attr, len(names)) in _UNPACKED:
                yield _UNPACKED[method.attr, len(names)]
        case ast.ClassDef(bases=[base, *_]) if dotted(base).startswith("gym."):
            methods = {one.name for one in node.body if isinstance(one, ast.FunctionDef)}
            yield from (f"def {name}" for name in methods if name[1:] not in methods)
        case ast.Assert(test=ast.Call(func=function)):
            yield f"assert {dotted(function)}()"
        case ast.Match():
            yield "match"


def _of_a_call(call: ast.Call) -> Iterator[str]:
    owner, _dot, name = dotted(call.func).rpartition(".")
    keywords = [given.arg for given in call.keywords]
    yield from (f"{keyword}=" for keyword in keywords)
    yield from (f"make({keyword}=)" for keyword in keywords if (owner, name) == ("gym", "make"))
    yield f".{name}()"
    if _ONE_ENV.fullmatch(owner):
        yield f"env.{name}(seed=)" if name == "reset" and "seed" in keywords else f"env.{name}()"
    elif (owner, name, len(call.args), keywords) == ("yaml", "load", 1, []):
        yield "yaml.load(stream)"
    elif (name, len(call.args), keywords) == ("TransformObservation", 2, []):
        yield "gymnasium.wrappers.TransformObservation(env, f)"
    elif name == "print" and any(
        isinstance(one, ast.Constant) and not str(one.value).isascii() for one in ast.walk(call)
    ):
        yield "print(non-ASCII)"


def _of_an_annotation(hint: ast.expr) -> Iterator[str]:
    for node in ast.walk(hint):
        if isinstance(node, ast.BinOp):
            yield "int | None"
        elif isinstance(node, ast.Subscript) and dotted(node.value) in _GENERICS:
            yield "list[int]"


def _gives_up(handler: ast.ExceptHandler) -> bool:
    return isinstance(handler.body[-1], ast.Raise) or dotted(handler.type or handler) == "KeyboardInterrupt"


def _expects_old_or_new(handler: ast.ExceptHandler) -> bool:
    caught = {dotted(node) for node in ast.walk(handler.type)} if handler.type else {"AttributeError"}
    return not caught.isdisjoint(("AttributeError", "ImportError", "TypeError", "ValueError"))


def _asks_for_a_release(test: ast.expr) -> bool:
    return any(dotted(node) == "hasattr" or "version" in dotted(node).lower() for node in ast.walk(test))
