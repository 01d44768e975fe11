"""Explain how a program ended: by its error output, or by its exit status where it printed no Python error."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from rlsetup.environment.interpreter import Target
from rlsetup.explain import explainer
from rlsetup.explain.excerpt import LogExcerpt
from rlsetup.explain.model import Explanation, match_of
from rlsetup.explain.program import Program
from rlsetup.explain.surroundings import Surroundings
from rlsetup.system.language import _
from rlsetup.system.running import statuses

_SIGKILL = 9
# Source: the NTSTATUS values in Microsoft's [MS-ERREF].
_ISSUE_OF_STATUS = {
    0xC0000135: "dll-missing",
    0xC0000139: "dll-wrong-version",
    0xC0000142: "dll-init-failed",
    0xC000007B: "dll-wrong-arch",
    0xC000012D: "paging-file-too-small",
    -_SIGKILL: "memory-exhausted",
}


def explain(output: str, status: int, target: Target, script: Path | None, folder: Path | None) -> Explanation:
    excerpt = LogExcerpt()
    excerpt.add(output)
    around = replace(Surroundings.of(target), program=Program(script, folder), ran_here=True)
    return with_status(explainer.explain(excerpt.text(), around), status)


def with_status(explanation: Explanation, status: int) -> Explanation:
    """Add what the status says to an explanation of the program's output, unless that already names the cause."""
    if not statuses.is_a_crash(status) or explanation.found_a_problem:
        return explanation
    killed = _("It was killed from outside, most often for this reason.") if status == -_SIGKILL else ""
    crash = match_of(_ISSUE_OF_STATUS.get(status, "native-crash"), killed)
    return replace(explanation, matches=(crash, *explanation.matches), unexplained="")
