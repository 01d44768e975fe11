"""Settings as users give them, checked by the trainer's own definitions before anything starts."""

from __future__ import annotations

import functools
import importlib.util
import reprlib
import sys
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING

from rlsetup.system import child
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

__all__ = ["Settings", "checked", "from_assignments", "layered"]


@functools.cache
def _load_definitions() -> ModuleType:
    """ppo/settings.py needs only Python. It is loaded by path, as a user's own `ppo` could come first by name."""
    spec = importlib.util.spec_from_file_location("_rlsetup_ppo_settings", child.source_folder("ppo") / "settings.py")
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    from ppo import settings as definitions
    from ppo.settings import Settings
else:
    definitions = _load_definitions()
    Settings = definitions.Settings

layered = definitions.layered


def checked(changes: Mapping[str, object]) -> dict[str, object]:
    """The changes with their values parsed; raises BadInput for the first that is wrong."""
    try:
        return {name: definitions.parse(name, value) for name, value in changes.items()}
    except definitions.UnknownSettingError as error:
        hint = _("The settings are: {names}").format(names=", ".join(definitions.NAMES))
        if error.nearest:
            hint = _("Did you mean {name}?").format(name=error.nearest)
        raise BadInput(_("There is no setting {name}.").format(name=reprlib.repr(error.name)), hint) from None
    except definitions.BadValueError as error:
        message = _("The setting {name} can't be {value}.").format(name=error.name, value=reprlib.repr(error.value))
        raise BadInput(message, _("It takes: {allowed}").format(allowed=error.allowed)) from None


def from_assignments(assignments: Iterable[str]) -> dict[str, object]:
    """Read `NAME=VALUE` words from the command line."""
    changes = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise BadInput(_("--set takes NAME=VALUE, such as epochs=10, not {text}.").format(text=assignment))
        changes[name.strip().replace("-", "_")] = value.strip()
    return checked(changes)
