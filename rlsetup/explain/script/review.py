"""Run every check on a script, a notebook's cells, or all of them in a folder."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rlsetup.explain import advice, reading
from rlsetup.explain.log import shortened
from rlsetup.explain.model import Explanation
from rlsetup.explain.script import episodes, gym_api, networks, startup, versions
from rlsetup.explain.script.source import Script
from rlsetup.explain.surroundings import Surroundings
from rlsetup.model.findings import Finding, SourceLine
from rlsetup.projects import code, tree
from rlsetup.projects.scripts import SUFFIXES
from rlsetup.system import textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

MOST_FILES = 2000
_CHECKS = (
    gym_api.old_steps,
    gym_api.old_resets,
    gym_api.new_steps,
    gym_api.old_custom_environments,
    gym_api.missing_render_mode,
    gym_api.old_vector_infos,
    gym_api.transforms_without_a_space,
    versions.missing_modules,
    versions.absent_names,
    versions.absent_keywords,
    versions.retired_tasks,
    startup.wrong_backend,
    startup.forks,
    startup.unguarded_workers,
    networks.missing_activations,
    networks.retained_graphs,
    episodes.inverted_masks,
    episodes.dropped_resets,
)


def review(path: Path, around: Surroundings | None = None) -> Explanation:
    around = around or Surroundings()
    if not path.is_dir():
        own = _own_modules(tree.files_in(path.absolute().parent)) if around.target else frozenset()
        return Explanation(tuple(_of_a_file(path, around, own)))
    files = [file for file in tree.files_in(path) if file.suffix.lower() in SUFFIXES]
    if not 0 < len(files) <= MOST_FILES:
        message = _("{path} has {count} scripts and notebooks, and a folder may have from 1 to {limit}.")
        raise BadInput(message.format(path=path, count=len(files), limit=MOST_FILES))
    matches: list[Finding] = []
    unread, own = [], _own_modules(files)
    for file in files:
        try:
            matches += _of_a_file(file, around, own)
        except BadInput as error:
            unread.append(error.message)
    return Explanation(tuple(sorted(matches, key=lambda match: match.status == "warn")), unread=tuple(unread))


def _own_modules(files: Sequence[Path]) -> frozenset[str]:
    return frozenset(name for file in files if file.suffix == ".py" for name in (file.stem, *file.parent.parts[-4:]))


def _of_a_file(path: Path, around: Surroundings, own: frozenset[str]) -> list[Finding]:
    places = list(_lines_of(path))
    try:
        script = Script("\n".join(place.code for place in places), around, own, path.suffix.lower() == ".ipynb")
        troubles = dict.fromkeys(trouble for check in _CHECKS for trouble in check(script))
    except SyntaxError as error:
        message = _("{path} isn't valid Python: line {line}: {reason}")
        hint = _("If it holds a log, give it a name that doesn't end in .py.")
        raise BadInput(message.format(path=path, line=error.lineno or 1, reason=error.msg), hint) from None
    except (ValueError, RecursionError, MemoryError):
        raise BadInput(_("{path} can't be read as Python.").format(path=path)) from None
    return [
        advice.completed(replace(match, place=replace(place, code=shortened(place.code.strip()))), around)
        for match, line in sorted(troubles, key=lambda trouble: (trouble.match.status == "warn", trouble.line))
        for place in [places[line - 1]]
    ]


def _lines_of(path: Path) -> Iterator[SourceLine]:
    """A notebook's cells are one script, since they share their names. A cell that isn't Python is left out."""
    if path.suffix.lower() != ".ipynb":
        text = textfiles.read(path)
        reading.refuse_binary(text, str(path))
        yield from (SourceLine(str(path), number, line) for number, line in enumerate(text.split("\n"), 1))
        return
    for cell_number, cell in enumerate(map(code.without_magics, code.cells_of(path)), 1):
        with contextlib.suppress(SyntaxError, ValueError):
            code.parse(cell)
            name = f"{path}, cell {cell_number}"
            yield from (SourceLine(name, number, line) for number, line in enumerate(cell.split("\n"), 1))
