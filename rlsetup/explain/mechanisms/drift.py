"""A name that the installed release has lost, or has yet to get."""

from __future__ import annotations

import re
from dataclasses import replace

from rlsetup.components import imports, names, registry
from rlsetup.components.names import Lifetime
from rlsetup.explain import fitting
from rlsetup.explain.clues import Clues
from rlsetup.explain.mechanisms.base import Answer, Mechanism
from rlsetup.explain.model import settled
from rlsetup.explain.surroundings import Surroundings
from rlsetup.model.findings import Finding
from rlsetup.model.plan import TIED_TO_TORCH
from rlsetup.model.remedies import Require
from rlsetup.projects.scripts import STANDARD
from rlsetup.system.language import _

# The first that a name starts with.
_KINDS = {
    "numpy.": "numpy-alias",
    "mujoco.": "mujoco-api-changed",
    "torchrl.": "torchrl-renamed-api",
    "gym.wrappers.": "wrapper-attribute",
    "gymnasium.wrappers.": "wrapper-attribute",
}
_KINDS_BY_CALLER = {("gym", "numpy"): "gym-numpy2", ("torchrl", "tensordict"): "tensordict-mismatch"}
SOUNDS_LIKE_RL = re.compile(r"gym|(?<!u)rl$|isaac|^omni$")
_OF_KEYWORDS = ("gymnasium", "gym", "stable_baselines3", "torchrl", "tianshou", "torch", "moviepy", "tensordict")


def _no_name(found: re.Match[str], clues: Clues) -> Answer | None:
    name = found["name"]
    owner = found.groupdict().get("owner")
    if owner is None and (statement := clues.in_traceback(rf"from([\w.]{{1,100}}?)import[\w,(]{{0,200}}{name}")):
        owner = statement[1]
    owner = re.sub(r"^np$", "numpy", re.sub(r"^(?:mujoco\._structs\.)?Mj", "mujoco.Mj", owner or ""))
    return of_name(f"{owner}.{name}", clues) if owner else None


def _no_keyword(found: re.Match[str], clues: Clues) -> Answer | None:
    function = found["function"].removesuffix(".__init__")
    called = re.findall(r"([A-Z]\w+)\(", clues.failing_code) if function == "__init__" else []
    for module in dict.fromkeys((*clues.frames.libraries, *_OF_KEYWORDS)):
        library = names.library(module)
        # Function names such as `make` are anyone's.
        is_likely = function[0].isupper() or clues.in_traceback(rf"\b{module}[./]")
        for name in (function, *called) if library and is_likely and not clues.around.lacks(library.package) else ():
            lifetime = library and library.lifetime(f"{name}({found['name']}=)")
            if lifetime and (finding := of_lifetime(lifetime, clues.frames.caller_of(module), clues.around)):
                return Answer(finding)
    return None


def of_name(name: str, clues: Clues) -> Answer | None:
    module = name.partition(".")[0]
    library, caller = names.library(module), clues.frames.caller_of(module)
    is_known = module in registry.providers() and module not in (*imports.EVERYDAY, "PIL")
    # A listing of packages may name this stack, although the error has nothing to do with it.
    if not (is_known or SOUNDS_LIKE_RL.search(module) or (clues.is_about("RL") and caller not in imports.EVERYDAY)):
        return None
    lifetime = library and library.lifetime(name)
    if lifetime and (finding := of_lifetime(lifetime, caller, clues.around)):
        return Answer(finding)
    if lifetime:
        return None if clues.around.ran_here else Answer(of_another_python(lifetime.library.package, clues.around))
    if library and not caller and clues.in_message("Didyoumean"):  # No release has had it.
        return None
    is_installed = module in clues.frames.libraries or clues.in_traceback(f"packages/{module}[/.]")
    if module in STANDARD or not (is_installed or module in registry.providers() or SOUNDS_LIKE_RL.search(module)):
        return None
    return Answer(_outline(name, clues.around.package_of(module), caller, clues.around), weak=True)


def of_another_python(package: str, around: Surroundings) -> Finding:
    summary = _("This environment has {package}, so the program ran with another Python.")
    fix = _("Start it with `rlsetup run`, or select this environment in your editor.")
    return settled("torch-missing", summary.format(package=around.label(package)), fix)


