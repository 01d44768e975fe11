"""Real DLLs in a Windows layout, read on any system."""

import os

import pytest

from rlsetup.doctor.dlls import symptoms
from rlsetup.doctor.dlls.analysis import unresolved_imports
from rlsetup.doctor.dlls.symptoms import ImportFailure
from rlsetup.environment import startup_hook
from rlsetup.model.remedies import AddDllFolder, Preload, Reinstall, Replan, SetAside
from tests.lab.libraries import ARM64, X86, dll, overwrite, register

CHAIN = "demo -> _core.pyd -> ENGINE.dll -> "
CRASH = {"exception": "", "message": "", "status": 0xC0000005}


def put_on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], str(folder)]))


def test_sound_libraries_are_not_blamed(demo):
    assert demo.diagnose() is None
    assert demo.diagnose(**CRASH) is None


def test_an_ordinary_exception_is_not_the_loaders(demo):
    demo.need("solver.dll", "solve")
    assert demo.diagnose(exception="AttributeError", message="no attribute 'bool8'") is None


def test_a_removed_library_is_named_with_its_chain_and_reinstalled(demo):
    dll(demo.folder / "home/.mujoco/mujoco210/bin/maths.dll", ["add"])
    demo.maths.unlink()
    finding = demo.diagnose()
    assert (finding.id, finding.summary) == ("dll-missing", CHAIN + "maths.dll: not found")
    assert finding.remedy == Reinstall(("demo",))


def test_after_a_crash_the_whole_package_is_walked(demo):
    demo.maths.unlink()
    assert demo.diagnose(**CRASH, extension=None, dll_folders=()).summary == CHAIN + "maths.dll: not found"


def test_a_crash_is_not_blamed_on_an_optional_part(demo):
    dll(demo.home / "lib/for_gpus.dll", ["compile"], {"nvcuda.dll": ["cuInit"]})
    demo.register()
    assert demo.diagnose(**CRASH) is None


@pytest.mark.parametrize(
    ("spoil", "id", "words"),
    [
        (lambda path: overwrite(path, path.read_bytes()[:1500]), "dll-wrong-arch", "cut short"),
        (lambda path: overwrite(path, b""), "dll-wrong-arch", "not a valid DLL"),
        (lambda path: overwrite(path, b"<html>Quarantined</html>"), "dll-wrong-arch", "not a valid DLL"),
        (lambda path: dll(path, ["add"], machine=X86), "dll-wrong-arch", "built for x86"),
        (lambda path: dll(path, ["add"], machine=ARM64), "dll-wrong-arch", "built for arm64"),
        (lambda path: dll(path, ["subtract"]), "dll-wrong-version", "lacks add"),
    ],
)
def test_a_spoilt_library_is_told_apart(demo, spoil, id, words):
    spoil(demo.maths)
    finding = demo.diagnose()
    assert (finding.id, finding.summary, finding.remedy) == (id, f"{CHAIN}maths.dll: {words}", Reinstall(("demo",)))


def test_an_import_by_number_is_checked(demo):
    dll(demo.engine, ["run"], {"maths.dll": ["#1", "#7"]})
    demo.register()
    assert demo.diagnose().summary.endswith("maths.dll: lacks #7")


def test_a_stray_copy_beside_the_extension_wins_and_is_set_aside(demo):
    stray = dll(demo.home / "maths.dll", ["subtract"])
    finding = demo.diagnose()
    assert (finding.id, finding.remedy) == ("dll-wrong-version", SetAside((stray,)))
    assert f"The copy that won: {stray}" in finding.evidence


def test_a_copy_outside_the_environment_is_outrun_not_touched(demo):
    dll(demo.target.base_prefix / "maths.dll", ["subtract"])
    assert demo.diagnose().remedy == Preload(demo.maths)


def test_a_library_that_is_already_loaded_wins(demo):
    early = dll(demo.folder / "qt/MATHS.DLL", ["subtract"])
    assert f"The copy that won: {early}" in demo.diagnose(loaded=(early,)).evidence


def test_the_errors_number_chooses_between_two_flaws(demo):
    demo.need("solver.dll", "solve")
    dll(demo.maths, ["subtract"])
    assert demo.diagnose(winerror=126).id == "dll-missing"
    assert demo.diagnose(winerror=127).id == "dll-wrong-version"


@pytest.mark.parametrize("place", ["home/.mujoco/mujoco210/bin", "env/Library/bin", "tools"])
def test_a_library_that_no_wheel_owns_is_found_elsewhere(demo, monkeypatch, place):
    put_on_path(monkeypatch, demo.folder / "tools")
    demo.need("solver.dll", "solve")
    copy = dll(demo.folder / place / "solver.dll", ["solve"])
    finding = demo.diagnose()
    assert (finding.summary, finding.remedy) == (CHAIN + "solver.dll: not found", AddDllFolder(copy.parent))


def test_a_copy_elsewhere_must_fit(demo):
    demo.need("solver.dll", "solve")
    dll(demo.folder / "home/.mujoco/mujoco200/bin/solver.dll", ["solve"], machine=X86)
    dll(demo.folder / "home/.mujoco/mujoco210/bin/solver.dll", ["guess"])
    finding = demo.diagnose()
    assert finding.remedy is None
    assert [line.rpartition(": ")[2] for line in finding.evidence[1:]] == ["lacks solve", "built for x86"]


def test_path_counts_only_in_conda_and_for_old_torch(demo, monkeypatch):
    demo.need("solver.dll", "solve")
    put_on_path(monkeypatch, dll(demo.folder / "tools/solver.dll", ["solve"]).parent)
    assert demo.diagnose().id == "dll-missing"
    assert demo.diagnose(message=f'Error loading "{demo.engine}" or one of its dependencies.') is None
    (demo.target.base_prefix / "conda-meta").mkdir()
    assert demo.diagnose() is None


