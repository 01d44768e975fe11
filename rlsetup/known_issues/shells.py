"""Commands that never reach the right Python."""

from rlsetup.known_issues.contexts import PACKAGE
from rlsetup.known_issues.model import KnownIssue, shows
from rlsetup.system.language import N_

KINDS = (
    KnownIssue(
        "python-not-on-path",
        N_("The shell can't find Python"),
        N_("Python isn't installed or isn't on PATH, or Windows' placeholder for the Microsoft Store comes first."),
        N_(
            "Try `py` in place of `python`, and `py -m pip` in place of `pip`. Or install Python and open a new window."
        ),
        signatures=(
            shows(
                "Python was not found; run without arguments to install",
                "'{python|python3|pip|pip3}' {is not recognized as|不是内部或外部命令|项识别为}",
            ),
        ),
    ),
    KnownIssue(
        "python-externally-managed",
        N_("This Python doesn't allow installs"),
        N_("The operating system, or uv, manages this Python and keeps pip from changing it."),
        N_("Install into a virtual environment. `rlsetup install` makes one."),
        N_("`--break-system-packages` or `sudo pip`."),
        signatures=(shows("error: externally-managed-environment"),),
    ),
    KnownIssue(
        "activation-blocked",
        N_("PowerShell won't run the activation script"),
        N_("PowerShell's default execution policy refuses all scripts, Activate.ps1 among them."),
        N_(
            "You don't need to activate: use `rlsetup run train.py`, or `.venv\\Scripts\\python train.py`. Or allow "
            "scripts in this window only, with `Set-ExecutionPolicy -Scope Process RemoteSigned`."
        ),
        signatures=(shows("about_Execution_Policies", "PSSecurityException", given="activate.ps1"),),
    ),
    KnownIssue(
        "conda-not-ready",
        N_("This shell isn't set up for conda"),
        N_("conda isn't on PATH by default, and `conda activate` works only in a shell that conda has prepared."),
        N_("Use the Anaconda Prompt. Or run `conda init` there once, and open a new window."),
        signatures=(
            shows(
                "'conda' {is not recognized as|不是内部或外部命令|项识别为}",
                "Run 'conda init' before 'conda activate'",
                "not been properly configured to use 'conda activate'",
            ),
        ),
    ),
    KnownIssue(
        "pip-misused",
        N_("The pip command didn't reach pip as it was meant"),
        N_(
            "It was typed into Python instead of the shell, cmd kept its single quotes, or this environment has no "
            "working pip."
        ),
        N_(
            "Leave Python with `exit()`, run `python -m pip install` in the shell, and use double quotes. "
            "`python -m ensurepip` adds a missing pip; in uv's environments use `uv pip install`."
        ),
        signatures=(
            shows(f"pip{{|3}} install {PACKAGE}*SyntaxError: invalid syntax", f"Invalid requirement: ''{PACKAGE}["),
            shows("{python|python3|.exe}: No module named pip", whole_word=True),
            shows("Fatal error in launcher: Unable to create process using*pip"),
        ),
    ),
)
