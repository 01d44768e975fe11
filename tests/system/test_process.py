import sys
from pathlib import Path

import psutil
import pytest

from rlsetup.system import child, process


def python(code, **options):
    return process.run([sys.executable, "-c", code], **{"deadline": 120, **options})


def test_both_streams_and_the_status_come_back():
    lines = []
    outcome = python("import sys; print('a'); print('b'); sys.exit('c')", on_line=lines.append)
    assert (outcome.status, outcome.stdout, outcome.stderr, lines) == (1, "a\nb\n", "c\n", ["a", "b"])


def test_a_hang_is_a_result():
    outcome = python("import time; time.sleep(600)", deadline=0.3)
    assert outcome.timed_out
    assert not outcome.ok


def test_a_crash_is_a_result():
    assert python("import faulthandler; faulthandler._read_null()").crashed


def test_a_missing_program_is_a_result(tmp_path):
    outcome = process.run([tmp_path / "nothing"], deadline=5)
    assert outcome.status is None
    assert "nothing" in outcome.stderr


def test_variables_can_be_set_and_removed():
    code = "import os; print(os.environ.get('RLSETUP_LANG'), os.environ['ADDED'])"
    assert python(code, env={"RLSETUP_LANG": None, "ADDED": "yes"}).stdout == "None yes\n"


def test_a_python_child_writes_utf8_whatever_the_user_has_set(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert python(r"print('J\xfcrgen \u5f20')").stdout == "Jürgen 张\n"


def test_a_failing_probe_reports_its_exception():
    report = child.launch(Path(sys.executable), "checks.no_such_probe", deadline=120)
    assert report.last("exception")["type"] == "ModuleNotFoundError"


def test_a_child_imports_nothing_from_the_working_directory(tmp_path, monkeypatch):
    for name in ("json", "checks", "traceback"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported')")
    monkeypatch.chdir(tmp_path)
    report = child.launch(Path(sys.executable), "checks.interpreter", deadline=120, env={"PYTHONPATH": "."})
    assert report.last("interpreter"), report.outcome


def test_children_end_when_rlsetup_is_killed(host):
    token = f"orphan-of-{host.folder.parent.name}-{host.folder.name}"
    sleeper = f"import time; print({token!r}, flush=True); time.sleep(600)"
    (host.folder / "parent.py").write_text(f"""
import sys, threading, psutil
sys.path[0] = {host.path(Path(process.__file__).parents[2])!r}
from rlsetup.system import process
def die(line):
    print("started", flush=True)
    psutil.Process().kill()
process.run([sys._base_executable, "-c", {sleeper!r}], deadline=None, on_line=die)
""")
    assert host.run(host.tool_python(), "parent.py").out == "started\n"
    orphans = [program for program in psutil.process_iter(["cmdline"]) if token in str(program.info["cmdline"])]
    for orphan in orphans:
        for _ in range(300):
            if psutil.wait_procs([orphan], timeout=0.1)[0] or orphan.status() == psutil.STATUS_ZOMBIE:
                break
        else:
            orphan.kill()
            pytest.fail("the child outlived its parent")
