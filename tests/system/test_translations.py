import re
import string

import polib
import pytest

from rlsetup.cli import app
from rlsetup.system import language
from scripts import messages

ENTRIES = polib.pofile(str(language.CHINESE))


def fields(text):
    return sorted({name for _text, name, _format, _conversion in string.Formatter().parse(text) if name is not None})


def test_every_message_is_translated():
    translated = {entry.msgid for entry in ENTRIES if entry.translated()}
    wanted = set(messages.messages())
    assert sorted(wanted - translated) == [], "run `python -m scripts.messages`, then translate"


def test_translations_keep_their_fields_and_fit_code_page_936():
    assert [entry.msgid for entry in ENTRIES if fields(entry.msgid) != fields(entry.msgstr)] == []
    assert [
        entry.msgstr for entry in ENTRIES if entry.msgstr.encode("gbk", "ignore").decode("gbk") != entry.msgstr
    ] == []


@pytest.mark.parametrize(("system", "word"), [("zh_CN.UTF-8", "错误："), ("de_DE.UTF-8", "Error:")])
def test_the_systems_language_is_spoken(cli, monkeypatch, system, word):
    for name in ("RLSETUP_LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANG", system)
    assert cli("doctor", "--python", "absent").err.startswith(word)


def test_lang_works_on_either_side_of_the_command_and_json_stays_english(cli):
    assert "没有" in cli("--lang", "zh", "doctor", "--python", "absent").err
    assert "没有" in cli("doctor", "--lang", "zh", "--python", "absent").err
    assert "no Python" in cli("doctor", "--lang", "zh", "--json", "--python", "absent").json["error"]["message"]


@pytest.mark.parametrize("command", ["", *app.COMMANDS])
def test_help_is_translated(cli, command):
    shown = cli("--lang", "zh", *command.split(), "--help").succeeded().out
    assert shown.startswith("用法：rlsetup") and "选项：" in shown
    assert not re.search(r"\b(the|and|this)\b", shown), shown


def test_no_space_follows_full_width_punctuation(cli, tmp_path):
    (tmp_path / "log").write_text("ModuleNotFoundError: No module named 'torch'")
    shown = cli("explain", "log", "--lang", "zh").out + cli("doctor", "--python", "absent", "--lang", "zh").err
    assert "错误：" in shown and not re.search("[，。：；）] ", shown), shown
