"""Whose code a traceback passes through."""

from __future__ import annotations

import re
from dataclasses import dataclass

_FRAME_END = re.compile(r"\.py[xi]?'?(?:,line\d|:\d|in[\w<])|(?:Cell|Input)In\[\d+\]|<ipython-input|\.ipynb,cell\d")
_INSTALLED = re.compile(r".*(?:site|dist)-packages/(?:[\w.-]+\.egg/)?(\w+)", re.DOTALL)
_STANDARD = re.compile(r"/lib/python[\d.]+/|/[Ll]ib/(?:multiprocessing/|ctypes/|importlib/|concurrent/|\w+\.py)")
_CHECKOUT = re.compile(r"/(gym|gymnasium|dm_control|robosuite|torchrl|tensordict|tianshou)/\1/")
# They only start the user's code or pass a call on.
_BYSTANDERS = ("IPython", "ipykernel", "debugpy", "spyder_kernels", "pip", "_pytest", "pluggy")
OWN = ""


@dataclass(frozen=True)
class Frames:
    owners: tuple[str, ...]
    """From the outermost: each library's top-level module, or OWN. The standard library is left out."""

    @classmethod
    def parse(cls, dense: str) -> Frames:
        """From text without white space, so it doesn't matter where a console has wrapped it."""
        ends = [found.end() for found in _FRAME_END.finditer(dense)]
        owners = (_owner(dense[start:end]) for start, end in zip([0, *ends], ends, strict=False))
        return cls(tuple(owner for owner in owners if owner is not None and owner not in _BYSTANDERS))

    @property
    def libraries(self) -> list[str]:
        """The innermost first."""
        return list(dict.fromkeys(filter(None, reversed(self.owners))))

    @property
    def raiser(self) -> str:
        return self.owners[-1] if self.owners else OWN

    def caller_of(self, module: str) -> str:
        return next((owner for owner in reversed(self.owners) if owner != module), OWN)


def _owner(frame: str) -> str | None:
    if found := _INSTALLED.match(frame) or _CHECKOUT.search(frame):
        return found[1]
    return None if _STANDARD.search(frame) else OWN
