"""Getting a picture out of MuJoCo."""

from rlsetup.known_issues.contexts import RL
from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.system.language import N_

_NO_CONTEXT = (
    "gladLoadGL error",
    "OpenGL platform library has not been loaded",
    "The GLFW library is not initialized",
    "could not initialize GLFW",
    "Failed to initialize GLFW",
    "Error initializing GLFW",
)
_LINUX = "/lib/python3|/home/|/usr/"

KINDS = (
    KnownIssue(
        "no-display",
        N_("There is no display to render on"),
        N_(
            "GLFW, the default backend, needs a display even for `rgb_array`. A Linux server, container or notebook "
            "host has none."
        ),
        N_(
            "Before mujoco is imported, set MUJOCO_GL=egl (with a GPU) or MUJOCO_GL=osmesa (with the OSMesa library, "
            "libosmesa6 on Debian and Ubuntu). Or start the script with `xvfb-run`."
        ),
        N_("Inventing a value for DISPLAY, or reinstalling glfw."),
        signatures=(
            shows(
                "DISPLAY environment variable is missing",
                "X11: Failed to open display",
                "Wayland: Failed to connect to display",
                "Failed to detect any supported platform",
                "NoSuchDisplayException",
            ),
            shows(
                "Cannot initialize a{| headless} EGL {device |}display",
                "object has no attribute 'eglQueryString'",
                "EGL_{NOT_INITIALIZED|BAD_DISPLAY}",
                "Unable to load EGL library",
                "libEGL warning: {failed to open|DRI2: failed|MESA-LOADER}",
                note=N_("EGL was tried and doesn't work here, so use osmesa."),
            ),
            shows(
                "'NoneType' object has no attribute 'glGetError'",
                note=N_("The OpenGL library for the chosen backend isn't installed."),
            ),
            shows("No OpenGL rendering backend", "No available video device", given=RL),
            shows(
                *_NO_CONTEXT, given=_LINUX, unless="GLX:|libGL error", strength="weak", rivals=("opengl-unavailable",)
            ),
        ),
        leads_to=("opengl-unavailable", "native-crash", "dll-missing"),
    ),
    KnownIssue(
        "render-mode-missing",
        N_("The environment was made without a render mode"),
        N_("Since gym 0.26 the render mode is fixed when the environment is made. Without one, nothing is drawn."),
        N_('Pass `render_mode="human"` or `render_mode="rgb_array"` to `make`, and call `render()` with no arguments.'),
        N_("New drivers, or pinning an old glfw or gym."),
        signatures=(
            shows(
                "calling render method without specifying any render mode",
                "Unexpected mode: None, expected modes",
                "Render mode is {None|human}, which is incompatible with RecordVideo",
                "render_mode must be 'rgb_array', not",
                "render() but no 'render_mode' was passed",
                "was not initialized with any compatible video mode",
                "environment has a 'render_mode' of None",
                "You tried to render a VecEnv with mode",
            ),
            shows(
                "render() got an unexpected keyword argument '{mode|close|render_mode|offscreen|width|height|camera_}",
                "render() takes 1 positional argument but 2",
                given=f"{RL}|env.render|{{OrderEnforcing|Wrapper|Env|EnvChecker|TimeLimit}}.render()|mode='human'|mode='rgb_array'",
            ),
            shows(
                "Image data of dtype object cannot be converted",
                "'NoneType' object {has no attribute|is not subscriptable}",
                on="{env|envs}.render(",
                strength="weak",
            ),
        ),
        example=Example(
            'env = gym.make("Hopper-v5")\nframe = env.render(mode="rgb_array")',
            'env = gym.make("Hopper-v5", render_mode="rgb_array")\nframe = env.render()',
        ),
    ),
    KnownIssue(
        "opengl-unavailable",
        N_("OpenGL isn't available"),
        N_(
            "The system offers no OpenGL that MuJoCo can use: the graphics driver is missing, or this is a virtual "
            "machine, a CI runner or a Remote Desktop session. Physics and training still work."
        ),
        N_(
            "Install the maker's graphics driver, the integrated GPU's too. With no GPU, use Mesa's software OpenGL, "
            "which `rlsetup fix` offers, or train without rendering."
        ),
        N_("MUJOCO_GL=egl or osmesa on Windows, or replacing opengl32.dll in System32."),
        signatures=(
            shows(
                "driver does not appear to support OpenGL",
                "OpenGL version 1.5 or higher required",
                "OpenGL ARB_{framebuffer_object|vertex_buffer_object} required",
                "WGL: {Failed to|OpenGL profile requested|Driver does not support}",
                "GLX: {Failed to create context|No GLXFBConfigs returned|Failed to find a suitable}",
                "GLFWError: (65542)",
                "GLFWError: (65543)",
                "Could not allocate offscreen framebuffer",
                "Offscreen rendering not supported",
                "Default framebuffer is not complete",
                "Offscreen framebuffer is not complete",
            ),
            shows(
                "Failed to load GLFW3 shared library",
                note=N_("Here the glfw package can't load its own library, so reinstall glfw first."),
            ),
            shows("libGL error: {failed to load driver|MESA-LOADER}", given=RL),
            shows(*_NO_CONTEXT, "could not create window", "Failed to create GLFW window", strength="weak"),
        ),
        leads_to=("native-crash",),
    ),
    KnownIssue(
        "software-opengl-unneeded",
        N_("Software OpenGL is no longer needed"),
        N_("An earlier repair added it for want of a graphics driver. A driver works now, and is much faster."),
        N_("`rlsetup fix` removes software OpenGL from the environment."),
    ),
    KnownIssue(
        "black-render",
        N_("The picture is black"),
        N_(
            "Most often another OpenGL context is current, because of a second renderer, pygame or another thread. "
            "Or `mj_forward` wasn't called, the scene has no light, or the camera faces nothing."
        ),
        N_(
            "Call `mj_forward`, `update_scene` and `render` in that order. Keep one renderer on one thread, close it "
            "before you make another, and restart a notebook's kernel. `rlsetup doctor` tests the driver."
        ),
        N_("Downgrading glfw."),
        signatures=(
            shows(
                "black {screen|window|image|frame|picture|video}",
                "{all|completely|entirely|totally|is|are|stays|just} black",
                "黑屏",
                "全黑",
                "{frames|images|pixels} {|that }are all zero",
                "{frame|image} is all zeros",
                given="mujoco|gym.make|gymnasium|render_mode|update_scene|env.render(",
                strength="weak",
                rivals=("opengl-unavailable",),
            ),
        ),
        example=Example(
            "renderer.update_scene(data)\nframe = renderer.render()",
            "mujoco.mj_forward(model, data)\nrenderer.update_scene(data)\nframe = renderer.render()",
        ),
    ),
    KnownIssue(
        "mujoco-gl-invalid",
        N_("MUJOCO_GL has a value that doesn't work here"),
        N_(
            "egl and osmesa exist only on Linux, and often reach Windows or macOS through a line in a script. "
            "Gymnasium also rejects wgl, disable and upper case."
        ),
        N_("Unset MUJOCO_GL and remove any line that sets it. Or set it to glfw, which both packages accept."),
        N_("MUJOCO_GL=wgl with Gymnasium."),
        signatures=(
            shows("invalid value for environment variable MUJOCO_GL", "Environment variable MUJOCO_GL must be one of"),
            shows("Unable to load {EGL|OSMesa|OpenGL} library", near="Lib/site-packages/OpenGL", given=RL),
            shows(
                "Cannot use {EGL|OSMesa} rendering platform. The PYOPENGL_PLATFORM",
                "Platform' object has no attribute '{EGL|OSMesa}'",
            ),
        ),
        example=Example(
            'os.environ["MUJOCO_GL"] = "egl"',
            'if sys.platform == "linux":\n    os.environ["MUJOCO_GL"] = "egl"',
        ),
        leads_to=("no-display", "dll-missing", "torch-missing"),
    ),
    KnownIssue(
        "window-closed",
        N_("The environment's window was already closed"),
        N_("After `close()`, an environment can't draw again. In a notebook this happens when a cell is run twice."),
        N_("Make a new environment with `gym.make`, and call `close()` once, at the very end."),
        signatures=(shows("pygame.error: {display Surface quit|video system not initialized}", given=RL),),
    ),
    KnownIssue(
        "framebuffer-too-small",
        N_("The picture is larger than MuJoCo's off-screen buffer"),
        N_("A model renders off screen into a buffer of 640 by 480 pixels, unless it asks for more."),
        N_("Set `offwidth` and `offheight` in the model before you make the renderer, or ask for a smaller picture."),
        signatures=(shows("Image {width|height} # > framebuffer"),),
        example=Example(
            "renderer = mujoco.Renderer(model, 720, 1280)",
            "model.vis.global_.offheight, model.vis.global_.offwidth = 720, 1280\n"
            "renderer = mujoco.Renderer(model, 720, 1280)",
        ),
    ),
)
