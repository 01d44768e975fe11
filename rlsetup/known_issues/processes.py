"""Workers, memory, and the system around a run."""

from rlsetup.known_issues.contexts import STACK
from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.system.language import N_

_LIBRARY = "{torch|gym|gymnasium|stable_baselines3|sb3_contrib|dm_control|ray.rllib|tianshou|pettingzoo|supersuit}"

KINDS = (
    KnownIssue(
        "worker-died",
        N_("A worker process died"),
        N_(
            "The main process only noticed that a worker was gone. The worker's own error is further up, or it ran "
            "out of memory, or the script has no main guard."
        ),
        N_(
            "Run once without workers (`SyncVectorEnv`, `DummyVecEnv`, `SerialEnv` or `num_workers=0`) to see the "
            "real error."
        ),
        signatures=(
            shows(
                "EOFError",
                "BrokenPipeError",
                "ConnectionResetError",
                near="multiprocessing",
                given=STACK,
                unless="[WinError {109|232}]",
                strength="weak",
                rivals=("spawn-main-guard",),
            ),
            shows(
                "DataLoader worker (pid",
                "At least one process failed. Check for more infos",
                "The actor died unexpectedly before finishing",
                strength="weak",
                rivals=("spawn-main-guard", "memory-exhausted"),
            ),
        ),
    ),
    KnownIssue(
        "cuda-in-fork",
        N_("A forked worker can't use CUDA"),
        N_("The main process had already used the GPU when it forked, and CUDA doesn't survive a fork."),
        N_("Start workers with `spawn`, or keep the environments on the CPU and use the GPU in the main process only."),
        signatures=(shows("Cannot re-initialize CUDA in forked subprocess", "CUDA error: initialization error"),),
        example=Example("envs = AsyncVectorEnv(makers)", 'envs = AsyncVectorEnv(makers, context="spawn")'),
    ),
    KnownIssue(
        "memory-exhausted",
        N_("The computer ran out of memory"),
        N_("A replay buffer, of images above all, or too many workers need more RAM than there is."),
        N_("Shrink the buffer, store images as uint8, and use fewer workers. Make sure that Python is 64-bit."),
        signatures=(
            shows(
                "DefaultCPUAllocator: {not enough memory|can't allocate memory}",
                "bus error. This might be caused by",
                "Task was killed due to the node running low on memory",
                "session crashed after using all available RAM",
            ),
            shows(
                "Unable to allocate # {MiB|GiB|TiB} for an array",
                "Cannot allocate memory",
                "std::bad_alloc",
                given=f"{STACK}|replay",
            ),
            shows("does not have apparently enough memory to store the complete replay buffer", strength="warning"),
            shows(
                "MemoryError",
                near="pip/_vendor|replay|buffer|multiprocessing",
                given=STACK,
                unless="OutOfMemoryError",
                strength="weak",
            ),
        ),
        leads_to=("worker-died",),
    ),
    KnownIssue(
        "dependency-too-new",
        N_("Old code met a newer Python or helper package"),
        N_(
            "The code, or an old package under it, relies on something that a newer Python, setuptools, protobuf, "
            "pyglet or Gym has removed."
        ),
        N_(
            "Upgrade the package named in the last frames. If it must stay old, give it an environment of its own "
            "time, for example Python 3.10 with `setuptools<82`, `protobuf<3.21` or `pyglet<2`."
        ),
        signatures=(
            shows(
                "No module named '{pkg_resources|distutils|imp|tensorflow.contrib}'",
                "module 'distutils' has no attribute 'version'",
                "cannot import name 'packaging' from 'pkg_resources'",
                "'EntryPoints' object has no attribute 'get'",
                "from 'collections' (",
                "module 'collections' has no attribute",
                "name 'glPushMatrix' is not defined",
                "cannot import name 'rendering' from 'gym.envs.classic_control'",
                "module 'gym' has no attribute 'GoalEnv'",
                "has no attribute 'env_specs'",
                "module 'gymnasium.logger' has no attribute",
                "high is out of bounds for int32",
                "module 'tensorflow' has no attribute",
                "cannot import name '*' from 'typing_extensions'",
                "No module named 'moviepy.editor'",
                given=STACK,
            ),
            shows(
                "Descriptors cannot {|not }be created directly",
                "Generator' object has no attribute '{randn|rand|randint}'",
                given=f"{STACK}|np_random",
                or_alone=True,
            ),
        ),
    ),
    KnownIssue(
        "api-changed",
        N_("The code was written for another version of the library"),
        N_("The installed release has no such name or argument. Less often, it is a typo or a half-finished install."),
        N_(
            "Compare the installed version (`python -m pip list`) with the one in the project's requirements. Install "
            "that one in an environment of its own, or change the code as the library's release notes say."
        ),
        signatures=(
            shows(
                f"cannot import name '*' from '{_LIBRARY}",
                f"No module named '{_LIBRARY}.",
                f"module '{_LIBRARY}{{'|.*'}} has no attribute",
                "No module named 'stable_baselines'",
                "'EnvRegistry' object",
                "training mode is expected to be boolean",
                strength="weak",
            ),
            shows(
                "got an unexpected keyword argument '{render_mode|new_step_api|apply_api_compatibility|eval_env"
                "|replay_buffer_class|create_eval_env|weights_only|verbose|autoreset|minimum}'",
                given=STACK,
                strength="weak",
            ),
            shows(
                "got an unexpected keyword argument",
                near="site-packages/{gym|gymnasium|stable_baselines3|torchrl|tianshou|ray/rllib}/",
                on="site-packages",
                strength="weak",
            ),
            shows(
                "raised from the environment creator for",
                "has been deprecated. Use * instead",
                near="gym|rllib",
                on="TypeError|ValueError",
                strength="weak",
            ),
            shows("'dict' object has no attribute 'all'", near="registry.all("),
            shows(
                "VectorEnv' object has no attribute", "Seed must be a {non-negative|python} integer", strength="weak"
            ),
        ),
    ),
    KnownIssue(
        "viewer-setup",
        N_("MuJoCo's viewer isn't set up"),
        N_("The viewer is a module that must be imported by name, and on macOS it needs its own launcher."),
        N_(
            "Add `import mujoco.viewer`, which needs mujoco 2.3.5 or newer. On macOS, start the script with `mjpython`."
        ),
        signatures=(
            shows(
                "module 'mujoco' has no attribute 'viewer'",
                "No module named 'mujoco.viewer'",
                "cannot import name 'viewer' from 'mujoco'",
                "module 'mujoco.viewer' has no attribute 'launch_passive'",
                "be run under 'mjpython'",
                "NSWindow * should only be * on the Main Thread",
            ),
            shows("AttributeError: __enter__", "does not support the context manager protocol", on="launch_passive("),
        ),
    ),
)
