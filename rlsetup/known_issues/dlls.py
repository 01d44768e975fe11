"""DLLs that Windows won't load.

Windows translates its messages, so the number comes first. `DLL load failed` has no number: there the wording is
matched in common languages, and any other language gets the likeliest causes in order.
"""

from rlsetup.known_issues.contexts import STACK
from rlsetup.known_issues.model import KnownIssue, shows
from rlsetup.system.language import N_

_NATIVE = f"{STACK}|/numpy/|importing _{{C|specs|structs|callbacks|functions|multiarray_umath}}:"
_LOADING = "DLL load failed|Error loading|.dll"
_IN_PYTHON = "OSError|ImportError|FileNotFoundError|DLL load failed|torch|mujoco"
_ACCESS_VIOLATION = "{-1073741819|3221225477|0xC0000005}"
_VAGUER = ("dll-missing", "native-crash", "torch-missing")

KINDS = (
    KnownIssue(
        "dll-missing",
        N_("A DLL is missing"),
        N_(
            "The DLL that Windows names usually exists, and one that it needs doesn't. Most often that is the Visual "
            "C++ runtime. Otherwise a virus scanner or a broken install removed a file, a conda environment isn't "
            "activated, or torch is 2.3.0 or 2.4.0."
        ),
        N_(
            "`rlsetup doctor` names the missing file. Install Microsoft's x64 Visual C++ Redistributable "
            "(https://aka.ms/vs/17/release/vc_redist.x64.exe), move off torch 2.3.0 and 2.4.0, or reinstall the "
            "package."
        ),
        N_("Copying a DLL from a download site into System32, or editing PATH, which Python 3.8+ ignores for this."),
        signatures=(
            shows(
                "[WinError 126]",
                on="fbgemm.dll",
                note=N_(
                    "fbgemm.dll of torch 2.4.0 needs libomp140.x86_64.dll, which the Visual C++ Redistributable "
                    "lacks. torch 2.4.1 and newer don't need it."
                ),
            ),
            shows(
                "[WinError 126]",
                on="shm.dll",
                note=N_("shm.dll fails like this in torch 2.3.0 when it is installed per user. Take a newer torch."),
            ),
            shows(
                "[WinError 126]",
                "Could not find module '*' (or one of its dependencies)",
                "specified module could not be found",
                "找不到指定的{模块|模組}",
                "指定されたモジュールが見つかりません",
                "지정된 모듈을 찾을 수 없습니다",
                "angegebene Modul wurde nicht gefunden",
                "module spécifié est introuvable",
                "encontrar el módulo especificado",
                "encontrar o módulo especificado",
                "trovare il modulo specificato",
                "найден указанный модуль",
                given=_NATIVE,
                or_alone=True,
                near=_IN_PYTHON,
                rivals=("vc-runtime-old",),
            ),
            shows(
                "DLL load failed",
                "Error loading '*.dll' or one of its dependencies",
                given=_NATIVE,
                or_alone=True,
                strength="weak",
                rivals=("vc-runtime-old", "dll-init-failed", "dll-wrong-version", "dll-wrong-arch"),
            ),
            shows(
                "cannot open shared object file",
                "not found in the system path",
                given=STACK,
                note=N_("On Linux, the library named in the message comes from a system package or an nvidia wheel."),
                strength="weak",
            ),
            shows(
                "cuda-pathfinder is unable to find",
                "Could not locate {cudnn|cublas|zlibwapi}*.dll",
                "{exit code|exit status|退出代码|退出代码为} {-1073741515|3221225781|0xC0000135}",
                strength="weak",
            ),
            shows(
                "name '_C' is not defined",
                near="torch/__init__.py",
                note=N_(
                    "An earlier import of torch failed in this session. Restart the kernel to see the first error."
                ),
                strength="weak",
            ),
        ),
        leads_to=("torch-missing", "native-crash"),
    ),
    KnownIssue(
        "dll-init-failed",
        N_("A DLL failed to start"),
        N_(
            "torch 2.9 to 2.14 needs msvcp140.dll 14.40 or newer, and the process got an older one: the system's, one "
            "beside python.exe (Anaconda), or one from a package that was imported first, typically PyQt5. MuJoCo "
            "can fail in a similar way."
        ),
        N_(
            "Install the latest x64 Visual C++ Redistributable (https://aka.ms/vs/17/release/vc_redist.x64.exe). "
            "Import torch and mujoco before Qt, update the package that carries the old copy, or move to torch 2.15 "
            "or newer."
        ),
        N_("Switching between CPU and CUDA builds, reinstalling the same version, or DLLs from download sites."),
        signatures=(
            shows(
                "[WinError 1114]",
                "initialization routine failed",
                "初始化例{程|行程序}失{败|敗}",
                "初期化ルーチンの実行に失敗",
                "초기화 루틴을 실행할 수 없습니다",
                "DLL-Initialisierungsroutine",
                "routine d'initialisation d'une biblioth",
                "rutina de inicialización de",
                "rotina de inicialização da",
                "routine di inizializzazione",
                "сбой в программе инициализации",
                given=_NATIVE,
                or_alone=True,
                near=_IN_PYTHON,
            ),
            shows(
                "Windows fatal exception: access violation",
                near="_load_dll_libraries|_load_all_bundled_plugins|{torch|mujoco}/__init__.py|import {torch|mujoco}",
                rivals=("vc-runtime-old",),
            ),
        ),
        leads_to=_VAGUER,
    ),
    KnownIssue(
        "vc-runtime-old",
        N_("The Visual C++ runtime is missing or old"),
        N_(
            "torch and mujoco need Microsoft's Visual C++ runtime, 14.40 or newer, and don't carry it. It is absent "
            "here, or an older copy loads first."
        ),
        N_(
            "Install or repair the x64 Visual C++ Redistributable, which takes an administrator: "
            "https://aka.ms/vs/17/release/vc_redist.x64.exe. In conda, also update the environment's vc14_runtime."
        ),
        N_("The x86 package, all of Visual Studio, single DLLs from download sites, or 'DLL repair' programs."),
        signatures=(
            shows("Microsoft Visual C++ Redistributable is not installed"),
            shows(
                "{vcruntime140|msvcp140}{|_1|_2|_threads|_atomic_wait}.dll",
                on="not found|missing|could not find|找不到|丢失|遺失|見つから|없어|nicht gefunden|introuvable"
                "|no se encontró|não foi encontrado|не обнаружила",
                given=f"{_NATIVE}|python",
            ),
            shows(
                "cannot proceed because {vcruntime140|msvcp140}",
                "由于找不到 {vcruntime140|msvcp140}",
                unless=".exe|Traceback",
            ),
            shows("{faulting module|错误模块|出错模块}*{vcruntime140|msvcp140}", given=f"{_NATIVE}|python"),
            shows(
                "import {torch|mujoco}*" + _ACCESS_VIOLATION,
                unless="Traceback|fatal exception",
                rivals=("dll-init-failed", "native-crash"),
            ),
            shows(
                "{exit code|exit status|exited with code|退出代码|退出代码为|ExitCode}{|:} " + _ACCESS_VIOLATION,
                given=STACK,
                unless="Traceback|fatal exception",
                strength="weak",
                rivals=("dll-init-failed", "native-crash"),
            ),
        ),
        leads_to=(*_VAGUER, "dll-init-failed"),
    ),
    KnownIssue(
        "dll-wrong-version",
        N_("Another version of a DLL loads first"),
        N_(
            "A DLL with the right name lacks a function, because it is a different version: another cuDNN, cuBLAS or "
            "OpenMP, leftovers of an earlier torch, or pip and conda copies mixed."
        ),
        N_(
            "Uninstall the package, delete what remains of its folder in site-packages, and reinstall it from one "
            "source. Or build a clean environment."
        ),
        N_("Copying DLLs from a CUDA Toolkit or cuDNN download into torch\\lib."),
        signatures=(
            shows(
                "[WinError {127|182}]",
                "specified procedure could not be found",
                "operating system cannot run %1",
                "找不到指定的程序",
                "操作系统无法运行 %1",
                "指定されたプロシージャが見つかりません",
                "지정된 프로시저를 찾을 수 없습니다",
                "angegebene Prozedur wurde nicht gefunden",
                "procédure spécifiée est introuvable",
                "encontró el proceso especificado",
                "encontrar o procedimento especificado",
                "trovare la procedura specificata",
                "найдена указанная процедура",
                "не может запустить %1",
                "Betriebssystem kann %1 nicht",
                "オペレーティング システムでは %1 は実行",
                given=f"{_NATIVE}|cudnn|cublas|c10",
                or_alone=True,
                near=_IN_PYTHON,
            ),
            shows(
                "Entry Point Not Found",
                "Einsprungpunkt*nicht gefunden",
                "エントリ ポイント*見つかりません",
                "procedure entry point * could not be located",
                "无法定位程序输入点",
                given=f"{_NATIVE}|cudnn|cublas|c10",
            ),
            shows(
                "undefined symbol:",
                "Symbol not found:",
                "symbol * version * not defined in file",
                on="torch/lib|libcudnn|libcusparse|libcublas|libtorch|torch/_C",
            ),
            shows("version '{GLIBCXX|CXXABI}_#' not found", given=STACK, strength="weak"),
            shows("cuDNN version incompatibility", "CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH"),
        ),
        leads_to=_VAGUER,
    ),
    KnownIssue(
        "dll-wrong-arch",
        N_("A DLL is for another architecture, or cut short"),
        N_(
            "A 32-bit or ARM file met a 64-bit Python, often through the per-user packages of another install in "
            "AppData\\Roaming\\Python. A truncated DLL gives the same error."
        ),
        N_(
            "Use a clean 64-bit environment, with PYTHONPATH cleared and PYTHONNOUSERSITE=1. Reinstall a damaged "
            "package with `--no-cache-dir`."
        ),
        N_("Deleting the DLL that is named."),
        signatures=(
            shows(
                "[WinError 193]",
                "%1*Win32",
                "Win32*%1",
                near=f"{_LOADING}|ctypes|_dlopen",
                given=_NATIVE,
                or_alone=True,
            ),
            shows("[WinError 193]", given=_NATIVE, or_alone=True, unless="subprocess.py", strength="weak"),
            shows("0xc000007b", "-1073741701", given=f"{_NATIVE}|python"),
        ),
        leads_to=_VAGUER,
    ),
    KnownIssue(
        "dll-blocked",
        N_("A security policy blocks a DLL"),
        N_("Smart App Control, or an organisation's policy, refuses the package's unsigned DLLs."),
        N_(
            "On a managed PC, ask the administrator for a rule that allows them. On your own PC, work in WSL, or "
            "decide about Smart App Control yourself: some Windows versions can't switch it on again. rlsetup never "
            "changes the policy."
        ),
        N_("Reinstalling, or running as administrator."),
        signatures=(
            shows(
                "[WinError {4551|1260|577}]",
                "(os error 4551)",
                "Application Control policy has blocked",
                "Device Guard policy",
                "应用程序控制策略已阻止",
                "應用程式控制原則已封鎖",
                "アプリケーション制御ポリシー",
                "애플리케이션 제어 정책",
                "Anwendungssteuerungsrichtlinie",
                "stratégie de contrôle d'application",
                "directiva de Control de aplicaciones",
                "política de Controle de Aplicativo",
                given=f"{_NATIVE}|{_LOADING}",
            ),
        ),
        leads_to=_VAGUER,
    ),
)
