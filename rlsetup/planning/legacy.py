"""The legacy profile: the stack of early 2023, which many tutorials still use."""

from __future__ import annotations

from collections.abc import Mapping

from rlsetup.model.versions import major_minor, parse

BUILDS = {"1.13.1": "cu116", "2.0.0": "cu118"}
"""Its releases of torch, best first, each with the variant that tutorials use."""
VERSIONS = {"torchrl": "0.0.5", "gym": "0.26.2", "mujoco": "2.2.2", "glfw": "1.12.0"}
# gym 0.26 uses names that NumPy has since removed.
# torch's cpp_extension imports `pkg_resources.packaging`, which went before pkg_resources itself did.
REQUIREMENTS = ("numpy<1.24", "setuptools<70")
_LAST_PYTHON = (3, 10)


def is_installed(installed: Mapping[str, str], python: str) -> bool:
    if "torchrl" in installed:
        return major_minor(installed["torchrl"]) == major_minor(VERSIONS["torchrl"])
    old_gym = "gym" in installed and "gymnasium" not in installed
    return old_gym and str(parse(installed.get("torch", ""))) in BUILDS and major_minor(python) <= _LAST_PYTHON
