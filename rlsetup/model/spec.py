"""What an environment should hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from packaging.requirements import Requirement

from rlsetup.model.project import ProjectSpec

PYTHONS = ("3.12", "3.13", "3.11", "3.14", "3.10", "3.9", "3.8")
"""Where the stack is the same, the series that most other packages have wheels for comes first."""
Profile = Literal["current", "legacy"]


ESSENTIAL_COMPONENTS = ("torch", "mujoco", "gymnasium", "rendering")
DEFAULT_COMPONENTS = (*ESSENTIAL_COMPONENTS, "torchrl", "packages")


@dataclass(frozen=True)
class EnvironmentSpec:
    """Flags, projects and locks each produce one. It is stored in the environment, and the doctor judges against it."""

    components: tuple[str, ...] = DEFAULT_COMPONENTS
    requirements: tuple[str, ...] = ()
    """The user's own, beside those of the components."""
    profile: Profile = "current"
    variant: str = ""
    """The build of torch, once one has been chosen."""
    cpu_beside_gpu: bool = False
    """A CPU build although there is a GPU: asked for, or because no build can use it."""
    project: ProjectSpec | None = None
    accelerator: str = ""
    """`rocm` or `xpu`, if rlsetup chose that build. Otherwise such a torch is the user's own, and is left alone."""

    @property
    def format_version(self) -> int:
        """An rlsetup that knows only version 1 would take a project's environment for a broken default one."""
        return 2 if self.project else 1

    def to_table(self) -> dict[str, object]:
        table = {name.replace("_", "-"): value for name, value in vars(self).items() if name != "project"}
        if not self.accelerator:
            del table["accelerator"]
        return table | ({"project": self.project.to_table()} if self.project else {})

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> EnvironmentSpec:
        """A table that names no components means the default ones. Raises KeyError, TypeError or ValueError."""
        if table["profile"] not in get_args(Profile):
            raise ValueError(table["profile"])
        return cls(
            components=tuple(map(str, table.get("components", DEFAULT_COMPONENTS))),
            requirements=tuple(str(Requirement(line)) for line in table.get("requirements", ())),
            profile=table["profile"],
            variant=str(table["variant"]),
            cpu_beside_gpu=table["cpu-beside-gpu"] is True,
            project=ProjectSpec.from_table(dict(table["project"])) if "project" in table else None,
            accelerator=str(table.get("accelerator", "")),
        )
