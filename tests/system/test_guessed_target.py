"""An environment that nothing points to is read with a word on why, and changed only after asking."""

import os

import pytest

from rlsetup import journal
from rlsetup.cli.screen import Screen
from rlsetup.environment import location


@pytest.fixture(params=["remembered", "path"])
def guessed(request, native, monkeypatch):
    """Another project's environment, with something to repair and a fix to undo."""
    environment = native.venv("other project")
    (environment.site_packages / "~orch").mkdir()
    with journal.begin(environment.root, "fix") as change:
        change.write(environment.root / "fixed", b"")
    if request.param == "remembered":
        location.remember(environment.root)
    else:
        monkeypatch.setenv("PATH", f"{environment.python.parent}{os.pathsep}{os.environ['PATH']}")
    return environment


@pytest.mark.parametrize("arguments", [("install-access-denied", "--yes"), ("--undo", "--yes"), ("--undo",)])
def test_a_script_is_refused_and_told_what_to_give(guessed, cli, arguments):
    result = cli("fix", *arguments)
    assert result.status == 2
    assert f"fix {arguments[0]} --python" in result.text and str(guessed.root) in result.text.splitlines()[-1]
    assert (guessed.site_packages / "~orch").exists() and (guessed.root / "fixed").exists()


@pytest.mark.parametrize(("answer", "undone"), [("n", False), ("y", True)])
def test_a_terminal_is_asked(guessed, cli, monkeypatch, answer, undone):
    questions = []
    monkeypatch.setattr(Screen, "can_ask", True)
    monkeypatch.setattr("rich.console.Console.input", lambda _console, text: questions.append(text.plain) or answer)
    assert cli("fix", "--undo", "--yes").status == 2
    cli("fix", "--undo")
    assert str(guessed.root) in questions[0]
    assert (guessed.root / "fixed").exists() is not undone


def test_reading_says_why(guessed, cli):
    result = cli("fix", "--undo", "--dry-run", "--json").succeeded()
    assert {"remembered": "made it last", "path": "on PATH"}[result.json["target"]["origin"]] in result.err


def test_a_system_python_is_refused_even_if_it_does_not_start(cli, tmp_path, monkeypatch):
    for name in ("python", "python.exe"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert cli("fix", "--yes", "--json").json["error"]["id"] == "shared-python"
