"""rlsetup report"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from rlsetup.cli import options
from rlsetup.cli.screen import Screen
from rlsetup.environment.location import locate
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.workflows.report import privacy

Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE.md", help="Write to this file instead of stdout.")
]


def command(python: options.Python = None, output: Output = None, lang: options.Lang = None) -> int:
    """Write Markdown for a bug report: machine, versions and the doctor's findings, without personal details.

    Nothing is sent anywhere.

    \b
    Examples:
      rlsetup report
      rlsetup report --lang en --output report.md
    """
    screen = Screen(stderr=True, lang=lang)
    if output and (output.is_dir() or not output.parent.is_dir()):
        raise BadInput(_("--output needs a file name in a folder that exists, not {path}.").format(path=output))
    location = locate(python)
    clean = privacy.this_computer(paths=[Path.cwd(), location.shown]).remove_from
    # People copy the whole screen, so even this line is cleaned.
    screen.target("report", Path(clean(str(location.shown))), location.reason)

    # Imported only now, so that the first line appears at once.
    from rlsetup.doctor.checkup import run_doctor
    from rlsetup.workflows.report import markdown

    with screen.working(_("Running the doctor's checks.")):
        text = markdown.render(markdown.gather(run_doctor(location)), clean)
    if output:
        output.write_text(text, encoding="utf-8")
        screen.say(_("Wrote {path}.").format(path=clean(str(output))))
    else:
        print(text, flush=True)
    screen.say(_("Names of people, computers and folders are removed, and so are tokens and passwords."))
    return 0
