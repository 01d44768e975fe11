"""DeepMind's control suite, and shimmy, which makes its tasks Gymnasium's."""

from rlsetup.components import causes
from rlsetup.components.base import Component
from rlsetup.components.gymnasium import GYM
from rlsetup.components.mujoco import FALL, OFF_SCREEN, releases
from rlsetup.environment.facts import Facts
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe
from rlsetup.model.remedies import Require
from rlsetup.model.versions import parse
from rlsetup.system.language import N_

_STEPS = Probe("dm_control.step", "dm-control", (FALL,), N_("cartpole steps"))
_WRAPPED = Probe("dm_control.wrapped", "dm-control", (_STEPS, GYM), N_("cartpole steps through shimmy"), thorough=True)
_RENDERS = Probe(
    "dm_control.render",
    "dm-control",
    (_WRAPPED, OFF_SCREEN),
    N_("cartpole steps through shimmy, and renders"),
    thorough=True,
)


def _judge(facts: Facts) -> list[Finding]:
    """Each release is generated from one MuJoCo's headers, and declares that one as its minimum only."""
    own, engine = facts.static.package("dm-control"), facts.static.package("mujoco")
    declared = (need.specifier for need in (own.requires if own else ()) if need.name == "mujoco")
    made_for = next((limit.version for specifier in declared for limit in specifier if limit.operator == ">="), None)
    if not (facts.failed(_STEPS) and own and engine and made_for and parse(made_for) < parse(engine.version)):
        return [causes.verdict(facts, COMPONENT)]
    # A MuJoCo newer than the tables may have no dm_control yet.
    if parse(engine.version) <= parse(releases.RELEASES["mujoco"][-1][0]):
        remedy = Require((f"dm-control>{own.version}", f"mujoco=={engine.version}"))
    else:
        remedy = Require((f"mujoco=={made_for}",))
    return [causes.too_new(facts, _STEPS, COMPONENT.name, engine, remedy)]


COMPONENT = Component(
    "dm-control",
    "dm_control",
    packages={"dm-control": "dm_control"},
    requirements=("dm-control>=1.0.14", "shimmy>=1.3"),
    probes=(_STEPS, _WRAPPED, _RENDERS),
    judge=_judge,
    # labmaze has no wheel for later Pythons, and only the maze tasks need it.
    overrides=('labmaze; python_version < "3.13"',),
)
