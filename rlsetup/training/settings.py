"""Settings as users give them, checked by the trainer's own definitions before anything starts."""

from __future__ import annotations

import importlib
import reprlib
import sys
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING

from rlsetup.system import child
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

__all__ = ["Diagnosis", "Settings", "checked", "diagnose", "from_assignments", "layered"]


def _from_ppo(name: str) -> ModuleType:
    """These modules need only Python. They get a private name, as a user's own `ppo` could come first."""
    package = sys.modules.setdefault("_rlsetup_ppo", ModuleType("_rlsetup_ppo"))
    package.__path__ = [str(child.source_folder("ppo"))]
    return importlib.import_module(f"_rlsetup_ppo.{name}")


if TYPE_CHECKING:
    from ppo import diagnosis
    from ppo import settings as definitions
    from ppo.diagnosis import Diagnosis
    from ppo.settings import Settings
else:
    definitions, diagnosis = _from_ppo("settings"), _from_ppo("diagnosis")
    Settings, Diagnosis = definitions.Settings, diagnosis.Diagnosis
    diagnosis._ = _

layered, diagnose = definitions.layered, diagnosis.diagnose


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
