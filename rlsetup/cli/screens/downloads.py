"""Downloads as they happen: bars on a terminal, a line now and then in a pipe."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from rich import filesize
from rich import progress as bars
from rich.table import Column

from rlsetup.cli.screen import Screen
from rlsetup.indexes.model import Progress, Wheel
from rlsetup.system.language import _

_SECONDS_BETWEEN_LINES = 20


@contextlib.contextmanager
def display(screen: Screen, count: int) -> Iterator[Callable[[Progress], None]]:
    if screen.live:
        with bars.Progress(*_columns(), console=screen.console, transient=True) as drawn:
            yield _Bars(drawn, count).show
    else:
        yield _Lines(screen).show


def _columns() -> list[bars.ProgressColumn]:
    return [
        bars.TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, overflow="crop")),
        bars.BarColumn(bar_width=24),
        bars.TextColumn("{task.fields[note]}", markup=False, table_column=Column(no_wrap=True, overflow="crop")),
    ]


class _Bars:
    """One bar for the whole, and one for each file that is under way."""

    def __init__(self, display: bars.Progress, count: int) -> None:
        self._display, self._count, self._done = display, count, 0
        self._whole = display.add_task(_("Wheels"), total=count, note=f"0/{count}")
        self._tasks: dict[Wheel, bars.Task] = {}
        self._lock = threading.Lock()

    def show(self, progress: Progress) -> None:
        with self._lock:
            task = self._tasks.get(progress.wheel) or self._add(progress)
            if progress.stage == "done":
                self._done += 1
                self._display.remove_task(task.id)
                self._display.update(self._whole, completed=self._done, note=f"{self._done}/{self._count}")
            elif progress.stage == "checking":
                self._display.update(task.id, note=_("checking"))
            else:
                self._display.update(
                    task.id, total=progress.total, completed=progress.received, note=_note(progress, task)
                )

    def _add(self, progress: Progress) -> bars.Task:
        # Speed is measured from here, so what an earlier run downloaded doesn't count.
        self._display.add_task(f"  {_title(progress.wheel)}", total=None, completed=progress.received, note="")
        return self._tasks.setdefault(progress.wheel, self._display.tasks[-1])


def _note(progress: Progress, task: bars.Task) -> str:
    amount = " / ".join(filesize.decimal(size) for size in (progress.received, progress.total) if size is not None)
    if progress.stage == "retrying":
        return f"{amount}  {_('trying again')}"
    if not task.speed:
        return amount
    minutes, seconds = divmod(int(task.time_remaining or 0), 60)
    return f"{amount}  {filesize.decimal(int(task.speed))}/s" + (f"  {minutes}:{seconds:02}" if progress.total else "")


class _Lines:
    """A line when a download starts or is tried again, and now and then one for all of them together."""

    def __init__(self, screen: Screen) -> None:
        self._screen, self._last_line = screen, time.monotonic()
        self._latest: dict[Wheel, Progress] = {}
        self._lock = threading.Lock()

    def show(self, progress: Progress) -> None:
        wheel = progress.wheel
        if progress.stage == "retrying":
            self._screen.say(_("{package}: the download failed, trying again").format(package=_title(wheel)), indent=2)
        if progress.stage != "downloading":
            return
        with self._lock:
            if wheel not in self._latest:
                size = f" ({filesize.decimal(progress.total)})" if progress.total else ""
                self._screen.say(_("Downloading {package}").format(package=_title(wheel) + size))
            self._latest[wheel] = progress
            if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
                self._last_line = time.monotonic()
                received = sum(one.received for one in self._latest.values())
                total = sum(one.total or one.received for one in self._latest.values())
                self._screen.say(f"{filesize.decimal(received)} / {filesize.decimal(total)}", indent=2)


def _title(wheel: Wheel) -> str:
    return f"{wheel.name} {wheel.version}"
