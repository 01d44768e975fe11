"""Tiny stand-ins for real wheels."""

import base64
import hashlib
import io
import random
import shutil
import tarfile
import zipfile

from rlsetup.indexes import download, resolver, settings
from rlsetup.installer import own_wheel
from tests.lab import cache

# A build backend that needs nothing installed: it hands over a wheel that the archive already holds.
_BACKEND = """
import glob, shutil
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    [wheel] = glob.glob("*.whl")
    shutil.copy(wheel, wheel_directory)
    return wheel
"""


def build_wheel(folder, name, version, *, files=None, requires=(), tag="py3-none-any", python=None, padding=0):
    """Write a wheel. `files` maps paths to contents, `python` is its Requires-Python, `padding` adds bytes."""
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    headers = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    headers += [f"Requires-Python: {python}"] if python else []
    headers += [f"Requires-Dist: {requirement}" for requirement in requires]
    members = {
        f"{module}/__init__.py": f"__version__ = {version!r}\n",
        **({f"{module}/padding.bin": random.Random(0).randbytes(padding)} if padding else {}),
        **(files or {}),
        f"{info}/METADATA": "\n".join(headers) + "\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    members = {path: data.encode() if isinstance(data, str) else data for path, data in members.items()}
    record = [f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in members.items()]
    members[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    return _write_zip(folder / f"{module}-{version}-{tag}.whl", members)


def build_sdist(folder, name, version, **wheel_options):
    """Write a source archive that builds without a network."""
    wheel = build_wheel(folder / "unbuilt", name, version, **wheel_options)
    members = {
        "pyproject.toml": b'[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "backend.py": _BACKEND.encode(),
        wheel.name: wheel.read_bytes(),
    }
    path = folder / f"{name}-{version}.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for member, data in members.items():
            header = tarfile.TarInfo(f"{name}-{version}/{member}")
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return path


def rewrite(wheel, changes):
    """Change, add or (with None) remove members of a wheel, and leave its RECORD as it was."""
    with zipfile.ZipFile(wheel) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | changes
    return _write_zip(wheel, {name: data for name, data in members.items() if data is not None})


def metadata_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return archive.read(next(name for name in archive.namelist() if name.endswith(".dist-info/METADATA")))


def _write_zip(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return path


def _digest(data):
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def real_tool_wheels(machine):
    needs = [*own_wheel.requirements(), "pip"]

    def make(folder):
        folder.mkdir()
        sources = settings.load()
        wheels = resolver.Resolver(machine, sources, prefer=own_wheel.versions_in_use()).wheels(needs)
        for item in download.fetch(wheels, sources):
            shutil.copy(item.path, folder)

    return cache.made_once(f"tool-wheels-{machine.os}", make, needs, machine.python).iterdir()
