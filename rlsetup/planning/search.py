"""Find the best torch that suits a request and can really be had, together with the packages that must match it."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.torch_builds import Build
from rlsetup.components.torch import builds
from rlsetup.components.torchrl import compatibility
from rlsetup.model.versions import named_by, parse
from rlsetup.planning import legacy, partners, prediction
from rlsetup.planning.inputs import PlanInputs
from rlsetup.planning.partners import Pair, TorchRLSelector

Rank = tuple[object, ...]
"""Higher is better."""


@dataclass(frozen=True)
class Choice:
    build: Build
    version_string: str
    """torch's version as its source or the environment has it, which on PyPI is without the variant."""
    pair: Pair
    companions: Mapping[str, str]
    kept: bool = False

    @property
    def extension_loads(self) -> bool | None:
        return self.pair.loads_with(str(self.build.torch))


def predict(request: PlanInputs, on_gpu: bool) -> Choice | None:
    """The best choice for an empty environment, going by the tables alone."""
    return _predict(request.predicted(), on_gpu)


@functools.lru_cache(maxsize=256)
def _predict(request: PlanInputs, on_gpu: bool) -> Choice | None:
    return Search(request, on_gpu).best()


class Search:
    """With `on_gpu`, only a build that runs on one of the GPUs will do."""

    def __init__(self, request: PlanInputs, on_gpu: bool) -> None:
        self._request = request
        self._on_gpu = on_gpu
        self._selector = TorchRLSelector(request)

    def installed(self) -> Choice | None:
        """The environment's own torch, if it works here and is what the user asks for."""
        version_string = self._request.keepable.get("torch", "")
        build = self._build(version_string)
        held = build and "torch" in self._request.held and self._request.wants_release(build)
        if not (build and (held or (self._suits(build) and self._may_stay(build)))):
            return None
        pair = self._selector.pair_for(build, torch_stays=True)
        companions = partners.companions_for(self._request, build, torch_stays=True)
        return Choice(build, version_string, pair, companions, kept=True) if pair and companions is not None else None

    def best(self) -> Choice | None:
        """Each folder of the index costs a request, so the likeliest is read first, and another only if it can win."""
        best: Choice | None = None
        for variant, expected_rank in self._expected_ranks():
            if best and self._rank(best.build, best.pair) >= expected_rank:
                break
            found = filter(None, [best, self._best_in(variant)])
            best = max(found, key=lambda choice: self._rank(choice.build, choice.pair), default=None)
        return best

    def _may_stay(self, build: Build) -> bool:
        request = self._request
        if request.variant not in (None, build.variant):
            return False
        fresh = predict(request, self._on_gpu) if request.project_torch or self._on_gpu else None
        if fresh and self._nearness(build) < self._nearness(fresh.build):
            return False
        # A GPU build reaches for the fastest GPU, whether or not it has kernels for it.
        if not self._on_gpu:
            return not (build.for_gpu and request.gpus)
        return fresh is None or request.served(fresh.build)[0] in request.served(build)

    def _expected_ranks(self) -> list[tuple[str, Rank]]:
        """Each folder worth reading, with the rank of the best that the table expects in it."""
        request = self._request
        expected = TorchRLSelector(request.predicted())
        ranks: dict[str, Rank] = {}
        for build in request.builds():
            if self._suits(build) and (self._on_gpu or build.variant == (request.variant or "cpu")):
                # A folder that should have nothing for this Python is read last: it may have gained a wheel since.
                pair = expected.pair_for(build) if prediction.has_wheel(build, request.machine) else None
                rank = self._rank(build, pair) if pair else ()
                ranks[build.variant] = max(rank, ranks.get(build.variant, ()))
        return sorted(ranks.items(), key=lambda folder: folder[1], reverse=True)

    def _best_in(self, variant: str) -> Choice | None:
        """Of that folder and the ordinary sources. Between equals, a tagged wheel beats PyPI's untagged twin."""
        candidates = []
        for version_string in self._request.offered("torch", variant):
            build = self._build(version_string)
            suits = (
                build and (not build.for_gpu or self._request.accelerator.owns(build.variant)) and self._suits(build)
            )
            if build and suits and (pair := self._selector.pair_for(build)):
                candidates.append((build, pair, version_string))
        for build, pair, version_string in sorted(candidates, key=lambda found: self._rank(*found[:2]), reverse=True):
            if (companions := partners.companions_for(self._request, build)) is not None:
                return Choice(build, version_string, pair, companions)
        return None

    def _build(self, version_string: str) -> Build | None:
        torch = parse(version_string)
        variant = version_string.partition("+")[2] or self._request.untagged_variant(torch)
        os = self._request.machine.os
        listed = (one for one in self._request.accelerator.builds(os) if (one.torch, one.variant) == (torch, variant))
        return next(listed, None) or torch_builds.find(os, torch, variant)

    def _suits(self, build: Build) -> bool:
        request = self._request
        if not request.wants_release(build) or builds.known_bad(request.machine.os, str(build.torch)):
            return False
        # With --cpu a CUDA build remains the last resort, since it runs on the CPU as well.
        if request.variant not in (None, "cpu", build.variant):
            return False
        return not self._on_gpu or bool(request.served(build))

    def _rank(self, build: Build, pair: Pair) -> Rank:
        request, torch = self._request, str(build.torch)
        # If only the variant is wrong, the release stays, and with it the TorchRL that was made for it.
        torchrl, former = request.keepable.get("torchrl"), request.former_torch
        same_release = build.torch == parse(former) and ("torch" in request.keepable or str(build) != former)
        return (
            self._device_rank(build),
            self._nearness(build),
            pair.loads_with(torch) is not False,
            bool(
                same_release
                and (pair == partners.NO_TORCHRL or (torchrl and compatibility.extension_loads(torchrl, torch)))
            ),
            self._release_rank(build),
        )

    def _nearness(self, build: Build) -> Rank:
        """To the releases that a project was written for. Later ones come first: they still read its checkpoints."""
        wished = self._request.project_torch
        if build.torch in wished:
            return (2,)
        is_later = any(build.torch >= named_by(limit) for limit in wished if limit.operator not in (">", ">="))
        return (1, *(-number for number in build.torch.release)) if is_later else (0, *build.torch.release)

    def _device_rank(self, build: Build) -> Rank:
        """On the GPU, the newest card counts first and then the number of cards. Off it, a GPU build is dead weight."""
        gpus = self._request.served(build)
        return (gpus[0].capability or (0, 0), len(gpus)) if self._on_gpu else (not build.for_gpu,)

    def _release_rank(self, build: Build) -> Rank:
        request, release = self._request, str(build.torch)
        if request.profile == "legacy":
            return (build.variant == legacy.BUILDS[release], -list(legacy.BUILDS).index(release))
        return request.accelerator.preference(request.machine, build)
