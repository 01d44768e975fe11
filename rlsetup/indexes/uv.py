"""Run the uv that comes with rlsetup, on rlsetup's terms alone."""

from __future__ import annotations

import dataclasses
import functools
import math
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import tomlkit
from uv import find_uv_bin

from rlsetup.indexes import certificates, failures, urls
from rlsetup.system import errors, process, redaction
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

if TYPE_CHECKING:
    from rlsetup.indexes.model import Index
    from rlsetup.indexes.settings import Sources

_QUESTION_SECONDS = 60
_HARMLESS = re.compile(
    r"UV_(CONCURRENT_\w+|PYTHON_INSTALL_DIR|PYTHON_DOWNLOADS_JSON_URL|KEYRING_PROVIDER|LOCK_TIMEOUT)"
)
# An address that is broken over two lines can't be masked.
_PLAIN_OUTPUT = {"NO_COLOR": "1", "UV_NO_WRAP": "1"}
_DISK_FULL = re.compile(r"os error (28|112|122)\b|No space left on device")
_DENIED = re.compile(r"os error (5|13|30|32)\b")
_TOO_LONG = re.compile(r"os error (36|206)\b")
_LINK_REFUSED = re.compile(r"failed to (hard ?link|create hard link)|os error 396\b", re.IGNORECASE)
_NO_SOLUTION = re.compile(r"No solution found")
_NETWORK = re.compile(r"Failed to (fetch|download)|error sending request|Request failed after")
_WEB_ADDRESS = re.compile(r"https?://[^\s`)]+")
_LOG_LINE = re.compile(r"^[ \t]*(?:TRACE|DEBUG|INFO|WARN) .*\n?", re.MULTILINE)


def run(
    arguments: process.Argv, sources: Sources, *, deadline: float | None, env: process.Changes | None = None
) -> process.Outcome:
    """Run uv with these sources. It starts in an empty folder, outside any project, so paths must be absolute."""
    with tempfile.TemporaryDirectory(prefix="rlsetup-", ignore_cleanup_errors=True) as folder:
        settings = Path(folder, "uv.toml")
        tables = [index_table(index, sources) for index in sources.indexes]
        settings.write_bytes(tomlkit.dumps({"index": tables} if tables else {"no-index": True}).encode())
        variables = {**_unset(), **_variables(sources), **certificates.for_uv(sources.cert, Path(folder))}
        variables |= {"UV_CONFIG_FILE": str(settings), **(env or {})}
        start = functools.partial(process.run, [_program(), *arguments], deadline=deadline, cwd=Path(folder))
        outcome = start(env=variables)
        # uv turns to copying only if a wheel's first link fails, and OneDrive may refuse a later one.
        refused = not outcome.ok and _LINK_REFUSED.search(outcome.stderr)
        return start(env=variables | {"UV_LINK_MODE": "copy"}) if refused else outcome


def resolving(sources: Sources, *, signed_links: bool = False) -> dict[str, str]:
    """The variables for a run that reads the indexes."""
    links = [index.url.replace(",", "%2C") for index in sources.indexes if _is_find_links(index, sources)]
    # uv's cache holds the address of every page and link.
    secret = signed_links or any(redaction.may_hold_secret(index.url) for index in sources.indexes)
    variables = {"UV_INDEX_STRATEGY": sources.index_strategy, "UV_FIND_LINKS": ",".join(links)}
    return {name: value for name, value in variables.items() if value} | ({"UV_NO_CACHE": "1"} if secret else {})


def run_logged(
    arguments: process.Argv, sources: Sources, *, deadline: float, env: process.Changes
) -> tuple[process.Outcome, list[str]]:
    """Run uv, and also tell the addresses that it asked for."""
    outcome = run(arguments, sources, deadline=deadline, env={**env, "RUST_LOG": "uv_client::cached_client=debug"})
    asked = _WEB_ADDRESS.findall("".join(_LOG_LINE.findall(outcome.stderr)))
    return dataclasses.replace(outcome, stderr=_LOG_LINE.sub("", outcome.stderr)), list(dict.fromkeys(asked))


def _is_find_links(index: Index, sources: Sources) -> bool:
    """Among ranked tables, a folder of wheels must add to what they have, not hide it."""
    return index.flat and not (index.ranked or index.explicit) and any(other.ranked for other in sources.indexes)


