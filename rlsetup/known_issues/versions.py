"""Packages whose versions don't fit together."""

from rlsetup.known_issues.contexts import STACK
from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.known_issues.renames import TORCHRL
from rlsetup.system.language import N_

_OLD_OR_NEW = "{" + "|".join(dict.fromkeys(name for old, new in TORCHRL.items() for name in (old, new.name))) + "}"
_LOAD_FAILURES = ("dll-missing", "dll-wrong-version", "native-crash")

KINDS = (
    KnownIssue(
        "numpy-abi",
        N_("A package was built for another NumPy"),
        N_(
            "Code compiled for NumPy 1 is running under NumPy 2. torch supports NumPy 2 from 2.4.1 on Windows, and "
            "from 2.3 elsewhere."
        ),
        N_("Upgrade torch, or whichever package is old. Or pin `numpy<2`, which has wheels up to Python 3.12."),
        N_("Upgrading NumPy."),
        signatures=(
            shows(
                "Numpy is not available",
                "numpy.{dtype|ndarray|ufunc} size changed",
                "numpy.core.multiarray failed to import",
                "module compiled against {API|ABI} version",
                "Could not infer dtype of numpy.{float|int}",
                "expected np.ndarray (got numpy.ndarray)",
            ),
            shows(
                "compiled using NumPy 1.x cannot be run",
                "_ARRAY_API not found",
                "Failed to initialize NumPy",
                unless="No module named 'numpy'",
                strength="warning",
            ),
            shows("DLL load failed while importing _multiarray_umath", given="compiled using NumPy 1.x"),
        ),
    ),
    KnownIssue(
        "gym-numpy2",
        N_("Old gym doesn't work with NumPy 2"),
        N_("gym uses names such as `np.bool8` that NumPy 2 has removed, and nobody maintains gym any more."),
        N_("Use its successor: `import gymnasium as gym`. For code that can't change, pin `numpy<2`."),
        N_("Upgrading gym, or editing files in site-packages."),
        signatures=(
            shows("module 'numpy' has no attribute 'bool8'", unless="tensorboard/|/bokeh/|/plotly/|/skimage/"),
            shows(
                "module 'numpy' has no attribute 'float_'",
                "'np.float_' was removed",
                given="packages/gym/|/gym/envs|gym.make|Gym has been unmaintained",
                or_alone=True,
            ),
        ),
        example=Example("import gym", "import gymnasium as gym"),
        leads_to=("numpy-alias",),
    ),
    KnownIssue(
        "torchvision-mismatch",
        N_("torchvision doesn't match torch"),
        N_(
            "torchvision or torchaudio comes from another torch release, or one of the pair is a CPU build and the "
            "other a CUDA build."
        ),
        N_("Reinstall them together, in one command from one index. Or uninstall the one that nothing uses."),
        N_("Upgrading torchvision alone, which can replace your CUDA build of torch."),
        signatures=(
            shows(
                "operator torchvision::* does not exist",
                "Couldn't load custom C++ ops",
                "partially initialized module 'torchvision'",
                "Could not run 'torchvision::",
                "No such operator torchvision::",
                "PyTorch and {torchvision|TorchAudio} were compiled with different CUDA",
            ),
            shows(
                "[WinError 127]",
                "undefined symbol",
                "DLL load failed",
                near="/{torchaudio|torchvision}/{_ext|ext|lib|_C.}",
            ),
            shows("Entry Point Not Found", "procedure entry point", "无法定位程序输入点", on="torchvision|torchaudio"),
            shows("Could not load this library", on="torchvision|torchaudio"),
            shows(
                "Failed to load image Python extension",
                "torch{vision|audio} #*{requires|has requirement} torch==",
                strength="warning",
            ),
        ),
        leads_to=(*_LOAD_FAILURES, "module-shadowed", "dependency-conflict"),
    ),
    KnownIssue(
        "torchrl-extension",
        N_("TorchRL's C++ extension doesn't load"),
        N_(
            "The extension is built against one torch release, although TorchRL's metadata accepts many. In current "
            "releases only prioritized replay needs it; PPO works without."
        ),
        N_(
            "Install a matching pair of torch and torchrl, which `rlsetup install` chooses, or build TorchRL against "
            "the torch that you have. No TorchRL wheel matches torch 2.13."
        ),
        N_("torchrl-nightly: Windows has had stable wheels for a long time."),
        signatures=(
            shows(
                "DLL load failed while importing _torchrl",
                "No module named 'torchrl._torchrl'",
                "from 'torchrl._torchrl'",
                "cannot import name '_torchrl'",
                "{Sum|Min}SegmentTreeFp{32|64}{|'} is not {available|defined}",
            ),
            shows(
                "undefined symbol",
                "Symbol not found",
                "procedure entry point",
                "[WinError 127]",
                "无法定位程序输入点",
                on="_torchrl",
            ),
            shows(
                "Failed to import torchrl C++ binaries", "torchrl C++ extension is not available", strength="warning"
            ),
        ),
        leads_to=_LOAD_FAILURES,
    ),
    KnownIssue(
        "torchrl-renamed-api",
        N_("TorchRL has renamed this"),
        N_(
            "The code was written for another TorchRL release. The collectors were renamed in 0.11 and lost their old "
            "names in 0.13; the old names of specs and of `entropy_coef` went in 0.11."
        ),
        N_(
            "Use the names of the installed release: `Collector` for `SyncDataCollector`, `Composite` for "
            "`CompositeSpec`, `Bounded` for `BoundedTensorSpec`, `entropy_coeff` for `entropy_coef`. If it is the new "
            "name that is missing, upgrade torch and torchrl together."
        ),
        N_("Downgrading torchrl alone: its extension then no longer matches torch."),
        signatures=(
            shows(
                f"cannot import name '{_OLD_OR_NEW}' from 'torchrl",
                f"module 'torchrl*' has no attribute '{_OLD_OR_NEW}'",
                "has been removed in torchrl",
            ),
            shows("{entropy|critic}_coef{|f}'", on="unexpected keyword|removed", given="torchrl|PPOLoss|A2CLoss"),
            shows("{NormalParam|EGreedy|AdditiveGaussian}Wrapper * {deprecated|removed}"),
            shows("cannot import name '*' from 'torchrl", "No module named 'torchrl.", strength="weak"),
        ),
        example=Example("from torchrl.collectors import SyncDataCollector", "from torchrl.collectors import Collector"),
    ),
    KnownIssue(
        "weights-only-load",
        N_("torch.load refuses this checkpoint"),
        N_(
            "Since torch 2.6, `torch.load` accepts only tensors and plain values. RL checkpoints often hold NumPy "
            "statistics or whole modules as well."
        ),
        N_(
            "Save a `state_dict` with plain numbers. For an existing file, allow the types that the message names "
            "with `torch.serialization.safe_globals`."
        ),
        N_("`weights_only=False` on a file from someone else: loading it can run any code."),
        signatures=(shows("Weights only load failed", "Unsupported global: GLOBAL", "WeightsUnpickler error"),),
        example=Example(
            'torch.save({"policy": policy, "mean": mean}, path)',
            'torch.save({"policy": policy.state_dict(), "mean": mean.tolist()}, path)',
        ),
    ),
    KnownIssue(
        "tensordict-mismatch",
        N_("tensordict doesn't match TorchRL"),
        N_(
            "torchrl and tensordict are released in pairs. An old torchrl with no upper bound, a source checkout or "
            "a nightly beside a stable release breaks the pair."
        ),
        N_(
            "Uninstall torchrl, tensordict and their -nightly variants. Then install torchrl and let it choose "
            "tensordict; up to torchrl 0.7, pin the tensordict with the same minor version."
        ),
        signatures=(
            shows(
                "cannot import name '*' from 'tensordict",
                "No module named 'tensordict.",
                "module 'tensordict*' has no attribute",
                "'TensorDict' object has no attribute '_",
                "TensorDict*() got an unexpected keyword argument",
                near="torchrl",
            ),
            shows("cannot import name '*' from 'tensordict", "No module named 'tensordict.", strength="weak"),
            shows("torchrl # requires tensordict", strength="warning"),
            shows("undefined symbol", "Symbol not found", on="tensordict/_{C|tensordict}"),
        ),
        leads_to=("dependency-conflict",),
    ),
    KnownIssue(
        "torchrl-gymnasium-version",
        N_("TorchRL rejects this Gymnasium"),
        N_(
            "TorchRL refuses the way Gymnasium 1.0 resets environments. From 0.8 it accepts Gymnasium 1.1 and newer; "
            "0.6 and 0.7 refuse every 1.x."
        ),
        N_("Upgrade both torchrl and gymnasium. Pin `gymnasium<1` only if you must keep an old TorchRL."),
        signatures=(
            shows("TorchRL does not support gymnasium", "Gymnasium 1.0 is not supported"),
            shows("No module named 'gymnasium.wrappers.compatibility'"),
            shows("Supported version of '*' has not been found", near="torchrl|_gym_|GymEnv", strength="weak"),
        ),
        leads_to=("wrapper-attribute",),
    ),
    KnownIssue(
        "numpy-alias",
        N_("The code uses a name that NumPy has removed"),
        N_("NumPy 1.24 removed aliases such as `np.float` and `np.int`, and NumPy 2 removed more, such as `np.Inf`."),
        N_(
            "In your own code write `float`, `int`, `np.float64` or `np.inf`. If the line is in a package, upgrade "
            "that package, or pin the NumPy of its time in a separate environment."
        ),
        N_("Editing files in site-packages."),
        signatures=(
            shows(
                "module 'numpy' has no attribute '{float|int|bool|object|str|bool8|float_|product|alltrue|in1d}'",
                "was removed in the NumPy 2.0 release",
                given=STACK,
            ),
        ),
        example=Example("np.zeros(8, dtype=np.float)", "np.zeros(8, dtype=np.float32)"),
    ),
)
