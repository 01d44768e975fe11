"""The GPU, its driver, and the build of torch."""

from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.system.language import N_

_UNAVAILABLE = "{cuda.is_available()|cuda available|cuda_available|is_available}{|:|=|==|))|)|->|?|returns}False"

KINDS = (
    KnownIssue(
        "torch-cpu-build",
        N_("This torch is a CPU build"),
        N_(
            "On Windows the default package index and its mirrors serve the CPU-only build of torch. CUDA builds come "
            "from PyTorch's own index."
        ),
        N_(
            "Run `rlsetup install`, which picks the CUDA build for your GPU. By hand: uninstall torch and its "
            "companions first, then install with `--index-url https://download.pytorch.org/whl/cuXXX`. Without an "
            'NVIDIA GPU, use `device="cpu"` and `map_location="cpu"`.'
        ),
        N_("Installing the CUDA Toolkit or cuDNN: the wheels bring their own, and need only the driver."),
        signatures=(
            shows(
                "Torch not compiled with CUDA enabled",
                "PyTorch is not linked with support for cuda devices",
                "module 'torch._C' has no attribute '_cuda_",
                "Cannot initialize CUDA without ATen_cuda library",
                "Could not run 'aten::*' with arguments from the 'CUDA' backend",
            ),
            shows(
                "Attempting to deserialize object on a CUDA device",
                rivals=("gpu-not-visible", "driver-too-old"),
            ),
            shows(_UNAVAILABLE, "+cpu*False", "False*+cpu", given="+cpu", near="cuda"),
            shows(_UNAVAILABLE, given="torch", strength="weak", rivals=("gpu-not-visible", "driver-too-old")),
            shows("User provided device_type of 'cuda', but CUDA is not available", strength="warning"),
        ),
    ),
    KnownIssue(
        "no-kernel-image",
        N_("This build has no code for your GPU"),
        N_(
            "Each build of torch holds kernels for a range of GPUs, and yours is outside it. RTX 50 cards need torch "
            "2.7 or newer built for CUDA 12.8 or newer. GTX 900, GTX 10 and Volta cards are missing from recent "
            "cu128 builds and from every CUDA 13 build."
        ),
        N_(
            "Run `rlsetup install`, which picks the build by your GPU. RTX 50: cu130 or later (cu128 up to torch "
            "2.11). GTX 10 and older: torch 2.14 or older from cu126; there is no cu126 build of 2.15 or later, "
            "whatever torch's own warning says."
        ),
        N_("A new driver or Toolkit, TORCH_CUDA_ARCH_LIST, CUDA_LAUNCH_BLOCKING, or a nightly from an old index."),
        signatures=(
            shows(
                "no kernel image is available",
                "cudaErrorNoKernelImageForDevice",
                "{CUDA error|error (8)}: invalid device function",
            ),
            shows(
                "not compatible with the current PyTorch installation",
                "which is of {compute capability|cuda capability}",
                "does not include kernels for this GPU",
                "which requires CUDA_VERSION >=",
                "PyTorch no longer supports this GPU because it is too old",
                strength="warning",
            ),
        ),
        leads_to=("cuda-library-failed",),
    ),
    KnownIssue(
        "cuda-build-replaced",
        N_("An install replaced the CUDA build"),
        N_(
            "`uv sync` and `uv run` restore the lock file, which knows nothing of a torch that was installed by hand. "
            "With pip, `-U`, `--force-reinstall` or a package that wants another torch fetches the default wheel, "
            "which on Windows is the CPU build."
        ),
        N_(
            "With uv, declare PyTorch's index in pyproject.toml under `[[tool.uv.index]]` with `explicit = true`, and "
            "map torch to it in `[tool.uv.sources]`; `uv run --no-sync` is a stopgap. With pip, reinstall the CUDA "
            "build and pin its full `+cuXXX` version in a constraints file."
        ),
        N_('`torch-backend = "auto"` for `uv sync`, or `--extra-index-url` with no pin, where a newer CPU wheel wins.'),
        signatures=(
            shows("- torch==#+cu#", given="+ torch==", unless="+ torch==#+cu"),
            shows(
                "{Successfully uninstalled|Uninstalling} torch-#+cu#",
                given="Successfully installed|not compiled with CUDA|torch-#-cp*-win_amd64.whl",
                unless="Successfully installed *torch-#+cu",
            ),
            shows("pytorch*cuda* --> *_cpu"),
        ),
        leads_to=("torch-cpu-build", "torchvision-mismatch", "dependency-conflict"),
    ),
    KnownIssue(
        "cuda-out-of-memory",
        N_("The GPU ran out of memory"),
        N_(
            "The batch or a replay buffer on the GPU is too large, another program holds the memory, or stored losses "
            "and log-probabilities keep their graphs alive."
        ),
        N_(
            "Use smaller batches, keep the buffer on the CPU, collect rollouts under `torch.no_grad()`, and log "
            "numbers with `.item()`."
        ),
        N_("`empty_cache()`, which can't free tensors in use, or `retain_graph=True`."),
        signatures=(
            shows(
                "CUDA out of memory",
                "CUDA error: out of memory",
                "CUDA_ERROR_OUT_OF_MEMORY",
                "cudaErrorMemoryAllocation",
                "torch.{|cuda.}OutOfMemoryError",
                "{CUBLAS|CUDNN}_STATUS_ALLOC_FAILED",
                "cuda runtime error (2)",
                "MPS backend out of memory",
            ),
        ),
        example=Example("losses.append(loss)", "losses.append(loss.item())"),
        leads_to=("cuda-library-failed",),
    ),
    KnownIssue(
        "driver-too-old",
        N_("The NVIDIA driver is too old for this build"),
        N_(
            "This torch was built for a newer CUDA than the driver supports. CUDA 13 needs driver 580 or newer, and "
            "CUDA 12 about 528. Often torch only warns, and then runs on the CPU."
        ),
        N_(
            "Update the driver from https://www.nvidia.com/drivers and restart. Or keep it and take a build for an "
            "older CUDA, such as cu126 (cu128 for RTX 50), which `rlsetup install` does."
        ),
        N_("Installing the CUDA Toolkit."),
        signatures=(
            shows(
                "NVIDIA driver on your system is too old",
                "CUDA driver version is insufficient",
                "cudaErrorInsufficientDriver",
                "unsatisfied condition: cuda>=",
                "PTX was compiled with an unsupported toolchain",
            ),
        ),
        leads_to=("torch-cpu-build", "gpu-not-visible"),
    ),
    KnownIssue(
        "gpu-not-visible",
        N_("torch can't see a GPU"),
        N_(
            "There is no NVIDIA card or no driver for it, a driver update is waiting for a restart, a laptop's power "
            "mode has switched the card off, or CUDA_VISIBLE_DEVICES hides it."
        ),
        N_(
            "Install the driver from https://www.nvidia.com/drivers and restart, switch the card on, or clear "
            "CUDA_VISIBLE_DEVICES. Without an NVIDIA card, train on the CPU."
        ),
        N_("Reinstalling torch or the CUDA Toolkit."),
        signatures=(
            shows(
                "Found no NVIDIA driver",
                "No CUDA GPUs are available",
                "CUDA unknown error",
                "no CUDA-capable device is detected",
                "CUDA-capable device{s|(s)} {are|is/are} busy or unavailable",
                "CUDA driver initialization failed",
                "Unexpected error from cudaGetDeviceCount",
                "communicate with the NVIDIA driver",
                "Failed to initialize NVML",
                "'nvidia-smi' {is not recognized|不是内部或外部命令|不是內部或外部命令|not found|项识别为|ist entweder"
                "|wurde nicht als|は、内部コマンド|は、コマンドレット|n'est pas reconnu"
                "|no se reconoce|не является|은(는) 내부}",
                "nvidia-smi: {command not found|not found|The term}",
            ),
            shows(
                _UNAVAILABLE, given="#+cu#|CUDA used to build PyTorch: #", strength="weak", rivals=("driver-too-old",)
            ),
            shows(
                "invalid device ordinal",
                "AssertionError: Invalid device id",
                "but torch.cuda.device_count() is",
                note=N_("The code asks for a GPU number that doesn't exist here. The first visible GPU is `cuda:0`."),
            ),
            shows("No CUDA runtime is found", "Can't initialize NVML", strength="weak", rivals=("torch-cpu-build",)),
        ),
        leads_to=("torch-cpu-build",),
    ),
    KnownIssue(
        "compile-unavailable",
        N_("torch.compile lacks its tools"),
        N_(
            "`torch.compile` needs Triton for the GPU, which the Windows wheels don't bring, and a C++ compiler for "
            "the CPU. It fails at the first call of the compiled function."
        ),
        N_(
            "Turn compilation off in the script, or set TORCHDYNAMO_DISABLE=1. To keep it, install the triton-windows "
            "release that matches your torch, or Microsoft's C++ Build Tools for the CPU."
        ),
        N_("`pip install triton` on Windows."),
        signatures=(
            shows(
                "Cannot find a working triton installation",
                "TritonMissing",
                "Compiler: {cl|g++} is not found",
                "InvalidCxxCompiler",
                "CppCompileError",
                "Distribution 'triton==*can't be installed",
                "No matching distribution found for triton",
                "satisfies the requirement triton",
                "No module named 'triton'",
                "Windows not yet supported for torch.compile",
                "{Dynamo|torch.compile} is not supported on Python",
                "Failed to find C compiler. Please specify",
            ),
        ),
        leads_to=("no-matching-distribution",),
    ),
    KnownIssue(
        "cuda-library-failed",
        N_("A CUDA call failed"),
        N_(
            "GPU errors surface late, so the line shown is often not the guilty one. Usual causes are a full GPU, an "
            "earlier bad index or shape, another cuDNN or cuBLAS on the library path, or a reset of the driver."
        ),
        N_(
            "Run the same code on the CPU, where errors name the right line. If it works there, free GPU memory, "
            "take other CUDA folders off PATH or LD_LIBRARY_PATH, and restart the computer."
        ),
        signatures=(
            shows(
                "CUBLAS_STATUS_{NOT_INITIALIZED|EXECUTION_FAILED|INTERNAL_ERROR|INVALID_VALUE|NOT_SUPPORTED}",
                "CUDNN_STATUS_{NOT_INITIALIZED|EXECUTION_FAILED|INTERNAL_ERROR|MAPPING_ERROR}",
                "CUDA error: {an illegal memory access|unspecified launch failure|unknown error|the launch timed out}",
                "Unable to find a valid cuDNN algorithm",
                "unable to find an engine to execute this computation",
                strength="weak",
            ),
        ),
    ),
)
