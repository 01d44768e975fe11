"""A host runs programs for one test, in that test's own folder, natively or under Wine."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from rlsetup.system import textfiles
from tests.lab import cache, environments, wine
from tests.lab.environments import Environment

CHINESE = "强化学习 实验"

# What the developer's own shell may have set, and would change a test's result.
_UNSET = ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "MUJOCO_GL", "FORCE_COLOR")
_MAIN = "from rlsetup.cli.app import main; main()"


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        assert self.out.lstrip().startswith("{"), self.text
        return json.loads(self.out)

    def succeeded(self):
        assert self.status == 0, self.text
        return self

    def __repr__(self):
        return f"exit status {self.status}\n{self.text}"


class Host:
    """This system. `variables` apply to every program that is run; None removes one."""

    is_windows = sys.platform == "win32"
    uv_platform = ()

    def __init__(self, folder):
        self.folder = folder
        self.variables = {
            **dict.fromkeys(_UNSET),
            "RLSETUP_HOME": folder / "rlsetup-home",
            "RLSETUP_TORCH_INDEX": "none",
            "RLSETUP_LANG": "en",
            "PYTHONIOENCODING": "utf-8",
        }

    @property
    def name(self):
        return "windows" if self.is_windows else sys.platform

    def path(self, path):
        """A path as programs on this host write it."""
        return str(path)

    def python(self, series=None):
        """A system Python; without `series`, any that the current stack supports."""
        if series in (None, "{}.{}".format(*sys.version_info)):
            return Path(sys._base_executable)
        found = subprocess.run([environments.UV, "python", "find", "--system", series], capture_output=True, text=True)
        return Path(found.stdout.strip()) if found.returncode == 0 else cache.unavailable(f"needs Python {series}")

    def tool_python(self):
        """The Python that runs rlsetup from this checkout."""
        return Path(sys.executable)

    def start(self, *argv, env=None, cwd=None, stdin=subprocess.DEVNULL):
        """Start a program. Arguments and variables that are Paths are converted for the host."""
        merged = {**os.environ, **self.variables, **(env or {})}
        variables = {name: self._text(value) for name, value in merged.items() if value is not None}
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(self._command(argv), env=variables, cwd=cwd or self.folder, **pipes)

    def run(self, *argv, env=None, cwd=None, input=b"", timeout=900):
        with self.start(*argv, env=env, cwd=cwd, stdin=subprocess.PIPE) as program:
            try:
                out, err = program.communicate(input.encode() if isinstance(input, str) else input, timeout)
            finally:
                program.kill()
        return Result(program.returncode, textfiles.decode(out), textfiles.decode(err))

    def rlsetup_argv(self, prelude=""):
        """How to start rlsetup from this checkout, after the statements in `prelude`."""
        code = f"import sys; sys.path[0] = {self.path(cache.CHECKOUT)!r}\n{prelude}\n{_MAIN}"
        return [self.tool_python(), "-c", code]

    def rlsetup(self, *arguments, **options):
        return self.run(*self.rlsetup_argv(), *arguments, **options)

    def install_tool(self, requirement):
        """The `rlsetup` program of a new environment, as uv on this host makes it."""
        tool = self.venv("tool")
        self.run(self.tool_python(), "-m", "uv", "pip", "install", "--python", tool.python, requirement).succeeded()
        return tool.python.with_stem("rlsetup")

    def venv(self, name="env", series=None):
        """A new, empty environment."""
        return Environment.create(self, self.folder / name, series)

    def stack(self, profile="current"):
        """A healthy environment that all tests share, so none may change it."""
        return environments.base(self, profile)

    def clone(self, profile="current", name="env"):
        """A healthy environment of this test's own, to break."""
        return self.stack(profile).copy_to(self.folder / name)

    def _command(self, argv):
        return [self._text(word) for word in argv]

    def _text(self, value):
        return self.path(value) if isinstance(value, Path) else str(value)


class WineHost(Host):
    is_windows = True
    uv_platform = ("--python-platform", "x86_64-pc-windows-msvc")

    def __init__(self, folder):
        super().__init__(folder)
        paths = ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
        self.variables |= {name: Path(os.environ[name]) for name in paths if name in os.environ}
        self.variables |= {"PIP_FIND_LINKS": None, "SSL_CERT_DIR": None, **wine.variables()}

    def path(self, path):
        return "Z:" + str(path).replace("/", "\\")

    def python(self, series=None):
        return wine.python(series or "3.11")

    def tool_python(self):
        needs = tomlkit.loads((cache.CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"][
            "dependencies"
        ].unwrap()

        def make(folder):
            tool = Environment.create(self, folder).install(*needs, dependencies=True)
            # Installing from Linux leaves a wheel's programs in site-packages/bin.
            (tool.site_packages / "bin" / "uv.exe").rename(tool.python.with_name("uv.exe"))

        return cache.made_once("windows-tool", make, needs) / "Scripts" / "python.exe"

    def run(self, *argv, **options):
        result = super().run(*argv, **options)
        if result.status and not result.out and wine.NOT_STARTED.match(result.err):
            raise wine.WineStartFailure(result.err)
        return result

    def _command(self, argv):
        return ["wine", *super()._command(argv)]


def windows(request, folder):
    """Windows Python: the real system if this is one, else under Wine."""
    if sys.platform == "win32":
        return Host(folder)
    request.getfixturevalue("_wine")
    return WineHost(folder)
