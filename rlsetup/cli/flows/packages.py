"""Carry out a job in front of the user. `install` and `fix` both do."""

from __future__ import annotations

from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import downloads
from rlsetup.installer import apply
from rlsetup.installer.transaction import Transaction
from rlsetup.journal import Change
from rlsetup.system.language import _


def carry_out(screen: Screen, transaction: Transaction, change: Change) -> None:
    if transaction.changes_nothing:
        apply.record(transaction, (), change)
        return
    apply.check_before_downloading(transaction)
    fetched = downloads.fetch(screen, transaction.wheels, transaction.sources)
    with screen.working(_("Installing...")):
        apply.apply(transaction, fetched, change)
        apply.record(transaction, fetched, change)
