"""A few seeds of what benchmarks/seeds.py runs in full, and what bad settings are diagnosed with."""

import pytest

from benchmarks.seeds import EXTRA_ROWS, ROWS, diagnoses, sweep
from rlsetup.training.model import TrainOptions

pytestmark = pytest.mark.slow

_SEEDS = {"default": 5, "torchrl": 1, "double": 1, "cartpole": 2, "guide": 1, "amp": 1}
_BAD_SETTINGS = {
    "unstable-updates": {"learning_rate": 0.5},
    "flat-returns": {"learning_rate": 1e-7, "hidden_sizes": [2]},
    "entropy-collapse": {"task": "CartPole", "entropy_coef": -1, "max_steps": 8192},
    "exploding-gradients": {"max_grad_norm": 0, "learning_rate": 1e20},
}


@pytest.mark.parametrize("row", _SEEDS)
def test_healthy_runs_pass_and_are_diagnosed_with_nothing(native, row):
    request, _ = (ROWS | EXTRA_ROWS)[row]
    runs = sweep(native.stack().python, request, range(1, 1 + _SEEDS[row]))
    assert [(run.passed, diagnoses(run)) for run in runs] == [(True, [])] * _SEEDS[row]


@pytest.mark.parametrize("diagnosis", _BAD_SETTINGS)
def test_bad_settings_get_their_diagnosis(native, diagnosis):
    request = TrainOptions(changes={"max_steps": 4096, "target_return": 1001, **_BAD_SETTINGS[diagnosis]})
    (run,) = sweep(native.stack().python, request, [0])
    assert not run.passed
    assert diagnosis in diagnoses(run)
