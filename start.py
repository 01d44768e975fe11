"""Run rlsetup from a fresh clone. It needs only Python 3.10 or newer, and leaves that Python as it is.

python start.py                 install the stack, check it, and train an agent
python start.py doctor ...      any rlsetup command
python start.py test ...        the tests; further arguments go to pytest
"""

from __future__ import annotations

import ctypes
import hashlib
import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
PYTEST = ["-m", "pytest", "--numprocesses=2", "--dist=loadgroup"]


def program_in(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name


def prepare(name: str, pip_options: list[str]) -> Path:
    """A private environment under .tools that runs this checkout, rebuilt when pyproject.toml changes."""
    environment = CHECKOUT / ".tools" / name
    # rlsetup knows its private environments by this file, and never takes one for the user's.
    stamp = environment / "rlsetup-tool.txt"
    recipe = hashlib.sha256((CHECKOUT / "pyproject.toml").read_bytes() + os.fsencode(CHECKOUT)).hexdigest()
    if stamp.is_file() and stamp.read_text() == recipe and program_in(environment, "python").exists():
        return environment
    print(f"Setting up {environment} (first run only)...", file=sys.stderr, flush=True)
    shutil.rmtree(environment, ignore_errors=True)
    python = str(program_in(environment, "python"))
    # pip, not uv, because it already knows the user's mirror, proxy and certificates.
    pip = [python, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", "--no-user"]
    step([sys.executable, "-I", "-m", "venv", str(environment)], "On Debian or Ubuntu, install python3-venv first.")
    network = "Check the network; in China, add --mirror tuna."
    if "--group" in pip_options:
        step([*pip, "pip>=25.1"], network)  # The first that reads dependency groups.
    step([*pip, "--editable", ".", *pip_options], network)
    # Python reads this file in the system's code page, which may lack the letters of the checkout's path.
    for link in environment.glob("**/site-packages/*rlsetup.pth"):
        link.write_text(os.path.relpath(CHECKOUT, link.parent))
    stamp.write_text(recipe)
    return environment


def mirror_options(arguments: list[str]) -> list[str]:
    """Whoever needs a mirror for the stack needs it for rlsetup's own dependencies too."""
    from rlsetup.indexes.mirrors import MIRRORS

    words = [word for argument in arguments for word in argument.lower().split("=")]
    named = [MIRRORS[name] for flag, name in itertools.pairwise(words) if flag == "--mirror" and name in MIRRORS]
    return ["--index-url", named[0].index] if named else []


def step(argv: list[str], hint: str) -> None:
    done = subprocess.run(argv, cwd=CHECKOUT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if done.returncode:
        last_lines = done.stdout.decode(errors="replace").strip().splitlines()[-5:]
        sys.exit("\n".join([*last_lines, f"Set-up failed. {hint}"]))


def with_command(arguments: list[str]) -> list[str]:
    """Options alone are those of `install`."""
    first, *_rest = [*(arguments[2:] if arguments[:1] == ["--lang"] else arguments), "--"]
    named = not first.startswith("-") or first in ("-h", "--help", "--version")
    return arguments if named else ["install", *arguments]


def become(argv: list[str]) -> int:
    """Hand over to a program, signals and exit status included. Windows has no real exec."""
    if sys.platform == "win32":
        from rlsetup.system import lifetime

        with lifetime.leaving_it_to_the_child():
            program = subprocess.Popen(argv)
            lifetime.adopt(program.pid)
            return ctypes.c_int32(program.wait()).value  # sys.exit takes no more than that.
    return os.execv(argv[0], argv)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 10):  # noqa: UP036 - this file is what an older Python meets first
        sys.exit("rlsetup needs Python 3.10 or newer: https://www.python.org/downloads/")
    if arguments[:1] == ["test"]:
        python = program_in(prepare("dev", ["--group", "dev"]), "python")
        os.chdir(CHECKOUT)
        return become([str(python), *PYTEST, *arguments[1:]])
    rlsetup = program_in(prepare("run", mirror_options(arguments)), "rlsetup")
    os.environ["RLSETUP_STARTED_BY"] = str(CHECKOUT / "start.py")
    return become([str(rlsetup), *with_command(arguments)])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"Set-up failed: {error}")
