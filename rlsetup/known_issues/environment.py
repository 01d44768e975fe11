"""Faults of a Python environment that the doctor sees on a machine."""

from rlsetup.known_issues.model import KnownIssue, shows
from rlsetup.system.language import N_

KINDS: tuple[KnownIssue, ...] = (
    KnownIssue(
        "python-broken",
        N_("This Python doesn't start"),
        N_(
            "A start-up file in site-packages stops it, the Python that a venv was made from is gone, or it is older "
            "than 3.8."
        ),
        N_(
            "`rlsetup fix` moves the file away, or connects the venv to another Python of its series. Otherwise make a "
            "new environment with `rlsetup install --env FOLDER`."
        ),
        signatures=(shows("No Python at '", "No module named 'encodings'", "did not find executable at '*python"),),
    ),
    KnownIssue(
        "venv-moved",
        N_("The venv was moved, renamed or copied"),
        N_(
            "Its launchers, activation scripts and editable installs hold the old path. After a move they are dead; "
            "in a copy they use and change the original."
        ),
        N_("`rlsetup fix` writes the new path into them. Then activate the venv again."),
    ),
    KnownIssue(
        "startup-hook-failed",
        N_("rlsetup's start-up hook fails"),
        N_("A folder or a library that an earlier repair registered is gone, or no longer loads."),
        N_("`rlsetup fix` takes it out of the hook, and repairs anew whatever needed it."),
    ),
    KnownIssue(
        "install-interrupted",
        N_("A change to the environment was cut short"),
        N_(
            "rlsetup was killed, or the computer went down, while packages were being replaced. The earlier ones are "
            "kept."
        ),
        N_("`rlsetup fix` or `rlsetup install` puts the earlier packages back, with no network needed."),
    ),
    KnownIssue(
        "pip-other-python",
        N_("`pip` belongs to another Python"),
        N_("The first `pip` on PATH comes from another installation than the first `python`, so packages land there."),
        N_("Start pip through the interpreter that runs your scripts: `python -m pip install`."),
        N_("Repeating a bare `pip install`."),
    ),
    KnownIssue(
        "duplicate-package",
        N_("A package is installed twice"),
        N_(
            "pip and conda don't see each other's copies, and a per-user or PYTHONPATH copy hides the environment's. "
            "Files of two versions then get mixed."
        ),
        N_("Remove every copy, each with the tool that installed it, and install the package once."),
    ),
    KnownIssue(
        "dependency-missing",
        N_("A package that the stack needs is missing"),
        N_("It was uninstalled, or left out by `--no-deps` or by installing gymnasium without its `mujoco` extra."),
        N_("Install the package that provides this module into the same environment."),
        signatures=(
            shows(
                "No module named '{typing_extensions|sympy|mpmath|networkx|jinja2|filelock|fsspec"
                "|cloudpickle|absl|etils|orjson|farama_notifications}'",
                near="packages/{torch|torchrl|tensordict|gymnasium|mujoco}/",
            ),
        ),
    ),
    KnownIssue(
        "harmful-variable",
        N_("An environment variable does harm"),
        N_("It was set for another program or copied from advice for another system, and every Python inherits it."),
        N_(
            "Remove it from this window, and from wherever it is set for good: Windows' environment variables, a "
            "shell profile or conda's activation."
        ),
    ),
    KnownIssue(
        "gym-unmaintained",
        N_("The old gym is installed"),
        N_(
            "gym has had no release since 2022. It keeps its own list of tasks, and its objects don't mix with "
            "Gymnasium's."
        ),
        N_("Write `import gymnasium as gym`, and uninstall gym once nothing imports it."),
    ),
    KnownIssue(
        "gpu-query-failed",
        N_("The NVIDIA driver doesn't answer"),
        N_(
            "The query failed or hung, so it is unknown whether there is a GPU. Often a driver update awaits a restart."
        ),
        N_("Restart the computer. If that doesn't help, reinstall the driver from https://www.nvidia.com/drivers."),
        N_("Reinstalling torch or the CUDA Toolkit."),
    ),
    KnownIssue(
        "cpu-no-avx",
        N_("The processor lacks AVX"),
        N_("MuJoCo's x86 wheels use AVX instructions, which old or low-end processors and some virtual machines lack."),
        N_("In a virtual machine, turn AVX on; otherwise use another computer."),
        N_("Reinstalling MuJoCo."),
        signatures=(shows("Illegal instruction", "-1073741795", "0xC000001D", on="import mujoco|mujoco/__init__"),),
        leads_to=("native-crash",),
    ),
    KnownIssue(
        "probe-timeout",
        N_("A test hangs"),
        N_("A package stopped making progress, perhaps waiting for a driver, a virus scanner or a network drive."),
        N_(
            "Restart the computer and try again. If it is only very slow, allow more time: `rlsetup doctor --timeout "
            "600`."
        ),
    ),
    KnownIssue(
        "probe-failed",
        N_("A test fails for no known reason"),
        N_("The package raised an error or gave a wrong result, and none of the known causes fits."),
        N_("Reinstall the package. If that doesn't help, `rlsetup report` writes a bug report."),
    ),
)
