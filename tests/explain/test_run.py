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


def test_a_module_and_a_command_of_the_environment(host):
    env = host.venv()
    (host.folder / "tool.py").write_text("import sys; print(sys.argv[1:])")
    (host.folder / "python").mkdir()
    assert "['--yes']" in host.rlsetup("run", "--python", env.root, "-m", "tool", "--yes").succeeded().out
    assert "42" in host.rlsetup("run", "--python", env.root, "python", "-c", "print(42)").succeeded().out
    elsewhere = host.rlsetup("run", "--python", env.root, "pip", "--version")
    assert elsewhere.status == 2 and "no such command" in elsewhere.err
    host.run(env.python, "-m", "ensurepip", "--default-pip").succeeded()
    assert env.root.name in host.rlsetup("run", "--python", env.root, "pip", "--version").succeeded().out


def test_a_notebook_runs_cell_by_cell_in_its_folder_and_stays_as_it_is(host):
    sources = [
        "%matplotlib inline\n!pip install gym\nx = (7\n% 4)",
        "pip install a \\\n  b",
        "import asyncio\nawait asyncio.sleep(0)",
    ]
    sources += ["print(x, open('data').read())", "import tqdm"]
    cells = [{"cell_type": "markdown", "source": "Hi"}, *({"cell_type": "code", "source": one} for one in sources)]
    notebook = host.folder / CHINESE / "lesson.ipynb"
    notebook.parent.mkdir()
    notebook.with_name("data").write_text("beside")
    notebook.write_text(json.dumps({"cells": cells}), "utf-16")
    result = host.rlsetup("run", "--python", host.venv().root, notebook)
    assert (result.status, result.out.strip()) == (1, "3 beside"), result
    assert "left out: !pip install gym" in result.err
    assert "(extra-missing)" in result.err and "lesson.ipynb, cell 5, line 1" in result.err
    assert json.loads(notebook.read_text("utf-16")) == {"cells": cells}


CATCHES = "import traceback\ntry:\n    import tqdm\nexcept ImportError:\n    print(traceback.format_exc())\n    exit(3)"


def test_a_traceback_in_a_pipe_on_stdout_is_seen(host):
    result = run(host, CATCHES)
    assert result.status == 3 and result.out.startswith("Traceback") and "(extra-missing)" in result.err


def test_a_traceback_in_a_file_on_stdout_is_seen(host):
    (host.folder / "train.py").write_text(CATCHES)
    redirect = "import os; os.dup2(os.open('log', os.O_WRONLY | os.O_CREAT), 1)"
    result = host.run(*host.rlsetup_argv(redirect), "run", "--python", host.venv().root, "train.py")
    assert "(extra-missing)" in result.err and "tqdm" in (host.folder / "log").read_text()


def test_condas_activation_scripts_and_variables(host):
    root = host.folder / f"{CHINESE} & 100%"
    settings = root / "etc" / "conda"
    (settings / "activate.d").mkdir(parents=True)
    (settings / "activate.d" / "a.sh").write_text('echo hello\nexport ROMS="$SPEED-roms"\nunset GONE\n')
    (settings / "activate.d" / "a.bat").write_text('echo hello\nset "ROMS=%SPEED%-roms"\nset GONE=\n')
    (root / "conda-meta").mkdir()
    (root / "conda-meta" / "state").write_text('{"env_vars": {"SPEED": "9"}}')
    code = f"""
from pathlib import Path
from rlsetup.environment import conda_activation, interpreter
root = Path({host.path(root)!r})
found = conda_activation.variables(interpreter.Target(root, "named", "3.11.0", "conda", root, root, root, root))
print([found[name] for name in ("SPEED", "ROMS", "GONE")], sorted(found))
exit()"""
    result = host.run(*host.rlsetup_argv(code), env={"GONE": "1"}).succeeded()
    assert result.out.strip() == "['9', '9-roms', None] ['CONDA_PREFIX', 'GONE', 'PATH', 'ROMS', 'SPEED']"
