"""Probes of PettingZoo."""

from __future__ import annotations

from typing import Callable


def load(note: Callable[..., None]) -> None:
    import pettingzoo.utils.wrappers  # noqa: F401


def api(note: Callable[..., None]) -> None:
    from mpe2.simple_spread import simple_spread  # Its versioned names come and go.
    from pettingzoo.test import parallel_api_test

    parallel_api_test(simple_spread.parallel_env(), num_cycles=50)
