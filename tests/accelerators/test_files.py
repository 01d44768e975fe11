"""Machine files."""

import json
from dataclasses import replace

import pytest

from rlsetup.accelerators import machine_files
from rlsetup.system.errors import BadInput
from tests.lab.machines import GTX_1080, RTX_3060, machine

FIELDS = {"os": "windows", "arch": "x86_64", "python": "3.11", "driver": "552.22"}
FIELDS |= {"gpus": [{"name": RTX_3060.name, "compute_capability": "8.6"}]}


@pytest.fixture
def load(tmp_path):
    def load(content, encoding="utf-8"):
        path = tmp_path / "machine.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        return machine_files.load(path)

    return load


@pytest.mark.parametrize(
    "original",
    [
        machine(),
        machine(RTX_3060, driver=None),
        machine(driver_state="failed", driver_error="NVML crashed", avx=False),
        machine(replace(GTX_1080, visible=False), RTX_3060, os="linux", wsl=True, glibc="2.35", toolkit="12.4"),
    ],
)
def test_the_doctors_output_saved_by_powershell_reads_back(load, original):
    assert load({"schema": 1, "machine": machine_files.to_json(original), "findings": []}, "utf-16") == original


def test_five_fields_suffice_however_they_are_spelt(load):
    assert load(FIELDS) == machine(RTX_3060)
    typed = '{"os": "Win32", "arch": "AMD64", "python": 3.10, "driver": 552.20, "gpus": [{"name": "GeForce GTX 1080"}]}'
    assert load(typed) == machine(GTX_1080, python="3.10", driver="552.20")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "line 1 is not JSON"),
        ("[]", "no JSON object"),
        pytest.param("[" * 100_000, "machine file", id="deeply nested"),
        ({"machine": None}, "no JSON object"),
        ({key: value for key, value in FIELDS.items() if key != "gpus"}, '"gpus" is missing'),
        ({key: value for key, value in FIELDS.items() if key != "driver"}, '"driver" is missing'),
        (FIELDS | {"os": "amiga"}, '"os" is "amiga"'),
        (FIELDS | {"python": "2.7"}, '"python"'),
        (FIELDS | {"driver": "12.4"}, '"driver"'),
        (FIELDS | {"gpus": "RTX 3060"}, '"gpus"'),
        (FIELDS | {"gpus": ["RTX 3060"]}, '"gpus"'),
        (FIELDS | {"gpus": [{"name": "x", "compute_capability": "86"}]}, '"compute_capability"'),
        (FIELDS | {"avx": "no"}, '"avx"'),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(load, content, words):
    with pytest.raises(BadInput, match=words):
        load(content)
