"""Packages whose files are no longer as they were installed."""

from rlsetup.known_issues.model import KnownIssue
from rlsetup.system.language import N_

KINDS = (
    KnownIssue(
        "package-damaged",
        N_("A package's files are damaged"),
        N_(
            "Files that the package's RECORD lists are missing, cut short or changed. Antivirus software, an "
            "interrupted install or a cleaning tool does that, and `pip check` doesn't notice."
        ),
        N_(
            "`rlsetup fix` reinstalls the same version from its wheel. If it happens again, look in your antivirus "
            "software's quarantine and exclude the environment."
        ),
        N_("A plain `pip install`, which finds the requirement satisfied, or a reinstall from uv's unpacked cache."),
    ),
)
