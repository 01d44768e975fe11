"""Finding and fetching packages."""

from rlsetup.known_issues.contexts import AFTER_A_FAILED_INSTALL, INSTALLER, PACKAGE, STACK
from rlsetup.known_issues.model import KnownIssue, shows
from rlsetup.system.language import N_

_FETCHING = (
    f"{INSTALLER}|Failed to {{fetch|download}}*{PACKAGE}|Downloading {PACKAGE}|distribution found for {PACKAGE}"
    "|download.pytorch.org"
)

KINDS = (
    KnownIssue(
        "no-matching-distribution",
        N_("No wheel fits this Python"),
        N_(
            "The index has no wheel for this Python and platform. Python may be 32-bit, or too new or too old for "
            "the release. A `+cu` version exists only on PyTorch's index, and old CUDA folders there get no new "
            "releases. `--index-url` replaces the default index, so other packages in that command go missing too."
        ),
        N_(
            "Make a new environment from a 64-bit Python that the release supports. Install torch from PyTorch's "
            "index first, and the rest in a second command. `rlsetup install` chooses all of this for you."
        ),
        N_("Upgrading pip again and again, or renaming a wheel to change its tags."),
        signatures=(
            shows(
                f"Could not find a version that satisfies the requirement {PACKAGE}",
                f"No matching distribution found for {PACKAGE}",
                f"Unable to find installation candidates for {PACKAGE}",
                whole_word=True,
            ),
            shows(
                "No matching distribution found for",
                "was not found in the package registry",
                given="download.pytorch.org",
                note=N_("PyTorch's index was in use, and it holds only torch and what torch needs."),
                unless=f"found for {PACKAGE}",
            ),
            shows(
                "is not a supported wheel on this platform",
                "have a source distribution or wheel for the current platform",
                "{has|have} no wheels with a matching",
                "wheel*is compatible with*but you're {on|using}",
                "requires a different Python",
                on=PACKAGE,
            ),
            shows(
                "torch-0.1.2.post2.tar.gz",
                "name='torch', version='0.1.2.post",
                "Could not find some dependencies for pytorch",
            ),
            shows(
                f"there is no version of {PACKAGE}",
                f"Because only {PACKAGE}*{{is|are}} available",
                f"does not satisfy Python*and {PACKAGE}*depends on Python",
                f"{PACKAGE} was not found in the package registry",
            ),
            shows(
                "packages are not available from current channels",
                "missing in current * channels",
                "does not exist (perhaps a",
                on=PACKAGE,
            ),
        ),
        leads_to=("torch-missing",),
    ),
    KnownIssue(
        "download-failed",
        N_("A download failed"),
        N_(
            "The connection to the package index broke. A very large wheel may arrive cut short, which older pip "
            "reports as a hash mismatch. Or a proxy is stale, has the wrong scheme, or shows its own certificate."
        ),
        N_(
            "Try again with a current pip, which resumes downloads, a longer `--timeout` or a nearer mirror. Check "
            "the proxy variables and Windows' proxy setting: write a proxy as `http://host:port`, and pass a "
            "company's root certificate with `--cert`."
        ),
        N_("`--trusted-host`, turning certificate checks off, or editing the expected hash."),
        signatures=(
            shows(
                "ProxyError",
                "Cannot connect to proxy",
                "check_hostname requires server_hostname",
                given=_FETCHING,
                note=N_("Here the proxy is at fault: it is off, or its address is written wrongly."),
            ),
            shows(
                "CERTIFICATE_VERIFY_FAILED",
                "invalid peer certificate",
                "problem confirming the ssl certificate",
                given=_FETCHING,
                note=N_("Here the certificate was refused, which points to a proxy or a virus scanner in between."),
            ),
            shows(
                "THESE PACKAGES DO NOT MATCH THE HASHES",
                "CondaHTTPError",
                "CondaSSLError",
                "ChecksumMismatchError",
                "incomplete-download",
            ),
            shows(
                "ReadTimeoutError",
                "read operation timed out",
                "ConnectTimeoutError",
                "Read timed out",
                "getaddrinfo failed",
                "Temporary failure in name resolution",
                "BadZipFile",
                "Could not fetch URL",
                "Connection broken",
                "IncompleteRead(",
                "ConnectionResetError",
                "[WinError {10054|10060|10061}]",
                "(os error {10054|10060|10061})",
                "远程主机强迫关闭了一个现有的连接",
                "由于目标计算机积极拒绝",
                "Failed to establish a new connection",
                "error sending request for url",
                "due to network timeout",
                "Request failed after * retries",
                "operation timed out",
                "WRONG_VERSION_NUMBER",
                "Network is unreachable",
                "CondaVerificationError",
                "ssl module in Python is not available",
                "SSL module is not available",
                "error decoding response body",
                "Hash mismatch for",
                "not enough bytes were {received|downloaded}",
                "HTTP error * while getting",
                "Wheel '*' located at * is invalid",
                "SSLEOFError",
                "HTTP 000 CONNECTION FAILED",
                "Downloaded bytes did not match Content-Length",
                "DECRYPTION_FAILED_OR_BAD_RECORD_MAC",
                given=_FETCHING,
            ),
            shows("check_hostname requires server_hostname", given=_FETCHING, or_alone=True),
            shows(
                "exit status 128: git clone",
                "git clone * did not run successfully",
                given=STACK,
                note=N_(
                    "Here a requirement comes from a Git repository. GitHub no longer answers `git://`: write `git+https://`."
                ),
                strength="weak",
            ),
        ),
        leads_to=AFTER_A_FAILED_INSTALL,
    ),
    KnownIssue(
        "dependency-conflict",
        N_("The requested versions exclude each other"),
        N_("Two of the packages, or a package and one of your pins, need different versions of a third."),
        N_(
            "Find the two requirements that the message names. Drop your own pin or upgrade the older package, and "
            "install them in one command in a fresh environment."
        ),
        N_("`--no-deps`, which installs the conflict instead of solving it."),
        signatures=(
            shows(
                "have conflicting dependencies",
                "No solution found when resolving",
                "version solving failed",
                "ResolutionImpossible",
                "UnsatisfiableError",
                "Could not solve for environment specs",
                "requirements are unsatisfiable",
                given=STACK,
                strength="weak",
            ),
            shows("but {you|you'll} have * which is incompatible", on=PACKAGE, strength="warning"),
        ),
    ),
)
