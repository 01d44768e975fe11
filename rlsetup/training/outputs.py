"""The files of `--out`, and the window of `--watch`. Whatever fails here, the training's verdict stands."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path

from rlsetup.environment.interpreter import Target
from rlsetup.system import child, state
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.training import verdict
from rlsetup.training.gpu import Doctor
from rlsetup.training.model import Notice, Result

FILES = {
    "metrics": "metrics.csv",
    "settings": "settings.yaml",
    "record": "run.json",
    "checkpoint": "checkpoint.pt",
    "curve": "curve.png",
    "gif": "agent.gif",
    "tensorboard": "tensorboard",
}
_WRITER = "rlsetup smoke-train"
_GIF_DEADLINE_SECONDS = 300


def claim(folder: Path) -> dict[str, Path]:
    """Return the folder's files by role. It may hold an earlier smoke training's, but nobody else's."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(_("{path} is a file, not a folder.").format(path=folder))
    files = {role: folder.absolute() / name for role, name in FILES.items()}
    taken = [path for path in files.values() if path.exists()]
    if taken and state.load(files["record"]).get("written_by") != _WRITER:
        message = _("{path} exists, and doesn't come from a smoke training.").format(path=taken[0])
        raise BadInput(message, _("Give --out another folder."))
    if not taken:
        state.save(files["record"], {"written_by": _WRITER})
    return files


def holds_a_run(files: Mapping[str, Path]) -> bool:
    return files["checkpoint"].exists() or files["metrics"].exists()


def notices(report: child.Report, files: Mapping[str, Path]) -> Iterator[Notice]:
    if moved := report.last("set_aside"):
        yield Notice(_("The folder held an earlier run, which is now in {folder}.").format(folder=moved["folder"]))
    for event in {event["name"]: event for event in report.events if event["event"] == "not_written"}.values():
        message = _("{name} wasn't written: {reason}").format(name=files[event["name"]].name, reason=event["reason"])
        yield Notice(f"{message} {_install_hint()}" if event["missing"] else message)


def record_gif(target: Target, files: Mapping[str, Path], doctor: Doctor) -> Notice | None:
    request = {"checkpoint": str(files["checkpoint"]), "gif": str(files["gif"])}
    report = child.launch(target.python, "ppo.show", request, deadline=_GIF_DEADLINE_SECONDS, env=target.activation())
    return _unless_shown(report, _("The agent couldn't be filmed: {reason}"), doctor)


def watch(target: Target, checkpoint: Path, doctor: Doctor) -> Notice | None:
    request = {"checkpoint": str(checkpoint)}
    report = child.launch(target.python, "ppo.show", request, deadline=None, env=target.activation())
    return _unless_shown(report, _("The agent couldn't be shown in a window: {reason}"), doctor)


def write_records(result: Result, files: Mapping[str, Path]) -> Result:
    """Write the settings and the verdict, and return the result with the list of its files."""
    from rlsetup.training import config_file  # Only now is PyYAML worth importing.

    settings, setup = result.progress.settings, result.progress.setup
    as_run = dataclasses.replace(settings, task=setup.task) if setup else settings
    state.write_whole(files["settings"], config_file.render(as_run).encode())
    result = dataclasses.replace(result, files=tuple(path for path in files.values() if path.exists()))
    state.save(files["record"], {"written_by": _WRITER, **result.to_json()})
    return result


def _unless_shown(report: child.Report, message: str, doctor: Doctor) -> Notice | None:
    if report.last("shown"):
        return None
    message = message.format(reason=verdict.how_it_ended(report) or _("the renderer crashed or hung"))
    exception = report.last("exception") or {}
    if exception.get("type") == "DependencyNotInstalled":
        return Notice(message)  # The task's own renderer, such as pygame; Gymnasium's message says how to get it.
    if "PIL" in exception.get("message", ""):
        return Notice(f"{message} {_install_hint()}")
    return Notice(message, doctor.problems(["rendering"]))


def _install_hint() -> str:
    return _("(`rlsetup install` adds what is missing.)")
