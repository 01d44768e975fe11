"""An install compiles what the first import needs, and nothing else."""

import pytest

from rlsetup.installer import bytecode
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
    compiled = (environment.site_packages / "torch" / "__pycache__").iterdir()
    assert {file.name.partition(".")[0] for file in compiled} == {"__init__", *used}
