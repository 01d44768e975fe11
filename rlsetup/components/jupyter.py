"""A Jupyter kernel. It isn't registered for the user, since that would be a change outside the environment."""

from collections.abc import Iterator

from rlsetup.components.base import Component
from rlsetup.model.probes import Probe
from rlsetup.system.language import N_, _

_LOADS = Probe("jupyter.load", "ipykernel", (), N_("its kernel loads"))
_RUNS = Probe("jupyter.start", "ipykernel", (_LOADS,), N_("its kernel runs this Python"), slowness=3, thorough=True)


def _usage(python: str) -> Iterator[tuple[str, list[str]]]:
    yield _("For notebooks in VS Code, choose Select Kernel, then Python Environments, then:"), [python]
    register = [python, "-m", "ipykernel", "install", "--user", "--name", "rl"]
    yield _("In Jupyter, choose the kernel rl, after running this once:"), register


COMPONENT = Component(
    "jupyter",
    "Jupyter",
    packages={"ipykernel": "ipykernel"},
    requirements=("ipykernel>=6",),
    probes=(_LOADS, _RUNS),
    usage=_usage,
)
