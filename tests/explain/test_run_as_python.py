"""Under `run`, signals and background workers fare as they do under plain `python`."""

import os
import signal
import subprocess
import sys
import time

import pytest

SAVES_ON_A_SIGNAL = """
import pathlib, signal, sys, time
received = []
signal.signal(int(sys.argv[1]), lambda number, frame: received.append(number))
print("ready", flush=True)
while not received:
    time.sleep(0.01)
time.sleep(0.5)
print("saving", file=sys.stderr)
pathlib.Path("checkpoint").write_text(str(len(received)))
sys.exit(3)
"""
LAUNCHER = """
import subprocess, sys
worker = '''
import os, sys, time
for _ in range(1200):
    if not os.path.exists("go"):
        time.sleep(0.1)
print("still here", file=sys.stderr, flush=True)
open("done", "w").close()
'''
subprocess.Popen([sys.executable, "-c", worker], **{options})
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")


def start(host, source, *arguments):
    (host.folder / "train.py").write_text(source)
    own_group = "" if host.is_windows else "import os; os.setsid()"
    return host.start(*host.rlsetup_argv(own_group), "run", "--python", host.venv().root, "train.py", *arguments)


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    return path.exists()


@posix
@pytest.mark.parametrize("to_group", [False, True])
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGUSR1"])
def test_a_handler_gets_the_signal_once_and_time_to_finish(native, name, to_group):
    number = int(getattr(signal, name))
    with start(native, SAVES_ON_A_SIGNAL, number) as program:
        assert program.stdout.readline() == b"ready\n"
        (os.killpg if to_group else os.kill)(program.pid, number)
        errors = program.communicate(timeout=60)[1]
    assert (program.returncode, (native.folder / "checkpoint").read_text()) == (3, "1")
    assert b"saving\n" in errors


@posix
def test_a_signal_with_no_handler_ends_the_program(native):
    with start(native, "import time; print('ready', flush=True); time.sleep(60)") as program:
        program.stdout.readline()
        program.terminate()
        program.communicate(timeout=60)
    assert program.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize("detached", [False, True])
def test_a_background_worker_outlives_its_launcher(host, detached):
    apart = {"creationflags": 0x8 | 0x200} if host.is_windows else {"start_new_session": True}
    options = {**apart, "stderr": subprocess.DEVNULL} if detached else {}
    with start(host, LAUNCHER.format(options=options)) as program:
        assert program.wait(120) == 0
        (host.folder / "go").touch()
        assert wait_for(host.folder / "done")
        assert detached or any(b"still here" in line for line in program.stderr)


def test_error_output_passes_byte_for_byte(native):
    with start(native, "import sys; sys.stderr.buffer.write(bytes(range(256)) * 80_000)") as program:
        errors = program.communicate(timeout=60)[1]
    assert errors.endswith(bytes(range(256)) * 80_000)
