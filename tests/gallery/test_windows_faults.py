"""Real environments on Windows Python, each broken in one way. Each kind of remedy is carried out at least once."""

import shutil

import pytest

from tests.lab import wine
from tests.lab.gallery import LEARN, RENDER, SIMULATE, Exhibit, simulator
from tests.lab.hosts import CHINESE, WineHost
from tests.lab.libraries import X86, dll, overwrite


@pytest.fixture
def under_wine(windows):
    if not isinstance(windows, WineHost):
        pytest.skip("this fault is made with the lab's own Windows")
    return windows


def test_a_dll_that_was_moved_away(windows):
    environment = simulator(windows, CHINESE)
    (environment.site_packages / "mujoco/mujoco.dll").rename(windows.folder / "quarantined")
    Exhibit(environment, SIMULATE).is_repaired("dll-missing", "mujoco -> ", ".pyd -> mujoco.dll: not found")


def test_a_truncated_extension(windows):
    environment = simulator(windows)
    (extension,) = environment.site_packages.glob("mujoco/_structs*.pyd")
    overwrite(extension, extension.read_bytes()[:100_000])
    Exhibit(environment, SIMULATE).is_diagnosed("dll-wrong-arch", f"{extension.name}: cut short")


def test_a_dll_swapped_for_another(windows):
    environment = simulator(windows)
    dll(environment.site_packages / "mujoco/mujoco.dll", ["mj_version"])
    exhibit = Exhibit(environment, SIMULATE)
    exhibit.is_diagnosed("dll-wrong-version", "mujoco.dll: lacks ", "site-packages\\mujoco\\mujoco.dll")


def test_a_32_bit_dll_in_a_package_beneath_the_stack(windows):
    environment = simulator(windows)
    (blas,) = environment.site_packages.glob("numpy.libs/*openblas*.dll")
    dll(blas, machine=X86)
    Exhibit(environment, SIMULATE).is_diagnosed("dll-wrong-arch", f"{blas.name}: built for x86")


def test_a_dll_that_no_wheel_owns_and_that_lies_in_the_old_mujoco_folder(windows):
    environment, home = simulator(windows), windows.folder / CHINESE
    dll(environment.site_packages / "mujoco/plugin/gripper.dll", ["grip"], {"glew32.dll": ["glewInit"]})
    dll(home / ".mujoco/mujoco210/bin/glew32.dll", ["glewInit"])
    dll(home / ".mujoco/mujoco300/bin/glew32.dll", ["glewInit"], machine=X86)
    exhibit = Exhibit(environment, SIMULATE, {"USERPROFILE": home})
    exhibit.is_repaired("dll-missing", "mujoco -> gripper.dll -> glew32.dll: not found")


def test_a_stray_dll_that_fails_to_initialise(windows):
    environment = simulator(windows)
    dll(environment.site_packages / "mujoco/plugin/leftover.dll", starts=False)
    Exhibit(environment, SIMULATE).is_repaired("dll-init-failed", "leftover.dll")


def test_torch_2_4_0_which_needs_a_dll_that_it_does_not_bring(under_wine):
    environment = simulator(under_wine).install("torch==2.4.0", "typing-extensions")
    exhibit = Exhibit(environment, LEARN)
    exhibit.is_diagnosed("dll-missing", "torch -> fbgemm.dll -> libomp140.x86_64.dll: not found")


def test_an_old_visual_cpp_runtime_beside_python(under_wine):
    base = shutil.copytree(under_wine.python().parent, under_wine.folder / "python", copy_function=shutil.copy)
    overwrite(base / "msvcp140.dll", (wine.conda_packages("vc14_runtime=14.29") / "msvcp140.dll").read_bytes())
    environment = simulator(under_wine)
    settings = environment.root / "pyvenv.cfg"
    old_home, new_home = (under_wine.path(folder) for folder in (under_wine.python().parent, base))
    overwrite(settings, settings.read_text("utf-8").replace(old_home, new_home).encode())
    exhibit = Exhibit(environment, SIMULATE)
    exhibit.is_repaired("vc-runtime-old", "14.29", under_wine.path(base / "msvcp140.dll"))


def test_a_second_openmp_runtime(windows):
    environment = windows.clone("legacy")
    site = environment.site_packages
    overwrite(site / "numpy/.libs/libiomp5md.dll", (site / "torch/lib/libiomp5md.dll").read_bytes())
    # What a NumPy that is built on MKL does, in the place that NumPy keeps for that.
    start = "for omp in glob.glob(os.path.join(libs_dir, 'libiomp*')): WinDLL(omp).omp_get_max_threads()"
    hook = site / "numpy/_distributor_init.py"
    overwrite(hook, hook.read_bytes() + start.encode())
    script = "import torch; torch.ones(500, 500) @ torch.ones(500, 500)"
    Exhibit(environment, script).is_diagnosed("openmp-duplicate", "numpy\\.libs", "torch\\lib")


def test_a_linux_rendering_backend(windows):
    exhibit = Exhibit(simulator(windows, CHINESE), RENDER, {"MUJOCO_GL": "egl"})
    exhibit.is_repaired("mujoco-gl-invalid", "MUJOCO_GL=egl")


@pytest.mark.parametrize(
    ("name", "value", "culprit"),
    [("LIBGL_DRIVERS_PATH", "/none", "no graphics driver"), ("MESA_GL_VERSION_OVERRIDE", "1.1", "OpenGL 1.1")],
    ids=["no-driver", "basic-adapter"],
)
def test_no_usable_graphics_driver(under_wine, name, value, culprit):
    # Unlike Windows, Wine prefers its own opengl32.dll to a program's unless told otherwise.
    variables = {name: value, "WINEDLLOVERRIDES": f"{wine.OVERRIDES};opengl32=n,b"}
    exhibit = Exhibit(simulator(under_wine, CHINESE), RENDER, variables)
    (exhibit.is_repaired if name == "LIBGL_DRIVERS_PATH" else exhibit.is_diagnosed)(
        "opengl-unavailable", culprit, status="warn"
    )


def test_mujoco_3_under_a_chinese_folder(windows):
    environment = simulator(windows, CHINESE).uninstall("mujoco", "mujoco-core", "mujoco-studio")
    environment.install("mujoco==3.17.0", dependencies=True)
    Exhibit(environment, SIMULATE).is_repaired("mujoco-model-path", CHINESE)


def test_a_path_file_with_a_chinese_name_in_utf_8(under_wine):
    environment = under_wine.venv(series="3.9")
    project = overwrite(under_wine.folder / "我的项目名/my_agent.py", b"").parent
    (environment.site_packages / "project.pth").write_text(under_wine.path(project) + "\n", "utf-8")
    Exhibit(environment, "import my_agent").is_repaired("python-broken", "project.pth")
