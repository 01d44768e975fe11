"""A venv writes its own path into launchers, activation scripts and editable installs. These follow it after a move."""

from rlsetup.environment.relocation.move import Move, detect, rewritten

__all__ = ["Move", "detect", "rewritten"]
