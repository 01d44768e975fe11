import pytest

from rlsetup.cli import app
from rlsetup.system import state
from tests.lab import cache

STACK = ("torch", "numpy", "mujoco", "gymnasium")


@pytest.mark.parametrize("command", app.COMMANDS)
def test_every_command_has_help_with_examples(cli, command):
    text = cli(command, "--help").succeeded().out
    assert f"rlsetup {command}" in text.partition("Examples:")[2]
    assert "--lang" in text


def test_wrong_usage_exits_2_and_still_answers_in_json(cli):
    result = cli("doctor", "--jsno", "--json")
    assert result.status == 2
    assert result.json["schema"] == 1
    assert "--jsno" in result.json["error"]["message"]


@pytest.mark.parametrize("command", ["install", "doctor", "fix", "smoke-train"])
def test_a_missing_interpreter_gets_a_short_message(cli, command):
    result = cli(command, "--python", "no/such/python")
    assert result.status == 2
    assert "There is no Python at no/such/python" in result.err


def test_a_fault_in_rlsetup_goes_to_a_file_not_the_screen(cli, monkeypatch):
    monkeypatch.setattr(app, "_invoke", lambda *_: 1 / 0)
    result = cli("doctor")
    assert result.status == 1
    assert "Traceback" not in result.text
    assert "Traceback" in (state.home() / "last-error.log").read_text()


def test_nothing_in_rlsetup_imports_the_stack(native):
    code = f"""
import importlib, pkgutil, sys
sys.path[0] = {str(cache.CHECKOUT)!r}
sys.modules.update(dict.fromkeys({STACK}))
import rlsetup
names = [module.name for module in pkgutil.walk_packages(rlsetup.__path__, "rlsetup.")]
print(len([importlib.import_module(name) for name in names if not name.endswith("__main__")]))
"""
    assert int(native.run(native.tool_python(), "-c", code).succeeded().out) > 50


@pytest.mark.parametrize("shell", ["bash", "fish", "powershell", "zsh"])
def test_completion_prints_a_script(cli, shell):
    assert app.COMPLETION_VARIABLE in cli("completion", shell).succeeded().out


def test_tab_completes_options(native):
    asked = {app.COMPLETION_VARIABLE: "complete_bash", "COMP_WORDS": "rlsetup install --mir", "COMP_CWORD": "2"}
    assert native.rlsetup(env=asked).succeeded().out.split() == ["--mirror"]
