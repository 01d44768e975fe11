"""What a failed request means, and what to do about it. Python's libraries and uv word the same causes differently."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rlsetup.indexes import mirrors, urls
from rlsetup.indexes.model import Setting
from rlsetup.system import redaction
from rlsetup.system.errors import Problem
from rlsetup.system.language import N_, _

if TYPE_CHECKING:
    from rlsetup.indexes.settings import Sources

_TRY_AGAIN = N_("Check the connection and run this again; downloads resume. In China, try --mirror {mirror}.")


@dataclass(frozen=True)
class _Cause:
    signs: str
    message: str
    hint: str
    setting: str | None = None
    """The setting that may be at fault, if that isn't the address itself."""


PORTAL = "a web page came in its place"
SHUT_OUT = "HTTP 403 even for the CPU builds"
CRAWL = "timed out: too few bytes a second"

_THROUGH_THE_PROXY = _Cause(
    r"ProxyError|ProxyScheme|proxy URL|tunnel|SOCKS",
    N_("{server} can't be reached through the proxy {proxy}."),
    N_("Start the proxy program, or correct the setting. Write it as http://host:port, also for https addresses."),
    "proxy",
)
_CAUSES = (
    _Cause(
        rf"{PORTAL}|\b511 [A-Z]",
        N_("A login page answers in place of {server}: this network seems to have a captive portal."),
        N_("Open any web page in a browser, sign in to the network, and run this again."),
    ),
    _Cause(
        SHUT_OUT,
        N_("{server} refuses this computer."),
        N_("A firewall, or the server's own rules, may be blocking it. Try another source, such as --mirror {mirror}."),
    ),
    _Cause(CRAWL, N_("{server} sends {file} too slowly for it ever to arrive."), _TRY_AGAIN),
    _Cause(
        r"\b407\b|proxy authentication required",
        N_("The proxy {proxy} wants a user name and a password."),
        N_("Put both in the proxy's address, before an @, with special characters percent-encoded."),
        "proxy",
    ),
    _THROUGH_THE_PROXY,
    _Cause(
        r"certificate (has )?expired|not yet valid|NotValidYet|validity period",
        N_("The certificate of {server} is out of date by this computer's clock."),
        N_("Check the computer's date and time. If they are right, use another source."),
    ),
    _Cause(
        r"Hostname mismatch|NotValidForName|not valid for name|CN name does not match",
        N_("The certificate of {server} is not trusted: it is another server's, as behind a captive portal."),
        N_("Open any web page in a browser, sign in to the network, and run this again."),
    ),
    _Cause(
        r"certificate|CertVerification|UnknownIssuer",
        N_("The certificate of {server} is not trusted."),
        N_(
            "A company's or a school's proxy, or antivirus software, may be presenting its own. "
            "Get its root certificate as a PEM file and set PIP_CERT to that file. Don't turn the check off."
        ),
        "cert",
    ),
    _Cause(
        r"\b401 ",
        N_("{server} wants a user name and a password, or refused the ones given."),
        N_("Put both in the source's address, before an @, or in your .netrc file."),
    ),
    _Cause(
        r"\b40[34] ",
        N_("{server} doesn't hand out {file}."),
        N_("A mirror may be lagging, or a firewall may be blocking it. Try another source, such as --mirror {mirror}."),
    ),
    _Cause(r"\b(5\d\d|429) [A-Z]", N_("{server} keeps answering with an error."), _TRY_AGAIN),
    _Cause(r"timed? ?out", N_("{server} doesn't answer."), _TRY_AGAIN),
    _Cause(
        r"NameResolution|getaddrinfo|dns error",
        N_("The address of {server} can't be looked up: this computer seems to be offline."),
        N_("Connect to a network and run this again, or install from a bundle (see rlsetup bundle --help)."),
    ),
    _Cause(
        r"IncompleteRead|Connection broken|end of file", N_("The download of {file} keeps breaking off."), _TRY_AGAIN
    ),
)
_OTHERWISE = _Cause("", N_("{server} can't be reached."), _TRY_AGAIN)


def explain(url: str, evidence: str, sources: Sources | None = None) -> Problem:
    # Addresses are left out of the search: a project or a port may be called anything.
    words = re.sub(r"https?://\S+", "", evidence)
    cause = next((cause for cause in _CAUSES if re.search(cause.signs, words, re.IGNORECASE)), _OTHERWISE)
    proxy = _proxy_for(url, sources)
    if proxy and cause is _OTHERWISE:
        cause = _THROUGH_THE_PROXY
    proxy_server = (proxy or "").rpartition("@")[2].rpartition("://")[2].partition("/")[0]
    message = _(cause.message).format(
        server=urls.server(url), file=redaction.without_credentials(url), proxy=proxy_server
    )
    origins = {**(sources.origins if sources else {}), "proxy": proxy.origin if proxy else None}
    message = urls.with_origin(message, origins.get(cause.setting or urls.server(url)))
    hint = _(cause.hint).format(mirror=other_mirror(url, sources))
    if "{mirror}" in cause.hint and (setting := _beyond_mirrors(url, sources)):
        hint = _("Check the connection and run this again, or give {setting} another address.").format(setting=setting)
    return Problem(message, f"({redaction.without_credentials(evidence)})\n{hint}", id="download-failed")


def _beyond_mirrors(url: str, sources: Sources | None) -> str | None:
    """The setting for this server, if --mirror doesn't change it."""
    if sources and urls.server(url) == urls.server(sources.rocm_index or ""):
        return "RLSETUP_ROCM_INDEX"
    origin = sources.origins.get(urls.server(url)) if sources else None
    return origin if origin in ("RLSETUP_TORCH_INDEX", "--torch-index") else None


def other_mirror(url: str, sources: Sources | None) -> str:
    """The name of a mirror that isn't in use, and that takes nothing from the server that has failed."""
    in_use = {urls.server(url), *(urls.server(index.url) for index in (sources.indexes if sources else ()))}
    unused = (
        name
        for name, mirror in mirrors.MIRRORS.items()
        if urls.server(mirror.index) not in in_use and urls.server(mirror.torch_index) != urls.server(url)
    )
    return next(unused, "NAME")


def in_one_line(problem: Problem) -> str:
    """The cause, with its cure if there is a particular one."""
    cure = problem.hint.rpartition("\n")[2]
    is_general = cure.startswith(_(_TRY_AGAIN).partition("{")[0])
    return problem.message if is_general else f"{problem.message} {cure}".strip()


def _proxy_for(url: str, sources: Sources | None) -> Setting | None:
    from requests import utils

    if sources and sources.proxy:
        return Setting(sources.proxy, sources.origins.get("proxy", ""))
    if not (proxy := utils.select_proxy(url, utils.get_environ_proxies(url))):
        return None
    named = (name for name, value in os.environ.items() if name.upper().endswith("_PROXY") and value == proxy)
    # Where several have the same value, that for this address's scheme counts.
    names = sorted(named, key=lambda name: not url.startswith(f"{name.lower().removesuffix('_proxy')}:"))
    return Setting(proxy, names[0] if names else _("the system's proxy settings"))
