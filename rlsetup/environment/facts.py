"""Everything that the doctor has gathered. The components' judges see nothing else."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from rlsetup.environment import needs
from rlsetup.environment.interpreter import Target
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Machine
from rlsetup.model.plan import Plan
from rlsetup.model.probes import Probe, ProbeResult, ProbeResults
from rlsetup.model.spec import EnvironmentSpec
from rlsetup.system.errors import Problem


@dataclass(frozen=True)
class Package:
    """One copy of a package, as its metadata describes it."""

    name: str
    version: str
    site: Path
    installer: str = ""
    requires: tuple[Requirement, ...] = ()

    @property
    def release(self) -> tuple[int, ...]:
        """The version's numbers; none if it is unreadable."""
        try:
            return Version(self.version).release
        except InvalidVersion:
            return ()

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


@dataclass(frozen=True)
class Unmet:
    """A package's requirement that what is installed doesn't meet."""

    dependant: Package
    name: str
    specifier: str
    version: str | None
    """The installed one, if any."""
    held_by: Package | None = None
    """A package that is content with that version, and would be with none that the dependant accepts."""


@dataclass(frozen=True)
class Shadow:
    """A file of the user's that `import module` finds in place of the real one."""

    module: str
    path: Path
    everywhere: bool = False
    """It is on the search path, and so doesn't only affect scripts beside it."""


@dataclass(frozen=True)
class StaticFacts:
    """What can be learnt quickly, without importing the stack."""

    target: Target
    packages: tuple[Package, ...] = ()
    """Every copy of every package, in the order that Python finds them."""
    conda_versions: Mapping[str, str] = field(default_factory=dict)
    importable: frozenset[str] = frozenset()
    """Which of the stack's modules an import would find."""
    providers: Mapping[str, str] = field(default_factory=dict)
    """The requirement that brings each known module."""
    torch_variant: str | None = None
    foreign_torch: bool = False
    """It is another vendor's build or the user's own, which rlsetup doesn't replace unasked."""
    spec: EnvironmentSpec | None = None
    interrupted: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
    """Those that matter to the stack, as a script in this Python sees them."""
    absent_files: tuple[str, ...] = ()
    """The variables that name a file that isn't there."""
    shadows: tuple[Shadow, ...] = ()
    leftovers: tuple[Path, ...] = ()
    upkeep: tuple[Finding, ...] = ()
    """What has gone stale in the environment's own files: its base Python, its path, or the start-up hook."""
    shell_python: Path | None = None
    """What `python` runs in the user's shell, if that isn't the target."""
    stray_pip: Path | None = None
    """The shell's `pip`, if it belongs neither to the target nor to the shell's `python`."""
    pythons_with_torch: tuple[Path, ...] = ()
    """Looked for only when the target has no torch."""
    free_bytes: Mapping[Path, int] = field(default_factory=dict)
    long_paths: bool = True
    remote_desktop: bool = False

    def package(self, name: str) -> Package | None:
        """The copy that gets imported, be it the release, the nightly, or another package of the same folder."""
        names = (name, f"{name}-nightly", *needs.rivals(name))
        return next((package for package in self.packages if package.name in names), None)

    def subject(self, probe: Probe) -> str:
        """The package that a probe tests in this environment."""
        only_gym = "gym" in self.importable and "gymnasium" not in self.importable
        return "gym" if only_gym and probe.package == "gymnasium" else probe.package

    @property
    def cpu_chosen(self) -> bool:
        return bool(self.spec and self.spec.cpu_beside_gpu)

    @property
    def has_display(self) -> bool:
        return self.target.os != "linux" or any(self.variables.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))


@dataclass(frozen=True)
class Facts:
    static: StaticFacts
    machine: Machine
    results: ProbeResults = field(default_factory=dict)
    backends: Mapping[str, ProbeResult] = field(default_factory=dict)
    """Off-screen rendering with other values of MUJOCO_GL, tried only when the present one fails."""
    analyses: Mapping[Probe, Finding] = field(default_factory=dict)
    """What a look at the binaries and their RECORDs says about a probe."""
    lost_libraries: tuple[Finding, ...] = ()
    """Libraries that are gone, whether or not a probe needed them."""
    other_cards: tuple[ProbeResult, ...] = ()
    """The GPU probe on each card after the first."""
    unmet: tuple[Unmet, ...] = ()
    stack: frozenset[str] = frozenset()
    """The components' packages and the spec's, with all that they bring in."""
    fresh_plan: Plan | Problem | None = None
    """What `install` would choose for this machine's GPU, or why it would refuse."""

    def passed(self, probe: Probe) -> bool:
        return probe in self.results and self.results[probe].passed

    def failed(self, probe: Probe) -> bool:
        return probe in self.results and not self.results[probe].passed

    def first_failed(self, *probes: Probe) -> Probe | None:
        return next(filter(self.failed, probes), None)
