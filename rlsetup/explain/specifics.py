"""Make a match specific, with the names and numbers in the log."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from rlsetup.components import registry
from rlsetup.explain import builds
from rlsetup.explain.clues import Clues
from rlsetup.explain.model import adding
from rlsetup.known_issues import renames
from rlsetup.model.findings import Finding
from rlsetup.system.language import N_, _

_DLL = (
    (r"Errorloading\"[^\"]{0,400}?(?P<name>[\w.+-]{1,80}\.dll)\"", N_("Windows was loading {name}.")),
    (r"Couldnotfindmodule'[^']{0,400}?(?P<name>[\w.+-]{1,80}\.dll)'", N_("Windows was loading {name}.")),
    (r"whileimporting(?P<name>\w{1,80}):", N_("Windows was loading the extension module {name}.")),
)
# For each issue: patterns for text without white space, and what the first one to match tells.
_FACTS: dict[str, tuple[tuple[str, str], ...]] = {
    **dict.fromkeys(
        ("dll-missing", "dll-init-failed", "dll-wrong-version", "dll-wrong-arch", "dll-blocked"),
        _DLL,
    ),
    "module-shadowed": (
        (
            r"(?:module|;|from)'(?P<name>\w{1,80})'(?:from|has|is|\()",
            N_("Look for your own {name}.py, or a folder named {name}."),
        ),
    ),
    "no-matching-distribution": (
        (
            r"\+(?P<name>cu\d{3})\(fromversions",
            N_("The pinned {name} build exists only in that folder of PyTorch's index."),
        ),
    ),
    "numpy-abi": ((r"runinNumPy(?P<name>2\.\d\d?\.\d)", N_("The installed NumPy is {name}.")),),
    "mujoco-gl-invalid": ((r"MUJOCO_GL:(?P<name>egl|osmesa|glx|cgl|wgl)", N_("It is set to {name}.")),),
    "wrapper-attribute": ((r"objecthasnoattribute'(?P<name>\w{1,80})'", N_("Here, that is `env.unwrapped.{name}`.")),),
    "loss-broadcast": (
        (
            r"targetsize\(torch\.Size\((?P<target>\[[\d,]*\])\)\)"
            r"thatisdifferenttotheinputsize\(torch\.Size\((?P<input>\[[\d,]*\])",
            N_("The target has shape {target} and the prediction {input}."),
        ),
    ),
    "shape-mismatch": (
        (
            r"multiplied\(\d+x(?P<given>\d+)and(?P<wanted>\d+)x",
            N_("The input has {given} features, and the layer was built for {wanted}."),
        ),
    ),
    "env-not-found": (
        (r"(?:Pleaseuse|Didyoumean:)`(?P<name>[\w/.-]{1,80})`", N_("Gymnasium suggests {name}.")),
        (r"Namespace(?P<name>\w{1,80}?)notfound", N_("Nothing has registered the namespace {name}.")),
    ),
    "mujoco-api-changed": ((r"hasnoattribute'(?P<name>\w{1,80})'", N_("The installed mujoco has no `{name}`.")),),
    "vc-runtime-old": ((r"(?i)(?P<name>(?:vcruntime|msvcp)140\w{0,12}\.dll)", N_("The message names {name}.")),),
    "weights-only-load": ((r"GLOBAL(?P<name>[\w.]{1,120}?)wasnot", N_("This file holds {name}.")),),
}


def add(match: Finding, clues: Clues) -> Finding:
    for pattern, sentence in _FACTS.get(match.id, ()):
        if found := clues.in_message(pattern) or clues.in_log(pattern):
            match = adding(match, _(sentence).format(**found.groupdict()))
            break
    tailor = _TAILORS.get(match.id)
    return tailor(match, clues) if tailor else match


def renamed(old: str, new: renames.NewName) -> str:
    if new.old_gone_in:
        sentence = _("`{old}` was renamed to `{new}`, and is gone from release {release} on.")
    else:
        sentence = _("`{old}` was replaced by `{new}`.")
    return sentence.format(old=old, new=new.name, release=new.old_gone_in)


def _missing_module(match: Finding, clues: Clues) -> Finding:
    found = clues.in_message(r"Nomodulenamed'(\w{1,80})'")
    if found is None:
        return match
    match = adding(match, _("This Python has no {module}.").format(module=found[1]))
    package = registry.providers().get("torch" if found[1] == "pytorch" else found[1])
    if package is None:
        return match
    command: tuple[str, ...] = ("python", "-m", "pip", "install", package)
    if (owner := registry.OWNERS.get(package)) and owner in registry.ADD_ONS:
        command = ("rlsetup", "install", "--with", owner.name)
    elif package.startswith("torch"):  # A plain `pip install torch` is what gives Windows users the CPU build.
        command = ("rlsetup", "install")
    return replace(match, commands=(command,))


def _renamed_name(match: Finding, clues: Clues) -> Finding:
    found = clues.in_message(r"(?:importname|attribute|argument)'(\w{1,80})'", r"'(\w{1,80})'hasbeenremoved")
    name = found[1] if found else ""
    known = {**renames.TORCHRL, **renames.TORCHRL_KEYWORDS, **renames.GYMNASIUM_WRAPPERS}
    if name in known:
        return adding(match, renamed(name, known[name]))
    if old := next((old for old, new in known.items() if new.name == name), None):
        detail = _("The installed release is older than the code: it still calls `{new}` `{old}`.")
        return adding(match, detail.format(new=name, old=old))
    return match


_TAILORS: dict[str, Callable[[Finding, Clues], Finding]] = {
    "torch-missing": _missing_module,
    "extra-missing": _missing_module,
    "dependency-missing": _missing_module,
    "torchrl-renamed-api": _renamed_name,
    "wrapper-attribute": _renamed_name,
    "no-kernel-image": builds.for_the_gpu,
    "torch-cpu-build": builds.for_the_gpu,
    "driver-too-old": builds.for_the_driver,
    "no-matching-distribution": builds.for_the_python,
}
