"""English or Simplified Chinese, through a gettext catalogue."""

from __future__ import annotations

import functools
import locale
import os
import sys
from pathlib import Path

CHINESE = Path(__file__).parents[1] / "locale" / "zh_CN.po"
_VARIABLES = ("RLSETUP_LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")

_chinese = False


def select(language: str | None) -> None:
    """Speak `language` (`en`, `zh`, or a locale name) from now on; None means the system's."""
    global _chinese
    _chinese = (language or _system_language()).lower().startswith("zh")


def is_chinese() -> bool:
    return _chinese


def _(message: str) -> str:
    """Translate a message. Fill in its `{fields}` afterwards."""
    return _translations().get(message, message) if _chinese else message


def N_(message: str) -> str:
    """Mark a message in a table for the catalogue; `_` translates it when it is shown."""
    return message


def _system_language() -> str:
    named = next(filter(None, map(os.environ.get, _VARIABLES)), None)
    if named is None and sys.platform == "win32":
        import ctypes

        named = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage())
    return named or "en"


@functools.cache
def _translations() -> dict[str, str]:
    import polib

    return {entry.msgid: entry.msgstr for entry in polib.pofile(str(CHINESE), encoding="utf-8").translated_entries()}
