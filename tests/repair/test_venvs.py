"""Venvs whose base Python is gone, or that have been moved or copied: the real doctor and the real repairs."""

import ensurepip
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from rlsetup.environment import location, venvs
from rlsetup.environment.relocation import activation
from tests.lab.environments import UV, Environment
from tests.lab.hosts import CHINESE
from tests.lab.snapshots import snapshot
from tests.lab.wheels import build_wheel

WHERE = "import sys\ndef main(): print(ascii(sys.prefix))\n"


def found(result, id):
    return [finding for finding in result.json["findings"] if finding["id"] == id]


def outcomes(result):
    return [action["outcome"] for action in result.json["actions"]]


def set_config(environment, **settings):
    lines = (f"{key} = {value}\n" for key, value in (venvs.config(environment.root) | settings).items())
    (environment.root / "pyvenv.cfg").write_text("".join(lines), "utf-8")


def orphaned(host, name=".venv"):
    """As an uninstaller leaves things: the folder is still there, and the interpreter isn't."""
    environment, home = host.venv(name), host.folder / "uninstalled"
    home.mkdir()
    (environment.site_packages / "mine.py").write_text("print('kept')")
    set_config(environment, home=host.path(home), prompt="mine")
    if not host.is_windows:
        for link in environment.python.parent.glob("python*"):
            link.unlink()
            link.symlink_to(home / "python3")
    return environment


@pytest.mark.slow
def test_a_venv_without_its_base_is_mended_with_its_packages(host):
    environment = orphaned(host)
    broken = snapshot(environment.root)
    assert outcomes(host.rlsetup("fix", "python-broken", "--yes", "--json").succeeded()) == ["repaired"]
    assert environment.run("import mine").out.strip() == "kept"
    assert venvs.config(environment.root)["prompt"] == "mine"
    [finding] = found(host.rlsetup("fix", "--undo", "--yes", "--json").succeeded(), "python-broken")
    assert "uninstalled, which is gone" in finding["summary"]
    assert snapshot(environment.root) == broken and os.path.lexists(environment.python)


@pytest.mark.parametrize("way", ["folder", "active", "named", "interpreter"])
def test_it_is_never_passed_over(native, cli, monkeypatch, way):
    location.remember(native.venv("healthy").root)
    environment = orphaned(native, ".venv" if way == "folder" else "env")
    if way == "active":
        monkeypatch.setenv("VIRTUAL_ENV", str(environment.root))
    named = {"named": ("--python", environment.root), "interpreter": ("--python", environment.python)}.get(way, ())
    before = snapshot(native.folder)
    examined, installed = cli("doctor", *named), cli("install", "--yes", "--offline", *named)
    assert (examined.status, installed.status) == (1, 1)
    assert str(environment.root) in examined.out.splitlines()[0] and "which is gone" in examined.out
    assert f"fix --python {environment.root}" in installed.text
    assert snapshot(native.folder).items() - before.items() == set()


def test_mending_asks_first(native, cli):
    environment = orphaned(native)
    assert cli("fix").status == 2
    assert venvs.config(environment.root)["home"].endswith("uninstalled")


def test_a_series_that_cannot_be_had_is_named(native, cli):
    environment = orphaned(native)
    set_config(environment, version="3.98.1")  # uv knows of none, so it asks no server.
    before, result = snapshot(environment.root), cli("fix", "--yes")
    assert result.status == 1 and "Install the 64-bit Python 3.98" in result.text
    assert snapshot(environment.root) == before


def test_a_base_that_an_upgrade_replaced_is_noticed(linux, cli):
    environment = linux.venv(".venv")
    set_config(environment, version="3.98.1")
    environment.site_packages.parent.rename(environment.root / "lib/python3.98")
    [finding] = found(cli("doctor", "--json"), "python-broken")
    assert finding["repairable"] and "made for Python 3.98" in finding["summary"]
    (environment.site_packages / "since-1.0.dist-info").mkdir(parents=True)
    assert not found(cli("doctor", "--json"), "python-broken")


