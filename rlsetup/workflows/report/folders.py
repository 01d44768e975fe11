"""Keep of a folder's name only what can explain a fault: its length, spaces, non-ASCII characters and OneDrive."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

# Names that the system, Python or a tool has chosen.
_STANDARD = re.compile(
    r"\.{0,2}|~|<[^<>]+>|[a-z]:?|rl|\.?(?:v?envs?|conda|local|cache|config|tools|pyenv|virtualenvs|rlsetup)|base|versions"
    r"|(?:ana|mini)conda\d?|miniforge\d?|(?:micro)?mamba(?:forge)?|condabin|pkgs|uv|pip|pipx|pypoetry|wheels"
    r"|python[\d.]*t?|cpython-[\w.+-]+|PythonSoftwareFoundation\.[\w.]+|(?:site|dist)-packages|lib-dynload|__pycache__"
    r"|usr|s?bin|lib(?:32|64|s)?|include|opt|etc|var|te?mp|mnt|dev|proc|share|home|root|wsl|dri|\w+-linux-gnu"
    r"|Windows|System32|SysWOW64|WinSxS|DriverStore|FileRepository|drivers|Program Files(?: \(x86\))?|ProgramData|Users"
    r"|AppData|Roaming|Programs|Microsoft|WindowsApps|Packages|LocalCache|Desktop|Documents|Downloads|OneDrive"
    r"|Scripts|DLLs|Library|mingw-w64|x64|NVIDIA (?:Corporation|GPU Computing Toolkit)|NVSMI|nvidia|cudnn"
    r"|cuda(?:-[\d.]+)?|v?\d{1,2}(?:\.\d+)+|torch(?:rl|vision|audio)?|tensordict"
    r"|\.?mujoco\d*|gym(?:nasium)?|numpy|glfw|checks|tests?",
    re.IGNORECASE,
)
_PACKAGES = ("site-packages", "dist-packages")
_EXTENSION = r"\.(?:py[cdw]?|dll|exe|so(?:\.\d+)*|dylib|pth|cfg|ini|toml|json|txt|md|log|xml|whl|bat|ps1|zip)\b"
_FILE = re.compile(rf"\S+?{_EXTENSION}(?![\w.-]*\w)", re.IGNORECASE)
_SEPARATOR = re.compile(r"([\\/]+)")
_NAME = r"[^\\/\n:;\"|*?<>]"
_PATH = re.compile(
    # A drive, what stands for a home or a server, a root, or the first name of a relative path.
    r"(?P<start>(?<![a-z0-9])[a-z]:(?=[\\/])|~(?=[\\/])|(?<=\\)<host>(?=\\)|(?<=file://)|(?<![a-z0-9_/>.*-])(?=/[^\s/])"
    rf"|(?<![\w/\\:>.-])(?:\.\.?(?=/)|[\w.%$-]+(?=\\[\w.]|(?:/[\w.-]+)+{_EXTENSION})))"
    rf"(?P<folders>(?:[\\/]+{_NAME}*(?<! )(?=[\\/]))*[\\/]+)(?P<rest>(?:(?! [a-z]:[\\/]){_NAME})*)",
    re.IGNORECASE,
)
_WORD_END = re.compile(r"(?<=\S)(?=[\s.,')`，。；）]|$)")
_CLAUSE_END = re.compile(r"['`](?!\w)|[.,)](?:\s|$)|[，。；）]|\s*$")


def describe(name: str) -> str:
    traits = {"non-ASCII": not name.isascii(), "spaces": " " in name}
    return "<" + ", ".join([f"{len(name)} chars", *(trait for trait, holds in traits.items() if holds)]) + ">"


def private_names(paths: Iterable[str]) -> set[str]:
    names = (name for path in paths for name in _SEPARATOR.split(path)[::2])
    return {name for name in names if not (_STANDARD.fullmatch(name) or _FILE.fullmatch(name))}


def mask_paths(text: str, home: str) -> str:
    """Text with the private folders of every path described. `home` is what `~` stands for."""

    def masked(path: re.Match[str]) -> str:
        folder = re.sub("^~", lambda _tilde: home, path["start"]) + path["folders"]
        last = _last_name(folder, path["rest"])
        parts = _SEPARATOR.split(path["start"] + path["folders"] + last)
        for place in range(0, len(parts) - bool(_FILE.fullmatch(last)), 2):
            if parts[place] in _PACKAGES:  # What lies below was named by a package.
                break
            parts[place] = mask(parts[place])
        return "".join(parts) + path["rest"][len(last) :]

    return _PATH.sub(masked, text)


def mask(name: str) -> str:
    if _STANDARD.fullmatch(name):
        return name
    return "OneDrive" if name.startswith("OneDrive - ") else describe(name)


def _last_name(folder: str, rest: str) -> str:
    """A name may hold spaces, so where the sentence goes on is asked of the disk. In doubt, more is hidden."""
    beginnings = [rest[: end.start()] for end in _WORD_END.finditer(rest[:255])]
    # Windows would also find a name with a full stop after it.
    there = (name for name in reversed(beginnings) if not name.endswith(".") and os.path.lexists(folder + name))
    file = _FILE.match(rest)
    return next(there, file[0] if file else _CLAUSE_END.split(rest)[0])
