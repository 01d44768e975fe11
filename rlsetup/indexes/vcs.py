"""A requirement's own address, as a file to fetch. A git repository becomes an archive of one commit."""

from __future__ import annotations

import hashlib
import re
import tempfile
from pathlib import Path
from urllib.parse import parse_qs, urldefrag, urlsplit

from rlsetup.environment import location
from rlsetup.indexes import urls, web
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.pages import Link
from rlsetup.indexes.settings import Sources
from rlsetup.system import process, redaction, state
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_GIT_SECONDS = 600
_GITHUB = re.compile(r"https://(?:www\.)?github\.com/[\w.-]+/[\w.-]+?(?=(?:\.git)?/?$)")
_QUIET = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:file",
    "GIT_SSH_COMMAND": "ssh -o BatchMode=yes",
}


def file_for(name: str, url: str, sources: Sources) -> Wheel:
    """Its version is 0 until the archive is read."""
    if url.startswith("git+"):
        repository, revision, inside = parts(url)
        if git() or inside or not (github := _GITHUB.match(repository)):
            commit = checkout(url, sources).parent.name
            return Wheel(name, "0", f"{name}.tar.gz", address(repository, commit, inside), is_direct=True)
        url = f"{github[0]}/archive/{revision or 'HEAD'}.tar.gz"  # Few Windows computers have git.
    url, login = urls.parse(url)
    web.client(sources).logins.extend(filter(None, [login]))
    if (wheel := Link(url, url).wheel()) and wheel.filename.endswith(".whl"):
        return wheel
    suffix = ".zip" if urlsplit(url).path.endswith(".zip") else ".tar.gz"
    return Wheel(name, "0", name + suffix, urldefrag(url).url, is_direct=True)


def parts(url: str) -> tuple[str, str, str]:
    """The repository, the revision and the subdirectory of pip's `git+URL@REVISION#subdirectory=DIR`."""
    split = urlsplit(url.removeprefix("git+"))
    path, _at, revision = split.path.partition("@")
    inside = parse_qs(split.fragment).get("subdirectory", [""])[0]
    return split._replace(path=path, fragment="").geturl(), revision, inside


def address(repository: str, commit: str, inside: str | None) -> str:
    return f"git+{repository}@{commit}" + (f"#subdirectory={inside}" if inside else "")


def checkout(url: str, sources: Sources) -> Path:
    """The archive, in a folder that is named after its commit. No file of the repository is unpacked or run."""
    repository, revision, inside = parts(url)
    cache = sources.downloads / f"git-{hashlib.sha256(f'{repository}#{inside}'.encode()).hexdigest()[:16]}"
    if re.fullmatch("[0-9a-f]{40}", revision) and (known := cache / revision / "source.tar.gz").is_file():
        return known
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache, ignore_cleanup_errors=True) as folder:
        _run(
            repository,
            sources,
            "clone",
            "--quiet",
            "--bare",
            *([] if revision else ["--depth=1"]),
            "--",
            repository,
            folder,
        )
        commit = _run(
            repository,
            sources,
            "-C",
            folder,
            "rev-parse",
            "--verify",
            "--end-of-options",
            f"{revision or 'HEAD'}^{{commit}}",
        )
        draft = Path(folder, "source.tar.gz")
        _run(
            repository, sources, "-C", folder, "archive", "--prefix=source/", f"--output={draft}", f"{commit}:{inside}"
        )
        (cache / commit).mkdir(exist_ok=True)
        return state.rename(draft, cache / commit / draft.name)


def git() -> Path | None:
    return next((found for name in ("git.exe", "git") for found in location.programs_on_path(name)), None)


def _run(repository: str, sources: Sources, *arguments: str) -> str:
    shown = redaction.without_credentials(repository)
    if not (program := git()) or sources.offline:
        raise Problem(_("Fetching {url} takes git and a network.").format(url=shown), id="download-failed")
    proxy = dict.fromkeys(("http_proxy", "https_proxy"), sources.proxy) if sources.proxy else {}
    outcome = process.run([program, *arguments], deadline=_GIT_SECONDS, env={**_QUIET, **proxy})
    if not outcome.ok:
        said = redaction.without_credentials(outcome.last_words(1)).strip()
        raise Problem(_("git could not fetch {url}: {reason}").format(url=shown, reason=said), id="download-failed")
    return outcome.stdout.strip()
