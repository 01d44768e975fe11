"""Short ways to write a finding. A problem that words no cure of its own gets that of its known issue."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rlsetup.known_issues import catalogue
from rlsetup.model.findings import Finding
from rlsetup.system.language import _


def healthy(area: str, summary: str, *evidence: str) -> Finding:
    return Finding(area, area, "ok", summary, evidence)


def skipped(area: str, needs: str) -> Finding:
    return Finding(area, area, "skip", _("needs a working {what}").format(what=needs))


def failure(id: str, area: str, summary: str, *evidence: str, fix: str = "", **more: Any) -> Finding:
    """`more` are further fields of Finding."""
    return Finding(id, area, "fail", summary, tuple(filter(None, evidence)), fix or _(catalogue.get(id).remedy), **more)


def warning(id: str, area: str, summary: str, *evidence: str, **more: Any) -> Finding:
    return as_warning(failure(id, area, summary, *evidence, **more))


def as_warning(finding: Finding) -> Finding:
    """The same problem, where it doesn't stop training."""
    return replace(finding, status="warn") if finding.status == "fail" else finding


def optional(area: str, packages: Iterable[str]) -> Finding:
    return Finding(area, area, "skip", _("not installed, and optional: {names}").format(names=", ".join(packages)))