def of_lifetime(lifetime: Lifetime, caller: str, around: Surroundings) -> Finding | None:
    """None if the environment's release has the name. A version in a log may be another environment's."""
    package = lifetime.library.package
    version = around.version(package)
    if version and lifetime.is_in(version):
        if around.target:
            return None
        version = None
    if removal := lifetime.removal(version):
        summary = _("`{name}` was removed in {package} {first_without}; {last} is the last release that has it.")
        summary = summary.format(name=lifetime.name, package=package, first_without=removal[1], last=removal[0])
        limit = f"{package}<{removal[1]}"
    else:
        summary = _("`{name}` came with {package} {first}, so the installed release is older than the code.")
        summary, limit = (
            summary.format(name=lifetime.name, package=package, first=lifetime.since),
            f"{package}>={lifetime.since}",
        )
    if version:
        summary += " " + _("Installed is {package}.").format(package=around.label(package))
    finding = settled(_kind(lifetime.name, package, caller, is_gone=bool(removal)), summary, "")
    return _for_a_library(finding, limit, caller, around) if caller else _for_the_user(finding, limit, lifetime, around)


def _kind(name: str, package: str, caller: str, *, is_gone: bool) -> str:
    name = f"{package}." if name.endswith("=)") else name
    kind = next((id for start, id in _KINDS.items() if name.startswith(start)), None)
    general = "dependency-too-new" if caller else "api-changed"
    if not is_gone and package in ("numpy", "gym", "gymnasium"):
        return general
    return _KINDS_BY_CALLER.get((caller, package)) or kind or general


def _for_the_user(finding: Finding, limit: str, lifetime: Lifetime, around: Surroundings) -> Finding:
    fix = _("Install {requirement}, or change the code as the release notes say.").format(requirement=limit)
    if lifetime.successor and "<" in limit:
        old, new = lifetime.successor
        renamed = _("`{old}` was renamed to `{new}`.").format(old=old, new=new)
        fix = _("Write `{new}`. To leave the code as it is, install {requirement}.").format(new=new, requirement=limit)
        finding = replace(
            finding,
            summary=f"{finding.summary} {renamed}",
            rewrite=(rf"\b{re.escape(old)}(?!\w)" if "=" not in old else rf"\b{old}", new),
        )
    if lifetime.library.package in TIED_TO_TORCH:
        together = _("Its release must fit torch's build, so let `rlsetup install --project .` choose them together.")
        return replace(finding, fix=f"{fix} {together}")
    return replace(finding, fix=fix, remedy=Require(fitting.completed([limit], around)))


def _for_a_library(finding: Finding, limit: str, caller: str, around: Surroundings) -> Finding:
    package = around.package_of(caller)
    summary = f"{finding.summary} " + _("{package} uses it.").format(package=around.label(package))
    fix = _("Install {requirement}, or a release of {package} that is made for the installed one.")
    if package == "gym" and limit.startswith("numpy"):
        fix = _("gym gets no more releases. Install {requirement}, or write `import gymnasium as gym`.")
    finding = replace(finding, summary=summary, fix=fix.format(requirement=limit, package=package))
    return replace(finding, remedy=either(limit, package, around))


def either(limit: str, caller: str, around: Surroundings) -> Require | None:
    """Bring the library within the limit, or else its caller up to it. torch and its partners move only together."""
    version = around.version(caller)
    newer = [f"{caller}>{version}"] if version and "<" in limit else []
    remedy = None
    for line in reversed([limit, *newer]):
        if re.split("[<>=!]", line)[0] not in TIED_TO_TORCH:
            remedy = Require(fitting.completed([line], around), otherwise=remedy)
    return remedy


def _outline(name: str, package: str, caller: str, around: Surroundings) -> Finding:
    summary = _("{package} has no `{name}`.").format(package=around.label(package), name=name)
    if caller:
        words = _("{caller} uses it, so the two are of releases that don't go together.")
        fix = _("Install releases of {caller} and {package} from the same time: upgrade the older, or pin the newer.")
    else:
        words = _("The code may be written for another release of it, or look for the name in the wrong module.")
        fix = _(
            "Install the release that the project names, which `rlsetup install --project .` does, or port the code."
        )
    both = {"caller": around.label(around.package_of(caller)), "package": package}
    return settled(_kind(name, package, caller, is_gone=False), f"{summary} {words.format(**both)}", fix.format(**both))


NO_NAME = Mechanism(
    [
        r"cannotimportname'(?P<name>\w{1,80})'(?!frompartially)(?:from'(?P<owner>[\w.]{1,200})')?",
        r"(?<!initialized)module'(?P<owner>[\w.]{1,200})'hasnoattribute'(?P<name>\w{1,80})'",
        r"'(?P<owner>(?:mujoco\._structs\.)?Mj\w{1,20})'objecthasnoattribute'(?P<name>\w{1,80})'",
        r"'(?P<owner>np)\.(?P<name>\w{1,80})'wasremoved",
    ],
    _no_name,
)
NO_KEYWORD = Mechanism(
    [r"TypeError:(?P<function>[\w.]{1,100})\(\)gotanunexpectedkeywordargument'(?P<name>\w{1,80})'"], _no_keyword
)
