"""Carry out a transaction inside an open change: check, move the old packages aside, and have uv unpack the new."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from rlsetup.environment import host, stored_spec
from rlsetup.environment.interpreter import Target
from rlsetup.indexes import download, uv
from rlsetup.indexes.model import Fetched
from rlsetup.installer import bytecode, conda, preflight, pylock_file, wheel_paths
from rlsetup.installer.transaction import Transaction
from rlsetup.journal import Change
from rlsetup.model.plan import Plan
from rlsetup.system.errors import Problem

_DEADLINE_SECONDS = 3600
# A CUDA torch unpacks to a little over twice its wheel, a CPU one to almost four times.
_LEAST_GROWTH = 2


def check_before_downloading(transaction: Transaction) -> None:
    """What can be known already, so that nobody waits for 3 GB only to be refused."""
    transaction.check_current()
    unpacked = _LEAST_GROWTH * sum(wheel.size or 0 for wheel in transaction.wheels)
    downloads = download.missing_bytes(transaction.wheels, transaction.sources)
    preflight.check_writable(transaction.target.site_packages)
    preflight.check_space([(transaction.sources.cache, downloads), (transaction.target.prefix, unpacked)])
    preflight.check_not_in_use(_leaving_files(transaction))


def apply(transaction: Transaction, fetched: Sequence[Fetched], change: Change) -> None:
    transaction.check_current()
    target = transaction.target
    contents = [wheel_paths.contents_of(item.path, target) for item in fetched]
    incoming = [file for wheel in contents for file in wheel.files]
    from_conda = conda.owners(target.prefix, transaction.leaving)
    leaving = [*_leaving_files(transaction), *(file for package in from_conda for file in package.files)]

    copies = 2 if host.is_in_onedrive(target.prefix) else 1
    preflight.check_space([(target.prefix, copies * sum(wheel.size for wheel in contents))])
    preflight.check_path_length(incoming)
    preflight.check_not_in_use(leaving)

    change.expect_packages(target.site_packages, (wheel.metadata_folder for wheel in contents))
    change.expect_files(entry for wheel in contents for entry in wheel.digests)
    edits = {path: path.read_bytes() for path in transaction.kept_edits}
    change.clear(wheel_paths.occupied(leaving, target))
    if from_conda and (history := target.prefix / "conda-meta" / "history").is_file():
        change.write(history, conda.history_without(history.read_bytes(), from_conda))
    change.clear(wheel_paths.needed(incoming))
    if fetched:
        _unpack(transaction, fetched, change.folder)
        bytecode.write(incoming, target, transaction.sources.downloads)
    for path, content in edits.items():
        change.write(path, content)


def record(transaction: Transaction, fetched: Sequence[Fetched], change: Change) -> None:
    """Leave in the environment what later runs go by: the spec and the lock."""
    prefix, lock = transaction.target.prefix, lock_path(transaction.target)
    # A repair of an environment that rlsetup didn't make asks for no components, and so has nothing to record.
    plan = (
        transaction.plan
        if transaction.plan and (transaction.plan.wanted.components or transaction.plan.wanted.project)
        else None
    )
    respecified = plan is not None and plan.spec != stored_spec.load(prefix)
    if plan and respecified:
        change.write(stored_spec.path_in(prefix), stored_spec.render(plan.spec))
    if (respecified or not transaction.changes_nothing or not lock.exists()) and (
        plan := plan or _locked_plan(transaction)
    ):
        change.write(lock, pylock_file.render(fetched, transaction.kept, transaction.machine, plan, lock))


def lock_path(target: Target) -> Path:
    return target.prefix / stored_spec.LOCK_FILENAME


def _locked_plan(transaction: Transaction) -> Plan | None:
    """A repair plans no torch. But the lock must follow it, or `--from` would bring the fault back."""
    try:
        lock = pylock_file.load(lock_path(transaction.target))
        return lock.plan(transaction.machine) if lock.notes else None
    except Problem:
        return None


def _leaving_files(transaction: Transaction) -> Iterator[Path]:
    for package in transaction.leaving:
        yield package.folder
        files = [file.path for file in package.files()] or package.top_level()
        yield from (file for file in files if file.is_relative_to(transaction.target.prefix))


def _unpack(transaction: Transaction, fetched: Sequence[Fetched], staging: Path) -> None:
    """Not through uv's cache: its files are hard-linked, so an edit in one environment would reach all others."""
    # Installer metadata would make `pip freeze` list every package by its path among the downloads.
    flags = ["--no-index", "--no-deps", "--no-installer-metadata", "--no-cache"]
    variables = dict.fromkeys(("TMPDIR", "TMP"), str(staging))  # On this drive, so that files can be linked.
    variables["UV_LINK_MODE"] = "copy" if host.is_in_onedrive(transaction.target.prefix) else "hardlink"
    with _list_of(fetched) as wheels:
        arguments = [
            "pip",
            "install",
            "--python",
            str(transaction.target.python),
            *flags,
            "--requirements",
            str(wheels),
        ]
        outcome = uv.run(arguments, transaction.sources, deadline=_DEADLINE_SECONDS, env=variables)
    if not outcome.ok:
        raise uv.problem(outcome)


@contextlib.contextmanager
def _list_of(fetched: Sequence[Fetched]) -> Iterator[Path]:
    """In a file, because a hundred long paths overflow a Windows command line."""
    with tempfile.TemporaryDirectory(prefix="rlsetup-") as folder:
        listing = Path(folder, "wheels.txt")
        listing.write_text("".join(f"{item.wheel.name} @ {item.path.as_uri()}\n" for item in fetched), "ascii")
        yield listing
