"""An install compiles what the first import needs, and nothing else."""

import os
import py_compile
import random
import re
import sys
from types import SimpleNamespace

import pytest

from rlsetup.installer import bytecode
from rlsetup.installer.bytecode_cache import BytecodeCache
from tests.lab.hosts import CHINESE

NEIGHBOURS = ("a/b.py", "a/c.py", "a/sub/__init__.py", "a/sub/d.py", "other.py")


def loaded(site, sources):
    for name, text in sources.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_bytes(text.encode())
    files = bytecode.loaded_by(["a"], [str(site / name) for name in sources], site)
    return {file.relative_to(site).as_posix() for file in files} - {"a/__init__.py"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import os, other", {"other.py"}),
        ("import a.sub.d as d", {"a/sub/__init__.py", "a/sub/d.py"}),
        ("from .b import thing", {"a/b.py"}),
        ("from . import (\r\n    b,\r\n    c,\r\n)\r\n", {"a/b.py", "a/c.py"}),
        ("try:\n    pass\n\n# 注释\n    from a import b\nexcept ImportError:\n    pass", {"a/b.py"}),
        ("if TYPE_CHECKING:\n    from . import b\nelse:\n    from . import c", {"a/c.py"}),
        ("if ready:\n    pass\ndef later():\n    from . import b", set()),
        ("if __name__ == '__main__':\n    import other", set()),
    ],
)
def test_imports_that_run_at_once_are_followed(tmp_path, source, expected):
    assert loaded(tmp_path, {**dict.fromkeys(NEIGHBOURS, ""), "a/__init__.py": source}) == expected


def test_relative_imports_climb_and_cycles_end(tmp_path):
    sources = {"a/__init__.py": "import a.sub.d", "a/sub/d.py": "from .. import b", "a/b.py": "from .sub import d"}
    assert loaded(tmp_path, {**dict.fromkeys(NEIGHBOURS, ""), **sources}) == {*NEIGHBOURS} - {"a/c.py", "other.py"}


def test_an_install_compiles_the_imported_modules_and_runs_none_of_the_users_files(host, index):
    used = [f"used{number}" for number in range(250)]
    files = {f"torch/{name}.py": "" for name in (*used, "unused")} | {"torch/broken.py": "def ("}
    files["torch/__init__.py"] = f"from . import broken, {', '.join(used)}"
    index.add_torch("2.14.1", "cpu", files=files)
    index.add_stack(variants=())
    index.serve(host)
    environment = host.venv(CHINESE)
    (host.folder / "mine").mkdir()
    (host.folder / "mine" / "compileall.py").write_text("raise SystemExit")
    two_cores = host.rlsetup_argv("import os; os.cpu_count = lambda: 2")
    variables = {"PYTHONPATH": host.folder / "mine", "PYTHONDONTWRITEBYTECODE": "1"}
    host.run(*two_cores, "install", "--yes", "--no-verify", "--python", environment.root, env=variables).succeeded()
    # One core compiles nothing, so the second has these from the cache.
    second, one_core = host.venv("second"), host.rlsetup_argv("import os; os.cpu_count = lambda: 1")
    host.run(*one_core, "install", "--yes", "--no-verify", "--python", second.root).succeeded()
    for site in (environment.site_packages, second.site_packages):
        assert {file.name.partition(".")[0] for file in (site / "torch/__pycache__").iterdir()} == {"__init__", *used}
    told = host.run(second.python, "-v", "-c", "import used7", cwd=second.site_packages / "torch").succeeded().err
    assert re.search(r"used7\S+\.pyc matches", told)


def module(folder, text, mtime):
    folder.mkdir()
    (folder / "m.py").write_text(text)
    os.utime(folder / "m.py", (mtime, mtime))
    return folder / "m.py"


@pytest.fixture
def kept(tmp_path):
    target = SimpleNamespace(version="3", series="{}.{}".format(*sys.version_info))
    cache, first = BytecodeCache(tmp_path / "cache", target), module(tmp_path / "first", "def f(): return 1", 10**9)
    py_compile.compile(first)
    cache.keep([first])
    return cache


def test_cached_bytecode_goes_only_to_the_same_source_and_names_its_new_place(kept, native, tmp_path):
    same, other = (module(tmp_path / str(value), f"def f(): return {value}", 15 * 10**8) for value in (1, 2))
    assert kept.restore([same, other]) == {same}
    result = native.run(sys.executable, "-v", "-c", "import m; print(m.f.__code__.co_filename)", cwd=same.parent)
    assert f".pyc matches {same}" in result.err and result.out.strip() == str(same)


def test_a_damaged_cache_gives_sound_bytecode_or_none(kept, tmp_path):
    source, [archive] = module(tmp_path / "second", "def f(): return 1", 10**9), (tmp_path / "cache").glob("*.zip")
    [right], sound, dice = (tmp_path / "first/__pycache__").iterdir(), archive.read_bytes(), random.Random(0)
    for place in range(len(sound)):
        for damaged in (sound[:place], sound[:place] + dice.randbytes(1) + sound[place + 1 :]):
            archive.write_bytes(damaged)
            if kept.restore([source]):
                assert (source.parent / "__pycache__" / right.name).read_bytes() == right.read_bytes()
    archive.write_bytes(sound[:100])
    kept.keep([tmp_path / "first/m.py"])
    assert kept.restore([source]) == {source}
