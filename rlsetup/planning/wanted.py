"""From `--with` and `--without` to a spec, and from a spec to requirements and limits."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from rlsetup.components import registry
from rlsetup.environment import needs, platforms
from rlsetup.model.machine import Machine
from rlsetup.model.plan import InstallOptions, Limit
from rlsetup.model.spec import ESSENTIAL_COMPONENTS, EnvironmentSpec
from rlsetup.system import redaction
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _


def spec_for(options: InstallOptions, stored: EnvironmentSpec | None, machine: Machine) -> EnvironmentSpec:
    """What earlier installs asked for stays wanted. A repair asks for nothing of its own."""
    spec = stored or (EnvironmentSpec(components=()) if options.repair else EnvironmentSpec())
    components = dict.fromkeys(spec.components)
    requirements = {needs.project(Requirement(line)): line for line in spec.requirements}
    for word in options.adding:
        if (name := canonicalize_name(word.strip())) in registry.COMPONENTS and not (
            spec.project and name in registry.PLANNED
        ):
            components[name] = None
        elif platforms.applies((requirement := _parsed(word)).marker, machine):
            requirements[needs.project(requirement)] = str(requirement)
    for name in map(canonicalize_name, options.dropping):
        if name in ESSENTIAL_COMPONENTS or not (name in registry.COMPONENTS or name in requirements):
            hint = _("It takes torchrl, an add-on, or a package that --with has added.")
            raise BadInput(_("--without can't leave out {name}.").format(name=name), hint)
        components.pop(name, None)
        requirements.pop(name, None)
    return replace(spec, components=tuple(components), requirements=tuple(requirements.values()))


def asked_for(options: InstallOptions) -> list[Requirement]:
    """What `--with` names for a project, where the planned components are requirements like any other."""
    add_ons = registry.COMPONENTS.keys() - {*registry.PLANNED}
    return [_parsed(word) for word in options.adding if canonicalize_name(word.strip()) not in add_ons]


def requirements_of(spec: EnvironmentSpec) -> list[Requirement]:
    """The add-ons' and the user's."""
    add_ons = (component for component in registry.named(spec.components) if component in registry.ADD_ONS)
    return list(
        map(Requirement, dict.fromkeys([*(line for one in add_ons for line in one.requirements), *spec.requirements]))
    )


def limits_of(spec: EnvironmentSpec, installed: Collection[str]) -> Iterator[Limit]:
    """A component's hold whoever installed it."""
    for component in registry.COMPONENTS.values():
        if component.name in spec.components or component.main_package in installed:
            yield from (
                Limit(needs.project(one), one.specifier, component.name) for one in map(Requirement, component.limits)
            )
    yield from (
        Limit(needs.project(one), one.specifier, "--with")
        for one in map(Requirement, spec.requirements)
        if one.specifier
    )


def check_python(spec: EnvironmentSpec, machine: Machine) -> None:
    for component in registry.named(spec.components):
        if not SpecifierSet(component.pythons).contains(machine.python):
            message = _("The add-on {name} has wheels for Python {pythons} only, and this is {python}.")
            raise Problem(
                message.format(name=component.name, pythons=component.pythons, python=machine.python),
                _("For a new environment, rlsetup finds or fetches a Python that suits:"),
                id="no-matching-distribution",
                commands=[["rlsetup", "install", "--env", "rl", "--with", component.name]],
            )


def _parsed(word: str) -> Requirement:
    shown = redaction.without_credentials(word)[:200]
    try:
        requirement = Requirement(word)
    except InvalidRequirement:
        hint = _("The add-ons are: {names}").format(names=", ".join(one.name for one in registry.ADD_ONS))
        raise BadInput(
            _("--with takes an add-on, or a requirement such as wandb>=0.17, not '{text}'.").format(text=shown), hint
        ) from None
    if requirement.url:
        hint = _("Give --with the name alone, and put this line into a file that PIP_CONSTRAINT names.")
        raise BadInput(_("--with takes no address: {text}").format(text=shown), hint)
    return requirement
