"""Which releases of torch are bad, and which torchvision and torchaudio go with each."""

from __future__ import annotations

from rlsetup.accelerators import torch_builds
from rlsetup.model.versions import major_minor, parse
from rlsetup.system.language import _

# From (the companion's version, torch's) on, one release serves every later torch. Source: the wheels' metadata.
_STABLE_ABI = {"torchvision": ("0.29.1", "2.14"), "torchaudio": ("2.11.0", "2.11")}

# Windows releases that need a library and don't bring it. Source: pytorch/pytorch#131662 and #125109. That of 2.3 comes
# with a package that it declares, and is missed only in a per-user install, so those releases may still be planned.
FORGOTTEN_LIBRARIES = {"libomp140.x86_64.dll": "2.4.0", "mkl_*.dll": None}


def companion_fits(name: str, version: str, torch: str) -> bool | None:
    """Whether this torchvision or torchaudio was built for this torch; None if the table can't tell."""
    if not (build := torch_builds.find("linux", parse(torch), "cpu")):
        return None
    first, first_torch = _STABLE_ABI[name]
    if parse(version) >= parse(first) and major_minor(torch) >= major_minor(first_torch):
        return True if parse(version) <= parse(getattr(torch_builds.builds("linux")[-1], name)) else None
    if major_minor(torch) >= major_minor(first_torch) or build.listed:
        return parse(version) == parse(getattr(build, name))
    return None


def known_bad(os: str, torch: str) -> str | None:
    """Why this release must not be installed, if it mustn't."""
    lacking = next((name for name, release in FORGOTTEN_LIBRARIES.items() if release == str(parse(torch))), None)
    why = _("it needs {library}, which Microsoft's runtime doesn't include")
    return why.format(library=lacking) if lacking and os == "windows" else None
