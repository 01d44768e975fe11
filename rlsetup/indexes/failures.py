"""What a failed request means, and what to do about it. Python's libraries and uv word the same causes differently."""

from __future__ import annotations

import re
from dataclasses import dataclass

from rlsetup.indexes import urls
from rlsetup.system import redaction
from rlsetup.system.errors import Problem
from rlsetup.system.language import N_, _

_TRY_AGAIN = N_("Check the connection and run this again; downloads resume. In China, add --mirror nju.")
_CHECK_PROXY = N_(
    "Start the proxy program, or correct the setting: HTTPS_PROXY, pip's proxy, or the proxy in Windows' settings. "
    "Write it as http://host:port, also for https addresses."
)


@dataclass(frozen=True)
class _Cause:
    signs: str
    message: str
    hint: str


PORTAL = "a web page came in its place"
CRAWL = "timed out: too few bytes a second"

_CAUSES = (
    _Cause(
        rf"{PORTAL}|\b511 [A-Z]",
        N_("A login page answers in place of {server}: this network seems to have a captive portal."),
        N_("Open any web page in a browser, sign in to the network, and run this again."),
    ),
    _Cause(CRAWL, N_("{server} sends {file} too slowly for it ever to arrive."), _TRY_AGAIN),
    _Cause(
        r"\b407\b|proxy authentication required",
        N_("The proxy {proxy} wants a user name and a password."),
        N_("Put both in the proxy's address, before an @, with special characters percent-encoded."),
    ),
    _Cause(
        r"ProxyError|ProxyScheme|proxy URL|tunnel|SOCKS",
        N_("{server} can't be reached through the proxy {proxy}."),
        _CHECK_PROXY,
    ),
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
    ),
    _Cause(
        r"\b401 ",
        N_("{server} wants a user name and a password, or refused the ones given."),
        N_("Put both in the source's address, before an @, or in your .netrc file."),
    ),
    _Cause(
        r"\b40[34] ",
        N_("{server} doesn't hand out {file}."),
        N_("A mirror may be lagging, or a firewall may be blocking it. Try another source, such as --mirror nju."),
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


def explain(url: str, evidence: str, proxy: str | None = None) -> Problem:
    # Addresses are left out of the search: a project or a port may be called anything.
    words = re.sub(r"https?://\S+", "", evidence)
    cause = next((cause for cause in _CAUSES if re.search(cause.signs, words, re.IGNORECASE)), _OTHERWISE)
    proxy_server = (proxy or "").rpartition("@")[2].rpartition("://")[2].partition("/")[0]
    message = _(cause.message).format(
        server=urls.server(url), file=redaction.without_credentials(url), proxy=proxy_server
    )
    hint = _(_CHECK_PROXY if proxy and cause is _OTHERWISE else cause.hint)
    return Problem(message, f"({redaction.without_credentials(evidence)})\n{hint}", id="download-failed")


def in_one_line(problem: Problem) -> str:
    """The cause, with its cure if there is a particular one."""
    cure = problem.hint.rpartition("\n")[2]
    return problem.message if cure == _(_TRY_AGAIN) else f"{problem.message} {cure}".strip()
