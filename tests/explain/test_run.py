import json
import signal

import pytest

from rlsetup.explain import endings
from rlsetup.explain.model import Explanation
from tests.lab.hosts import CHINESE

ECHO = """\
import json, os, sys
facts = [sys.argv[1:], sys.stdin.buffer.read().hex(), os.environ["VIRTUAL_ENV"] == sys.prefix]
print(json.dumps([*facts, os.environ["PATH"].startswith(os.path.dirname(sys.executable))]))
print("progress", file=sys.stderr)
sys.exit(7)
"""
ARGUMENTS = ["--help", "--python", "x", "--", "--json", "a b", "", "*.py", 'say "hi"', CHINESE, "doctor"]


def run(host, source, *arguments, **options):
    script = host.folder / f"{CHINESE}.py"
    script.write_text(source, "utf-8")
    return host.rlsetup("run", "--python", host.venv().root, script, *arguments, **options)


def test_arguments_input_output_and_status_pass_through_an_activated_environment(host):
    result = run(host, ECHO, *ARGUMENTS, input=b"\x00\xff\r\n")
    assert json.loads(result.out) == [ARGUMENTS, "00ff0d0a", True, True]
    assert result.status == 7
    assert result.err.startswith("rlsetup run: ") and "\nprogress\n" in result.err


def test_success_adds_nothing(native):
    result = run(native, "import sys; print('CUDA out of memory, retrying', file=sys.stderr)").succeeded()
    assert result.out == ""
    assert result.err.endswith("retrying\n")


def test_a_failure_is_explained_after_its_own_traceback(native):
    result = run(native, "import sys\nsys.stderr.write('step\\n' * 200_000)\nimport torch\n")
    assert (result.status, result.out) == (1, "")
    traceback, explanation = result.err.split("ended with status 1.")
    assert "No module named 'torch'" in traceback
    assert "(torch-missing)" in explanation and "line 3" in explanation


def test_an_unknown_failure_is_called_unknown(native):
    result = run(native, "{}['rate']")
    assert "doesn't know this error:\n  KeyError: 'rate'" in result.err
    assert "rlsetup doctor --python" in result.err


def test_a_native_crash_is_explained_with_its_line(host):
    source = (
        "import faulthandler\n\nfaulthandler._read_null()\n"
        if host.is_windows
        else "import ctypes\n\nctypes.string_at(0)\n"
    )
    result = run(host, source)
    assert result.status in ((0xC0000005, 0xC0000005 & 0xFF) if host.is_windows else (128 + signal.SIGSEGV,))
    explanation = result.err.split("0xC0000005." if host.is_windows else "SIGSEGV.")[1]
    assert "(native-crash)" in explanation and "line 3" in explanation


def test_a_missing_script_is_wrong_usage(cli):
    result = cli("run", "absent.py")
    assert result.status == 2 and "no file absent.py" in result.err


@pytest.mark.parametrize(
    ("status", "id"),
    [(0xC0000135, "dll-missing"), (0xC0000409, "native-crash"), (-9, "memory-exhausted"), (-15, None), (1, None)],
)
def test_what_a_silent_status_means(status, id):
    assert next((match.id for match in endings.with_status(Explanation(), status).matches), None) == id
