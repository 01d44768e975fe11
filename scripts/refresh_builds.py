"""Compare the build table with PyTorch's index, and report what changed: `python -m scripts.refresh_builds`.

The index tells which wheels exist, but not which kernels they hold. So a new build gets those of its nearest
neighbour and the confidence `guessed`, which marks plans for it as unconfirmed until someone checks the row.
"""

from __future__ import annotations

import argparse
import datetime
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from packaging.version import Version

from rlsetup.accelerators import torch_builds
from rlsetup.indexes import mirrors, pages, settings, urls, web
from rlsetup.system import state
from rlsetup.system.errors import Problem

Row = dict[str, Any]
Key = tuple[str, str, str]
"""A build's torch release, system and variant."""

_SYSTEMS = ("windows", "linux")
_VARIANT = re.compile(r"cpu|cu\d{3}")
# Final releases for ordinary x86-64 CPython. Free-threaded builds have another ABI tag, such as cp313t.
_WHEEL = re.compile(
    r"torch-(?P<torch>\d+\.\d+\.\d+)(?:\+(?P<tag>\w+))?-cp3(?P<minor>\d+)-cp3(?P=minor)m?-"
    r"(?:(?P<windows>win_amd64)|\w*linux[\w.]*_x86_64)\.whl"
)
# PyTorch's storage answers 403 for a folder that doesn't exist.
_ABSENT = (403, 404)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", default=mirrors.PYTORCH, help="the root of PyTorch's index")
    parser.add_argument("--table", type=Path, default=torch_builds.PATH)
    parser.add_argument("--write", action="store_true", help="update the table as well")
    options = parser.parse_args(arguments)
    content = json.loads(options.table.read_bytes())
    old = {(row["torch"], row["os"], row["variant"]): row for row in content["builds"]}
    try:
        published = read_index(options.index, {variant for _torch, _os, variant in old})
    except Problem as problem:
        print(problem.message, problem.hint, file=sys.stderr)
        return 1
    new = refreshed(old, published)
    report = list(changes(old, new))
    print("\n".join(report) or "The table agrees with the index.")
    if options.write and report:
        content["meta"]["date"] = datetime.date.today().isoformat()
        state.write_whole(options.table, as_text({**content, "builds": list(new.values())}).encode())
    return 0


def read_index(location: str, known_variants: set[str]) -> dict[Key, list[str]]:
    """The Pythons that each build has a wheel for."""
    sources = settings.load(torch_index=location)
    client, root = web.client(sources), sources.torch_index
    if root is None:
        raise Problem("PyTorch's index is left out by the settings.")
    folders = {link.href.rstrip("/").rpartition("/")[2] for link in _links(client, urls.below(root))}
    minors = defaultdict(set)
    for variant in sorted(filter(_VARIANT.fullmatch, folders | known_variants)):
        for link in _links(client, urls.below(root, variant, "torch")):
            if (wheel := _WHEEL.fullmatch(link.filename)) and wheel["tag"] in (None, variant) and not link.yanked:
                minors[wheel["torch"], "windows" if wheel["windows"] else "linux", variant].add(int(wheel["minor"]))
    if not minors:
        raise Problem(f"There is no wheel of torch under {root}.")
    return {key: [f"3.{minor}" for minor in sorted(found)] for key, found in minors.items()}


def refreshed(old: dict[Key, Row], published: dict[Key, list[str]]) -> dict[Key, Row]:
    order = sorted(
        published, key=lambda key: (Version(key[0]), _SYSTEMS.index(key[1]), torch_builds.cuda_number(key[2]))
    )
    rows = {key: old.get(key) or _guessed_row(*key) for key in order}
    return {key: {**row, "python": published[key]} for key, row in rows.items() if row}


def changes(old: dict[Key, Row], new: dict[Key, Row]) -> Iterator[str]:
    for key in {**old, **new}:
        name = "torch {0}+{2} for {1}".format(*key)
        if key not in new:
            yield f"removed: {name}"
        elif key not in old:
            yield f"added: {name}, Python {', '.join(new[key]['python'])}; check its sm, torchvision and torchaudio"
        elif (before := old[key]["python"]) != (after := new[key]["python"]):
            yield f"changed: {name}, Python {', '.join(before)} -> {', '.join(after)}"


def as_text(content: dict[str, Any]) -> str:
    """One build a line, so that a diff shows what changed."""
    rows = ",\n".join(map(json.dumps, content["builds"]))
    meta = json.dumps(content["meta"], indent=1)
    return f'{{"version": {content["version"]}, "meta": {meta},\n"builds": [\n{rows}\n]}}\n'


def _links(client: web.Client, url: str) -> list[pages.Link]:
    try:
        page = client.listing(url)
    except web.Failure as failure:
        if failure.status in _ABSENT:
            return []
        raise client.explain(failure) from None
    return pages.parse(page.url, page.content_type, page.body)


def _guessed_row(torch: str, os: str, variant: str) -> Row | None:
    """None for a release from before the table's first."""
    if not (model := torch_builds.find(os, Version(torch), variant)):
        return None
    return {
        "torch": torch,
        "os": os,
        "variant": variant,
        "cuda": model.cuda,
        "python": [],
        "sm": list(model.sm),
        "ptx": [],
        "torchvision": model.torchvision,
        "torchaudio": model.torchaudio,
        "numpy2": model.numpy2,
        "confidence": "guessed",
    }


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
