"""Get wheels onto this computer, each complete and checked, before anything is changed."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from rlsetup.indexes import archives, failures, mirrors, pages, records, urls, vcs, web
from rlsetup.indexes.model import Fetched, Progress, Wheel
from rlsetup.indexes.records import Damaged
from rlsetup.indexes.settings import Sources
from rlsetup.indexes.transfer import Transfer, sha256_of
from rlsetup.model.plan import TORCH_FAMILY
from rlsetup.system import background, errors, redaction, state
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

Report = Callable[[Progress], None]

_PARALLEL_FILES = 6


def fetch(wheels: Sequence[Wheel], sources: Sources, on_progress: Report | None = None) -> tuple[Fetched, ...]:
    """In the order given. `on_progress` is called from several threads.

    For a source archive, `Fetched.wheel` still describes the archive, and `path` is the wheel built from it.
    """
    stop = threading.Event()

    def report(progress: Progress) -> None:
        if on_progress and not stop.is_set():
            on_progress(progress)

    def fetch_one(wheel: Wheel) -> Fetched:
        fetched = archive(wheel, sources, report, stop)
        if not wheel.filename.endswith(".whl"):
            fetched = _built(fetched, sources)
        report(Progress(wheel, "done", fetched.wheel.size or 0, fetched.wheel.size))
        return fetched

    # torch takes longest, whether or not its source has told its size.
    queue = sorted(wheels, key=lambda wheel: (wheel.name != "torch", -(wheel.size or 0)))
    try:
        results = dict(zip(queue, background.each(fetch_one, queue, _PARALLEL_FILES), strict=True))
    except OSError as error:
        error.filename = error.filename or sources.downloads
        raise errors.from_os_error(error) from None
    finally:
        stop.set()
    return tuple(results[wheel] for wheel in wheels)


def archive(
    wheel: Wheel, sources: Sources, report: Report = lambda progress: None, stop: threading.Event | None = None
) -> Fetched:
    """The file as its source has it, unbuilt."""
    if wheel.url.startswith("git+"):
        return _checked(wheel, vcs.checkout(wheel.url, sources), sources)
    if urls.is_local(wheel.url):
        return _in_place(wheel, sources, report)
    return _downloaded(wheel, sources, report, stop or threading.Event())


def on_the_torch_index(wheel: Wheel, sources: Sources) -> Wheel | None:
    """The same file on the index's own host, if its link leads to another, which a firewall may not allow."""
    root, variant = sources.torch_index, wheel.version.partition("+")[2]
    if (
        not root
        or urls.is_local(root)
        or urls.server(wheel.url) in map(urls.server, (root, sources.rocm_index or root))
    ):
        return None
    if wheel.url.startswith(f"{mirrors.PYTORCHS_FILES}/"):
        path = wheel.url.removeprefix(f"{mirrors.PYTORCHS_FILES}/")
    elif wheel.name in TORCH_FAMILY and variant and wheel.sha256:
        path = f"{variant}/{quote(wheel.filename)}"
    else:
        return None
    folder, mark, query = urls.below(root).partition("?")
    return dataclasses.replace(wheel, url=folder + path + mark + query)


def size_of(wheel: Wheel, sources: Sources) -> int | None:
    """The file's size, asking its server if the index didn't tell."""
    if wheel.size is not None or wheel.is_direct:
        return wheel.size
    if urls.is_local(wheel.url):
        return _size_on_disk(urls.local_path(wheel.url)) or None
    return _size_on_disk(_cached(wheel, sources)) or web.client(sources).size(wheel.url)


def check_exists(wheel: Wheel, sources: Sources) -> None:
    """A mirror that lags behind lists files that it doesn't have."""
    at_hand = urls.is_local(wheel.url) or sources.offline or _cached(wheel, sources).exists()
    if not at_hand and web.client(sources).is_gone(wheel.url):
        message = _("{file} is listed by its source, but isn't there.").format(file=wheel.filename)
        raise Problem(message, id="no-matching-distribution")


def missing_bytes(wheels: Sequence[Wheel], sources: Sources) -> int:
    """How much is still to be downloaded, as far as the sources tell."""

    def missing(wheel: Wheel) -> int:
        path = _cached(wheel, sources)
        if urls.is_local(wheel.url) or path.exists():
            return 0
        return max((size_of(wheel, sources) or 0) - _size_on_disk(_partial(path)), 0)

    return sum(background.each(missing, wheels, web.CONNECTIONS))


