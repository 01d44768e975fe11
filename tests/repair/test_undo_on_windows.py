from tests.lab import cache
from tests.lab.libraries import dll

_UNDO_WHILE_LOADED = """
import ctypes, os, pathlib, sys
sys.path[0], prefix, cached = sys.argv[1], *map(pathlib.Path, sys.argv[2:])
from rlsetup import journal
from rlsetup.journal.ownership import digest_at
with journal.begin(prefix, "fix") as change:
    change.expect_files([(prefix / "torch" / cached.name, digest_at(cached))])
    change.clear([prefix / "torch"])
    (prefix / "torch").mkdir()
    os.link(cached, prefix / "torch" / cached.name)
ctypes.CDLL(str(cached))
journal.undo(prefix, "fix")
"""


def test_undo_removes_a_dll_that_another_environment_has_loaded_through_a_hard_link(windows):
    prefix, cached = windows.folder / "env", dll(windows.folder / "cache/c10.dll")
    prefix.mkdir()
    windows.run(windows.tool_python(), "-c", _UNDO_WHILE_LOADED, cache.CHECKOUT, prefix, cached).succeeded()
    assert not (prefix / "torch").exists()
