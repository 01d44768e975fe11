import errno
import io
import json
import os
import shutil
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlsetup import journal
from rlsetup.journal import files, history, saved
from rlsetup.journal.ownership import digest_of
from rlsetup.system.errors import Problem


def snapshot(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() if path.is_file() else None
        for path in root.rglob("*")
        if ".rlsetup" not in path.parts
    }


def put(root, tree):
    for name, content in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)


def package(name, version, *members):
    metadata = f"site/{name}-{version}.dist-info"
    record = "".join(f"{member},{digest_of(version.encode())},\n" for member in members)
    return {f"{metadata}/RECORD": record, **{f"site/{member}": version for member in members}}


def upgrade_torch(root, change):
    change.expect_packages(root / "site", ["torch-2.dist-info"])
    change.clear([root / "site/torch", root / "site/torch-1.dist-info"])
    change.clear([root / "site/torch", root / "site/torch-2.dist-info"])
    put(root, package("torch", "2", "torch/__init__.py", "torch/new.py"))
    change.write(root / "pylock.toml", b"new")


@pytest.fixture
def root(tmp_path):
    put(tmp_path / "env", {**package("torch", "1", "torch/__init__.py", "torch/old.py"), "pylock.toml": "old"})
    return tmp_path / "env"


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failed_change_is_taken_back(root, failure):
    before = snapshot(root)
    with pytest.raises(failure), journal.begin(root, "install") as change:
        upgrade_torch(root, change)
        raise failure
    assert snapshot(root) == before
    assert not journal.undo(root, "install")


def test_undo_works_after_the_environment_was_moved(root):
    before = snapshot(root)
    with journal.begin(root, "install") as change:
        upgrade_torch(root, change)
    moved = root.rename(root.with_name("新的"))
    assert journal.undo(moved, "install")
    assert snapshot(moved) == before


class Killed(BaseException):
    pass


def run_until_killed(operations, action):
    """Let this many moves and deletions happen, then stop dead, with no cleaning up."""
    left = [operations]

    def counted(real):
        def call(*arguments, **options):
            left[0] -= 1
            if left[0] < 0:
                raise Killed
            return real(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "move", counted(files.move))
        patch.setattr(files, "delete", counted(files.delete))
        try:
            action()
        except Killed:
            return


@given(st.integers(0, 8), st.lists(st.integers(0, 14), max_size=3))
def test_kills_during_a_change_and_during_its_recovery_lose_nothing(tmp_path_factory, first, later):
    root = tmp_path_factory.mktemp("env")
    put(root, {**package("torch", "1", "torch/__init__.py", "torch/old.py"), "pylock.toml": "old"})
    before = snapshot(root)
    run_until_killed(first, lambda: upgrade_torch(root, journal.Change(root, root / ".rlsetup/undo/1", "install")))
    assert journal.interrupted(root)
    for operations in later:
        run_until_killed(operations, lambda: journal.recover(root))
    journal.recover(root)
    assert snapshot(root) == before
    assert not journal.interrupted(root)


def test_undo_spares_a_file_that_the_user_saved_since(root):
    with journal.begin(root, "install") as change:
        upgrade_torch(root, change)
    put(root, {"site/torch/robot.xml": "mine"})
    os.utime(root / "site/torch/robot.xml", (change.finished - 2 * 86400,) * 2)  # A copy keeps its date.
    journal.undo(root, "install")
    assert {path.name for path in (root / "site/torch").iterdir()} == {"__init__.py", "old.py", "robot.xml"}


def test_recovery_spares_a_file_that_the_user_saved_after_the_kill(root):
    upgrade_torch(root, journal.Change(root, root / ".rlsetup/undo/1", "install"))
    put(root, {"site/torch/robot.xml": "mine"})
    for name in ("robot.xml", "new.py"):
        os.utime(root / "site/torch" / name, (time.time() + 60,) * 2)
    assert journal.recover(root)
    assert {path.name for path in (root / "site/torch").iterdir()} == {"__init__.py", "old.py", "robot.xml"}


def test_undo_leaves_a_project_file_that_was_edited_since(root):
    project = root.parent / "pyproject.toml"
    project.write_text("before")
    with journal.begin(root, "install") as change:
        change.write(project, b"ours")
    project.write_text("theirs")
    os.utime(project, (change.finished + 60,) * 2)
    journal.undo(root, "install")
    assert project.read_text() == "theirs"


def test_undo_leaves_a_version_that_pip_installed_since(root):
    with journal.begin(root, "install") as change:
        upgrade_torch(root, change)
    shutil.rmtree(root / "site")
    put(root, package("torch", "3", "torch/__init__.py"))
    theirs = snapshot(root / "site")
    journal.undo(root, "install")
    assert snapshot(root / "site") == theirs


