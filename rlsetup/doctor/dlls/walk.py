"""Follow a library's imports, and theirs, as the loader would, and note where each one leads."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from rlsetup.doctor.dlls import images, search
from rlsetup.doctor.dlls.search import SearchOrder

Flaw = images.Defect | Literal["missing", "foreign", "lacks-symbols"]


@dataclass(frozen=True)
class Link:
    """One library's need of another. `chain` holds the names from the first library down to the needed one."""

    chain: tuple[str, ...]
    path: Path | None = None
    """The copy that won."""
    importer: Path | None = None
    wanted: tuple[str, ...] = ()
    delayed: bool = False
    flaw: Flaw | None = None
    arch: str = ""
    lacking: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.chain[-1]


class Walker:
    """Reads each file once, however many libraries import it."""

    def __init__(self, order: SearchOrder) -> None:
        self._order = order
        self._read: Callable[[Path], images.Image] = functools.cache(images.read)
        self._exports: Callable[[Path], frozenset[str]] = functools.cache(images.exports)
        self._find = functools.cache(order.find)

    def walk(self, roots: Iterable[Path]) -> list[Link]:
        """Every link below these libraries, those with the shortest chains first."""
        links: list[Link] = []
        seen: set[tuple[Path, bool]] = set()
        for root in roots:
            waiting = deque([self.inspect(Link((root.name,)), root if root.is_file() else None)])
            while waiting:
                link = waiting.popleft()
                links.append(link)
                if link.path and self._leads_on(link) and (link.path, link.delayed) not in seen:
                    seen.add((link.path, link.delayed))
                    waiting.extend(self.needs(link, root.parent))
        return links

    def needs(self, link: Link, home: Path) -> Iterator[Link]:
        """The links one step below this one."""
        assert link.path is not None
        image = self._read(link.path)
        for imports, delayed in ((image.imports, link.delayed), (image.delayed, True)):
            for name, wanted in imports.items():
                if not search.is_part_of_windows(name):
                    need = Link((*link.chain, name), importer=link.path, wanted=wanted, delayed=delayed)
                    yield self.inspect(need, self._find(name, home, delayed=delayed))

    def inspect(self, link: Link, path: Path | None) -> Link:
        """The link as it would be if this copy won."""
        if path is None:
            return replace(link, path=None, flaw="missing")
        image = self._read(path)
        link = replace(link, path=path, flaw=image.defect, arch=image.arch, lacking=())
        if image.defect:
            return link
        # On Windows on Arm, the system's libraries serve x86-64 programs too.
        if image.arch != self._order.arch and not (image.arch == "arm64" and path.parent in self._order.system):
            return replace(link, flaw="foreign")
        lacking = tuple(symbol for symbol in link.wanted if symbol not in self._exports(path))
        return replace(link, flaw="lacks-symbols" if lacking else None, lacking=lacking)

    def _leads_on(self, link: Link) -> bool:
        """What the system's libraries need is Windows' own affair."""
        return link.flaw is None and link.path is not None and link.path.parent not in self._order.system
