"""The explanation after a script has failed."""

from __future__ import annotations

from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import explain
from rlsetup.explain import endings
from rlsetup.explain.model import Explanation
from rlsetup.system.language import _


def failure(screen: Screen, script: str, status: int, explanation: Explanation, python: str | None) -> None:
    screen.say()
    ending = _("rlsetup run: {script} ended with status {status}.")
    screen.say(ending.format(script=script, status=endings.describe(status)), style="bold")
    if explanation.matches or explanation.unexplained:
        screen.say()
        explain.log(screen, explanation, ["rlsetup", "doctor", *(["--python", python] if python else [])])