def test_a_change_that_does_nothing_does_not_hide_the_one_before(root):
    with journal.begin(root, "install") as change:
        change.write(root / "pylock.toml", b"new")
    with journal.begin(root, "install") as change:
        change.write(root / "pylock.toml", b"new")
    assert journal.undo(root, "install")
    assert (root / "pylock.toml").read_text() == "old"


def test_changes_are_undone_newest_first(root):
    for command in ("install", "fix"):
        with journal.begin(root, command) as change:
            change.write(root / "pylock.toml", command.encode())
    with pytest.raises(Problem, match="rlsetup fix"):
        journal.undo(root, "install")
    assert journal.undo(root, "fix")
    assert (root / "pylock.toml").read_text() == "install"


def test_only_the_latest_changes_are_kept(root):
    for number in range(history.KEPT_CHANGES + 2):
        with journal.begin(root, "fix") as change:
            change.write(root / "pylock.toml", b"%d" % number)
    while journal.undo(root, "fix"):
        pass
    assert (root / "pylock.toml").read_text() == "1"


def test_an_edit_outlasts_the_record_of_the_change_that_replaced_it(root):
    put(root, {"site/torch/old.py": "my edit"})
    with journal.begin(root, "install") as change:
        upgrade_torch(root, change)
    for number in range(history.KEPT_CHANGES):
        with journal.begin(root, "fix") as change:
            change.write(root / "pylock.toml", b"%d" % number)
    assert not (root / ".rlsetup/undo/1").exists()
    assert [file.read_text() for file in saved.listing(root)] == ["my edit"]


def released_upgrade(root):
    """An upgrade as format 1 recorded it. That format saved none of the user's files."""
    put(root, {".rlsetup/undo/1/0.2": "old"})
    (root / "site/torch").rename(root / ".rlsetup/undo/1/0.0")
    (root / "site/torch-1.dist-info").rename(root / ".rlsetup/undo/1/0.1")
    put(root, {**package("torch", "2", "torch/__init__.py", "torch/new.py"), "pylock.toml": "new"})
    steps = [
        {"site/torch": "0.0", "site/torch-1.dist-info": "0.1", "pylock.toml": "0.2"},
        {"site/torch": None, "site/torch-2.dist-info": None},
    ]
    packages = {"site": ["torch-1.dist-info", "torch-2.dist-info"]}
    record = {"version": 1, "command": "install", "finished": time.time(), "steps": steps, "packages": packages}
    put(root, {".rlsetup/undo/1/record.json": json.dumps(record)})


def test_a_format_1_change_is_undone_without_loss(root):
    before = snapshot(root)
    released_upgrade(root)
    put(root, {"site/torch/robot.xml": "mine", "site/torch/new.py": "my edit"})
    assert journal.undo(root, "install")
    assert snapshot(root) == {**before, "site/torch/robot.xml": b"mine"}
    assert [file.read_text() for file in saved.listing(root)] == ["my edit"]


def test_an_edit_in_a_format_1_backup_is_saved_before_that_goes(root):
    put(root, {"site/torch/old.py": "my edit"})
    released_upgrade(root)
    for number in range(history.KEPT_CHANGES):
        with journal.begin(root, "fix") as change:
            change.write(root / "notes", b"%d" % number)
    assert not (root / ".rlsetup/undo/1").exists()
    assert [file.read_text() for file in saved.listing(root)] == ["my edit"]


def test_undo_needs_no_free_space(root, monkeypatch):
    before = snapshot(root)
    with journal.begin(root, "install") as change:
        upgrade_torch(root, change)
    real_open = io.open

    def full_disk(file, mode="r", *arguments, **options):
        if set(mode) & set("wxa+"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(file, mode, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", full_disk)
        patch.setattr(io, "open", full_disk)
        assert journal.undo(root, "install")
    assert snapshot(root) == before


def test_a_change_at_work_keeps_others_out_and_is_not_interrupted(root):
    with journal.begin(root, "install") as change:
        change.write(root / "pylock.toml", b"new")
        assert not journal.interrupted(root)
        with pytest.raises(Problem, match="Another rlsetup"):
            journal.recover(root)
    assert (root / "pylock.toml").read_text() == "new"


def test_format_1_is_read_and_a_newer_one_is_left_alone(root):
    record = {"version": 1, "command": "fix", "finished": 1.0, "steps": [{"pylock.toml": "0.0"}], "packages": {}}
    put(root, {".rlsetup/undo/1/0.0": "older", ".rlsetup/undo/1/record.json": json.dumps({**record, "version": 99})})
    with pytest.raises(Problem, match="newer rlsetup"):
        journal.undo(root, "fix")
    put(root, {".rlsetup/undo/1/record.json": json.dumps(record)})
    assert journal.undo(root, "fix")
    assert (root / "pylock.toml").read_text() == "older"
