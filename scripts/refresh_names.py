"""Compare the public names of each library's releases: `python -m scripts.refresh_names [LIBRARY]...`.

Only names that came or went are written, and none whose module came or went with it.
"""

from __future__ import annotations

import argparse
import collections
import contextlib
import io
import itertools
import json
import re
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import requests
from packaging.version import Version

from rlsetup.components import names
from rlsetup.indexes import pages, settings, urls
from scripts import wheel_names
from scripts.wheel_names import Names

File = dict[str, Any]


class Library(NamedTuple):
    module: str
    since: str
    digits: int = 2
    """Releases that agree in this many numbers are a series, of which the last is read."""
    depth: int = 9
    """Of the longest name, in parts."""
    compiled: bool = False
    has_shims: bool = False
    only: str = ".*"
    """A pattern for the names that RL code may use."""


LIBRARIES = {
    "numpy": Library("numpy", "1.19", compiled=True, only=r"numpy\.(?!doc$)\w+"),
    "mujoco": Library("mujoco", "2.2", 3, compiled=True, only=r"\w+\.(\w+|Mj(Model|Data|Option|Spec|v\w+)\.\w+)"),
    "torch": Library(
        "torch",
        "1.4",
        depth=4,
        has_shims=True,
        only=r"torch\.(?!_|\w*Guard$)\w+|torch\.(_six|_dynamo|(nn(\.functional|\.utils)?|optim(\.lr_scheduler)?|amp|serialization"
        r"|distributions|utils(\.data)?|cuda)\.[^._]\w*)|(\w+LR\w*|Adam\w*|load)\(.*",
    ),
    "gym": Library("gym", "0.9", 3),
    "gymnasium": Library("gymnasium", "0.26", 3),
    "torchrl": Library("torchrl", "0.1", depth=4),
    "tensordict": Library("tensordict", "0.1", depth=4, has_shims=True),
    "stable-baselines3": Library("stable_baselines3", "0.8"),
    "tianshou": Library("tianshou", "0.3", 3, depth=5),
    "moviepy": Library("moviepy", "1.0"),
    "pettingzoo": Library("pettingzoo", "1.8", depth=3),
    "supersuit": Library("supersuit", "2.6", depth=2),
    "ale-py": Library("ale_py", "0.7", depth=3),
    "robosuite": Library("robosuite", "1.0", depth=4),
    "huggingface-hub": Library(
        "huggingface_hub", "0.10", depth=2, only=r"\w+\.(\w*(download|url|login)|Repository|Hf(Folder|Api))"
    ),
}
_UNUSED_IN_RL = re.compile(
    r"(^|[./])(tests?|testing|demos|scripts|ao|fx|onnx|distributed|quantization|quantized|export|jit|package|llm"
    r"|masked|profiler|_inductor|_dynamo|_functorch|_higher_order_ops|_export|include|trainers)([./]|$)"
)
_BLOCK = 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", default=list(LIBRARIES))
    for name in parser.parse_args().libraries:
        path = names.FOLDER / f"{name}.json"
        path.write_bytes(json.dumps(table_of(name, LIBRARIES[name]), indent=0).encode() + b"\n")
        print(f"{name}: {path.stat().st_size / 1000:.0f} kB", flush=True)


def table_of(name: str, library: Library) -> dict[str, object]:
    files = _files_by_release(name)
    yanked = [version for version in files if all(file["yanked"] for file in files[version])]
    finals = (one for one in files if one >= Version(library.since) and not one.is_prerelease and one not in yanked)
    series = [list(group) for _key, group in itertools.groupby(finals, lambda one: one.release[: library.digits])]
    releases = _names_of(name, library, [(group[-1], files[group[-1]]) for group in series])
    found = [{name: meant for name, meant in one.items() if re.fullmatch(library.only, name)} for one in releases]
    return {
        "series": [f"{group[0]} {group[-1]} {files[group[0]][0]['upload-time'][:7]}" for group in series],
        "yanked": list(map(str, yanked)),
        "names": changes(found),
    }


