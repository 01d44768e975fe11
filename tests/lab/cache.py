"""Things that are slow to make are made once, and kept between test runs."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import platformdirs
import pytest
from filelock import FileLock

CHECKOUT = Path(__file__).parents[2]
ROOT = Path(os.environ.get("RLSETUP_TEST_CACHE") or platformdirs.user_cache_dir("rlsetup-tests", appauthor=False))
_NO_NETWORK = re.compile(r"Failed to (fetch|download)|error sending request|Download error|Connection (reset|refused)")


class DownloadFailure(Exception):
    """The lab couldn't fetch a package that a test needs. This says nothing of rlsetup, so the test is run again."""


def install(argv):
    """Run an installer of the lab's own."""
    done = subprocess.run(argv, capture_output=True, text=True, errors="replace")
    if done.returncode and _NO_NETWORK.search(done.stderr):
        raise DownloadFailure(done.stderr)
    assert done.returncode == 0, done.stderr


def made_once(name, make, *recipe):
    """The folder that `make(folder)` fills. Another `recipe` gives another folder."""
    folder = ROOT / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:6]}"
    done = folder.with_name(f"{folder.name}.done")
    ROOT.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if not (done.exists() and folder.exists()):
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            done.touch()
    return folder


def unavailable(reason):
    """Skip for want of a tool, except where the whole lab is demanded."""
    if os.environ.get("RLSETUP_REQUIRE_LAB"):
        pytest.fail(reason)
    pytest.skip(reason)
