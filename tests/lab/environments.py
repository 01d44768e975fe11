"""Real environments: one healthy base for each stack, and cheap copies of it to break."""

import os
import shutil
import sys
from pathlib import Path

from uv import find_uv_bin

from rlsetup.environment import relocation
from rlsetup.environment.interpreter import describe
from rlsetup.environment.location import Location
from rlsetup.environment.packages import distributions
from rlsetup.system import state
from tests.lab import cache

UV = find_uv_bin()

_OUTPUTS = ["tensorboard", "matplotlib", "pillow", "pyyaml"]
_CURRENT = ["torchrl==0.15.0", "mujoco==4.2.0", "gymnasium[mujoco]==1.4.0", "glfw", *_OUTPUTS]
_LEGACY = [
    *("torch==1.13.1", "torchrl==0.0.5", "tensordict==0.0.3", "gym==0.26.2", "mujoco==2.2.2", "glfw==1.12.0"),
    *("numpy<1.24", "imageio", "setuptools<70", *_OUTPUTS),
]
_WARM_UP = """
import torch, torchrl.envs, torchrl.collectors, torchrl.objectives, mujoco
torch.optim.Adam([torch.zeros(1, requires_grad=True)]).step()
"""
# Windows refuses to delete a file while any process has loaded it, through whichever hard link.
_LOADED = (".dll", ".pyd", ".exe")


class Environment:
    def __init__(self, host, root, series):
        self.host, self.root, self.series = host, root, series

    @classmethod
    def at(cls, host, root):
        return cls(host, root, _series_of(root))

    @classmethod
    def create(cls, host, root, series=None):
        python = host.python(series)
        host.run(python, "-m", "venv", "--without-pip", root).succeeded()
        return cls.at(host, root)

    @property
    def python(self):
        return self.root / ("Scripts/python.exe" if self.host.is_windows else "bin/python")

    @property
    def site_packages(self):
        return self.root / ("Lib" if self.host.is_windows else f"lib/python{self.series}") / "site-packages"

    def versions(self):
        return {package.name: package.version for package in distributions([self.site_packages])}

    def run(self, code, **options):
        return self.host.run(self.python, "-c", code, **options)

    def install(self, *requirements, dependencies=False):
        """Install with this system's uv, which is many times quicker than one under Wine."""
        wanted = ["--python-version", self.series, *self.host.uv_platform, *([] if dependencies else ["--no-deps"])]
        return self._uv("install", "--link-mode=copy", *wanted, *requirements)

    def uninstall(self, *names):
        return self._uv("uninstall", *names)

    def copy_to(self, root):
        """Most files are hard links, so unlink one before you write to it."""
        copy = Environment.create(self.host, root, self.series)
        shutil.copytree(self.site_packages, copy.site_packages, copy_function=_link_or_copy, dirs_exist_ok=True)
        for file in [*self.python.parent.iterdir(), *(self.root / "share").rglob("*")]:
            if file.is_file() and not (twin := root / file.relative_to(self.root)).exists():
                twin.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, twin)
        if not self.host.uv_platform:  # Or its launchers would run the original.
            for file, content in relocation.rewritten(describe(Location(copy.python))).items():
                mode = file.stat().st_mode
                state.write_whole(file, content)
                file.chmod(mode)
        return copy

    def _uv(self, action, *arguments):
        foreign = ["--python", sys.executable, "--target", self.site_packages]
        place = foreign if self.host.uv_platform else ["--python", self.python]
        cache.install([UV, "pip", action, "--quiet", "--no-config", *place, *arguments])
        return self


def base(host, profile):
    series, requirements = ("3.9", _LEGACY) if profile == "legacy" else (None, [cpu_torch(host), *_CURRENT])
    if profile == "legacy" and not host.is_windows:
        raise ValueError("The legacy stack is tested on Windows, where PyPI's torch is small.")

    def make(folder):
        environment = Environment.create(host, folder, series).install(*requirements, dependencies=True)
        environment.run(_WARM_UP).succeeded()

    root = cache.made_once(f"{host.name}-{profile}", make, requirements, host.python(series))
    return Environment.at(host, root)


def cpu_torch(host):
    """A requirement for a small torch. On Linux, PyPI's is a 3 GB CUDA build."""
    if host.name != "linux":
        return "torch==2.16.0"
    folders = os.environ.get("PIP_FIND_LINKS", "").split()
    wheels = [wheel for folder in folders for wheel in Path(folder).glob("torch-*cpu-*linux*.whl")]
    return str(max(wheels)) if wheels else cache.unavailable("needs a +cpu wheel of torch in a PIP_FIND_LINKS folder")


def _series_of(root):
    settings = dict(line.partition(" = ")[::2] for line in (root / "pyvenv.cfg").read_text("utf-8").splitlines())
    return settings["version"].rpartition(".")[0]


def _link_or_copy(source, destination):
    if source.lower().endswith(_LOADED):
        return shutil.copy2(source, destination)
    try:
        return os.link(source, destination)
    except OSError:
        return shutil.copy2(source, destination)
