import hashlib
import random
import signal
import threading
import zipfile
from dataclasses import replace

import pytest

from rlsetup.cli.screens import downloads
from rlsetup.cli.terminal import Terminal
from rlsetup.indexes import download, records, resolver, settings, transfer
from rlsetup.model.machine import Machine
from rlsetup.system.errors import Problem
from rlsetup.workflows import changes
from tests.lab.wheels import build_wheel, rewrite

MACHINE = Machine("windows", "x86_64", "3.11")
SIZE = 300_000


def find(name="torch", version="1"):
    return resolver.locate(name, version, MACHINE, settings.load(), None)


def fetch(wheel, on_progress=None, **options):
    [fetched] = download.fetch([wheel], settings.load(**options), on_progress)
    return fetched


def refused(wheel, words, **options):
    with pytest.raises(Problem, match=words) as raised:
        fetch(wheel, **options)
    assert raised.value.id == "download-failed"


def ranges(index):
    return [request.range for request in index.requests if request.method == "GET" and request.path.endswith(".whl")]


@pytest.fixture
def original(index):
    return index.add("torch", "1", padding=SIZE).read_bytes()


@pytest.fixture(params=["published hash", "RECORD alone"])
def wheel(request, index, original):
    index.hashes = request.param == "published hash"
    return find()


def test_a_wheel_is_downloaded_once_into_uvs_cache(index, wheel, original):
    sources = settings.load()
    assert download.missing_bytes([wheel], sources) == len(original)
    fetched = fetch(wheel)
    assert fetched.path.read_bytes() == original
    assert fetched.path.is_relative_to(index.folder / "uv-cache")
    assert (fetched.wheel.sha256, fetched.wheel.size) == (hashlib.sha256(original).hexdigest(), len(original))
    assert download.missing_bytes([wheel], sources) == 0
    assert fetch(wheel, offline=True) == fetch(fetched.wheel) == fetched
    assert len(index.downloads()) == 1


def test_a_damaged_copy_in_the_cache_is_replaced(wheel, original):
    rewrite(fetch(wheel).path, {"torch/__init__.py": b"tampered"})
    assert fetch(wheel).path.read_bytes() == original


def test_a_download_that_keeps_breaking_is_resumed_while_it_advances(index, wheel, original, monkeypatch):
    monkeypatch.setenv("PIP_RETRIES", "0")
    index.cut(r"\.whl", after=100_000)
    assert fetch(wheel).path.read_bytes() == original
    assert ranges(index) == [None, "bytes=100000-", "bytes=200000-", "bytes=300000-"]


def test_a_server_without_ranges_is_started_over_but_not_for_ever(index, wheel, original):
    index.ranges = False
    index.cut(r"\.whl", after=100_000)
    refused(wheel, "keeps breaking off")
    index.mend()
    assert fetch(wheel).path.read_bytes() == original


def test_the_next_run_goes_on_where_this_one_stopped(index, wheel, original):
    index.cut(r"\.whl", after=100_000, times=1)
    index.fail(r"\.whl", 503)
    refused(wheel, "keeps answering with an error")
    index.mend()
    assert download.missing_bytes([wheel], settings.load()) == len(original) - 100_000
    assert fetch(wheel).path.read_bytes() == original
    assert ranges(index)[-1] == "bytes=100000-"


@pytest.mark.parametrize("size", [1000, 2 * SIZE])
def test_rubbish_left_by_an_earlier_run_is_thrown_away(wheel, original, size):
    path = fetch(wheel).path
    path.rename(path.with_name("partial")).write_bytes(b"x" * size)
    assert fetch(wheel).path.read_bytes() == original


def test_a_stall_is_given_up_on_and_resumed(index, original, monkeypatch):
    wheel = find()
    monkeypatch.setattr(transfer, "_STALL_SECONDS", 0.3)
    monkeypatch.setenv("PIP_TIMEOUT", "100000")
    monkeypatch.setenv("PIP_RETRIES", "1000")
    index.stall(r"\.whl", after=1000, times=1)
    assert fetch(wheel).path.read_bytes() == original


def test_a_lasting_stall_is_an_error(index, original, monkeypatch):
    wheel = find()
    monkeypatch.setenv("PIP_TIMEOUT", "0.05")
    index.stall(r"\.whl")
    refused(wheel, "doesn't answer")


def test_wrong_bytes_get_one_more_try_and_are_never_kept(index, wheel, original):
    index.garble(r"\.whl", times=3)
    refused(wheel, "arrived damaged twice")
    assert download.missing_bytes([wheel], settings.load()) == len(original)
    assert fetch(wheel).path.read_bytes() == original


def test_a_missing_file_is_not_asked_for_again(index, original):
    index.fail(r"\.whl", 404)
    refused(find(), "doesn't hand out")
    assert len(index.downloads()) == 1


def test_offline_nothing_is_downloaded(index, original):
    refused(find(), "not in the cache", offline=True)
    assert index.downloads() == []


