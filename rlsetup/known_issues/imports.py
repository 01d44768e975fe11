"""An import that finds nothing, or the wrong thing."""

from rlsetup.known_issues.contexts import PACKAGE, RL, STACK
from rlsetup.known_issues.model import KnownIssue, shows
from rlsetup.system.language import N_

_SHADOWED = "{torch|mujoco|gymnasium|gym|torchrl|tensordict|glfw|numpy|random|select|queue|typing|token|copy|signal}"

KINDS = (
    KnownIssue(
        "torch-missing",
        N_("The package isn't installed in this Python"),
        N_(
            "The script, the IDE or the notebook kernel usually runs a different interpreter from the one that pip "
            "installed into. Less often the install failed unnoticed, or the name is wrong."
        ),
        N_(
            "Select or activate the environment that has the package. Or install it with the interpreter that runs "
            "the script: `python -m pip install`, `%pip install` in a notebook, or `rlsetup install`."
        ),
        N_("Repeating a bare `pip install`, or putting another environment's site-packages on PYTHONPATH."),
        signatures=(
            shows(
                f"No module named '{PACKAGE}'",
                f"Import '{PACKAGE}' could not be resolved",
                unless="not a package|named 'pytorch'",
            ),
            shows(f"{{Error|python|.exe}}: No module named {PACKAGE}", whole_word=True, strength="weak"),
            shows(
                "No module named 'pytorch'",
                "You tried to install 'pytorch'",
                "Failed building wheel for pytorch",
                "pytorch-{0.1|0.1.2|1.0.2}.tar.gz",
                note=N_("PyTorch is installed and imported under the name `torch`, not `pytorch`."),
            ),
            shows("MuJoCo is not installed, run", strength="weak"),
        ),
    ),
    KnownIssue(
        "extra-missing",
        N_("An optional package is missing"),
        N_("This feature needs a package that the library doesn't install by itself."),
        N_(
            "Install the package or the extra that the message names, with `python -m pip install` in the same "
            'environment. Quote an extra, as in `"gymnasium[classic-control]"`.'
        ),
        N_("`gymnasium[all]`, which compiles packages that you don't need."),
        signatures=(
            shows(
                "No module named '{imageio|pygame|moviepy|cv2|tensorboard|shimmy|ale_py|OpenGL|pyglet|tqdm|tyro|wandb"
                "|matplotlib|mediapy|hydra|scipy|yaml|h5py|PIL|numpy|packaging|six|av|tree}'",
                given=f"{RL}|torch/utils|torch.utils",
                strength="weak",
            ),
            shows(
                "{pygame|moviepy|opencv|opencv-python|imageio|matplotlib} {is|package} not installed, run",
                "Trying to log data to tensorboard but tensorboard is not installed",
                "You must install tqdm and rich in order to use the progress bar",
                "Missing shimmy installation",
                "Module onnx is not installed",
                "Unable to find {game|the game} '*ROM",
                "ROM is missing for",
                "No such file or directory: '*ale_py/roms/",
                "Found neither the ffmpeg nor avconv",
                "Program 'ffmpeg' is not found",
                "TensorBoard logging requires TensorBoard",
                "No module named 'gym.envs.atari'",
                "We're Unable to find the game",
                "gym.error.DependencyNotInstalled: Requires",
                "No module named '{d4rl|robosuite|metaworld|vmas|highway_env|panda_gym|mujoco_viewer|supersuit}'",
                "No module named '{sb3_contrib|gymnasium_robotics|pettingzoo|minigrid|ale_py|shimmy|pybullet_envs}'",
            ),
            shows("Could not find a backend to open", "No ffmpeg exe could be found", given=RL),
            shows("no matches found: {gym|stable-baselines3|torchrl}*["),
            shows("{gym|gymnasium}.error.DependencyNotInstalled", unless="mujoco|box2d", strength="weak"),
            shows("does not provide the extra", on=PACKAGE, strength="warning"),
        ),
    ),
    KnownIssue(
        "module-shadowed",
        N_("A file of yours hides a package"),
        N_(
            "Python looks in the script's folder first. A file or folder there named like a package (torch, mujoco, "
            "gymnasium, gym) or like a standard module (random, select) shadows the real one."
        ),
        N_("Rename that file or folder, or run from another folder."),
        N_("Reinstalling the package."),
        signatures=(
            shows(
                "partially initialized module '{torch|gym}'",
                on="/{torch|gym}.py",
            ),
            shows(
                "from '{torch|mujoco|gymnasium|gym|torchrl}' (unknown location)",
                *(f"from '{name}' (*/{name}.py)" for name in ("torch", "mujoco", "gymnasium", "gym", "torchrl")),
            ),
            shows(
                "partially initialized module '{mujoco|gymnasium|torchrl|tensordict|glfw}'",
                "'{torch|mujoco|gymnasium|gym|torchrl|tensordict}' is not a package",
                "Failed to load PyTorch C extensions",
                "No module named 'torch._C'",
                "module 'torch' has no attribute '{tensor|Tensor|cuda|nn|__version__|zeros|rand|device|manual_seed}'",
                "module 'mujoco' has no attribute '{MjModel|MjData|mj_step}'",
                "module '{gym|gymnasium}' has no attribute '{make|Env|spaces|__version__}'",
            ),
            shows(
                "consider renaming '* since it has the same name",
                "consider renaming '* if it has the same name",
                given=STACK,
            ),
            shows(
                f"partially initialized module '{_SHADOWED}'",
                "cannot import name '*' from '{random|select|queue|typing|token|copy|signal|types|logging|enum}'",
                "module '{random|select|queue|token|copy|signal|logging|enum|platform}' has no attribute",
                given=STACK,
                unless="from 'typing' (*/lib/",
                strength="weak",
            ),
        ),
        leads_to=("torch-missing", "mujoco-api-changed"),
    ),
)
