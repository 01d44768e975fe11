"""Settings as a YAML file: one `name: value` on each line."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path

import yaml

from rlsetup.system import textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.training import settings
from rlsetup.training.settings import Settings

LIMIT = 100_000


def read(path: Path) -> dict[str, object]:
    """The settings that the file changes, each checked."""
    changes: dict[str, object] = {}
    for line, name, value in _entries(path):
        try:
            if name in changes:
                raise BadInput(_("The setting {name} is given twice.").format(name=name))
            changes |= settings.checked({name: value})
        except BadInput as error:
            raise BadInput(_at(path, line, error.message), error.hint) from None
    return changes


def render(chosen: Settings) -> str:
    """A file that `read` turns back into these settings, with the meaning of each."""
    entries = {
        f"{field.name}: {json.dumps(getattr(chosen, field.name), ensure_ascii=False)}": field.metadata["meaning"]
        for field in dataclasses.fields(chosen)
    }
    width = max(map(len, entries))
    return "".join(f"{entry:<{width}}  # {meaning}\n" for entry, meaning in entries.items())


def _entries(path: Path) -> Iterator[tuple[int, str, object]]:
    """Values stay text, as on the command line. Nodes, unlike loaded YAML, keep line numbers and repeated names."""
    shape = _("Write one setting on each line, such as: learning_rate: 0.001")
    try:
        root = yaml.compose(textfiles.read(path, LIMIT), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, reason = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        message = _("This isn't YAML: {reason}").format(reason=reason or str(error).partition("\n")[0])
        raise BadInput(_at(path, mark.line + 1 if mark else 1, message), shape) from None
    if root is None:
        return
    if not isinstance(root, yaml.MappingNode):
        raise BadInput(_at(path, root.start_mark.line + 1, _("This isn't a list of settings by name.")), shape)
    for key, node in root.value:
        is_list = isinstance(node, yaml.SequenceNode)
        yield key.start_mark.line + 1, _text(key), [_text(item) for item in node.value] if is_list else _text(node)


def _text(node: yaml.Node) -> str:
    return node.value if isinstance(node.value, str) else "{...}"


def _at(path: Path, line: int, message: str) -> str:
    return _("{path}, line {line}: {message}").format(path=path, line=line, message=message)