def _in_place(wheel: Wheel, sources: Sources, report: Report) -> Fetched:
    path = urls.local_path(wheel.url)
    if not path.is_file():
        raise Problem(_("There is no file {path}.").format(path=path), id="download-failed")
    report(Progress(wheel, "checking"))
    try:
        return _checked(wheel, path, sources)
    except Damaged as damage:
        message = _("{path} is damaged: {damage}.").format(path=path, damage=damage)
        raise Problem(message, _("Replace it with a fresh copy, or delete it."), id="download-failed") from None


def _downloaded(wheel: Wheel, sources: Sources, report: Report, stop: threading.Event) -> Fetched:
    path = _cached(wheel, sources)
    path.parent.mkdir(parents=True, exist_ok=True)
    path = state.as_others_see(path)
    # Another rlsetup, at work on another environment, may want the same file.
    with FileLock(path.parent / "lock"):
        if path.exists():
            report(Progress(wheel, "checking"))
            with contextlib.suppress(Damaged):
                return _checked(wheel, path, sources)
            path.unlink()
        if sources.offline:
            message = _("{file} is not in the cache, and can't be downloaded offline.").format(file=wheel.filename)
            raise Problem(message, id="download-failed")
        # Once more from the start, since a beginning that an earlier run left may be what is wrong.
        for _attempt in range(2):
            sha256 = _transfer(wheel, _partial(path), sources, report, stop)
            report(Progress(wheel, "checking"))
            try:
                checked = _checked(wheel, _partial(path), sources, sha256)
            except Damaged as damage:
                _partial(path).unlink()
                url = redaction.without_credentials(wheel.url)
                message = _("{url} arrived damaged twice: {damage}.").format(url=url, damage=damage)
            else:
                return Fetched(checked.wheel, state.rename(checked.path, path))
    hint = _("The source, or a proxy on the way, has a bad copy. Try another, such as --mirror {mirror}.")
    raise Problem(message, hint.format(mirror=failures.other_mirror(wheel.url, sources)), id="download-failed")


def _transfer(wheel: Wheel, path: Path, sources: Sources, report: Report, stop: threading.Event) -> str:
    def from_(url: str) -> str:
        return Transfer(wheel, url, path, sources, report, stop).complete()

    try:
        return from_(wheel.url)
    except Problem as problem:
        if second := on_the_torch_index(wheel, sources):
            with contextlib.suppress(Problem):
                return from_(second.url)
            hosts = _("PyTorch's pages are on {pages} and its files on {files}; neither gave this file.")
            problem.hint += "\n" + hosts.format(pages=urls.server(second.url), files=urls.server(wheel.url))
        raise


def _checked(wheel: Wheel, path: Path, sources: Sources, sha256: str | None = None) -> Fetched:
    sha256 = sha256 or sha256_of(path).hexdigest()
    if wheel.sha256 is None and wheel.filename.endswith(".whl"):
        _check_record_once(path, sources.downloads / "sound" / sha256)
    if wheel.sha256 not in (None, sha256):
        raise Damaged(_("its hash is not the published one"))
    if wheel.allowed_hashes and sha256 not in wheel.allowed_hashes:
        message = _("{file} has none of the hashes that your constraints give for it.").format(file=wheel.filename)
        raise Problem(message, id="download-failed")
    return Fetched(dataclasses.replace(wheel, sha256=sha256, size=path.stat().st_size), path)


def _check_record_once(path: Path, note: Path) -> None:
    """The check takes as long as the unpacking, and the same bytes would pass it again."""
    if not note.exists():
        records.check(path)
        with contextlib.suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()


def _built(archive: Fetched, sources: Sources) -> Fetched:
    folder = sources.downloads / f"built-{(archive.wheel.sha256 or '')[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    folder = state.as_others_see(folder)
    with FileLock(folder / "lock"):
        for path in folder.glob("*.whl"):
            with contextlib.suppress(Damaged):
                records.check(path)
                return _as_built(archive, path)
        with tempfile.TemporaryDirectory(dir=folder) as draft:
            path = archives.build(archive, Path(draft), sources)
            return _as_built(archive, state.rename(path, folder / path.name))


def _as_built(archive: Fetched, path: Path) -> Fetched:
    """Only the build tells for sure what a repository calls itself."""
    name, version = pages.identify(path.name)
    return Fetched(
        dataclasses.replace(archive.wheel, name=name, version=version) if archive.wheel.is_direct else archive.wheel,
        path,
    )


def _cached(wheel: Wheel, sources: Sources) -> Path:
    """Filed by its hash, so that every mirror's copy is the same; by its URL if it came without one."""
    by_url = sources.downloads / hashlib.sha256(wheel.url.encode()).hexdigest()[:16] / wheel.filename
    return sources.downloads / wheel.sha256[:16] / wheel.filename if wheel.sha256 and not by_url.exists() else by_url


def _partial(path: Path) -> Path:
    return path.with_name("partial")


def _size_on_disk(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0
