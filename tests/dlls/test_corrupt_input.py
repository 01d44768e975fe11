"""Whatever has happened to a DLL or to a package's metadata, the analysis gives an answer. Seeded: see conftest.py."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rlsetup.doctor import integrity
from rlsetup.doctor.dlls import images
from rlsetup.environment import startup_hook
from rlsetup.model.remedies import Reinstall
from tests.lab.libraries import dll, overwrite

# Each example writes the whole file anew, so examples can share a folder.
many = settings(max_examples=150, suppress_health_check=list(HealthCheck))

_WORDS = st.sampled_from([b"\xff\xff\xff\xff", b"\0\0\0\0", b"\xff\xff\xff\x7f"]) | st.binary(min_size=1, max_size=8)
_PATHS = [
    "",
    ".",
    "..",
    "/",
    "C:",
    "demo/lib",
    "demo/_core.pyd",
    "demo/_core.pyd/x",
    "demo/?*.dll",
    "demo/" + "a" * 5000,
]
_FIELDS = st.sampled_from([*_PATHS, "-1", "9" * 30, "²", "sha256=", "md5=x", '"']) | st.text(max_size=12)
_RECORDS = st.lists(st.lists(_FIELDS, min_size=2, max_size=4).map(",".join)).map("\n".join).map(str.encode)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """One with every table that is read."""
    path = tmp_path_factory.mktemp("whole") / "engine.dll"
    return dll(path, ["run"], {"maths.dll": ["add", "#1"]}, delayed=("late.dll", "later"), version=(1, 2)).read_bytes()


@many
@given(st.data())
@pytest.mark.slow
def test_a_corrupt_dll_is_named_and_reinstalled(demo, library, data):
    overwrite(demo.engine, library)
    demo.register()
    content = bytearray(library)
    in_use = [offset for offset, byte in enumerate(library) if byte]
    for offset, word in data.draw(st.lists(st.tuples(st.sampled_from(in_use), _WORDS), max_size=12)):
        content[offset : offset + len(word)] = word
    overwrite(demo.engine, content[: data.draw(st.none() | st.integers(0, len(library)))])

    images.exports(demo.engine)
    images.version(demo.engine)
    finding = demo.diagnose()

    if demo.engine.read_bytes() == library:
        assert finding is None
    else:
        assert "engine.dll" in " ".join([finding.summary, *finding.evidence]).lower()
        assert finding.remedy == Reinstall(("demo",))


@many
@given(st.sampled_from(["RECORD", "METADATA", "INSTALLER"]), _RECORDS | st.binary())
def test_corrupt_metadata_does_not_hide_a_missing_library(demo, name, content):
    demo.maths.unlink(missing_ok=True)
    overwrite(demo.metadata / name, content)
    integrity.lost_libraries(integrity.Records(demo.target).installed.values())
    assert demo.diagnose().summary.endswith("maths.dll: not found")


@many
@given(st.text(), st.text(), st.none() | st.integers(-(2**31), 2**32))
def test_any_words_from_a_probe_are_survived(demo, message, name, status):
    for said in (message, f'Error loading "{name}"', f"Could not find module '{name}' (or one of"):
        demo.diagnose(message=said, traceback=message, stderr=message, status=status, ctypes_libraries=(name,))


@many
@given(st.binary() | st.sampled_from([b"[]", b'{"variables": [1]}', b'{"variables": [], "folders": [3]}']))
def test_a_corrupt_hook_reads_as_none(demo, content):
    overwrite(startup_hook.hook_path(demo.target), b"# settings: " + content)
    assert startup_hook.load(demo.target) == startup_hook.Settings()
