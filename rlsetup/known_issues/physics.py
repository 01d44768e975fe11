"""MuJoCo itself: its packages, its models and its simulation."""

from rlsetup.known_issues.contexts import BUILD_FAILED
from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.system.language import N_

KINDS = (
    KnownIssue(
        "mujoco-py-legacy",
        N_("This needs the abandoned mujoco-py"),
        N_(
            "The code, or a -v2 or -v3 MuJoCo task, uses mujoco-py. That package compiles itself at import, needs "
            "MuJoCo 2.1 or older, and fails with Cython 3."
        ),
        N_(
            "Install `gymnasium[mujoco]` and change the task's id to -v4 or -v5; scores and observation sizes can "
            "differ. For an exact rerun, use Linux or WSL with MuJoCo 2.1.0 and `cython<3`."
        ),
        N_("Licence keys, or `pip install mujoco` without changing the id."),
        signatures=(
            shows(
                "No module named 'mujoco_py",
                "You appear to be missing {MuJoCo|a License Key}",
                "DLL load failed while importing cymj",
                "GLEW {initalization|initialization} error",
                "mujoco v2 and v3 based environments have been moved",
                "you need to install mujoco_py",
                f"{BUILD_FAILED} mujoco{{-|_}}py",
                "cymj.{pyx:|c:|obj}",
                "cannot find -l{mujoco150|mujoco200|mujoco210|glewosmesa}",
            ),
            shows(
                "Cython.Compiler.Errors.CompileError",
                "Missing path to your environment variable",
                "Please add following line to .bashrc",
                "Please add mujoco library to your PATH",
                "GL/{osmesa|glew}.h: No such file",
                "Microsoft Visual C++ 14.0",
                "DLL load failed",
                "CompileError: command",
                "No such file or directory: 'patchelf'",
                "Failed to initialize OpenGL",
                "cannot open shared object file",
                near="mujoco_py|mujoco-py|.mujoco/",
            ),
            shows(
                "/mujoco_py/",
                "/mujoco-py/",
                "'mujoco_py'",
                "import mujoco_py",
                "roboti.us",
                "mjkey.txt",
                "'MjSim'",
                "'MjViewer'",
                "MjRenderContext",
                "mujoco_py.{cymj|builder}",
                "Env' object has no attribute 'sim'",
                near="Error",
                strength="weak",
            ),
        ),
        example=Example('gym.make("Hopper-v3")', 'gymnasium.make("Hopper-v5")'),
        leads_to=("dll-missing", "torch-missing", "compiler-missing", "opengl-unavailable", "env-not-found"),
    ),
    KnownIssue(
        "mujoco-upgrade-broken",
        N_("An upgrade left mujoco incomplete"),
        N_(
            "mujoco 4 is split into mujoco, mujoco-core and mujoco-studio. Upgrading from 3, pip installs the new "
            "parts and then deletes their files along with the old package, while it reports success."
        ),
        N_(
            "Run `python -m pip install --force-reinstall --no-deps mujoco mujoco-core mujoco-studio`. Next time, "
            "uninstall mujoco 3 before you install 4."
        ),
        N_("Gymnasium's hint to install `gymnasium[mujoco]`: pip thinks that all is there."),
        signatures=(
            shows(
                "No module named 'mujoco._{specs|structs|functions|enums|callbacks|constants|errors}'",
                "core bindings ('mujoco-core') are missing",
                "Version mismatch between 'mujoco'",
            ),
        ),
        leads_to=("torch-missing", "module-shadowed"),
    ),
    KnownIssue(
        "mujoco-api-changed",
        N_("MuJoCo has changed a field or a function"),
        N_(
            "MuJoCo changes its API even in minor releases, and the packages built on it set no upper bound. "
            "Gymnasium 0.29 and gym break with mujoco 3, and Gymnasium up to 1.3 with mujoco 3.11, in the window only."
        ),
        N_(
            "Upgrade to gymnasium 1.4, or upgrade the other package that calls MuJoCo (dm_control and mujoco move "
            "together). Otherwise pin mujoco below the change."
        ),
        N_("Editing files in site-packages."),
        signatures=(
            shows(
                "Mj{Data|Model|Option|Spec|sBody|sGeom|vScene|vOption|vGeom|vCamera|vPerturb}' object has no attribute",
                "{mjv|mjr|mj}_*(): incompatible function arguments",
                "Schema violation: unrecognized {attribute|element}",
                "module 'mujoco' has no attribute 'mj{_|v_|r_|u_|t|DISABLE|ENABLE}",
                "undefined symbol: {mj_|mjr_|mjv_}",
                "'Pusher-v4' is only supported on 'mujoco<3'",
                "mujoco._enums.mjt*' has no attribute",
                "cannot import name '{mj|Mj}*' from 'mujoco",
                "MuJoCo library version mismatch",
                "Mj{Data|Model}' has no attribute",
            ),
            shows(
                "Cannot find MuJoCo library at",
                note=N_("This is an old dm_control, from before the engine came in the mujoco wheel."),
            ),
        ),
    ),
    KnownIssue(
        "mujoco-model-path",
        N_("MuJoCo can't open the model"),
        N_(
            "On Windows, MuJoCo before 4.2 can't open a path with non-ASCII characters, so a Chinese user name breaks "
            "even the built-in models. Otherwise a relative path starts from the wrong folder."
        ),
        N_(
            "Try mujoco 4.2 or newer, or keep the environment and the models in an ASCII-only folder such as C:\\rl. "
            "Build paths from `__file__`."
        ),
        N_("Reinstalling into the same folder, or renaming your Windows profile folder."),
        signatures=(
            shows(
                "ParseXML: Error opening file",
                "resource not found via provider or OS filesystem",
                "XML_ERROR_FILE_NOT_FOUND",
                "XML parse error at line 0, column 0*Failed to open file",
                "mj{ParseXML|_loadXML}: {could not|failed to} {open|load}",
            ),
            shows("Error opening file '", "Error: could not open * file", near="mujoco|from_xml"),
            shows("ValueError: {|XML }Error: Error opening file", "Could not open STL file"),
            shows("OSError: File *.xml does not exist", near="mujoco"),
        ),
        example=Example(
            'mujoco.MjModel.from_xml_path("arm.xml")',
            'mujoco.MjModel.from_xml_path(str(Path(__file__).parent / "arm.xml"))',
        ),
    ),
    KnownIssue(
        "mujoco-model-invalid",
        N_("MuJoCo rejects the model"),
        N_("The model file has a mistake, or the code asks for a name that the model doesn't have."),
        N_(
            "Correct the element that the message names. A moving body needs a geom or an `<inertial>` with mass, "
            "names must be unique, and a mesh must be a closed STL or OBJ."
        ),
        signatures=(
            shows(
                "mass and inertia of moving bodies must be",
                "inertia must satisfy A + B >= C",
                "mesh volume is too small",
                "XML_ERROR_{PARSING|MISMATCHED}",
                "mj_loadModel: failed to load",
                "Invalid name '*'. Valid names: [",
                "The camera '*' does not exist",
                "Error: No {body|geom|site|joint} with name",
                "number of faces should be between 1 and",
                "Error: repeated name '",
                "at least 4 vertices required",
                "Error: {mass and inertia|inertia must|free joint can only|more than 6 dofs}",
                "perhaps this is an ASCII file",
            ),
            shows(
                "ValueError: XML {Error|parse error}",
                "ValueError: Error:",
                near="mujoco|from_xml",
                strength="weak",
            ),
        ),
    ),
    KnownIssue(
        "contact-buffer-full",
        N_("The simulation has more contacts than it has memory for"),
        N_("Many bodies touch or overlap at once. MuJoCo drops the contacts that don't fit, or stops."),
        N_(
            'Look for bodies that start inside each other. Then give the model more room with `<size memory="100M"/>` '
            "(`nconmax` and `njmax` before MuJoCo 2.3)."
        ),
        signatures=(
            shows(
                "Pre-allocated {contact|constraint} buffer is full",
                "Insufficient arena memory",
                "Too many contacts. {Either the|The} arena memory is full",
                "mj_stackAlloc: {out of|insufficient} memory",
                "mjWARN_{CONTACTFULL|CNSTRFULL}",
            ),
        ),
    ),
    KnownIssue(
        "simulation-unstable",
        N_("The simulation blew up"),
        N_(
            "Actions are NaN or huge, the time step is too long, or the model has overlapping bodies or too little "
            "damping. MuJoCo resets the state and goes on, so training takes in bad data."
        ),
        N_(
            "Check that actions are finite and clip them to the action space. Then shorten the timestep, add damping "
            "or armature, or try the `implicitfast` integrator."
        ),
        N_("Sleeping between steps, or hiding the warning."),
        signatures=(
            shows(
                "Nan, Inf or huge value in",
                "The simulation is unstable",
                "Physics state is invalid",
                "mjWARN_BAD",
                "Check for NaN in simulation",
            ),
        ),
        example=Example("env.step(action)", "env.step(np.clip(action, env.action_space.low, env.action_space.high))"),
    ),
)
