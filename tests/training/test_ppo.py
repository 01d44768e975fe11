"""The trainer's mathematics, in a real stack. The properties themselves are in inside/properties.py."""

import json
import re
from pathlib import Path

import pytest

from rlsetup.system import child
from tests.lab.hosts import Host
from tests.training.inside.bugs import BUGS

_SOURCE = Path(__file__).with_name("inside") / "properties.py"
PROPERTIES = re.findall(r"^def ([a-z]\w+)", _SOURCE.read_text("utf-8"), re.MULTILINE)
# torch 1.13 has few `meta` kernels and no loss scaling on a CPU, and TorchRL 0.0.5 knows no time limits.
_NOT_ON_LEGACY = {
    "walkers_give_gymnasiums_own_transitions",  # gym 0.26 takes the general path.
    "every_tensor_follows_the_device",
    "scaled_losses_are_unscaled_before_clipping",
    "advantages_agree_with_torchrls_own_time_limits",
}


def _events(host, stack, module, **request):
    launcher = child.source_folder("checks") / "launch.py"
    run = host.run(stack.python, launcher, f"tests.training.inside.{module}", json.dumps(request)).succeeded()
    return [json.loads(line.partition(" ")[2]) for line in run.out.splitlines() if line]


def _failures(host, stack, properties, bugs=()):
    events = _events(host, stack, "runner", properties=list(properties), bugs=list(bugs))
    return {event["name"]: event["failure"] for event in events}


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("ppo"))
    return _failures(host, host.stack(), PROPERTIES, BUGS)


@pytest.mark.slow
@pytest.mark.xdist_group("ppo")
@pytest.mark.parametrize("name", PROPERTIES)
def test_property(failures, name):
    assert failures[name] is None, failures[name]


@pytest.mark.slow
@pytest.mark.xdist_group("ppo")
@pytest.mark.parametrize("name", BUGS)
def test_a_bug_that_is_put_back_is_caught(failures, name):
    assert BUGS[name].symptom in (failures[name] or "")


@pytest.mark.parametrize("bug", BUGS.values(), ids=list(BUGS))
def test_each_bug_still_has_its_place_in_the_source(bug):
    assert (child.source_folder("ppo") / bug.file).read_text("utf-8").count(bug.right) == 1
    assert bug.caught_by in PROPERTIES


@pytest.mark.slow
def test_both_trainers_keep_to_a_second_device(native):
    places = {key: ["emulated:0"] for key in ("parameters", "batches", "gradients")}
    events = _events(native, native.stack(), "second_device")
    assert events == [{"event": "trained", "updates": [True, True], "saved_steps": 32, **places}] * 4


def test_the_properties_hold_on_the_legacy_stack(windows):
    failures = _failures(windows, windows.stack("legacy"), [name for name in PROPERTIES if name not in _NOT_ON_LEGACY])
    assert not any(failures.values()), "\n".join(filter(None, failures.values()))