def test_a_folder_that_the_hook_adds_is_searched(demo):
    demo.need("solver.dll", "solve")
    settings = startup_hook.Settings().searching(dll(demo.folder / "tools/solver.dll", ["solve"]).parent)
    startup_hook.hook_path(demo.target).write_bytes(startup_hook.render(settings, demo.target.prefix))
    assert demo.diagnose() is None


def test_a_delay_load_is_blamed_only_once_it_is_called(demo, monkeypatch):
    dll(demo.engine, ["run"], delayed=("late.dll", "later"))
    demo.register()
    called = {**CRASH, "status": 0xC06D007E}
    assert demo.diagnose() is None
    assert demo.diagnose(**called).summary == CHAIN + "late.dll: not found"
    put_on_path(monkeypatch, dll(demo.folder / "tools/late.dll", ["later"]).parent)
    assert demo.diagnose(**called) is None


def test_libraries_that_import_each_other_end_the_walk(demo):
    dll(demo.maths, ["add"], {"engine.dll": ["run"]})
    demo.register()
    assert demo.diagnose() is None


def test_a_release_of_torch_that_forgot_a_library_is_replaced(demo):
    fbgemm = dll(demo.site / "torch/lib/fbgemm.dll", ["gemm"], {"libomp140.x86_64.dll": ["fork"]})
    register(demo.site, "torch", fbgemm, version="2.4.0")
    finding = demo.diagnose(module="torch", winerror=126, message=f'找不到指定的模块。 Error loading "{fbgemm}" or')
    assert finding.summary == "torch -> fbgemm.dll -> libomp140.x86_64.dll: not found"
    assert finding.remedy == Replan(("torch",))


def test_an_extension_for_another_torch_shows_in_the_tables(demo):
    c10 = dll(demo.site / "torch/lib/c10.dll", ["old_name"])
    extension = dll(demo.site / "torchrl/_torchrl.pyd", ["init"], {"c10.dll": ["old_name", "new_name"]})
    register(demo.site, "torch", c10)
    register(demo.site, "torchrl", extension)
    assert [link.lacking for link in unresolved_imports(demo.target, extension, [c10.parent])] == [("new_name",)]
    assert demo.diagnose(module="torchrl", extension=extension, dll_folders=(c10.parent,)).id == "torchrl-extension"
    dll(c10, ["old_name", "new_name"])
    assert unresolved_imports(demo.target, extension, [c10.parent]) == []


class TestVisualCppRuntime:
    @pytest.fixture(autouse=True)
    def _needed(self, demo):
        demo.need("MSVCP140.dll", "lock")

    def runtime(self, folder, minor):
        return dll(folder / "msvcp140.dll", ["lock"], version=(14, minor))

    def test_an_absent_one_gets_microsofts_link(self, demo):
        finding = demo.diagnose()
        assert (finding.id, finding.summary) == ("vc-runtime-old", CHAIN + "MSVCP140.dll: not found")
        assert "https://aka.ms/vs/17/release/vc_redist.x64.exe" in finding.fix

    def test_an_old_one_in_the_system_needs_an_administrator(self, demo):
        self.runtime(demo.folder / "Windows/system32", 29)
        finding = demo.diagnose(winerror=1114)
        assert (finding.id, finding.remedy) == ("vc-runtime-old", None)
        assert "14.29" in finding.summary

    def test_an_old_one_that_hides_the_systems_is_outrun(self, demo):
        recent = self.runtime(demo.folder / "Windows/system32", 44)
        old = self.runtime(demo.target.base_prefix, 29)
        finding = demo.diagnose(**CRASH)
        assert (finding.evidence, finding.remedy) == ((f"The copy that won: {old}",), Preload(recent))

    def test_a_recent_one_leaves_a_failed_initialisation(self, demo):
        self.runtime(demo.folder / "Windows/system32", 40)
        finding = demo.diagnose(winerror=1114)
        assert (finding.id, finding.summary) == ("dll-init-failed", "demo -> _core.pyd: failed to initialise")


@pytest.mark.parametrize(("code", "id"), [(1455, "paging-file-too-small"), (4551, "dll-blocked"), (225, "dll-blocked")])
def test_what_no_file_shows_is_known_by_its_number(demo, code, id):
    finding = demo.diagnose(exception="OSError", message=f'[WinError {code}] 出错了。 Error loading "{demo.engine}" or')
    assert (finding.id, finding.remedy) == (id, None)
    assert "engine.dll" in finding.summary


def test_an_import_error_has_no_number_so_windows_is_asked_for_its_words():
    failure = ImportFailure(
        "torch", "torch", "ImportError", "DLL load failed while importing _C: 页面文件太小，无法完成操作。"
    )
    chinese = {1455: "页面文件太小，无法完成操作。\r\n", 126: "找不到指定的模块。"}
    assert symptoms.error_code(failure, lambda code: chinese.get(code, "")) == 1455
    assert symptoms.error_code(failure, lambda code: "") is None


def test_two_openmp_runtimes_are_both_named(demo):
    own = dll(demo.site / "torch/lib/libiomp5md.dll", ["fork"])
    condas = dll(demo.target.prefix / "Library/bin/libiomp5md.dll", ["fork"])
    register(demo.site, "torch", own)
    (register(demo.site, "numpy") / "INSTALLER").write_text("conda")
    said = "OMP: Error #15: Initializing libiomp5md.dll, but found libiomp5md.dll already initialized."
    finding = demo.diagnose(exception="", message="", status=3, stderr=said)
    assert (finding.id, finding.evidence) == ("openmp-duplicate", (said, f"{own} (torch)", str(condas)))
    assert finding.remedy == Reinstall(("numpy",))
