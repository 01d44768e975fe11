"""Run rlsetup from a fresh clone, or as a bundle's install.py with no network. It leaves your Python as it is.

python start.py                 install the stack, check it, and train an agent
python start.py doctor ...      any rlsetup command
python start.py test ...        in a clone, the tests; further arguments go to pytest

It needs Python 3.10 or newer. On a Windows that has none, start.cmd takes the same arguments.
"""

from __future__ import annotations

import ctypes
import hashlib
import itertools
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

HERE = Path(os.path.abspath(__file__)).parent  # noqa: PTH100 - resolving would turn a mapped drive into a UNC path
SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
PYTEST = ["-m", "pytest", "--numprocesses=2", "--dist=loadgroup"]
# Not rlsetup.exe, which is unsigned, and which Smart App Control blocks. Nor -m, which searches the working directory.
RLSETUP = ["-c", "import sys; sys.path[:] = filter(None, sys.path); from rlsetup.cli.app import main; main()"]
QUIETLY = ["--quiet", "--disable-pip-version-check", "--no-compile", "--no-user"]


def prepare(environment: Path, recipe: str, fill: Callable[[str], None], base: str = sys.executable) -> str:
    """The Python of a private environment, which is made again when its recipe changes."""
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    # rlsetup knows its private environments by this file, and never takes one for the user's.
    stamp = environment / "rlsetup-tool.txt"
    if not (stamp.is_file() and stamp.read_text() == recipe and python.exists() and has_its_base(environment)):
        print(f"Setting up {environment} (first run only)...", file=sys.stderr, flush=True)
        shutil.rmtree(environment, ignore_errors=True)
        step([base, "-I", "-m", "venv", "--without-pip", str(environment)])
        fill(str(python))
        stamp.write_text(recipe)
    return str(python)


def has_its_base(environment: Path) -> bool:
    lines = (environment / "pyvenv.cfg").read_text("utf-8").splitlines()
    return any(Path(line.partition("=")[2].strip()).is_dir() for line in lines if line.startswith("home"))


def for_the_clone(name: str, pip_options: list[str]) -> str:
    def fill(python: str) -> None:
        step([python, "-I", "-m", "ensurepip", "--default-pip"], "On Debian or Ubuntu, install python3-venv first.")
        # pip, not uv, because it already knows the user's mirror, proxy and certificates.
        pip = [python, "-I", "-m", "pip", "install", *QUIETLY]
        network = "Try another --mirror." if "--index-url" in pip_options else "In China, add --mirror tuna."
        if "--group" in pip_options:
            step([*pip, "pip>=25.1"], network)  # The first that reads dependency groups.
        step([*pip, "--editable", ".", *pip_options], f"Check the network. {network}")
        # Python reads this file in the system's code page, which may lack the letters of the clone's path.
        for link in Path(python).parents[1].glob("**/site-packages/*rlsetup.pth"):
            link.write_text(os.path.relpath(clone, link.parent))

    clone = HERE.resolve()
    recipe = hashlib.sha256((clone / "pyproject.toml").read_bytes() + os.fsencode(clone)).hexdigest()
    return prepare(clone / ".tools" / name, recipe, fill)


def for_the_bundle() -> str:
    """In the user's own folder, since a bundle may be read-only."""

    def fill(python: str) -> None:
        for path, sha256 in wheels.items():
            if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
                sys.exit(f"{path} is missing or damaged. Copy the whole bundle again.")
        [pip] = [path for path in wheels if path.name.startswith("pip-")]
        install = [str(pip / "pip"), "install", "--isolated", "--no-index", "--no-deps", *QUIETLY]
        step([python, "-I", *install, *(str(path) for path in wheels if path != pip)], PIP_CONFIG_FILE=os.devnull)

    wheels, home = tool_wheels(), own_folder()
    sys.path += [str(path) for path in wheels if path.name.startswith("rlsetup-")]
    base = copy_pythons(home / "pythons")
    recipe = hashlib.sha256(ascii([*wheels.values(), base]).encode()).hexdigest()[:8]
    return prepare(home / f"bundle-{recipe}", recipe, fill, base)


