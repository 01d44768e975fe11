import sys

import pytest

from tests.lab.environments import Environment


@pytest.fixture
def stocked(index, monkeypatch):
    index.add_stack("2.14.1", ("cpu", "cu126", "cu130"))
    return index.serve_here(monkeypatch)


@pytest.fixture
def here(native):
    """The environment that a plain `rlsetup install` makes."""
    return Environment(native, native.folder / ".venv", "{}.{}".format(*sys.version_info))
