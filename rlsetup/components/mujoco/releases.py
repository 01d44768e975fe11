"""The releases of MuJoCo, Gymnasium and glfw: which Pythons have them, and which go together."""

from rlsetup.model.versions import major_minor, parse, released_for

# For each Python, the newest release on either side of every limit: (version, first Python, last Python).
# Source: PyPI's file lists.
RELEASES = {
    "mujoco": (
        ("2.2.2", "3.7", "3.10"),
        ("2.3.7", "3.8", "3.11"),
        ("3.2.3", "3.8", "3.12"),
        ("3.3.7", "3.9", "3.13"),
        ("3.8.0", "3.10", "3.14"),
        ("3.17.0", "3.10", "3.15"),
        ("4.2.0", "3.11", "3.15"),
    ),
    "gymnasium": (("0.29.1", "3.8", "3.15"), ("1.1.1", "3.8", "3.15"), ("1.4.0", "3.10", "3.15")),
    "glfw": (("1.12.0", "3.7", "3.15"), ("2.11.1", "3.7", "3.15")),
}
OLDEST_MUJOCO = RELEASES["mujoco"][0][0]
FIRST_UNICODE_MUJOCO = "4.2.0"
"""Earlier Windows builds open files with the narrow `fopen`, so no path outside ASCII works."""
PARTS_OF_MUJOCO_4 = ("mujoco-core", "mujoco-studio", "mujoco-studio-wasm")
"""Packages of their own that share its folder. Left beside an earlier MuJoCo, they break the way back."""


def viewer_works(gymnasium: str, mujoco: str) -> bool:
    """Whether `render_mode="human"` survives. Source: Farama-Foundation/Gymnasium, issues 749 and 1677."""
    if major_minor(gymnasium) < (1, 0):
        return major_minor(mujoco) < (3, 0)
    return major_minor(gymnasium) >= (1, 4) or major_minor(mujoco) < (3, 11)


def mujoco_opens_any_path(mujoco: str) -> bool:
    return parse(mujoco) >= parse(FIRST_UNICODE_MUJOCO)


def mujocos_for(python: str) -> list[str]:
    return released_for(python, RELEASES["mujoco"])
