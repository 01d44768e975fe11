"""Once the releases are chosen: the bridges that they need, what there is to prove, and every departure in words."""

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

from rlsetup.components import registry, rules
from rlsetup.components.bridges import BRIDGES, for_paths
from rlsetup.environment import needs
from rlsetup.model.plan import TORCH_FAMILY, Plan
from rlsetup.model.project import Account, Editable, ProjectSpec, Substitution, Unresolved
from rlsetup.model.versions import parse
from rlsetup.projects import code, indexes, wishes
from rlsetup.projects.choice import Choice, spec_of
from rlsetup.projects.code import Need
from rlsetup.projects.declared.model import Line, Role
from rlsetup.projects.draft import GYMS, Draft, Rank
from rlsetup.projects.wishes import Strength
from rlsetup.system import redaction
from rlsetup.system.language import _

_MOST_OTHER_TASKS = 12
_SHOWN = 4


@dataclass(frozen=True)
class Outcome:
    draft: Draft
    choice: Choice
    versions: Mapping[str, str]
    """All that the environment will hold. From the tables alone, a version may be a range."""
    prefix: Path | None
    """The environment, if it is on this computer."""

    def completed(self, plan: Plan) -> Plan:
        spec = spec_of(self.draft, self.choice).project
        assert spec is not None
        engine = ("mujoco", "rendering") if "mujoco" in self.versions else ()
        components = tuple(dict.fromkeys([*plan.wanted.components, *engine]))
        requirements = tuple(map(redaction.without_credentials, plan.wanted.requirements))
        wanted = replace(plan.wanted, components=components, requirements=requirements, project=self._spec(spec))
        sources = dict.fromkeys([*self.draft.project.declarations.files, *filter(None, [self.draft.project.script])])
        account = Account(
            tuple(map(self.draft.project.name, sources)),
            tuple(dict.fromkeys([*self._of_the_declared(), *self._of_the_bridges()])),
            tuple(self._unresolved()),
        )
        reasons, warnings = (*self._reasons(), *plan.reasons), (*plan.warnings, *self._warnings())
        return replace(plan, wanted=wanted, account=account, reasons=reasons, warnings=warnings)

    @cached_property
    def _releases(self) -> dict[str, Version]:
        guessed = {name: one.likeliest for name, one in self.choice.items()}
        return {
            name: parse(text) if text[0].isdigit() else guessed.get(name, parse(text))
            for name, text in self.versions.items()
        }

    @cached_property
    def _library(self) -> str:
        """The one that the first script makes its tasks with."""
        there = [name for name in GYMS if name in self.versions]
        return max(
            reversed(there), key=lambda name: self.draft.wants[name].rank if name in self.draft.wants else 0, default=""
        )

    @cached_property
    def _renumbered(self) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for rule, triggers in self.draft.applying(self._releases):
            met = {
                one.name
                for one in map(Requirement, rule.limits)
                if one.name in self._releases and self._releases[one.name] in one.specifier
            }
            if rule.renumbered and self._library and self._library not in met:
                pairs |= {one.what: f"{one.what.rpartition('-')[0]}-{rule.renumbered}" for one in triggers}
        return pairs

    @cached_property
    def _bridges(self) -> list[str]:
        names = [rule.bridge for rule, _triggers in self.draft.applying(self._releases) if rule.bridge]
        names += ["renumbered"] if self._renumbered else []
        places = [self.prefix, self.draft.project.root] if self.prefix else []
        names += for_paths(places, self._releases.get("mujoco"), self.draft.machine)
        return list(dict.fromkeys(names))

    def _spec(self, spec: ProjectSpec) -> ProjectSpec:
        draft, project = self.draft, self.draft.project
        core = [use for use in project.uses if use.is_core]
        tasks = [task for use in core for task in use.tasks if rules.is_known_task(task)] if self._library else []
        signs = {sign for use in core for sign in use.signs}
        locked = [
            f"{line.name}{line.requirement.specifier}"
            for line in draft.lines
            if line.role is Role.LOCKED and self._meets(line) and line.name not in TORCH_FAMILY
        ]
        imports = list(dict.fromkeys(self._core_imports()))
        there = [
            module
            for module, name in draft.providers.items()
            if name in draft.wants and draft.wants[name].rank > Rank.MAYBE
        ]
        return replace(
            spec,
            root=self._root(),
            constraints=tuple(dict.fromkeys([*spec.constraints, *locked])),
            indexes=tuple((option, redaction.without_credentials(value)) for option, value in indexes.used(project)),
            editables=tuple(self._editables()),
            bridges=tuple(self._bridges),
            renumbered=tuple(self._renumbered.items()),
            notices=tuple(self._notices()),
            imports=tuple(imports),
            tasks=tuple(dict.fromkeys(tasks)),
            other_imports=tuple(module for module in there if module not in imports),
            other_tasks=tuple(task for task in draft.tasks if task not in tasks and self._library)[:_MOST_OTHER_TASKS],
            library=self._library,
            step_values=5
            if code.FIVE_VALUES in signs
            else 4
            if code.FOUR_VALUES in signs and self._library == "gym"
            else 0,
            obstacles=tuple(
                (name, draft.reasons[name]) for name, want in draft.left_out.items() if want.rank is Rank.CORE
            ),
            start=(project.name(Path(project.start[0])), *project.start[1:]) if project.start else (),
        )

    def _root(self) -> str:
        project = self.draft.project
        prefix = self.prefix or project.folder / ".venv"
        return Path(
            os.path.relpath(project.root, prefix) if prefix.is_relative_to(project.root) else project.root
        ).as_posix()

    def _core_imports(self) -> Iterator[str]:
        draft = self.draft
        if not draft.project.script:
            yield from (
                module
                for module, name in registry.providers().items()
                if name in draft.wants and module == name.replace("-", "_")
            )
        for one in (one for use in draft.project.uses if use.is_core for one in use.imports if one.need is Need.ALWAYS):
            top = one.module.partition(".")[0]
            if draft.providers.get(top) in draft.wants or top in draft.unresolved:
                yield from (one.module, *(f"{one.module}:{name}" for name in one.names))

    def _editables(self) -> Iterator[Editable]:
        project = self.draft.project
        for number, folder in enumerate(project.search_path):
            package = project.declarations.packages.get(folder)
            has_name = package and re.fullmatch(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", package.name, re.ASCII)
            source = (
                folder / "src"
                if package and (folder / "src").is_dir() and not (folder / "src" / "__init__.py").exists()
                else folder
            )
            if package and has_name:
                yield Editable(canonicalize_name(package.name), package.version, project.name(source), package.commands)
            else:
                yield Editable(f"rlsetup-path-{number}", "0", project.name(source))

    def _meets(self, line: Line) -> bool:
        name = line.name
        if name == "python":
            return wishes.allows_python(line.requirement.specifier, self.draft.machine.python)
        if name not in self.versions or name in self.draft.renamed or (line.requirement.url and name in TORCH_FAMILY):
            return False
        if self.versions[name][0].isdigit():
            return needs.allows(line.requirement, self.versions[name])
        return not any(wish.is_declared for wish in self.choice[name].lost) if name in self.choice else True

    def _of_the_declared(self) -> Iterator[Substitution]:
        draft, seen = self.draft, set()
        own = {canonicalize_name(one.name) for one in draft.project.declarations.packages.values()}
        for line in sorted(draft.lines, key=lambda line: line.role.value):
            name = draft.renamed.get(line.name, line.name)
            name = next((rival for rival in (name, *needs.rivals(name)) if rival in self.versions), name)
            is_required = line.role in (Role.REQUIRED, Role.CONDA)
            counts = is_required or (
                name not in seen and name in ("python", *(draft.wants if line.role is Role.OPTIONAL else self.versions))
            )
            seen.update([name] if line.requirement.specifier else [])
            if counts and name not in own and not self._meets(line):
                simulates = rules.histories().get(name, rules.History()).simulates and name in self.versions
                yield Substitution(line.written, self._used(name), self._why(line, name), simulates)

    def _used(self, name: str) -> str | None:
        version = self.draft.machine.python if name == "python" else self.versions.get(name)
        return version and name + (f"=={version}" if version[0].isdigit() else version.strip("*"))

    def _why(self, line: Line, name: str) -> str:
        draft, machine = self.draft, self.draft.machine
        lost = self.choice[name].lost if name in self.choice else {}
        rival = next((rival for wish, rival in lost.items() if wish.is_declared and rival), None)
        if line.name in draft.reasons and not (
            name in TORCH_FAMILY and name in self.versions and line.requirement.specifier and line.name != name
        ):
            return draft.reasons[line.name]
        if rival:
            return (
                _("{file} pins it otherwise.").format(file=rival.file)
                if rival.is_declared
                else _("This is because {cause}.").format(cause=rival.reason)
            )
        if name == "python":
            return _("This is the nearest Python that rlsetup, the GPU and the packages can use.")
        if name in TORCH_FAMILY[1:]:
            return _("It must be in step with torch.")
        if name == "torch":
            where = f"{machine.gpus[0].name}, " if machine.gpus else ""
            return _("This is the nearest build that runs here ({computer}).").format(
                computer=f"{where}Python {machine.python}"
            )
        if name != line.name:
            return _("The two share a folder, so only one is installed.")
        return _("That release has no wheel for Python {python} here; this is the nearest that fits.").format(
            python=machine.python
        )

    def _notices(self) -> Iterator[tuple[str, str]]:
        """Where a bridge is the cause, it speaks for itself."""
        for one in self._of_the_declared():
            name = re.split("[<>=!]", one.used or "")[0]
            if one.changes_results and not one.wanted.startswith("atari"):
                yield name.replace("-", "_"), f"{one.used} stands in for {one.wanted}, so results can differ."

    def _of_the_bridges(self) -> Iterator[Substitution]:
        for name in self._bridges:
            bridge = BRIDGES[name]
            tasks = [
                one.what
                for rule, triggers in self.draft.applying(self._releases)
                if rule.bridge == name and rule.tasks
                for one in triggers
            ]
            wanted = f"{bridge.wanted} ({_listed(list(dict.fromkeys(tasks)))})" if tasks else bridge.wanted
            pairs = (
                self._renumbered.items() if name == "renumbered" else [(wanted, self._used(bridge.used) or bridge.used)]
            )
            yield from (Substitution(old, new, _(bridge.reason), bridge.changes_results) for old, new in pairs)

    def _unresolved(self) -> Iterator[Unresolved]:
        draft, project = self.draft, self.draft.project
        yield from project.declarations.unread
        for name, want in draft.left_out.items():
            if want.rank > Rank.MAYBE:
                yield Unresolved(
                    name, _("{file} needs it. {reason}").format(file=want.file, reason=draft.reasons[name])
                )
        unknown = _("{file} imports it, and no package is known to provide it. If one does, name it with --with.")
        for module, file in draft.unresolved.items():
            if canonicalize_name(module) not in self.versions:
                yield Unresolved(module, unknown.format(file=file))
        for rule, triggers in draft.applying(self._releases):
            if rule.impossible:
                yield Unresolved(_listed(list(dict.fromkeys(one.what for one in triggers))), _(rule.impossible))
            if rule.needs_gpu and not draft.machine.gpus:
                reason = _("{file} insists on an NVIDIA GPU, and this computer has none.")
                yield Unresolved("CUDA", reason.format(file=project.name(triggers[0].use.file)))
        for folder, package in project.declarations.packages.items():
            if package.is_compiled:
                reason = _("Its extension needs a compiler, so it is left unbuilt. With one: pip install -e {folder}")
                yield Unresolved(package.name, reason.format(folder=folder))

    def _reasons(self) -> Iterator[str]:
        draft, project = self.draft, self.draft.project
        if project.script:
            sentence = _(
                "Scripts read: {read} of {all}. The plan serves {script} first, whose code dates from about {month}."
            )
            read, everything = project.scripts_read
            yield sentence.format(read=read, all=everything, script=project.name(project.script), month=draft.month)
        yield from indexes.described(project)
        for name in draft.wants:
            kept = self.choice[name].kept if name in self.choice else []
            causes = [wish for wish in kept if wish.file and not wish.is_declared and "<" in str(wish.specifier)]
            if causes and not any(wish.is_declared for wish in kept):
                cause = min(causes, key=lambda wish: wishes.anchor(wish.specifier))
                yield f"{name}{cause.specifier}: {cause.reason}"
        if folders := [one.folder for one in self._editables()]:
            yield _(
                "The project's own packages are imported from where they are, and no setup script is run: {folders}"
            ).format(folders=", ".join(folders))

    def _warnings(self) -> Iterator[str]:
        draft, project = self.draft, self.draft.project
        lost = [wish for name in draft.wants if name in self.choice for wish in self.choice[name].lost]
        lost += [
            wish for wish in draft.wishes["python"] if not wishes.allows_python(wish.specifier, draft.machine.python)
        ]
        for wish in lost:
            if wish.strength in (Strength.SOME_CODE, Strength.CODE, Strength.RULE) and not any(
                wish.reason.endswith(task) for task in self._renumbered
            ):
                sentence = _("{requirement} can't be met beside the rest, although {cause}.")
                yield sentence.format(requirement=f"{wish.name}{wish.specifier}", cause=wish.reason)
        apart = [
            wish.file
            for wish in lost
            if wish.strength is Strength.SOME_CODE and not any(wish.reason.endswith(task) for task in self._renumbered)
        ]
        apart += [
            *map(project.name, project.subprojects),
            *(file for name, file in draft.of_extras.items() if name not in self.versions),
        ]
        if apart:
            sentence = _("These need more than this environment holds, so give each to --project on its own: {names}")
            yield sentence.format(names=_listed(list(dict.fromkeys(apart))))


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (f" (+{len(names) - _SHOWN})" if len(names) > _SHOWN else "")
