"""The package sources that a project's files name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rlsetup.projects.model import Project
from rlsetup.system.language import _

_OF_TORCH = re.compile(r"pytorch\.org/whl|/pytorch(-wheels|/whl)")
_OF_PYPI = re.compile(
    r"https?://((pypi|mirrors?)\.([\w.]+\.edu\.cn|douban(io)?\.com|aliyun\.com|[\w.]*tencent\.com))(/|$)"
)


def used(project: Project) -> list[tuple[str, str]]:
    """The author's mirror has what the user's own has, and torch's index depends on this computer."""
    return [
        entry for entry in project.declarations.indexes if not (_OF_TORCH.search(entry[1]) or _OF_PYPI.match(entry[1]))
    ]


def described(project: Project) -> Iterator[str]:
    for option, value in project.declarations.indexes:
        if (option, value) in used(project):
            sentence = _("The project names a package source, which is used: {option}")
        else:
            sentence = _("The project names a public package source, for which your own settings stand in: {option}")
        yield sentence.format(option=f"--{option} {value}".removesuffix(" true"))
