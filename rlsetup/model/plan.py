"""What the user asks for, what is there already, and what is decided."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from packaging.specifiers import SpecifierSet

Profile = Literal["current", "legacy"]


@dataclass(frozen=True)
class InstallOptions:
    cpu: bool = False
    cuda: str | None = None
    torch: str | None = None
    nightly: bool = False
    profile: Profile | None = None
    """None keeps the profile of what is installed, and is `current` in a new environment."""
    upgrade: bool = False
    repair: bool = False
    """Plan only the packages that are installed or unfit, so that nothing is added unasked."""

    @property
    def names_a_variant(self) -> bool:
        return self.cpu or self.cuda is not None or "+" in (self.torch or "")


class AvailableVersions(Protocol):
    """What the package sources really have for one machine."""

    def versions(self, project: str, variant: str | None = None) -> Collection[str]:
        """Versions with a fitting wheel that the user's constraints allow, local tags included.

        With a `variant`, that folder of PyTorch's index is read as well as the ordinary sources.
        """

    def size(self, project: str, version: str) -> int | None:
        """The wheel's size in bytes, if its source tells."""

    def torch_index_error(self) -> str | None:
        """Why PyTorch's index gave no answer or was left out; None if it answered."""


@dataclass(frozen=True)
class InstalledVersions:
    """The environment to plan for. Without `offers`, the table alone decides."""

    installed: Mapping[str, str] = field(default_factory=dict)
    """Versions to keep if they work together, by normalised name. torch's always carries its variant: `2.9.1+cpu`."""
    companions: Collection[str] = ()
    """Which of torchvision and torchaudio are there, and must stay in step."""
    non_ascii_path: bool = False
    offers: AvailableVersions | None = None
    unfit: Collection[str] = ()
    """Packages whose installed build must not be kept."""
    held: Collection[str] = ()
    """Packages that stay as they are, whatever is newer or would fit better."""
    limits: Collection[tuple[str, SpecifierSet]] = ()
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
    """A CPU build although there is an NVIDIA GPU: asked for, or because no build can use it."""
    profile: Profile = "current"

    def to_json(self) -> dict[str, object]:
        return {
            "python": self.python,
            "variant": self.variant,
            "packages": dict(self.packages),
            "reasons": list(self.reasons),
            "warnings": list(self.warnings),
            "unconfirmed": self.unconfirmed,
            "profile": self.profile,
            "requirements": list(self.requirements),
            "conflicts": list(self.conflicts),
        }
