"""Native libraries that end the process, or run out of room."""

from rlsetup.known_issues.contexts import STACK
from rlsetup.known_issues.model import KnownIssue, shows
from rlsetup.system.language import N_

KINDS = (
    KnownIssue(
        "native-crash",
        N_("Python crashed in native code"),
        N_(
            "A compiled library ended the process with no Python error. Typical causes are an old Visual C++ runtime, "
            "packages built for different versions, or a graphics driver."
        ),
        N_(
            "Run `rlsetup doctor`, which tries each library on its own. `rlsetup run` shows the line at which the "
            "script crashes."
        ),
        signatures=(
            shows(
                "Windows fatal exception: {access violation|stack overflow|code 0x}",
                "Fatal Python error: {Segmentation fault|Aborted|Illegal instruction|Bus error|Floating|PyEval_}",
                strength="weak",
            ),
            shows(
                "interrupted by signal {4|6|7|11}",
                "Aborted (core dumped)",
                "段错误",
                "exception: access violation {reading|writing}",
                "Segmentation fault",
                "Illegal instruction (core dumped)",
                "{-1073740791|-1073741795|-1073740940}",
                "Kernel crashed while executing code",
                "kernel appears to have died",
                "Your session crashed for an unknown reason",
                "内核似乎挂掉了",
                given=STACK,
                strength="weak",
            ),
        ),
    ),
    KnownIssue(
        "openmp-duplicate",
        N_("Two OpenMP runtimes are loaded"),
        N_(
            "One process got two copies of OpenMP, typically the one in pip's torch and the one behind conda's MKL "
            "NumPy. In a notebook the kernel just dies, often at the first plot."
        ),
        N_("Take torch, NumPy and SciPy from one installer, best all from pip in a clean environment."),
        N_("KMP_DUPLICATE_LIB_OK=TRUE, which allows crashes and wrong numbers, or deleting either DLL."),
        signatures=(
            shows(
                "OMP: Error *15: Initializing",
                "multiple copies of the OpenMP runtime",
                "Initializing lib*omp*, but found",
            ),
            shows(
                "Kernel crashed while executing code",
                "kernel appears to have died",
                near="plt.{plot|show|imshow|figure}",
                given="torch",
                strength="weak",
                rivals=("native-crash",),
            ),
        ),
        leads_to=("native-crash",),
    ),
    KnownIssue(
        "paging-file-too-small",
        N_("Windows ran out of virtual memory"),
        N_(
            "Every worker process imports torch again and reserves memory for its DLLs, until RAM and the page file "
            "are used up. GPU memory plays no part."
        ),
        N_("Use fewer workers or parallel environments, and let Windows manage the page file on a drive with room."),
        N_("A smaller batch, or scripts that patch NVIDIA's DLLs."),
        signatures=(
            shows(
                "[WinError 1455]",
                "(os error 1455)",
                "error code: <1455>",
                "paging file is too small",
                "{页面文件|分頁檔}太小",
                "ページング ファイルが小さすぎる",
                "페이징 파일이 너무 작습니다",
                "Auslagerungsdatei ist zu klein",
                "fichier de pagination est insuffisant",
                "archivo de paginación es demasiado",
                "arquivo de paginação é muito pequeno",
                "подкачки слишком мал",
                given=f"{STACK}|numpy|multiprocessing|shared file mapping",
                or_alone=True,
            ),
        ),
        leads_to=("dll-missing", "native-crash", "worker-died", "memory-exhausted", "spawn-main-guard"),
    ),
)
