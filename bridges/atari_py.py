"""The interface of atari-py, on its successor ale-py, which has the games and needs no debug runtime."""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Any

import ale_py
import numpy
from rlsetup_bridges import say

_GAMES = Path(ale_py.__file__).with_name("roms")


def list_games() -> list[str]:
    return sorted(path.stem for path in _GAMES.glob("*.bin"))


def get_game_path(game: str) -> str:
    return str(_GAMES / f"{game}.bin")


class ALEInterface:
    def __init__(self) -> None:
        say(f"atari_py runs on ale-py {ale_py.__version__}, so scores can differ from published ones.")
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        self._ale: Any = ale_py.ALEInterface()

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_ale"), name)

    def loadROM(self, path: str | bytes) -> None:
        self._ale.loadROM(Path(path.decode() if isinstance(path, bytes) else path))

    def act(self, action: Any) -> Any:
        return self._ale.act(ale_py.Action(int(action)))

    def getLegalActionSet(self) -> Any:
        return numpy.array([action.value for action in self._ale.getLegalActionSet()], numpy.intc)

    def getMinimalActionSet(self) -> Any:
        return numpy.array([action.value for action in self._ale.getMinimalActionSet()], numpy.intc)

    def getScreenDims(self) -> tuple[int, int]:
        height, width = self._ale.getScreenDims()
        return width, height

    def getScreenRGB2(self, buffer: Any = None) -> Any:
        return _into(buffer, self._ale.getScreenRGB())

    def getScreenGrayscale(self, buffer: Any = None) -> Any:
        return _into(buffer, self._ale.getScreenGrayscale()[..., None])

    def getRAM(self, buffer: Any = None) -> Any:
        return _into(buffer, self._ale.getRAM())

    def encodeState(self, state: Any) -> Any:
        return numpy.frombuffer(pickle.dumps(state), numpy.uint8)

    def decodeState(self, encoded: Any) -> Any:
        return pickle.loads(encoded.tobytes())

    def deleteState(self, state: Any) -> None:
        """ale-py's states free themselves."""


def _into(buffer: Any, array: Any) -> Any:
    if buffer is None:
        return array
    buffer[...] = array.reshape(buffer.shape)
    return buffer
