"""The packages that a training writes its logs, curves and films with, and reads its settings with."""

from rlsetup.components import causes
from rlsetup.components.base import Component
from rlsetup.components.mujoco import NUMPY
from rlsetup.components.torch import NUMPY_BRIDGE
from rlsetup.environment.facts import Facts
from rlsetup.environment.variables import READ_AT_START
from rlsetup.known_issues.verdicts import healthy, optional, skipped
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe
from rlsetup.system.language import N_, _

_PACKAGES = {"tensorboard": "tensorboard", "matplotlib": "matplotlib", "pillow": "PIL", "pyyaml": "yaml"}

_OF_PROTOBUF = "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"
LOG = Probe("outputs.log", "tensorboard", (NUMPY_BRIDGE,), suspects=(_OF_PROTOBUF, *READ_AT_START))
# matplotlib's first import reads every font.
PLOT = Probe("outputs.plot", "matplotlib", (NUMPY,), suspects=("MPLBACKEND", *READ_AT_START), slowness=5)
FILM = Probe("outputs.film", "pillow", suspects=READ_AT_START)
SETTINGS = Probe("outputs.settings", "pyyaml", suspects=READ_AT_START)


def _judge(facts: Facts) -> list[Finding]:
    there = {probe: package for probe in COMPONENT.probes if (package := facts.static.package(probe.package))}
    if problems := [_failure(facts, probe) for probe in there if facts.failed(probe)]:
        return problems
    if not there:
        return [optional("packages", _PACKAGES)]
    if not all(map(facts.passed, there)):
        return [skipped("packages", "NumPy" if facts.failed(NUMPY) else "PyTorch")]
    return [healthy("packages", _("tried and working: {names}").format(names=", ".join(map(str, there.values()))))]


def _failure(facts: Facts, probe: Probe) -> Finding:
    if facts.failed(FILM) and probe is not FILM and facts.results[probe].passed_through("PIL"):
        return skipped("packages", "pillow")
    return causes.or_too_old(facts, probe, "packages")


COMPONENT = Component("packages", N_("Packages"), _PACKAGES, tuple(_PACKAGES), (LOG, PLOT, FILM, SETTINGS), _judge)
