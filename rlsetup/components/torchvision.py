"""torchvision, whose compiled operators fit one build of torch. The planner takes it from torch's own index."""

from rlsetup.components import causes
from rlsetup.components.base import Component
from rlsetup.components.torch import CPU, GPU, NUMPY_BRIDGE, TORCH
from rlsetup.components.torch.component import companion_misfit
from rlsetup.environment.facts import Facts
from rlsetup.known_issues.verdicts import failure
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe
from rlsetup.model.remedies import Replan
from rlsetup.system.language import N_, _

NMS = Probe("vision.on_cpu", "torchvision", (CPU, NUMPY_BRIDGE), N_("ops.nms runs on the CPU"))
_NMS_ON_GPU = Probe("vision.on_gpu", "torchvision", (NMS, GPU), N_("ops.nms runs on the GPU"), needs_hardware=True)


def _judge(facts: Facts) -> list[Finding]:
    finding = causes.verdict(facts, COMPONENT)
    misfit = companion_misfit(facts, "torchvision", "torchvision") if NMS in facts.results else None
    probe = facts.first_failed(*COMPONENT.probes)
    if probe is None:
        return [misfit or finding]
    result = facts.results[probe]
    if not (misfit or ("torchvision::" in result.text and probe not in facts.analyses)):
        return [finding]
    summary = _("{package} doesn't fit torch {version}")
    summary = summary.format(package=facts.static.package("torchvision"), version=facts.results[TORCH].facts["version"])
    evidence = (*(misfit.evidence if misfit else ()), causes.error_line(result))
    return [
        failure(
            "torchvision-mismatch",
            "torchvision",
            summary,
            *evidence,
            remedy=Replan(("torchvision",)),
            details=result.text,
        )
    ]


COMPONENT = Component(
    "torchvision", "torchvision", {"torchvision": "torchvision"}, ("torchvision",), (NMS, _NMS_ON_GPU), _judge
)
