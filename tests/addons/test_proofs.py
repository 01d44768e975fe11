"""A library that loads and gives wrong results must not pass."""

import sys
from pathlib import Path

import pytest

from rlsetup.system import child

WEIGHTLESS = """
from unittest.mock import MagicMock
b2World = MagicMock()
b2World().CreateDynamicBody().position.y = 0
"""


@pytest.mark.parametrize("optimize", ["", "1"])
def test_a_wrong_result_fails_even_where_python_drops_assertions(tmp_path, optimize):
    (tmp_path / "Box2D.py").write_text(WEIGHTLESS)
    request = {"scratch": str(tmp_path), "variables": {}, "steps": [["box2d.fall", [], 60]]}
    variables = {"PYTHONPATH": str(tmp_path), "PYTHONOPTIMIZE": optimize}
    report = child.launch(Path(sys.executable), "checks.steps", request, deadline=120, env=variables)
    assert report.last("failed")["message"] == "the body didn't fall"
