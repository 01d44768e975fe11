import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlsetup.system import redaction, shell, textfiles
from rlsetup.system.errors import BadInput
from tests.lab.cache import CHECKOUT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    text = "folder: C:\\Users\\实验室\nlearning_rate: 0.01\n"
    (tmp_path / "file").write_bytes(text.replace("\n", line_end).encode(encoding))
    assert textfiles.read(tmp_path / "file") == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text", ["OSError: 找不到指定的模块。动态链接库初始化例程失败。\n", "一开始就报错了，找不到指定的模块 c10.dll"]
)
def test_mostly_chinese_utf16_needs_no_bom(text, encoding):
    assert textfiles.decode(text.encode(encoding)) == text


WORDS = {
    "cp1252": ["Jürgen Müller", "Hélène", "João", "größere Netze", "Le module spécifié est introuvable."],
    "cp932": ["デスクトップ", "指定されたモジュールが見つかりません。"],
    "gbk": ["学习率", "找不到指定的模块。"],
    "utf-8": ["é", "🚀", "━━━ 100% ✓", "张三"],
}
TRACEBACK = 'Traceback (most recent call last):\n  File "C:\\Users\\{}\\rl\\train.py", line 3, in <module>\n'
LONG_LOG = "update 17  return 412.5\n" * 20_000 + TRACEBACK


@pytest.mark.parametrize("setting", ["# {}\nlearning_rate: 0.01\n", TRACEBACK])
@pytest.mark.parametrize("encoding", WORDS)
def test_a_few_words_among_ascii_keep_their_letters(encoding, setting):
    for text in map(setting.format, WORDS[encoding]):
        assert textfiles.decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_chinese_windows_reads_one_short_name_in_a_long_file(windows, tmp_path, encoding):
    (tmp_path / "log").write_bytes(LONG_LOG.format("张三").encode(encoding))
    code = f"""
import ctypes, pathlib, sys
sys.path[0] = {windows.path(CHECKOUT)!r}
ctypes.windll.kernel32.GetACP = lambda: 936
from rlsetup.system import textfiles
print(textfiles.read(pathlib.Path("log"))[-99:])
"""
    assert "C:\\Users\\张三\\rl" in windows.run(windows.tool_python(), "-c", code).succeeded().out


@pytest.mark.parametrize(("name", "cause"), [("big", "larger than"), (".", "folder"), ("absent", "no file")])
def test_unreadable_files_are_refused_with_the_cause(tmp_path, name, cause):
    (tmp_path / "big").write_bytes(b"x" * 11)
    with pytest.raises(BadInput, match=cause):
        textfiles.read(tmp_path / name, limit=10)


def test_escape_codes_and_passwords_are_removed():
    assert redaction.without_escapes("\x1b]0;title\x07\x1b[31mred\x1b[0m\x08\n") == "red\n"
    assert redaction.without_credentials("see https://me:p@ss@example.org/simple") == "see https://example.org/simple"


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("powershell", r"& 'C:\it''s [1]\python.exe' -m pip install 'numpy<2' C:\强化"),
        ("cmd", '"C:\\it\'s [1]\\python.exe" -m pip install "numpy<2" C:\\强化'),
    ],
)
def test_commands_are_quoted_for_windows_shells(name, line):
    assert shell.join([r"C:\it's [1]\python.exe", "-m", "pip", "install", "numpy<2", r"C:\强化"], name) == line


@given(st.lists(st.text(), min_size=1))
def test_a_posix_shell_reads_back_the_same_words(words):
    assert shlex.split(shell.join(["program", *words], "posix")) == ["program", *words]


def test_from_a_clone_commands_go_through_start_py(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RLSETUP_STARTED_BY", str(tmp_path / "start.py"))
    assert shell.join(["rlsetup", "fix"], "cmd").split()[1:] == ["start.py", "fix"]


@pytest.mark.parametrize(
    ("on_path", "printed"),
    [
        ({"python": "Python312"}, "python"),
        ({"python": "WindowsApps", "py": "Windows"}, "py"),
        ({}, "C:/own/python.exe"),
    ],
)
def test_a_printed_command_never_starts_the_stores_placeholder(tmp_path, monkeypatch, on_path, printed):
    monkeypatch.setattr(shell.shutil, "which", lambda name: name in on_path and tmp_path / on_path[name] / name)
    monkeypatch.setenv("RLSETUP_STARTED_BY", str(tmp_path / "start.py"))
    monkeypatch.setenv("RLSETUP_STARTED_WITH", "C:/own/python.exe")
    assert shell.rlsetup_program()[0] == printed
