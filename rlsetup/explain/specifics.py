"""Make a match specific, with the names and numbers in the log."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from rlsetup.explain import builds
from rlsetup.explain.clues import Clues
from rlsetup.explain.model import Match
from rlsetup.known_issues import renames
from rlsetup.system.language import N_, _

_DLL = (
    (r"Errorloading\"[^\"]{0,400}?(?P<name>[\w.+-]{1,80}\.dll)\"", N_("Windows was loading {name}.")),
    (r"Couldnotfindmodule'[^']{0,400}?(?P<name>[\w.+-]{1,80}\.dll)'", N_("Windows was loading {name}.")),
    (r"whileimporting(?P<name>\w{1,80}):", N_("Windows was loading the extension module {name}.")),
)
# For each kind: patterns for text without white space, and what the first one to match tells.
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
_PACKAGE_OF_MODULE = {
    "pytorch": "torch",
    "cv2": "opencv-python",
    "OpenGL": "pyopengl",
    "PIL": "pillow",
    "yaml": "pyyaml",
    "hydra": "hydra-core",
    "tree": "dm-tree",
    "absl": "absl-py",
    "mujoco_viewer": "mujoco-python-viewer",
    "pybullet_envs": "pybullet",
}


def add(match: Match, clues: Clues) -> Match:
    for pattern, sentence in _FACTS.get(match.issue.id, ()):
        if found := clues.in_message(pattern) or clues.in_log(pattern):
            match = replace(match, details=(_(sentence).format(**found.groupdict()), *match.details))
            break
    tailor = _TAILORS.get(match.issue.id)
    return tailor(match, clues) if tailor else match


def renamed(old: str, new: renames.NewName) -> str:
    if new.old_gone_in:
        sentence = _("`{old}` was renamed to `{new}`, and is gone from release {release} on.")
    else:
        sentence = _("`{old}` was replaced by `{new}`.")
    return sentence.format(old=old, new=new.name, release=new.old_gone_in)


def _missing_module(match: Match, clues: Clues) -> Match:
    found = clues.in_message(r"Nomodulenamed'(\w{1,80})'")
    if found is None:
        return match
    package = _PACKAGE_OF_MODULE.get(found[1], found[1].replace("_", "-"))
    detail = _("This Python has no {module}.").format(module=found[1])
    # A plain `pip install torch` is what gives Windows users the CPU build.
    command = ("rlsetup", "install") if package.startswith("torch") else ("python", "-m", "pip", "install", package)
    return replace(match, details=(detail, *match.details), commands=(command,))


def _renamed_name(match: Match, clues: Clues) -> Match:
    found = clues.in_message(r"(?:importname|attribute|argument)'(\w{1,80})'", r"'(\w{1,80})'hasbeenremoved")
    name = found[1] if found else ""
    known = {**renames.TORCHRL, **renames.TORCHRL_KEYWORDS, **renames.GYMNASIUM_WRAPPERS}
    if name in known:
        return replace(match, details=(renamed(name, known[name]), *match.details))
    if old := next((old for old, new in known.items() if new.name == name), None):
        detail = _("The installed release is older than the code: it still calls `{new}` `{old}`.")
        return replace(match, details=(detail.format(new=name, old=old), *match.details))
    return match


_TAILORS: dict[str, Callable[[Match, Clues], Match]] = {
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