def test_a_local_wheel_is_checked_and_used_where_it_is(monkeypatch, tmp_path):
    path = build_wheel(tmp_path / "wheels", "torch", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(path.parent))
    wheel = find()
    assert fetch(wheel).path == path
    refused(replace(wheel, sha256="0" * 64), "not the published one")
    path.write_bytes(path.read_bytes()[:-30])
    refused(wheel, "not a complete zip file")
    path.unlink()
    refused(wheel, "There is no file")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"torch/lib/b.dll": b"other"}, "torch/lib/b.dll doesn't match"),
        ({"torch/lib/b.dll": None}, "lacks torch/lib/b.dll"),
        ({"extra.pth": b"import os"}, "extra.pth doesn't match"),
        ({"torch-1.dist-info/RECORD": None}, "no RECORD"),
    ],
)
def test_a_wheel_must_agree_with_its_record(tmp_path, changes, words):
    path = build_wheel(tmp_path, "torch", "1", files={f"torch/lib/{name}.dll": name * 2_000_000 for name in "abc"})
    records.check(path)
    with pytest.raises(records.Damaged, match=words):
        records.check(rewrite(path, changes))


def test_the_same_bytes_are_checked_once_and_other_bytes_again(index, monkeypatch):
    index.hashes, checked, check = False, [], records.check
    index.add("torch", "1")
    monkeypatch.setattr(records, "check", lambda path: checked.append(path) or check(path))
    wheel = find()
    path, sound = fetch(wheel).path, fetch(wheel).path.read_bytes()
    assert len(checked) == 1
    path.write_bytes(rewrite(path, {"extra.pth": b"import os"}).read_bytes())
    assert fetch(wheel).path.read_bytes() == sound and len(checked) == 2


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_wrong_byte_is_found_however_the_wheel_is_packed(tmp_path, method):
    files = {
        "torch/large.dll": random.Random(0).randbytes(300_000) * 15,
        "torch/模型.xml": "<mujoco/>",
        "torch/empty": "",
    }
    with zipfile.ZipFile(build_wheel(tmp_path, "torch", "1", files=files)) as original:
        path = tmp_path / "repacked.whl"
        with zipfile.ZipFile(path, "w", method) as wheel:
            for name in original.namelist():
                wheel.writestr(name, original.read(name))
    records.check(path)
    sound, start = path.read_bytes(), wheel.getinfo("torch/large.dll").header_offset
    for place in (start, start + 31, start + 5000):  # The header's signature, its name, the content.
        path.write_bytes(sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :])
        with pytest.raises(records.Damaged, match=r"large\.dll"):
            records.check(path)


def test_gyms_source_archive_is_built_once(index):
    index.add("gym", "0.26.2", sdist=True)
    fetched = fetch(find("gym", "0.26.2"))
    assert (fetched.wheel.filename, fetched.path.name) == ("gym-0.26.2.tar.gz", "gym-0.26.2-py3-none-any.whl")
    built = fetched.path.stat().st_mtime_ns
    assert fetch(fetched.wheel).path.stat().st_mtime_ns == built


def test_a_full_disk_is_named(linux, original):
    wheel = find()
    path = fetch(wheel).path
    path.unlink()
    path.with_name("partial").symlink_to("/dev/full")
    with pytest.raises(Problem) as raised:
        fetch(wheel)
    assert raised.value.id == "disk-full"


def test_files_come_in_parallel_and_return_in_order(index):
    names = ["a", "torch", "b"]
    for name in names:
        index.add(name, "1")
    together = threading.Barrier(len(names), timeout=120)

    def meet(progress):
        if progress.stage == "checking":
            together.wait()

    fetched = download.fetch([find(name) for name in names], settings.load(), meet)
    assert [item.wheel.name for item in fetched] == names


def test_ctrl_c_does_not_wait_for_a_stalled_download(linux, index):
    index.add_stack()
    index.serve(linux).stall(r"torch-.*\.whl$", after=10)
    linux.variables["PIP_TIMEOUT"] = "100000"
    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with linux.start(*linux.rlsetup_argv(prelude), "install", "--yes", "--cpu", "--no-verify") as rlsetup:
        try:
            assert index.stalled.wait(120)
            rlsetup.send_signal(signal.SIGINT)
            _out, err = rlsetup.communicate(timeout=120)
        finally:
            rlsetup.kill()
    assert (rlsetup.returncode, b"Traceback" in err) == (130, False)


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_is_shown(index, original, monkeypatch, capsys, terminal):
    monkeypatch.setattr(downloads, "_SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(terminal)))
    monkeypatch.setenv("TERM", "xterm")
    index.cut(r"\.whl", after=SIZE // 2, times=1)
    changes.fetch(Terminal(), [find()], settings.load())
    shown = capsys.readouterr().out
    assert "complete and checked: 1 (0.3 MB)" in shown
    expected = ["1/1"] if terminal else ["Downloading torch 1 (30", "trying again", "kB / 30"]
    assert all(words in shown for words in expected), shown
