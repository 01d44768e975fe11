"""The package sources that a project's files name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rlsetup.indexes import urls, uv
from rlsetup.projects.model import Project
from rlsetup.system.language import _

_OF_TORCH = re.compile(r"pytorch\.org/whl|/pytorch(-wheels|/whl)")
_MIRROR = re.compile(r"(pypi|mirrors?)\.([\w.]+\.edu\.cn|douban(io)?\.com|aliyun\.com|(cloud\.)?tencent\.com)")


def used(project: Project) -> list[tuple[str, str]]:
    """The author's mirror has what the user's own has, and torch's index depends on this computer."""
    return [(option, url) for option, url in project.declarations.indexes if not _is_public(url)]


def _is_public(url: str) -> bool:
    server = urls.server(url) if urls.is_web_address(url) else ""
    return bool(
        server and (_OF_TORCH.search(url) or _MIRROR.fullmatch(server) or server == urls.server(uv.default_index()))
    )


def described(project: Project) -> Iterator[str]:
    for option, value in project.declarations.indexes:
        if (option, value) in used(project):
            sentence = _("The project names a package source, which is used: {option}")
        else:
            sentence = _("The project names a public package source, for which your own settings stand in: {option}")
        yield sentence.format(option=f"--{option} {value}".removesuffix(" true"))