def tool_wheels() -> dict[Path, str]:
    """rlsetup and what it needs on this Python, with their hashes."""
    series = "{}.{}".format(*sys.version_info)
    try:
        manifest = json.loads((HERE / "bundle.json").read_bytes())
        if manifest["os"] != SYSTEM:
            sys.exit(f"This bundle is for {manifest['os']}, and this computer runs {SYSTEM}.")
        if series not in manifest["tools"]:
            example = f"py -{[*manifest['tools']][-1]} install.py" if SYSTEM == "windows" else "python3.X install.py"
            sys.exit(f"Run this with Python {' or '.join(manifest['tools'])}, not {series}, as in: {example}")
    except (KeyError, ValueError):
        sys.exit("This bundle is incomplete. Copy or make it again.")
    return {HERE / "wheels" / name: sha256 for name, sha256 in manifest["tools"][series].items()}


def own_folder() -> Path:
    usual = Path(os.environ.get("LOCALAPPDATA") or Path.home() / ".cache", "rlsetup")
    home = Path(os.environ.get("RLSETUP_HOME") or usual)
    home.mkdir(parents=True, exist_ok=True)
    return home.resolve()  # The Store's Python has its writes redirected, and other programs need the real place.


def copy_pythons(folder: Path) -> str:
    """Environments must outlast the USB stick, so the bundle's Pythons are copied. Returns the one to build on."""
    base = sys.executable
    for name, version in json.loads((HERE / "bundle.json").read_bytes()).get("pythons", {}).items():
        carried, copy, draft = HERE / name, folder / version, folder / f".{os.getpid()}"
        if not copy.exists():
            shutil.copytree(carried, draft, copy_function=shutil.copyfile, dirs_exist_ok=True)
            draft.rename(copy)
        base = str(copy / "python.exe") if carried.samefile(sys.base_prefix) else base
    return base


def mirror_options(arguments: list[str]) -> list[str]:
    """Whoever needs a mirror for the stack needs it for rlsetup's own dependencies too."""
    from rlsetup.indexes.mirrors import MIRRORS

    words = [word for argument in arguments for word in argument.lower().split("=")]
    named = [MIRRORS[name] for flag, name in itertools.pairwise(words) if flag == "--mirror" and name in MIRRORS]
    return ["--index-url", named[0].index] if named else []


def step(argv: list[str], hint: str = "", **variables: str) -> None:
    env = {**os.environ, **variables}
    done = subprocess.run(argv, cwd=HERE, env=env, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        last_lines = done.stdout.decode(errors="replace").strip().splitlines()[-5:]
        sys.exit("\n".join([*last_lines, f"Set-up failed. {hint}"]))


def with_command(arguments: list[str], *install_options: str) -> list[str]:
    """Options alone are those of `install`."""
    first, *_rest = [*(arguments[2:] if arguments[:1] == ["--lang"] else arguments), "--"]
    named = not first.startswith("-") or first in ("-h", "--help", "--version")
    return arguments if named else ["install", *install_options, *arguments]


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
        sys.exit("rlsetup needs Python 3.10 or newer. On Windows, run start.cmd. Or: https://www.python.org/downloads/")
    is_clone = (HERE / "pyproject.toml").exists()
    if is_clone and arguments[:1] == ["test"]:
        python = for_the_clone("dev", ["--group", "dev"])
        os.chdir(HERE)
        return become([python, *PYTEST, *arguments[1:]])
    # For the commands that rlsetup prints.
    os.environ["RLSETUP_STARTED_BY"] = os.environ.pop("RLSETUP_START_CMD", str(HERE / Path(__file__).name))
    os.environ["RLSETUP_STARTED_WITH"] = sys.executable
    if is_clone:
        return become([for_the_clone("run", mirror_options(arguments)), *RLSETUP, *with_command(arguments)])
    return become([for_the_bundle(), *RLSETUP, *with_command(arguments, "--from", str(HERE))])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        blocked = getattr(error, "winerror", None) in (1260, 4551)
        policy = "\nSmart App Control or a policy blocks this Python. One from python.org is signed, and may pass."
        sys.exit(f"Set-up failed: {error}{policy if blocked else ''}")
