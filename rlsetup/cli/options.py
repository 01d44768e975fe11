"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Python = Annotated[
    str | None,
    typer.Option("--python", metavar="PATH", help="The Python to work on: an interpreter or an environment's folder."),
]
Json = Annotated[bool, typer.Option("--json", help="Write one JSON object to stdout; progress goes to stderr.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show the details too.")]
Lang = Annotated[
    Literal["en", "zh", "zh_CN", "zh-CN"] | None,
    typer.Option("--lang", metavar="en|zh", help="English or Simplified Chinese. Default: the system's language."),
]
Mirror = Annotated[
    str | None,
    typer.Option("--mirror", metavar="NAME", help="Download from a mirror in China: aliyun, nju, sjtu or tuna."),
]
TorchIndex = Annotated[
    str | None,
    typer.Option(
        "--torch-index",
        metavar="URL",
        envvar="RLSETUP_TORCH_INDEX",
        help="The root of PyTorch's wheel index, or 'none' to leave it out.",
    ),
]
Cpu = Annotated[bool, typer.Option("--cpu", help="Take the CPU build, even with a GPU.")]
Accelerator = Annotated[
    Literal["cuda", "rocm", "xpu", "cpu"] | None,
    typer.Option(
        "--accelerator", metavar="NAME", help="Take the build for cuda (NVIDIA), rocm (AMD), xpu (Intel) or cpu."
    ),
]
Cuda = Annotated[
    str | None, typer.Option("--cuda", metavar="VERSION", help="Take the build for this CUDA version, such as 12.6.")
]
Torch = Annotated[str | None, typer.Option("--torch", metavar="VERSION", help="Take this release of torch.")]
Nightly = Annotated[bool, typer.Option("--nightly", help="Take the nightly builds of TorchRL and tensordict.")]
Profile = Annotated[
    Literal["current", "legacy"] | None,
    typer.Option("--profile", metavar="current|legacy", help="legacy is the 2023 stack that tutorials still use."),
]
With = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="NAME", help="An add-on, or any requirement such as wandb>=0.17. May be repeated."),
]
Without = Annotated[
    list[str] | None,
    typer.Option("--without", metavar="NAME", help="Do without torchrl, or stop wanting what --with has added."),
]
MachineFile = Annotated[
    Path | None,
    typer.Option("--machine", metavar="FILE", help="Plan for the computer in this file, from rlsetup doctor --json."),
]
Project = Annotated[
    Path | None,
    typer.Option("--project", metavar="PATH", help="Serve the code in this repository, folder, script or notebook."),
]
Requirements = Annotated[
    list[Path] | None,
    typer.Option("--requirements", "-r", metavar="FILE", help="Go by this list of requirements. May be repeated."),
]
