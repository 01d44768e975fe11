import sys

import pytest

from rlsetup.environment import location, packages
from rlsetup.environment.interpreter import StartFailure, describe, prefix_of
from rlsetup.system.errors import BadInput


def test_the_target_is_named_then_active_then_near_then_remembered(native, monkeypatch):
    monkeypatch.chdir(native.folder)
    location.remember(native.venv("made").root)
    assert location.locate().root.name == "made"
    native.venv(".venv")
    assert location.locate().root.name == ".venv"
    monkeypatch.setenv("VIRTUAL_ENV", str(native.venv("active").root))
    assert location.locate().root.name == "active"
    assert location.locate("made").root.name == "made"


def test_a_private_tool_environment_is_never_the_target(native, monkeypatch):
    tool, users = native.venv("tool"), native.venv("users")
    (tool.root / "pipx_metadata.json").touch()
    monkeypatch.chdir(native.folder)
    monkeypatch.setattr(sys, "prefix", str(tool.root))
    monkeypatch.setenv("VIRTUAL_ENV", str(tool.root))
    monkeypatch.setattr("os.get_exec_path", lambda: [str(tool.python.parent), str(users.python.parent)])
    assert location.locate().python == users.python


@pytest.mark.parametrize("name", ["absent/python", "."])
def test_a_missing_interpreter_is_wrong_usage(tmp_path, name):
    with pytest.raises(BadInput, match="no Python"):
        location.locate(str(tmp_path / name))


def test_a_file_that_is_no_python_is_said_to_be_so(tmp_path):
    (tmp_path / "python.exe").write_text("not a program")
    with pytest.raises(StartFailure):
        describe(location.locate(str(tmp_path / "python.exe")))


def test_a_shim_leads_to_the_python_behind_it(linux):
    environment, shim = linux.venv(), linux.folder / "shims" / "python"
    shim.parent.mkdir()
    shim.write_text(f'#!/bin/sh\nexec "{environment.python}" "$@"\n')
    shim.chmod(0o755)
    assert (location.Location(shim).shown, prefix_of(location.Location(shim))) == (shim, environment.root)


def test_torchs_variant_comes_from_its_own_file(native):
    environment = native.venv("强化 [1]")
    (environment.site_packages / "torch-2.9.1.dist-info").mkdir()
    (environment.site_packages / "torch").mkdir()
    (environment.site_packages / "torch/version.py").write_text("cuda: Optional[str] = '12.8'\n")
    target = describe(location.Location(environment.python))
    assert (target.kind, target.prefix) == ("venv", environment.root)
    assert packages.torch_variant(packages.installed(target)["torch"]) == "cu128"