def project(host):
    """Launchers by pip and by uv, a line of the user's in `activate`, and two kinds of editable install."""
    folder = host.folder / "project"
    environment = host.venv("project/.venv")
    wheels = {
        name: build_wheel(
            host.folder,
            name,
            "1",
            files={
                f"{name}/cli.py": WHERE,
                f"{name}-1.dist-info/entry_points.txt": f"[console_scripts]\n{name}={name}.cli:main",
            },
        )
        for name in ("by_pip", "by_uv")
    }
    pip = next(Path(ensurepip.__path__[0]).glob("_bundled/pip-*"))
    host.run(environment.python, pip / "pip", "install", "--isolated", "--no-index", wheels["by_pip"]).succeeded()
    uv = host.tool_python().with_name("uv.exe") if host.uv_platform else UV
    install = (uv, "pip", "install", "--no-config", "--no-cache", "--offline", "--python", environment.python)
    host.run(*install, wheels["by_uv"]).succeeded()
    with (environment.python.parent / "activate").open("a") as script:
        script.write("export MINE=1\n")
    (folder / "src").mkdir()
    (folder / "src/agent.py").touch()
    (environment.site_packages / "agent.pth").write_text(host.path(folder / "src") + "\n")
    (environment.site_packages / "__editable___a_finder.py").write_text(
        f"MAPPING = {{'a': {host.path(folder / 'src/agent')!r}}}"
    )
    return folder


@pytest.mark.parametrize(
    ("host", "move"), [("linux", shutil.move), ("linux", shutil.copytree), ("windows", shutil.move)], indirect=["host"]
)
@pytest.mark.slow
def test_a_moved_or_copied_venv_works_from_its_new_place(host, move):
    old, new = project(host), host.folder / f"{'renamed' if host.is_windows else CHINESE} Bob's"
    shutil.copytree(old, new, symlinks=True) if move is shutil.copytree else move(old, new)
    environment = Environment.at(host, new / ".venv")
    scripts, root = environment.python.parent, host.path(environment.root)
    before, original = snapshot(new), snapshot(old)

    fixed = host.rlsetup("fix", "venv-moved", "--yes", "--json", cwd=new).succeeded()
    assert outcomes(fixed) == ["repaired"]
    assert ("is a copy of" in fixed.err) is (move is shutil.copytree)
    for name in ("by_pip", "by_uv"):
        assert host.run(scripts / (name + environment.python.suffix)).succeeded().out.strip() == ascii(root)
    if host.is_windows:
        (host.folder / "try.bat").write_text(
            '@call .venv\\Scripts\\activate.bat\r\n@python -c "import by_pip.cli as c; c.main()"\r\n'
        )
        assert host.run("cmd", "/c", host.folder / "try.bat", cwd=new).out.strip() == ascii(root)
    else:
        said = host.run("bash", "-c", ". .venv/bin/activate && echo $MINE && by_pip", cwd=new).succeeded()
        assert said.out.splitlines() == ["1", ascii(root)]
    code = "import json, agent, __editable___a_finder as f; print(json.dumps([agent.__file__, f.MAPPING['a']]))"
    assert json.loads(environment.run(code).succeeded().out) == [
        host.path(new / "src" / name) for name in ("agent.py", "agent")
    ]
    stale = [file for file in scripts.iterdir() if host.path(old).encode() in file.read_bytes()]
    assert [file.name for file in stale] == ["by_uv.exe"] * host.is_windows  # In a shebang that nothing reads.
    record = (environment.site_packages / "by_pip-1.dist-info/RECORD").read_text()
    assert f",{(scripts / ('by_pip' + environment.python.suffix)).stat().st_size}\n" in record
    assert snapshot(old) == original

    assert found(host.rlsetup("fix", "--undo", "--yes", "--json", cwd=new).succeeded(), "venv-moved")
    assert snapshot(new) == before


def test_a_linked_folder_and_the_users_own_script_are_no_move(linux, cli):
    environment = linux.venv("real/.venv")
    (environment.python.parent / "mine").write_text(f"#!{linux.venv('other').python}\n")
    (linux.folder / "link").symlink_to(linux.folder / "real")
    assert not found(cli("doctor", "--json", "--python", "link/.venv"), "venv-moved")


def test_every_script_of_uvs_venv_is_rewritten_and_can_be_again(native):
    root = native.folder / "it's old"
    native.run(UV, "venv", "--no-config", "--no-project", "--python", sys.executable, root).succeeded()
    scripts = [file for file in root.glob("*/activate*") if b"s old" in file.read_bytes()]
    assert len(scripts) >= 3
    for script in scripts:
        content = script.read_bytes()
        for place in (native.folder / "100% Bob's & co", native.folder / "plain"):
            content = activation.pointed_at(place, script.name, content)
            assert activation.root_in(script.name, content) == place, script.name
        assert b"s old" not in content, script.name
