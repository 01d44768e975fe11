"""Downloads as they happen: bars on a terminal, a line now and then in a pipe."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator

from rich import filesize
from rich import progress as bars
from rich.table import Column

from rlsetup.cli.screen import Screen
from rlsetup.indexes.model import Progress, Wheel
from rlsetup.system.language import _

_LARGE_BYTES = 20_000_000
_LINES_PER_FILE = 10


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
    """A line when a download starts or is tried again, and one for each tenth of a large file."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._steps: dict[Wheel, int] = {}

    def show(self, progress: Progress) -> None:
        wheel, total = progress.wheel, progress.total or 0
        if progress.stage == "retrying":
            self._screen.say(_("{package}: the download failed, trying again").format(package=_title(wheel)), indent=2)
        if progress.stage != "downloading":
            return
        step = progress.received * _LINES_PER_FILE // total if total >= _LARGE_BYTES else 0
        if wheel not in self._steps:
            size = f" ({filesize.decimal(total)})" if total else ""
            self._screen.say(_("Downloading {package}").format(package=_title(wheel) + size))
        elif step > self._steps[wheel]:
            self._screen.say(f"{_title(wheel)}: {progress.received / total:.0%}", indent=2)
        self._steps[wheel] = step


def _title(wheel: Wheel) -> str:
    return f"{wheel.name} {wheel.version}"
