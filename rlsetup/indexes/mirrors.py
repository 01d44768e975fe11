"""Public mirrors in China. The addresses are those that their users report and that public projects use."""

from __future__ import annotations

from dataclasses import dataclass

from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

PYTORCH = "https://download.pytorch.org/whl"
PYTORCHS_FILES = "https://download-r2.pytorch.org/whl"
"""Where that index's links lead. The same paths work on its own host."""
ROCM = "https://stable.repo.amd.com/rocm/whl-next"
"""AMD's builds of torch, all in one index. No mirror of it is known."""

_NJU_TORCH = "https://mirrors.nju.edu.cn/pytorch/whl"
_NJU_CONDA = "https://mirrors.nju.edu.cn/anaconda/cloud/conda-forge"
_NJU_PYTHONS = "https://mirror.nju.edu.cn/github-release/astral-sh/python-build-standalone"


@dataclass(frozen=True)
class Mirror:
    """What a mirror isn't known to have is borrowed from Nanjing University's."""

    index: str
    conda_forge: str
    torch_index: str = _NJU_TORCH
    pythons: str = _NJU_PYTHONS


# In the order in which they are suggested.
MIRRORS = {
    "nju": Mirror(
        index="https://mirrors.nju.edu.cn/pypi/web/simple",
        conda_forge=_NJU_CONDA,
    ),
    "sjtu": Mirror(
        index="https://mirror.sjtu.edu.cn/pypi/web/simple",
        conda_forge="https://mirror.sjtu.edu.cn/anaconda/cloud/conda-forge",
        torch_index="https://mirror.sjtu.edu.cn/pytorch-wheels",
    ),
    "aliyun": Mirror(
        index="https://mirrors.aliyun.com/pypi/simple",
        conda_forge=_NJU_CONDA,
        torch_index="https://mirrors.aliyun.com/pytorch-wheels",
    ),
    "tuna": Mirror(
        index="https://mirrors.tuna.tsinghua.edu.cn/pypi/web/simple",
        conda_forge="https://mirrors.tuna.tsinghua.edu.cn/anaconda/cloud/conda-forge",
    ),
}


def named(name: str) -> Mirror:
    if mirror := MIRRORS.get(name.lower()):
        return mirror
    raise BadInput(
        _("There is no mirror named {name}.").format(name=name),
        _("Choose one of: {names}").format(names=", ".join(sorted(MIRRORS))),
    )
