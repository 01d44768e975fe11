"""Write docs/findings.md from the catalogue of kinds: `python -m scripts.findings_page`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rlsetup.known_issues.catalogue import GROUPS
from rlsetup.known_issues.model import KnownIssue

PAGE = Path(__file__).parents[1] / "docs" / "findings.md"

_INTRODUCTION = """\
# Findings

Every kind of failure that `doctor`, `fix` and [`explain`](explain.md) can name, under the id that they print.
This page is generated from `rlsetup/kinds/` by `python -m scripts.findings_page`."""


def page() -> str:
    contents = (
        f"- **{group}:** " + ", ".join(f"[{kind.id}](#{kind.id})" for kind in kinds) for group, kinds in GROUPS.items()
    )
    parts = [_INTRODUCTION, "\n".join(contents)]
    for group, kinds in GROUPS.items():
        parts += [f"## {group}", *(part for kind in kinds for part in _entry(kind))]
    return "\n\n".join(parts) + "\n"


def _entry(kind: KnownIssue) -> Iterator[str]:
    yield f"### {kind.id}"
    yield f"**{kind.title}.** {kind.cause}"
    yield f"**Cure:** {kind.remedy}"
    if kind.avoid:
        yield f"**Avoid:** {kind.avoid}"
    if kind.example:
        yield f"```python\n# Before\n{kind.example.before}\n\n# After\n{kind.example.after}\n```"


if __name__ == "__main__":
    PAGE.write_bytes(page().encode())
