"""What the user asks for, what is there already, and what is decided."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

from packaging.specifiers import SpecifierSet

from rlsetup.model.project import Account
from rlsetup.model.spec import EnvironmentSpec, Profile
from rlsetup.system.language import _

TORCH_FAMILY = ("torch", "torchvision", "torchaudio")
TIED_TO_TORCH = (*TORCH_FAMILY, "torchrl", "tensordict")
"""Only the planner knows which of their builds fit the GPU and each other, so no solver may choose them."""


@dataclass(frozen=True)
class InstallOptions:
    cpu: bool = False
    cuda: str | None = None
    torch: str | None = None
    nightly: bool = False
    profile: Profile | None = None
    """None keeps the profile of what is installed, and is `current` in a new environment."""
    upgrade: bool = False
    adding: tuple[str, ...] = ()
    """Components' names, or else requirements."""
    dropping: tuple[str, ...] = ()
    repair: bool = False
    """Plan only the packages that are installed or unfit, so that nothing is added unasked."""
    accelerator: Literal["cuda", "rocm", "xpu", "cpu"] | None = None
    setback: str = ""
    """Why `cpu` is set, if that is not by the user."""

    @property
    def names_a_variant(self) -> bool:
        return self.cpu or self.accelerator is not None or self.cuda is not None or "+" in (self.torch or "")


class Limit(NamedTuple):
    """The versions of one package that its `owner`, a package or an add-on, works with."""

    name: str
    specifier: SpecifierSet
    owner: str = ""

    def __str__(self) -> str:
        return _("{package} needs {requirement}").format(package=self.owner, requirement=f"{self.name}{self.specifier}")


class AvailableVersions(Protocol):
    """What the package sources really have for one machine."""

    def versions(self, project: str, variant: str | None = None) -> Collection[str]:
        """Versions with a fitting wheel that the user's constraints allow, local tags included.

        With a `variant`, that folder of PyTorch's index is read as well as the ordinary sources.
        """

    def size(self, project: str, version: str) -> int | None:
        """The wheel's size in bytes, if its source tells."""

    def torch_index_error(self, variant: str = "cpu") -> str | None:
        """Why the index with that variant gave no answer or was left out; None if it answered."""


@dataclass(frozen=True)
class InstalledVersions:
    """The environment to plan for. Without `offers`, the table alone decides."""

    installed: Mapping[str, str] = field(default_factory=dict)
    """Versions to keep if they work together, by normalised name. torch's always carries its variant: `2.9.1+cpu`."""
    spec: EnvironmentSpec | None = None
    """What earlier installs have asked for."""
    non_ascii_path: bool = False
    offers: AvailableVersions | None = None
    unfit: Collection[str] = ()
    """Packages whose installed build must not be kept."""
    held: Collection[str] = ()
    """Packages that stay as they are, whatever is newer or would fit better."""
    limits: Collection[Limit] = ()
    """What the user's other packages ask of the stack."""


@dataclass(frozen=True)
class Plan:
    python: str
    variant: str
    packages: Mapping[str, str]
    """Exact versions, as the source or the environment spells them."""
    reasons: tuple[str, ...]
    requirements: tuple[str, ...] = ()
    """What else the stack needs, with its limits, such as `numpy<2` and `tensorboard`."""
    conflicts: tuple[str, ...] = ()
    """Installed packages that must go, such as `torchrl` when `torchrl-nightly` comes."""
    warnings: tuple[str, ...] = ()
    unconfirmed: bool = False
    cpu_beside_gpu: bool = False
    profile: Profile = "current"
    wanted: EnvironmentSpec = field(default_factory=EnvironmentSpec)
    extras: tuple[str, ...] = ()
    """The requirements of add-ons and of the user. uv chooses their versions."""
    bounds: tuple[str, ...] = ()
    """How far MuJoCo and Gymnasium may move to suit those."""
    account: Account = field(default_factory=Account)

    @property
    def spec(self) -> EnvironmentSpec:
        """What was wanted, and the build that it came to."""
        return replace(self.wanted, profile=self.profile, variant=self.variant, cpu_beside_gpu=self.cpu_beside_gpu)

    def to_json(self) -> dict[str, object]:
        return {
            "python": self.python,
            "variant": self.variant,
            "packages": dict(self.packages),
            "reasons": list(self.reasons),
            "warnings": list(self.warnings),
            "unconfirmed": self.unconfirmed,
            "profile": self.profile,
            "requirements": [*self.requirements, *self.extras],
            "components": list(self.wanted.components),
            "conflicts": list(self.conflicts),
            **self.account.to_json(),
        }
