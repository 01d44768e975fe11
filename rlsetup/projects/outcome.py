"""What follows once the releases are chosen: the bridges that they need, and what there is to prove."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from rlsetup.components import bridges, registry, rules
from rlsetup.components.rules import Rule
from rlsetup.environment import needs
from rlsetup.model.plan import TORCH_FAMILY
from rlsetup.model.project import Editable, ProjectSpec
from rlsetup.model.versions import parse
from rlsetup.projects import code, indexes, wishes
from rlsetup.projects.choice import Choice, limits_of
from rlsetup.projects.code import Need
from rlsetup.projects.declared.model import Line, Package, Role
from rlsetup.projects.draft import GYMS, Draft, Rank, Trigger
from rlsetup.system import redaction

_MOST_OTHER_TASKS = 12
_PACKAGE_NAME = re.compile(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", re.ASCII)


@dataclass(frozen=True)
class Outcome:
    draft: Draft
    choice: Choice
    versions: Mapping[str, str]
    """All that the project's requirements come to. From the tables alone, a version may be a range."""
    prefix: Path | None
    """The environment, if it is on this computer."""

    @cached_property
    def rules(self) -> list[tuple[Rule, list[Trigger]]]:
        return list(self.draft.applying(self._releases))

    @cached_property
    def renumbered(self) -> dict[str, str]:
        lacking = (triggers for rule, triggers in self.rules if rule.renumbered and self._lacks_the_tasks_of(rule))
        return {one.what: f"{one.what[:-2]}{one.rule.renumbered}" for triggers in lacking for one in triggers}

    @cached_property
    def bridges(self) -> list[str]:
        names = [rule.bridge for rule, _triggers in self.rules if rule.bridge]
        names += ["renumbered"] if self.renumbered else []
        places = [self.prefix, self.draft.project.root] if self.prefix else []
        return list(dict.fromkeys(names + bridges.for_paths(places, self._releases, self.draft.machine)))

    @cached_property
    def editables(self) -> tuple[Editable, ...]:
        return tuple(self._editable(*entry) for entry in enumerate(self.draft.project.search_path))

    def meets(self, line: Line) -> bool:
        name = line.name
        if name == "python":
            return wishes.allows_python(line.requirement.specifier, self.draft.machine.python)
        if line.requirement.url:
            return bool((want := self.draft.wants.get(self.draft.renamed.get(name, name))) and want.url)
        if name not in self.versions or name in self.draft.renamed:
            return False
        if self.versions[name][0].isdigit():
            return needs.allows(line.requirement, self.versions[name])
        return name not in self.choice or not any(wish.is_declared for wish in self.choice[name].lost)

    def spec(self) -> ProjectSpec:
        draft, project, limits = self.draft, self.draft.project, limits_of(self.draft, self.choice)
        locked = (line for line in draft.lines if line.role is Role.LOCKED and line.name not in TORCH_FAMILY)
        pins = [f"{line.name}{line.requirement.specifier}" for line in locked if self.meets(line)]
        return replace(
            self._with_proofs(limits),
            root=self._root() if project.start or self.editables else "",
            constraints=tuple(dict.fromkeys([*limits.constraints, *pins])),
            indexes=tuple((option, redaction.without_credentials(value)) for option, value in indexes.used(project)),
            editables=self.editables,
            bridges=tuple(self.bridges),
            renumbered=tuple(self.renumbered.items()),
            obstacles=tuple(name for name, want in draft.left_out.items() if want.rank is Rank.CORE),
            start=(project.name(Path(project.start[0])), *project.start[1:]) if project.start else (),
        )

    @cached_property
    def _releases(self) -> dict[str, Version]:
        ranges = {name for name, text in self.versions.items() if not text[0].isdigit()} & self.choice.keys()
        return {
            name: self.choice[name].likeliest if name in ranges else parse(text) for name, text in self.versions.items()
        }

    @cached_property
    def _library(self) -> str:
        """The one that the first script makes its tasks with."""
        ranks = {name: want.rank for name, want in self.draft.wants.items() if name in self.draft.providers}
        return max(
            (name for name in GYMS[::-1] if name in self.versions), key=lambda name: ranks.get(name, 0), default=""
        )

    def _lacks_the_tasks_of(self, rule: Rule) -> bool:
        limits = (limit for limit in map(Requirement, rule.limits) if limit.name == self._library)
        return bool(self._library) and not any(self._releases[limit.name] in limit.specifier for limit in limits)

    def _with_proofs(self, spec: ProjectSpec) -> ProjectSpec:
        draft = self.draft
        core = [use for use in draft.project.uses if use.is_core]
        named = draft.tasks if self._library else []
        tasks = [task for task in named if rules.is_known_task(task) and any(task in use.tasks for use in core)]
        signs = {sign for use in core for sign in use.signs}
        takes_four = code.FOUR_VALUES in signs and self._library == "gym"
        imports = tuple(dict.fromkeys(self._core_imports()))
        used = {name for name, want in draft.wants.items() if want.rank >= Rank.USED}
        return replace(
            spec,
            imports=imports,
            tasks=tuple(tasks),
            other_imports=tuple(one for one, name in draft.providers.items() if name in used and one not in imports),
            other_tasks=tuple(task for task in named if task not in tasks)[:_MOST_OTHER_TASKS],
            library=self._library,
            step_values=5 if code.FIVE_VALUES in signs else 4 if takes_four else 0,
        )

    def _core_imports(self) -> Iterator[str]:
        """With no code to go by, the modules of the packages that were asked for."""
        draft = self.draft
        if not draft.project.script:
            own = {name: module for module, name in reversed(registry.providers().items())}
            yield from (own[name] for name in draft.wants if name in own)
        for one in (one for use in draft.project.uses if use.is_core for one in use.imports if one.need is Need.ALWAYS):
            top = one.module.partition(".")[0]
            if draft.providers.get(top) in draft.wants or top in draft.unknown:
                yield from (one.module, *(f"{one.module}:{name}" for name in one.names))

    def _root(self) -> str:
        root, prefix = self.draft.project.root, self.prefix or self.draft.project.folder / ".venv"
        return Path(os.path.relpath(root, prefix) if prefix.is_relative_to(root) else root).as_posix()

    def _editable(self, number: int, folder: Path) -> Editable:
        project = self.draft.project
        package = project.declarations.packages.get(folder)
        if package and (folder / "src").is_dir() and not (folder / "src" / "__init__.py").exists():
            folder /= "src"
        if not (package and _PACKAGE_NAME.fullmatch(package.name)):
            package = Package(f"rlsetup-path-{number}")
        return Editable(canonicalize_name(package.name), package.version, project.name(folder), package.commands)
