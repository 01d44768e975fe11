"""Undo what consoles, notebooks and log collectors do to a program's output."""

from __future__ import annotations

import re

from rlsetup.system import redaction

PROMPT = re.compile(
    r"(?:\([^()\n]{1,60}\) )*(?:PS\b[^>\n]{0,260}>|[A-Za-z]:\\[^>\n:]{0,260}>|\[?[\w.-]+@[^$#\n]*[$#] |\$ )"
)
ERROR = re.compile(
    r"\s*(?:(?:\w+\.)*\w*(?:Error|Exception|NotInstalled|NotFound|(?:Deprecated|Unregistered)Env)(?::|$)"
    r"|(?:ERROR|error|fatal): )"
)

_LONGEST_LINE = 2000
_CONSOLE_WIDTHS = range(40, 301)
_USUAL_WIDTHS = (80, 100, 120)
_STARTS_AFRESH = re.compile(r"  |Traceback |File |(?:Cell|Input) In|<ipython-|~\\|\(\w+ pid=")
# Windows PowerShell wraps the first line that a program writes to stderr in an error record of its own.
_POWERSHELL_RECORD = re.compile(
    r"^(?:At |所在位置 ).{0,300}\d\n(?:.{0,300}\n){1,8}? +\+ FullyQualifiedErrorId *: NativeCommandError.*\n(?: *\n)?",
    re.MULTILINE,
)
_PREFIX = re.compile(
    r"""(?: \(\w+\ pid=\d+[^()]{0,40}\)\ ?        # Ray
          | \[rank\d+\]:\ ?                       # torchrun
          | \d{4}-\d\d-\d\dT[\d:.]+Z\ ?           # CI services
          | [\w.-]{1,60}[-_]\d+\ +\|\ ?           # Docker Compose
          | E\ {3}                                # pytest
          | >(?:\ |$)                             # a quotation in Markdown
          | \ *[│|](?:\ |$)                       # frames drawn by rich, uv and exception groups
        )+""",
    re.VERBOSE,
)
# VS Code and Colab copy a traceback's line numbers and cells as Markdown links.
_NOTEBOOK_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\((?:vscode-|https?:|file:)[^\s()]{0,1000}\)")
_MARKED_SOURCE = re.compile(r" *(?:-+>|❱) *(\d+) ")
_NEARBY_SOURCE = re.compile(r" +\d+(?: |$)")


def lines_of(text: str) -> list[str]:
    text = redaction.without_escapes(text.replace("\r\n", "\n").replace("\r", "\n")).replace("\xa0", " ")
    text = _NOTEBOOK_LINK.sub(r"\1", text)
    if "NativeCommandError" in text:
        text = _POWERSHELL_RECORD.sub("", text)
    pieces = (
        line[start : start + _LONGEST_LINE]
        for line in _unwrapped(text.split("\n"))
        for start in range(0, len(line) or 1, _LONGEST_LINE)
    )
    return _without_nearby_source([_without_prefix(line) for line in pieces])


def _unwrapped(lines: list[str]) -> list[str]:
    """Join lines that were cut at the console's edge. Matching doesn't need it, but quoting does."""
    lengths = [len(line) for line in lines]
    width = max(lengths)
    if width not in _CONSOLE_WIDTHS or (lengths.count(width) < 2 and width not in _USUAL_WIDTHS):
        return lines
    joined: list[list[str]] = []
    for length_before, line in zip([0, *lengths], lines, strict=False):
        if length_before == width and not any(start.match(line) for start in (_STARTS_AFRESH, ERROR, PROMPT, _PREFIX)):
            joined[-1].append(line)
        else:
            joined.append([line])
    return ["".join(parts) for parts in joined]


def _without_prefix(line: str) -> str:
    prefix = _PREFIX.match(line)
    return line[prefix.end() if prefix else 0 :].replace("│", " ").rstrip()


def _without_nearby_source(lines: list[str]) -> list[str]:
    """Jupyter and rich show the source around each failing line, with the text of errors that were never raised."""
    if not any(map(_MARKED_SOURCE.match, lines)):
        return lines
    return [
        f"--> {marked[1]} {line[marked.end() :]}" if (marked := _MARKED_SOURCE.match(line)) else line
        for line in lines
        if not _NEARBY_SOURCE.match(line)
    ]