def changes(found: Sequence[Names]) -> dict[str, dict[str, str]]:
    """By the numbers of the series that have them, such as `0-4 8-11`, and then by their owner."""
    present: dict[str, list[int]] = collections.defaultdict(list)
    for number, release in enumerate(found):
        for name in release:
            present[name].append(number)
    table: dict[str, dict[str, list[str]]] = collections.defaultdict(lambda: collections.defaultdict(list))
    for name, numbers in sorted(present.items()):
        owner, last = names.split(name)
        # Whole functions and classes are known by their dotted names, and a new keyword tells little.
        is_telling = not name.endswith("()") and not (name.endswith("=)") and numbers[-1] == present[owner][-1])
        is_meant = any(found[number][name] for number in numbers)
        if is_meant and is_telling and len(numbers) < len(found) and numbers != present.get(owner):
            table[_ranges(numbers)][owner].append(last)
    return {key: {owner: " ".join(own) for owner, own in owners.items()} for key, owners in sorted(table.items())}


def _ranges(numbers: Sequence[int]) -> str:
    runs = (list(run) for _key, run in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return " ".join(f"{run[0][1]}-{run[-1][1]}" for run in runs)


def _files_by_release(name: str) -> dict[Version, list[File]]:
    page = urls.below(settings.load().indexes[-1].url, name)
    files = collections.defaultdict(list)
    for file in requests.get(page, headers={"Accept": pages.JSON}, timeout=60).json()["files"]:
        with contextlib.suppress(ValueError):
            files[Version(pages.identify(file["filename"])[1])].append(file)
    return dict(sorted(files.items()))


def _names_of(name: str, library: Library, releases: Sequence[tuple[Version, list[File]]]) -> Iterator[Names]:
    if library.compiled:
        earlier: set[str] = set()
        for version, files in releases:
            minors = sorted({int(tag) for file in files for tag in re.findall(r"-cp3(\d+)-.*linux", file["filename"])})
            python = f">=3.{minors[0]},<3.{minors[-1] + 1}" if minors else ">=3.11"
            yield (found := wheel_names.imported(f"{name}=={version}", library.module, python, earlier))
            earlier.update(found)
        return
    with ThreadPoolExecutor(6) as pool:
        for sources in pool.map(lambda release: _sources(release[1], library), releases):
            yield {
                name: meant
                for name, meant in wheel_names.parsed(sources, has_shims=library.has_shims).items()
                if name.count(".") < library.depth
            }


def _sources(files: Sequence[File], library: Library) -> dict[str, bytes]:
    file = min(
        (one for one in files if not one["filename"].endswith(".zip")),
        key=lambda file: (not file["filename"].endswith(".whl"), file["size"]),
    )
    own = re.compile(rf"{library.module}(/\w+){{1,{library.depth}}}\.pyi?")

    def is_wanted(path: str) -> bool:
        return bool(own.fullmatch(path)) and not _UNUSED_IN_RL.search(path)

    with io.BufferedReader(_Remote(file["url"], file["size"]), _BLOCK) as content:
        if file["filename"].endswith(".whl"):
            wheel = zipfile.ZipFile(content)
            return {path: wheel.read(path) for path in wheel.namelist() if is_wanted(path)}
        with tarfile.open(fileobj=io.BytesIO(content.read(file["size"]))) as archive:
            members = ((one.name.partition("/")[2], one) for one in archive)
            return {
                path: inside.read() for path, one in members if is_wanted(path) and (inside := archive.extractfile(one))
            }


class _Remote(io.RawIOBase):
    """Read by ranges, since little of a torch wheel is Python."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._position = url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        if end <= self._position:
            return 0
        answer = requests.get(self._url, headers={"Range": f"bytes={self._position}-{end - 1}"}, timeout=600)
        answer.raise_for_status()
        buffer[: len(answer.content)], self._position = answer.content, end
        return len(answer.content)


if __name__ == "__main__":
    main()
