"""conda's environment.yml."""

from __future__ import annotations

from pathlib import Path

import yaml

from rlsetup.indexes import pip_format
from rlsetup.projects.declared import pip
from rlsetup.projects.declared.model import Declarations, Role
from rlsetup.system import textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _


def read(file: Path, into: Declarations) -> bool:
    """Returns whether it is one."""
    text = textfiles.read(file)
    if "dependencies" not in text:
        return False
    try:
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise BadInput(_("{path} is not valid {format}.").format(path=file, format="YAML"), str(error)[:300]) from None
    entries = document.get("dependencies") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        return False
    into.files[file] = None
    for entry in entries:
        if isinstance(entry, str):
            pip.add_conda(entry, file, into, Role.REQUIRED)
        elif isinstance(entry, dict) and isinstance(entry.get("pip"), list):
            for line in pip_format.lines("\n".join(one for one in entry["pip"] if isinstance(one, str)), expand=False):
                pip.add(line, file, into, Role.REQUIRED)
    return True
