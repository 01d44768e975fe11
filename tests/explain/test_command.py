import pytest

from rlsetup.explain.reading import LOG_LIMIT_MB
from tests.lab.error_logs import FOLDER, in_form, text_of
from tests.lab.hosts import CHINESE

LOGS = FOLDER / "logs"


def test_text_has_the_cause_the_line_the_cure_and_an_example(cli):
    result = cli("explain", LOGS / "06.txt")
    assert result.status == 1
    for part in ("(gym-step-api)", "agent.py, line 52", "What to do:", "Before:", "terminated, truncated", "Harmless"):
        assert part in result.out


def test_json_keeps_the_contract_in_english(cli):
    reply = cli("explain", LOGS / "18.txt", "--json", "--lang", "zh").json
    assert reply["schema"] == 1
    assert reply["decide_with"] == "rlsetup doctor"
    assert [match["id"] for match in reply["matches"]] == ["dll-missing", "vc-runtime-old"]
    assert all(match["cause"].isascii() and match["fix"].isascii() for match in reply["matches"])
    assert reply["matches"][0]["line"] == 5


def test_undecided_causes_come_with_the_command_that_decides(cli):
    assert cli("explain", LOGS / "18.txt").out.endswith("same environment:\n    rlsetup doctor\n")


def test_it_says_when_it_does_not_know(cli):
    result = cli("explain", LOGS / "28.txt").succeeded()
    assert "doesn't know this error:\n  sqlite3.OperationalError" in result.out
    assert cli("explain", LOGS / "28.txt", "--json").json["matches"] == []


def test_chinese(cli):
    text = cli("explain", LOGS / "27.txt", "--lang", "zh").out
    assert "计算能力" in text and "(no-kernel-image)" in text and "What to do" not in text


def test_a_script_lists_each_line_and_explains_each_kind_once(cli, tmp_path):
    (tmp_path / "train.py").write_text("a.backward(retain_graph=True)\nopt.step()\nb.backward(retain_graph=True)\n")
    result = cli("explain", "train.py")
    assert result.status == 1
    assert "train.py, line 1" in result.out and "train.py, line 3" in result.out
    assert result.out.count("What to do:") == 1
    (tmp_path / "train.py").write_text("print('hello')\n")
    assert "None of the mistakes" in cli("explain", "train.py").succeeded().out


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent.txt", "no file"), (".", "has 0 scripts"), ("model.pt", "binary"), ("huge.txt", "200 MB")],
)
def test_refusals(cli, tmp_path, name, message):
    (tmp_path / "model.pt").write_bytes(bytes(range(256)))
    if name == "huge.txt":
        with (tmp_path / name).open("wb") as file:
            file.truncate(LOG_LIMIT_MB * 2**20 + 1)
    result = cli("explain", name, "--json")
    assert (result.status, result.json["matches"]) == (2, [])
    assert message in result.err


def test_escape_codes_markup_and_passwords_stay_out_of_the_terminal(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    hostile = "\x1b]0;title\x07\x1b[2J\x9b1m[/bold][link=x]https://me:hunter2@example.org"
    log = f'  File "{hostile}.py", line 1, in f\n    {hostile}\nRuntimeError: CUDA out of memory {hostile}\n'
    (tmp_path / "log.txt").write_text(log, "utf-8")
    text = cli("explain", "log.txt").out
    assert "[/bold][link=x]" in text
    assert not any(part in text for part in ("\x1b]", "\x1b[2J", "\x9b", "\x07", "hunter2"))


def test_a_file_and_standard_input_in_a_legacy_code_page(host):
    path = host.folder / f"{CHINESE} [1].txt"
    path.write_bytes(in_form("powershell", text_of("40.txt")))
    assert "libomp140" in host.rlsetup("explain", path, env={"PYTHONIOENCODING": "cp1252"}).out
    piped = host.rlsetup(
        "explain", "--lang", "zh", input=text_of("40.txt").encode("gbk"), env={"PYTHONIOENCODING": "gbk"}
    )
    assert "倒立摆.py" in piped.out and "(dll-missing)" in piped.out
