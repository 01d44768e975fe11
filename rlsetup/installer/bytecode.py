"""Compile, on every core, the modules that the stack's first import would otherwise compile on one.

That is about a fifth of what is installed. Compiling all of it, as pip does, takes longer than the install.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rlsetup.components import registry
from rlsetup.environment.interpreter import Target
from rlsetup.installer.bytecode_cache import BytecodeCache
from rlsetup.system import background, process

# torch.optim imports torch._dynamo when it is first used.
_ROOTS = (
    "torch._dynamo",
    *(module for module, name in registry.MODULES.items() if registry.OWNERS[name].name != "packages"),
)
_FILES_WORTH_A_PROCESS = 100
_DEADLINE_SECONDS = 300
# Patterns, because parsing torch with `ast` takes as long as compiling it.
_IMPORT = r"(?:from (\.*)([\w.]*) import +(\([^)]*\)|.*)|import (.*))"
_UNINDENTED_IMPORT = re.compile(rf"\n{_IMPORT}")
_INDENTED_IMPORT = re.compile(rf"\n {{1,8}}{_IMPORT}")
_BLOCK_THAT_MAY_RUN = re.compile(
    r"\n(?:try|else|with |if (?!.*(?:TYPE_CHECKING|__main__))).*:.*((?:\n(?:[ #].*)?$)+)", re.M
)
_NAME = re.compile(r"[\w.]+")


def write(files: Iterable[str], target: Target, cache_folder: Path) -> None:
    """`files` are newly installed. A failure is no matter: Python compiles whatever is left when it is imported."""
    wanted, cache = loaded_by(_ROOTS, files, target.site_packages), BytecodeCache(cache_folder, target)
    restored = cache.restore(wanted) if wanted else set()
    modules = [module for module in wanted if module not in restored]
    workers = min(os.cpu_count() or 1, len(modules) // _FILES_WORTH_A_PROCESS)
    if workers > 1:
        shares = [modules[number::workers] for number in range(workers)]
        background.each(lambda share: _compile(share, target), shares, workers)
        cache.keep(modules)


def _compile(modules: Sequence[Path], target: Target) -> None:
    with tempfile.TemporaryDirectory(prefix="rlsetup-", ignore_cleanup_errors=True) as folder:
        listing = Path(folder, "modules.txt")
        listing.write_text("".join(f"{module}\n" for module in modules), "utf-8", errors="replace")
        # -I and -S keep the user's files and the packages' start-up hooks from running.
        argv: process.Argv = [target.python, "-I", "-S", "-X", "utf8", "-m", "compileall", "-qq", "-i", listing]
        process.run(argv, deadline=_DEADLINE_SECONDS, env=target.activation())


def loaded_by(roots: Iterable[str], files: Iterable[str], site: Path) -> list[Path]:
    """Those of `files` that importing `roots` loads, largest first. Imports inside functions aren't followed."""
    unseen = _by_module_name(files, site)
    waiting, sizes = list(roots), {}
    while waiting:
        name = waiting.pop()
        if file := unseen.pop(name, None):
            text, parent = _text_of(file), name.rpartition(".")[0]
            sizes[Path(file)] = len(text)
            waiting += [parent, *_imported_names(text, name if file.endswith("__init__.py") else parent)]
    return sorted(sizes, key=lambda file: -sizes[file])


def _by_module_name(files: Iterable[str], site: Path) -> dict[str, str]:
    folder = f"{site}{os.sep}"
    sources = (file for file in files if file.endswith(".py") and file.startswith(folder))
    return {file[len(folder) : -len(".py")].replace(os.sep, ".").removesuffix(".__init__"): file for file in sources}


def _text_of(file: str) -> str:
    try:
        return "\n" + Path(file).read_text("latin-1")
    except OSError:
        return ""


def _imported_names(text: str, package: str) -> Iterator[str]:
    """Full names, of which only some are modules: `from a import b` gives both `a` and `a.b`."""
    conditional = "".join(_BLOCK_THAT_MAY_RUN.findall(text))
    for dots, origin, members, modules in (*_UNINDENTED_IMPORT.findall(text), *_INDENTED_IMPORT.findall(conditional)):
        if dots:
            origin = f"{package.rsplit('.', len(dots) - 1)[0]}.{origin}".rstrip(".")
        yield origin
        yield from (f"{origin}.{member}" for member in _NAME.findall(members))
        yield from _NAME.findall(modules)
