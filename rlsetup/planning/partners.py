"""The packages that must match torch: TorchRL with its tensordict, and torchvision and torchaudio."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from rlsetup.accelerators.torch_builds import Build
from rlsetup.components.torch import builds
from rlsetup.components.torchrl import compatibility
from rlsetup.model.versions import major_minor, parse
from rlsetup.planning import legacy
from rlsetup.planning.inputs import PlanInputs


@dataclass(frozen=True)
class Pair:
    torchrl: str
    tensordict: str

    def loads_with(self, torch: str) -> bool | None:
        """Whether TorchRL's extension does."""
        return self == NO_TORCHRL or compatibility.extension_loads(self.torchrl, torch)


NO_TORCHRL = Pair("", "")


def names(request: PlanInputs) -> tuple[str, str]:
    """What TorchRL and tensordict are called on the index."""
    return (
        (compatibility.NIGHTLY["torchrl"], compatibility.NIGHTLY["tensordict"])
        if request.nightly
        else ("torchrl", "tensordict")
    )


class TorchRLSelector:
    """Finds TorchRL for one release of torch after another, remembering what it has worked out."""

    def __init__(self, request: PlanInputs) -> None:
        self._request = request
        self._torchrl, self._tensordict = names(request)
        self._offered: list[Pair] | None = None

    def pair_for(self, build: Build, *, torch_stays: bool = False) -> Pair | None:
        """Beside a torch that stays, any TorchRL that trains stays too. Beside a new one, its extension must load."""
        if "torchrl" in self._request.left_out:
            return NO_TORCHRL
        torch = str(build.torch)
        installed = self._request.keepable.get(self._torchrl)
        if installed and self._suits(installed, torch):
            stays = (
                torch_stays or self._torchrl in self._request.held or compatibility.extension_loads(installed, torch)
            )
            if stays and (pair := self._with_tensordict(installed)):
                return pair
        if self._offered is None:
            self._offered = list(filter(None, map(self._with_tensordict, self._request.offered(self._torchrl))))
        suitable = (pair for pair in self._offered if self._suits(pair.torchrl, torch))
        return max(suitable, key=lambda pair: _merit(pair.torchrl, torch), default=None)

    def _suits(self, torchrl: str, torch: str) -> bool:
        is_legacy = self._request.profile == "legacy"
        in_profile = torchrl == legacy.VERSIONS["torchrl"] if is_legacy else major_minor(torchrl) > (0, 0)
        return in_profile and compatibility.torchrl_accepts_torch(torchrl, torch)

    def _with_tensordict(self, torchrl: str) -> Pair | None:
        fitting = (
            version
            for version in self._tensordicts(torchrl)
            if compatibility.torchrl_accepts_tensordict(torchrl, version)
        )
        return next((Pair(torchrl, version) for version in fitting), None)

    def _tensordicts(self, torchrl: str) -> Iterator[str]:
        """Best first, asking the sources only if the installed one won't do."""
        if installed := self._request.keepable.get(self._tensordict):
            yield installed
        offered, row = self._request.offered(self._tensordict), compatibility.torchrl_row(torchrl)
        # Late patches of old series pin another torch or lack wheels, so there the tried release comes first.
        if row is not compatibility.TABLE[-1] and row.tensordict in offered:
            yield row.tensordict
        yield from offered


def _merit(torchrl: str, torch: str) -> tuple[object, ...]:
    """An extension that loads; failing that, the release made nearest in time to this torch; then the newest."""
    loads = compatibility.extension_loads(torchrl, torch)
    row = compatibility.torchrl_row(torchrl)
    gap = 0 if loads is not False else min(abs(_position(linked) - _position(torch)) for linked in row.links_to)
    return ({True: 2, None: 1, False: 0}[loads], -gap, parse(torchrl) >= parse(row.version), parse(torchrl))


def _position(torch: str) -> int:
    major, minor = major_minor(torch)
    return major * 100 + minor


def companions_for(request: PlanInputs, build: Build, *, torch_stays: bool = False) -> dict[str, str] | None:
    """torchvision and torchaudio, as far as they are installed, in step with `build`; None if one isn't to be had."""
    chosen = {}
    for name in request.companions:
        installed = request.keepable.get(name)
        if installed and (name in request.held or (torch_stays and _in_step(name, installed, build, True))):
            chosen[name] = installed
        elif offered := _offered_companion(request, name, build):
            chosen[name] = offered
        else:
            return None
    return chosen


def _offered_companion(request: PlanInputs, name: str, build: Build) -> str | None:
    untagged_fits = request.untagged_variant(build.torch) == build.variant
    fitting = [text for text in request.offered(name, build.variant) if _in_step(name, text, build, untagged_fits)]
    made_for_it = (text for text in fitting if build.listed and parse(text) == parse(getattr(build, name)))
    return next(made_for_it, next(iter(fitting), None))


def _in_step(name: str, version: str, build: Build, untagged_fits: bool) -> bool:
    tag = version.partition("+")[2]
    same_variant = tag == build.variant if tag else untagged_fits
    return same_variant and builds.companion_fits(name, parse(version).base_version, str(build.torch)) is not False
