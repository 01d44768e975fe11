"""The doctor's facts about a healthy Windows laptop, to change one thing in."""

import base64
import zlib
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement

from rlsetup.accelerators import detection as gpu
from rlsetup.components import registry
from rlsetup.components.gymnasium import GYM, TASK, TASK_FRAME
from rlsetup.components.mujoco import FALL, MUJOCO, OFF_SCREEN, WINDOW
from rlsetup.components.torch import CPU, GPU, TORCH
from rlsetup.components.torchrl import ROLLOUT
from rlsetup.doctor import checkup, python, stack
from rlsetup.environment.facts import Facts, Package, StaticFacts
from rlsetup.environment.interpreter import Target
from rlsetup.known_issues import catalogue
from rlsetup.model.machine import Gpu, Machine
from rlsetup.model.probes import ProbeResult

PREFIX = Path("/rl")
SITE = PREFIX / "Lib" / "site-packages"
WINDOWS = Target(PREFIX / "python.exe", "named", "3.11.9", "venv", PREFIX, Path("/py"), SITE, PREFIX / "Scripts")
LINUX = replace(WINDOWS, platform="linux-x86_64")
RTX_3060, GTX_1080 = Gpu("GeForce RTX 3060", (8, 6)), Gpu("GeForce GTX 1080", (6, 1))
LAPTOP = Machine("windows", "x86_64", "3.11", "ok", "581.29", (RTX_3060,), avx=True)
NO_GPU = Machine("windows", "x86_64", "3.11", avx=True)
RED, GREEN, BLUE, YELLOW, BLACK = (250, 0, 0), (0, 250, 0), (0, 0, 250), (250, 250, 0), (0, 0, 0)

_VERSIONS = {
    "torch": "2.14.1+cu130",
    "torchrl": "0.15.0",
    "tensordict": "0.15.7",
    "mujoco": "4.2.0",
    "gymnasium": "1.4.0",
    "glfw": "2.11.1",
    "numpy": "2.4.6",
    "tensorboard": "2.22.0",
    "matplotlib": "3.11.2",
    "pillow": "13.0.0",
    "pyyaml": "6.0.5",
}


def passed(**facts):
    return ProbeResult(facts=facts)


def raised(error, *warnings, inside="probe", **more):
    exception, _, message = error.partition(": ")
    traceback = f'File "{SITE / inside / "__init__.py"}", line 1\n{error}'
    return ProbeResult("raised", exception=exception, message=message, traceback=traceback, warnings=warnings, **more)


def picture(quarters=(RED, GREEN, BLUE, YELLOW)):
    pixels = b"".join(bytes(quarters[2 * (y // 8) + x // 8]) for y in range(16) for x in range(16))
    encoded = base64.b64encode(zlib.compress(pixels)).decode()
    return passed(width=16, height=16, pixels=encoded, opengl="4.6.0 NVIDIA", renderer="GeForce RTX 3060")


def package(name, version, *requires, site=SITE, installer="uv"):
    return Package(name, version, site, installer, tuple(map(Requirement, requires)))


def facts(results=None, *, machine=LAPTOP, target=WINDOWS, add=(), without=(), backends=None, analyses=None, **static):
    """`add` comes before the healthy packages and replaces those of the same name; a failed step rules out others."""
    names = {new.name for new in add} | set(without)
    packages = (*add, *(package(*pair) for pair in _VERSIONS.items() if pair[0] not in names))
    static.setdefault("importable", frozenset(one.name for one in packages))
    around = StaticFacts(target, packages, **{"torch_variant": "cu130", "providers": registry.providers(), **static})
    results = {**_healthy_trials(), **(results or {})}
    tried = {
        probe: result for probe, result in results.items() if all(results[s].passed for s in probe.with_needs()[:-1])
    }
    plan = checkup.fresh_plan(around, machine) if not tried.get(GPU, passed()).passed else None
    return Facts(
        around, machine, tried, backends or {}, analyses or {}, stack=frozenset(registry.OWNERS), fresh_plan=plan
    )


def judge(facts):
    findings = [*python.judge(facts.static), gpu.judge(facts.static, facts.machine), *stack.judge(facts)]
    assert all(catalogue.get(found.id) and found.fix for found in findings if found.is_problem)
    return findings


def problems(facts):
    return [found for found in judge(facts) if found.is_problem]


def only_problem(facts, id, status="fail"):
    found = problems(facts)
    assert [(one.id, one.status) for one in found] == [(id, status)], found
    return found[0]


def skipped(facts):
    return {found.area: found.summary for found in judge(facts) if found.status == "skip"}


def words(finding):
    return "\n".join((finding.summary, *finding.evidence, finding.fix))


def _healthy_trials():
    return {
        **{probe: ProbeResult() for probe in registry.PROBES if not probe.thorough},
        TORCH: passed(version="2.14.1+cu130", cuda="13.0"),
        CPU: passed(gradient_error=0.0),
        GPU: passed(gradient_error=1e-6, name=RTX_3060.name),
        ROLLOUT: passed(steps=5),
        MUJOCO: passed(version="4.2.0"),
        FALL: passed(steps=100, seconds=0.2, metres=0.198),
        GYM: passed(name="gymnasium", version="1.4.0"),
        TASK: passed(task="InvertedPendulum-v4"),
        TASK_FRAME: passed(brightest=143),
        OFF_SCREEN: picture(),
        WINDOW: picture(),
    }
