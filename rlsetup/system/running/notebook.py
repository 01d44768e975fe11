"""Run by the user's Python (3.8 or newer): a notebook's cells, in order and in one namespace, up to the first error.

The arguments are the notebook's name and a JSON file of its cells. IPython is needed only for its rarer magics.
"""

from __future__ import annotations

import ast
import builtins
import json
import linecache
import os
import re
import sys
import traceback
import types

# They set up a page, or install into somebody else's Colab.
_LEFT_OUT = re.compile(
    r"^([ \t]*)(%(?:matplotlib|(?:re)?load_ext|autoreload|config|tensorboard)\b.*|%%(?:time|capture)\b.*"
    r"|(?:[%!] ?(?:sudo |python3? -m |uv )?(?:pip3?|conda|mamba|apt|apt-get)\b|(?:pip|conda) install )(?:.*\\\n)*.*)",
    re.MULTILINE,
)
_MAGIC = re.compile(r"^[ \t]*(\w+ *= *)?(%%?[A-Za-z]|![^=])", re.MULTILINE)
_TIMED = re.compile(r"^([ \t]*)%time ", re.MULTILINE)
_SHELL = re.compile(r"^([ \t]*)!([^=\n{$][^\n{$]*)$", re.MULTILINE)


def _leave_out(line: re.Match[str]) -> str:
    print(f"rlsetup run: left out: {line[2]}", file=sys.stderr)
    return f"{line[1]}pass" + "\n" * line[2].count("\n")


def _compile(cell: str, name: str) -> types.CodeType:
    code: types.CodeType = compile(cell, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return code


def _compiled(cell: str, name: str, namespace: dict[str, object]) -> types.CodeType:
    try:
        return _compile(cell, name)
    except SyntaxError:
        if not (_MAGIC.search(cell) or _LEFT_OUT.search(cell)):
            raise
    cell = _TIMED.sub(r"\1", _LEFT_OUT.sub(_leave_out, cell))
    cell = _SHELL.sub(lambda line: f"{line[1]}__import__('os').system({line[2]!r})", cell)
    if _MAGIC.search(cell):
        shells = __import__("IPython.core.interactiveshell", fromlist=["InteractiveShell"])
        cell = shells.InteractiveShell.instance(user_ns=namespace).transform_cell(cell)
    return _compile(cell, name)


def main() -> None:
    name, listing = sys.argv[1:3]
    with open(listing, encoding="utf-8") as file:  # noqa: PTH123
        cells = json.load(file)
    sys.argv[:3], sys.path[0] = [name], os.getcwd()  # noqa: PTH109
    os.environ.setdefault("MPLBACKEND", "agg")  # Or each plot would wait in a window.
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(builtins).setdefault("display", print)
    for number, cell in enumerate(cells, 1):
        label = f"{name}, cell {number}"
        linecache.cache[label] = (len(cell), None, f"{cell}\n".splitlines(keepends=True), label)
        try:
            if awaiting := eval(_compiled(cell, label, vars(module)), vars(module)):
                __import__("asyncio").run(awaiting)
        except Exception as error:
            frames = error.__traceback__
            while frames and frames.tb_frame.f_globals is globals():
                frames = frames.tb_next
            sys.last_value = error.with_traceback(frames)
            traceback.print_exception(type(error), error, frames)
            sys.exit(1)


if __name__ == "__main__":
    main()
