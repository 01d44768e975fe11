"""The files that the sources list. Each page is read once, and a source that has failed is not asked again."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import functools
import itertools
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name
from packaging.version import Version

from rlsetup.environment import platforms
from rlsetup.indexes import constraints, download, failures, mirrors, pages, urls, web
from rlsetup.indexes.model import Index, Wheel
from rlsetup.indexes.pages import Link
from rlsetup.indexes.settings import FIRST_INDEX, Sources
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TORCH_FAMILY
from rlsetup.model.versions import parse
from rlsetup.system import background, redaction
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

SOURCE_ONLY = ("gym", "rocm")
"""Pure Python, and never published as a wheel."""
VENDORS_OWN = re.compile(r"rocm(-sdk(-.+)?)?|amd-torch(vision)?-device-.+|(pytorch-)?triton-(rocm|xpu)")
"""Parts of a GPU maker's torch. Elsewhere anyone may have these names, so they come only from the build's index."""

_ARCHIVES_VERSION = re.compile(r".*-(.+)\.(?:tar\.gz|zip)")
_NO_METADATA = re.compile(r"\b(40[34]|410)\b.*\.whl\.metadata")
TORCH_INDEX_SECONDS = 6.0
"""For the first answer about a CPU build, which other sources may have too."""
# PyTorch's index is a storage bucket, which answers 403 for what it lacks.
_ABSENT_FROM_BUCKET = (403, *web.GONE)


class Catalogue:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._pages: dict[str, Future[list[Link]]] = {}
        self._failures: dict[str, Problem] = {}
        self._kinds: dict[str, dict[tuple[str, str | None], list[Link]]] = {}
        self._sound: set[str] = set()
        self._forbidden: set[str] = set()
        self.relisted: dict[tuple[Index, str], bool] = {}
        """The projects whose page uv can't go by, and whether that is for want of the host that it links to."""
        self._torch_index_answered = False
        self._lock = threading.Lock()
        # A hundred lookups at once make a name server drop some.
        self._connections = threading.Semaphore(web.CONNECTIONS)
        self._torch_lock = threading.Lock()

    def prefetch(self, projects: Iterable[str]) -> None:
        for project in projects:
            for index in self._sources.indexes:
                self._begin(index, project)
                if index.ranked:
                    break

    def indexes_for(self, project: str) -> Iterator[Index]:
        """The ordinary sources that may supply a project. A ranked index that fails may have it, so hides the rest."""
        for index in self._sources.indexes:
            if VENDORS_OWN.fullmatch(project) and not urls.is_local(index.url):
                continue
            yield index
            if index.ranked and self._sources.index_strategy == FIRST_INDEX and self._lists(index, project):
                return
            if index.ranked and index.url in self._failures:
                return

    def copies(
        self, project: str, machine: Machine, variant: str | None, *, yanked: bool = False, only: str = ""
    ) -> Iterator[tuple[Index, Wheel]]:
        """Every file that may be used for a project, the preferred first. No source is contacted before its turn."""
        constraint = constraints.of(project, self._sources, machine)
        if constraint.url:
            yield Index((wheel := constraint.only_file(machine)).url), wheel
            return
        for index in self._in_turn(project, machine, variant):
            yield from ((index, wheel) for wheel in self.files(index, project, machine, yanked=yanked, only=only))

    def _in_turn(self, project: str, machine: Machine, variant: str | None) -> Iterator[Index]:
        """Local sources first. PyTorch's index comes before other servers for torch, and last for all else."""
        indexes = list(self.indexes_for(project))
        early = [index for index in indexes if project not in TORCH_FAMILY or index.ranked or urls.is_local(index.url)]
        yield from early
        # An index of the user's own that has this variant's builds takes the place of PyTorch's.
        own = (index for index in indexes if index.ranked and index != self._sources.indexes[-1])
        if not any(wheel.version.endswith(f"+{variant}") for one in own for wheel in self.files(one, project, machine)):
            yield from filter(None, [self.torch_folder(variant)])
        yield from (index for index in indexes if index not in early)

    def lists(self, project: str) -> bool:
        return any(self._lists(index, project) for index in self.indexes_for(project))

    def versions(self, project: str, machine: Machine) -> set[str]:
        """Those with a wheel for the machine, by file names alone, since this is asked for each Python."""
        if (constraint := constraints.of(project, self._sources, machine)).url:
            return {constraint.only_file(machine).version}
        fitting = (group for kind, group in self._by_kind(project).items() if _fits(*kind, machine))
        return {link.filename.split("-")[1] for group in fitting for link in group}

    def has_outgrown_its_wheels(self, project: str, machine: Machine) -> bool:
        """Whether it has turned to compiled code for other systems, so that only its early pure releases fit."""
        kinds = {kind: group for kind, group in self._by_kind(project).items() if platforms.supports(kind[1], machine)}
        compiled = {kind: group for kind, group in kinds.items() if kind[0] and not kind[0].endswith("-any.whl")}
        if not compiled or any(_fits(*kind, machine) for kind in compiled):
            return False
        latest = max(parse(link.filename.split("-")[1]) for group in compiled.values() for link in group)
        return all(parse(version) < latest for version in self.versions(project, machine))

    def unbuilt(self, project: str, machine: Machine) -> list[Wheel]:
        """The source archives of releases without a wheel. None, if any wheel shows that the project is compiled."""
        kinds = self._by_kind(project)
        if any(tags and not tags.endswith("-any.whl") for tags, _python in kinds):
            return []
        built = set(map(parse, self.versions(project, machine)))
        sources = (group for (tags, python), group in kinds.items() if not tags and platforms.supports(python, machine))
        links = (link for group in sources for link in group if not link.yanked)
        files = (link.wheel() for link in links if parse(_ARCHIVES_VERSION.sub(r"\1", link.filename)) not in built)
        return list({file.version: file for file in files if file and file.name == project}.values())

    def _by_kind(self, project: str) -> dict[tuple[str, str | None], list[Link]]:
        """By a wheel's tags, which an archive lacks, and the Pythons that it asks for."""
        if project not in self._kinds:
            own = re.compile(re.escape(project).replace(r"\-", "[-_.]+") + r"-\d", re.IGNORECASE)
            kinds = collections.defaultdict(list)
            for index in self.indexes_for(project):
                for link in background.result(self._begin(index, project)):
                    if own.match(name := link.filename):
                        tags = "-".join(name.split("-")[-3:]) if name.endswith(".whl") else ""
                        kinds[tags, link.requires_python].append(link)
            self._kinds[project] = kinds
        return self._kinds[project]

    def _lists(self, index: Index, project: str) -> bool:
        """Any file counts, whether or not it fits."""
        names = (link.filename for link in background.result(self._begin(index, project)))
        return any(re.match(rf"{re.escape(project)}-\d", canonicalize_name(name)) for name in names)

    def files(
        self, index: Index, project: str, machine: Machine, *, yanked: bool = False, only: str = ""
    ) -> list[Wheel]:
        """The project's files there that the machine can install, the best fit first."""
        links = (link for link in background.result(self._begin(index, project)) if not only or _may_be(link, only))
        ranked = ((_rank(link.filename, project, machine), link) for link in links if yanked or not link.yanked)
        fitting = [(rank, link) for rank, link in ranked if rank is not None]
        fitting.sort(key=lambda pair: pair[0])
        wheels = (link.wheel() for _rank, link in fitting if platforms.supports(link.requires_python, machine))
        own = [wheel for wheel in wheels if wheel and wheel.name == project]
        moved = self.relisted.get((index, project))
        return [(moved and download.on_the_torch_index(wheel, self._sources)) or wheel for wheel in own]

    def find(self, project: str, version: str, machine: Machine, variant: str | None) -> tuple[Index, Wheel] | None:
        """Where to get this very version. A source archive is the last resort."""
        wanted, archive = Version(version), None
        hashes = constraints.of(project, self._sources, machine).hashes
        for index, wheel in self.copies(project, machine, variant, yanked=True, only=version):
            if Version(wheel.version) == wanted:
                found = index, dataclasses.replace(wheel, allowed_hashes=hashes)
                if wheel.filename.endswith(".whl") and not (hashes and wheel.sha256 and wheel.sha256 not in hashes):
                    return found
                archive = archive or found
        return archive

    def torch_folder(self, variant: str | None) -> Index | None:
        """A variant's folder in PyTorch's index, in whichever layout it has; None if it has no torch."""
        if not (variant and (root := self._sources.index_of(variant))):
            return None
        folder = urls.below(root) if root == self._sources.rocm_index else urls.below(root, variant)
        with self._torch_lock:
            for index in (Index(folder, explicit=True), Index(folder, flat=True, explicit=True)):
                if any(link.filename.startswith("torch-") for link in background.result(self._begin(index, "torch"))):
                    return index
        return None

    def torch_index_failure(self, variant: str = "cpu") -> Problem | None:
        root = self._sources.index_of(variant) or ""
        if root == self._sources.rocm_index:
            return self._failures.get(urls.below(root))
        if self._forbidden or not self._torch_index_answered:
            self.torch_folder("cpu")
        # Even a bucket has that folder, so there 403 can't mean that it is absent.
        if {urls.below(root, "cpu"), urls.below(root, "cpu", "torch")} <= self._forbidden:
            return failures.explain(root, failures.SHUT_OUT, self._sources)
        return self._failures.get(root)

    def reachable(self) -> list[Index]:
        """The ordinary sources that haven't failed so far."""
        indexes = self._sources.indexes
        down = [number for number, index in enumerate(indexes) if index.ranked and index.url in self._failures]
        return [index for index in indexes[: min(down, default=None)] if index.url not in self._failures]

    def has_signed_links(self) -> bool:
        """Whether a page that has been read puts what may be a secret into its links."""
        with self._lock:
            read = [page.result() for page in self._pages.values() if page.done()]
        wheels = filter(None, (link.wheel() for links in read for link in links[-1:]))
        return any(redaction.may_hold_secret(wheel.url, wheel.sha256 or "") for wheel in wheels)

    def retrace(self, asked: Sequence[str]) -> None:
        """Ask for what uv asked for, and raise what a portal or a crawl does to it. uv tells of neither."""
        client = web.client(self._sources)

        def ask(url: str) -> None:
            path = url.partition("?")[0]
            read = client.text if path.endswith(".metadata") else client.sample if _is_archive(path) else client.listing
            try:
                read(url)
            except web.Failure as failure:
                if failure.status is None:
                    raise client.explain(failure) from None
            self._sound.add(url)

        background.each(ask, [url for url in asked if url not in self._sound], web.CONNECTIONS)

    def relist(self, asked: Sequence[str], complaint: str, machine: Machine, variant: str | None) -> bool:
        """Note the pages that lead uv to a `.metadata` file or a host that isn't there. Returns whether any is new."""
        known, lacks_metadata = len(self.relisted), _NO_METADATA.search(complaint)
        for url in asked:
            filename = unquote(urlsplit(url).path).rpartition("/")[2].removesuffix(".metadata")
            project = canonicalize_name(filename.partition("-")[0])
            copies = self.copies(project, machine, variant) if filename.endswith(".whl") else ()
            for index, wheel in itertools.islice((copy for copy in copies if copy[1].filename == filename), 1):
                second = download.on_the_torch_index(wheel, self._sources)
                moved = bool(second and web.client(self._sources).size(second.url))
                if moved or lacks_metadata:
                    self.relisted.setdefault((index, project), moved)
        return len(self.relisted) > known

    def failures(self) -> Sequence[Problem]:
        """What went wrong with the other ordinary sources."""
        return [self._failures[index.url] for index in self._sources.indexes if index.url in self._failures]

    def _begin(self, index: Index, project: str) -> Future[list[Link]]:
        url = index.url if index.flat else urls.below(index.url, project)
        with self._lock:
            if url not in self._pages:
                self._pages[url] = background.start(lambda: self._read(index, url))
            return self._pages[url]

    def _read(self, index: Index, url: str) -> list[Link]:
        if urls.is_local(url):
            return pages.read_local(url, flat=index.flat)
        is_amds = index.url == urls.below(self._sources.rocm_index or "")
        source = (index.explicit and not is_amds and self._sources.torch_index) or index.url
        client = web.client(self._sources)
        first_contact = index.explicit and not self._torch_index_answered
        indispensable = index.explicit and not index.url.partition("?")[0].endswith("/cpu/")
        hurried = first_contact and not (indispensable or "timeout" in self._sources.origins)
        links = []
        try:
            with contextlib.nullcontext() if first_contact else self._connections:
                if source in self._failures:
                    return []
                page = client.listing(url, within=TORCH_INDEX_SECONDS if hurried else None, patient=indispensable)
            links = pages.parse(page.url, page.content_type, page.body)
        except web.Failure as failure:
            self._forbidden.update([url] if failure.status == 403 else [])
            absent = _ABSENT_FROM_BUCKET if self._may_be_bucket(index) else () if index.flat else web.GONE
            if failure.status not in (*absent, *index.ignored_statuses):
                self._failures.setdefault(source, client.explain(failure))
        except ValueError as error:
            message = _("{url} is not a package index's page: {reason}").format(url=url, reason=error)
            self._failures.setdefault(source, Problem(redaction.without_credentials(message), id="download-failed"))
        self._torch_index_answered |= source == self._sources.torch_index and source not in self._failures
        return links

    def _may_be_bucket(self, index: Index) -> bool:
        """People also give PyTorch's index to pip, as one index among others."""
        if index.ranked:  # Anywhere else, 403 may mean that a private index has refused the login.
            return urls.server(index.url) == urls.server(mirrors.PYTORCH)
        remote = [other for other in self._sources.indexes if not urls.is_local(other.url)]
        return index.explicit or (not index.flat and len(remote) > 1)


@functools.lru_cache(maxsize=4)
def of(sources: Sources) -> Catalogue:
    """The catalogue that planning and resolving share."""
    return Catalogue(sources)


def _may_be(link: Link, version: str) -> bool:
    """A quick test, since a page has thousands of files."""
    name = link.filename
    return not name.endswith(".whl") or parse(name.split("-", 2)[1] if "-" in name else "") == parse(version)


def _fits(tags: str, python: str | None, machine: Machine) -> bool:
    return platforms.rank(f"any-0-{tags}", machine) is not None and platforms.supports(python, machine)


def _is_archive(path: str) -> bool:
    return path.endswith((".whl", ".tar.gz", ".zip"))


def _rank(filename: str, project: str, machine: Machine) -> float | None:
    if project in SOURCE_ONLY and filename.endswith(".tar.gz"):
        return float("inf")
    rank = platforms.rank(filename, machine)
    return rank if rank is not None and canonicalize_name(filename.partition("-")[0]) == project else None
