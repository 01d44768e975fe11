"""Run every check on a script."""

from __future__ import annotations

from pathlib import Path

from rlsetup.explain import reading
from rlsetup.explain.log import shortened
from rlsetup.explain.model import Explanation, match_of
from rlsetup.explain.script import episodes, gym_api, networks, startup
from rlsetup.explain.script.source import Script, Trouble
from rlsetup.model.findings import SourceLine
from rlsetup.system import textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_CHECKS = (
    gym_api.old_calls,
    gym_api.old_custom_environments,
    gym_api.missing_render_mode,
    gym_api.retired_tasks,
    startup.wrong_backend,
    startup.renamed_names,
    startup.unguarded_workers,
    networks.missing_activations,
    networks.retained_graphs,
    episodes.inverted_masks,
    episodes.dropped_resets,
)


def review(path: Path) -> Explanation:
    text = textfiles.read(path)
    reading.refuse_binary(text, str(path))
    lines = text.split("\n")
    return Explanation(
        tuple(
            match_of(
                trouble.id,
                trouble.detail,
                warning=trouble.warning,
                place=SourceLine(str(path), trouble.line, shortened(lines[trouble.line - 1].strip())),
            )
            for trouble in _troubles(text, path)
        )
    )


def _troubles(text: str, path: Path) -> list[Trouble]:
    try:
        script = Script(text)
        found = dict.fromkeys(trouble for check in _CHECKS for trouble in check(script))
    except SyntaxError as error:
        message = _("{path} isn't valid Python: line {line}: {reason}")
        hint = _("If it holds a log, give it a name that doesn't end in .py.")
        raise BadInput(message.format(path=path, line=error.lineno or 1, reason=error.msg), hint) from None
    except (ValueError, RecursionError, MemoryError):
        raise BadInput(_("{path} can't be read as Python.").format(path=path)) from None
    return sorted(found, key=lambda trouble: (trouble.warning, trouble.line))
