"""Write docs/findings.md from the catalogue of known issues: `python -m scripts.findings_page`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rlsetup.known_issues import catalogue
from rlsetup.known_issues.model import KnownIssue

PAGE = Path(__file__).parents[1] / "docs" / "findings.md"

_INTRODUCTION = """\
# Findings

Every kind of failure that `doctor`, `fix` and [`explain`](explain.md) can name, under the id that they print.
This page is generated from the TOML files in `rlsetup/` by `python -m scripts.findings_page`."""


def page() -> str:
    contents = (
        f"- **{group}:** " + ", ".join(f"[{issue.id}](#{issue.id})" for issue in issues)
        for group, issues in catalogue.groups().items()
    )
    parts = [_INTRODUCTION, "\n".join(contents)]
    for group, issues in catalogue.groups().items():
        parts += [f"## {group}", *(part for issue in issues for part in _entry(issue))]
    return "\n\n".join(parts) + "\n"


def _entry(issue: KnownIssue) -> Iterator[str]:
    yield f"### {issue.id}"
    yield f"**{issue.title}.** {issue.cause}"
    yield f"**Cure:** {issue.remedy}"
    if issue.avoid:
        yield f"**Avoid:** {issue.avoid}"
    if issue.example:
        yield f"```python\n# Before\n{issue.example.before}\n\n# After\n{issue.example.after}\n```"


if __name__ == "__main__":
    PAGE.write_bytes(page().encode())