def index_table(index: Index, sources: Sources) -> dict[str, object]:
    """One of the sources as uv's settings describe it. The last takes the place of uv's default index."""
    return {
        "name": f"source{sources.indexes.index(index)}",
        "url": index.url,
        "format": "flat" if index.flat else "simple",
        "explicit": index.explicit or _is_find_links(index, sources),
        "default": index == sources.indexes[-1],
        **({"ignore-error-codes": list(index.ignored_statuses)} if index.ignored_statuses else {}),
    }


def problem(outcome: process.Outcome, sources: Sources | None = None) -> Problem:
    """Why uv failed."""
    said = redaction.without_credentials(outcome.last_words(12))
    if outcome.timed_out:
        return Problem(_("uv didn't finish in time, and was stopped."), said, id="download-failed")
    if blocked := errors.blocked_start(said):
        return blocked
    if _DISK_FULL.search(outcome.stderr):
        return errors.disk_full(_("The disk filled up while uv was writing."))
    if _NO_SOLUTION.search(outcome.stderr):
        message = _("The package sources have no set of wheels that fits together on this Python.")
        return Problem(message, said, id="no-matching-distribution")
    if _NETWORK.search(said) and (address := _WEB_ADDRESS.search(said)):
        return failures.explain(address[0], said, sources)
    if _DENIED.search(said):
        return Problem(_("uv can't write a file: it is read-only or in use."), said, id="install-access-denied")
    if _TOO_LONG.search(said):
        return Problem(_("A path is too long for uv. Use a shorter folder."), said, id="long-path")
    return Problem(_("uv failed."), said)


def cache_folder() -> Path:
    """Where the user's own uv would keep its cache."""
    if named := os.environ.get("UV_CACHE_DIR"):
        return Path(named).absolute()
    choice_of_files = {name: os.environ.get(name) for name in ("UV_CONFIG_FILE", "UV_NO_CONFIG")}
    try:
        return Path(_ask(["cache", "dir"], choice_of_files)).absolute()
    except Problem:  # A project around here has settings that this uv rejects.
        return Path(_ask(["cache", "dir", "--no-config"])).absolute()


@functools.cache
def default_index() -> str:
    """The index that uv uses when none is set."""
    nothing = ["pip", "compile", "-", "--no-config", "--no-cache", "--offline", "--python", sys.executable]
    return _ask([*nothing, "--no-header", "--emit-index-url"]).split()[1]


def _ask(arguments: process.Argv, env: process.Changes | None = None) -> str:
    outcome = process.run([_program(), *arguments], deadline=_QUESTION_SECONDS, env={**_unset(), **(env or {})})
    if not outcome.ok:
        raise problem(outcome)
    return outcome.stdout.strip()


def _program() -> str:
    try:
        return find_uv_bin()
    except FileNotFoundError:
        hint = _("Install rlsetup again. If it recurs, see whether antivirus software removes uv.")
        raise Problem(_("The uv program that comes with rlsetup is missing."), hint) from None


def _unset() -> dict[str, str | None]:
    stray = [name for name in os.environ if name.startswith("UV_") and not _HARMLESS.fullmatch(name)]
    return {**dict.fromkeys([*stray, "FORCE_COLOR", "CLICOLOR_FORCE", "RUST_LOG"]), **_PLAIN_OUTPUT}


def _variables(sources: Sources) -> dict[str, str]:
    """Passwords travel here, since a command line is public and a file may be left behind."""
    variables = {
        "UV_CACHE_DIR": sources.cache,
        "UV_OFFLINE": sources.offline and "1",
        "UV_HTTP_TIMEOUT": math.ceil(sources.stall_seconds),
        "UV_HTTP_RETRIES": str(sources.retries),
        "UV_LINK_MODE": sources.link_mode,
        "UV_PYTHON_INSTALL_MIRROR": sources.python_mirror,
        "UV_INSECURE_HOST": " ".join(sources.trusted_hosts),
        "UV_SYSTEM_CERTS": "1",
        "SSL_CLIENT_CERT": sources.client_cert,
        **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), sources.proxy),
    }
    for number, index in enumerate(sources.indexes):
        if login := urls.login_for(index.url, sources.logins):
            variables[f"UV_INDEX_SOURCE{number}_USERNAME"] = login.user
            variables[f"UV_INDEX_SOURCE{number}_PASSWORD"] = login.password
    return {name: str(value) for name, value in variables.items() if value}
