"""Building packages and writing them to the disk."""

from rlsetup.known_issues.contexts import AFTER_A_FAILED_INSTALL, BUILD_FAILED, INSTALLER, STACK
from rlsetup.known_issues.model import KnownIssue, shows
from rlsetup.system.language import N_

KINDS = (
    KnownIssue(
        "gym-legacy-install",
        N_("Old gym no longer installs"),
        N_(
            "gym 0.21 and the releases just before it come only as source, with a malformed requirement that today's "
            "setuptools, wheel and pip reject. Gym gets no more releases."
        ),
        N_(
            "Move to gymnasium, and to a release of the dependent package that supports it (stable-baselines3 2.0 or "
            "newer). To rerun old work, use a separate environment with an old Python, `pip<24.1`, "
            "`setuptools==65.5.0` and `wheel==0.38.4`."
        ),
        N_("Upgrading setuptools, or installing a compiler."),
        signatures=(
            shows(
                "error in gym setup command",
                "Requested gym*has invalid metadata",
                "of gym since it has invalid metadata",
                "Failed to build 'gym{'|==|<}",
            ),
            shows("'extras_require' must be a dictionary", "opencv-python>=3.", given="gym{-0.|==0.|<=0.}"),
            shows("{Failed building wheel|Could not build wheels} for gym", unless="for gym{nasium|-|_}"),
        ),
        leads_to=AFTER_A_FAILED_INSTALL,
    ),
    KnownIssue(
        "box2d-build",
        N_("Box2D has to be compiled"),
        N_(
            "box2d-py is built from source, which takes SWIG and a C++ compiler. `gymnasium[all]` pulls it in, "
            "although MuJoCo doesn't need it."
        ),
        N_(
            "Install only the extras that you use, such as `gymnasium[mujoco]`. For Box2D tasks take "
            "`gymnasium[box2d]` 1.3 or newer on Python 3.13 or older, which has a ready wheel. Otherwise install "
            "SWIG and the C++ Build Tools first."
        ),
        N_("The Visual C++ Redistributable: it holds no compiler."),
        signatures=(
            shows(
                f"{BUILD_FAILED} box2d",
                "Box2D is not installed",
                "No module named '{Box2D|_Box2D}'",
                "module 'gym.envs.box2d' has no attribute",
            ),
            shows("command '*swig{|.exe}' failed", given=f"box2d|{STACK}", or_alone=True, unless="wheel for"),
            shows(
                "command '*swig{|.exe}' failed",
                "Microsoft Visual C++ 14.0 {or greater |}is required",
                given="box2d|gym{|nasium}[all]",
            ),
        ),
        leads_to=(*AFTER_A_FAILED_INSTALL, "compiler-missing"),
    ),
    KnownIssue(
        "mujoco-source-build",
        N_("pip tried to compile mujoco"),
        N_("This mujoco version has no wheel for this Python or platform, so pip fell back to the source archive."),
        N_(
            "Drop the old pin, or use a Python version that has a wheel. With `--only-binary :all:` pip picks a "
            "release that fits."
        ),
        N_("Setting MUJOCO_PATH or downloading MuJoCo separately: the wheel contains the engine."),
        signatures=(
            shows(
                "MUJOCO_{|PLUGIN_}PATH environment variable is not set",
                "Cannot find MuJoCo library and/or include paths",
                "Header file 'mj*.h' does not exist",
            ),
            shows(f"{BUILD_FAILED} mujoco", unless="mujoco-py|mujoco_py"),
        ),
        leads_to=(*AFTER_A_FAILED_INSTALL, "compiler-missing"),
    ),
    KnownIssue(
        "compiler-missing",
        N_("A package has no wheel and can't be compiled"),
        N_(
            "A dependency has no ready wheel for this Python, usually because the Python is newer than the pinned "
            "release. pip tried to build it from source and lacks the tools."
        ),
        N_(
            "Use a Python version for which the package has wheels, or a newer release of it. Only if neither exists, "
            "install the build tools that the message names (on Windows, Microsoft's C++ Build Tools)."
        ),
        N_("The Visual C++ Redistributable: it holds no compiler."),
        signatures=(
            shows(
                "Microsoft Visual C++ 14.0 {or greater |}is required",
                "Unknown compiler(s)",
                "command '*{gcc|g++|cl.exe|bazel|cmake}' failed",
                "Python.h: No such file",
                "failed with error code 1 in *pip-{build|install}",
                "module 'pkgutil' has no attribute 'ImpImporter'",
                given=f"{STACK}|pybullet|atari",
                strength="weak",
            ),
            shows(f"{BUILD_FAILED} {{labmaze|pybullet|dm-tree|atari-py|ale-py|multi-agent-ale-py}}"),
            shows(f"{BUILD_FAILED} {{pygame|numpy}}", "Failed to run MSBuild", given=STACK, strength="weak"),
        ),
        leads_to=AFTER_A_FAILED_INSTALL,
    ),
    KnownIssue(
        "cuda-toolkit-needed",
        N_("A package compiles its own CUDA code"),
        N_("torch needs no CUDA Toolkit, but a package that builds a CUDA extension needs one that matches torch."),
        N_(
            "Look for a ready wheel of that package. Otherwise install the Toolkit whose version `torch.version.cuda` "
            "shows, and point CUDA_HOME at it."
        ),
        signatures=(
            shows(
                "CUDA_HOME environment variable is not set", "mismatches the version that was used to compile PyTorch"
            ),
        ),
    ),
    KnownIssue(
        "install-access-denied",
        N_("The installer may not write its files"),
        N_(
            "A running Python, a notebook kernel or a virus scanner holds a file open, or this Python sits in a "
            "folder that only administrators can write. An aborted install leaves `~` folders and half a package."
        ),
        N_(
            "Close every program that uses the environment, delete the folders in site-packages whose names start "
            "with `~`, and reinstall in a virtual environment of your own."
        ),
        N_("pip's `--user` hint, which makes a second copy that hides the first, or pip as administrator by habit."),
        signatures=(
            shows(
                "[WinError {5|32}]",
                "[Errno 13]",
                "(os error {5|13|32})",
                on="Could not install packages|site-packages*.{dll|pyd}'|failed to {remove|rename|install|persist}"
                "|pip-{unpack|install|uninstall}",
            ),
            shows("[WinError {5|32}]", near="pip/_internal"),
            shows("EnvironmentNotWritableError", "Consider using the '--user' option or check the permissions"),
            shows("Ignoring invalid distribution {~|-}{orch|ujoco|ymnasium|ensordict|umpy}", strength="warning"),
        ),
        leads_to=("torch-missing",),
    ),
    KnownIssue(
        "long-path",
        N_("A path is too long for Windows"),
        N_(
            "A file's path passes Windows' limit of 260 characters (248 for a folder). torch has deeply nested "
            "files, 2.13.0 above all, and the Microsoft Store's Python starts from a long folder."
        ),
        N_(
            "Create the environment in a short folder such as C:\\rl, which needs no administrator, or have long "
            "paths turned on (LongPathsEnabled). Then reinstall torch: the failed run left part of it behind."
        ),
        signatures=(
            shows("does not have Windows Long Path support enabled"),
            shows(
                "[WinError 206]",
                "(os error 206)",
                "filename or extension is too long",
                "文件名或扩展名太长",
                given=f"{INSTALLER}|{STACK}",
            ),
            shows(
                "Could not install packages due to an {OSError|EnvironmentError}: {[Errno 2]|[WinError 3]}",
                on="{third_party|torch/include|caffe2|LocalCache|site-packages/torch}",
            ),
        ),
        leads_to=(*AFTER_A_FAILED_INSTALL, "install-access-denied", "dll-missing"),
    ),
    KnownIssue(
        "disk-full",
        N_("The disk is full"),
        N_(
            "A drive ran out of space. The temporary folder and the installer's cache are on C: by default, even when "
            "the environment isn't, and a CUDA build needs about 10 GB while it installs."
        ),
        N_(
            "Free some space or purge the cache. Or point TEMP and TMP (TMPDIR on Linux) and PIP_CACHE_DIR or "
            "UV_CACHE_DIR at a drive with room."
        ),
        signatures=(
            shows(
                "No space left on device",
                "[Errno {28|122}]",
                "[WinError 112]",
                "(os error {28|112})",
                "not enough space on the disk",
                "磁盘空间不足",
                given=f"{INSTALLER}|{STACK}",
            ),
        ),
        leads_to=(*AFTER_A_FAILED_INSTALL, "download-failed", "install-access-denied"),
    ),
)
