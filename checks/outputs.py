"""Probes of what a training writes its logs, curves and films with, and reads its settings with."""

from __future__ import annotations

import io
from typing import Any, Callable


def log(note: Callable[..., None]) -> None:
    """`import tensorboard` alone loads none of the protobuf code, which is what usually breaks."""
    from torch.utils import tensorboard

    library: Any = tensorboard
    with library.SummaryWriter("tensorboard-log") as writer:
        writer.add_scalar("return", 1.0, 1)


def plot(note: Callable[..., None]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1, 1))
    figure.subplots().plot([0, 1])
    figure.savefig(io.BytesIO(), format="png")


def film(note: Callable[..., None]) -> None:
    from PIL import Image

    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    first.save(io.BytesIO(), "GIF", save_all=True, append_images=[second])


def settings(note: Callable[..., None]) -> None:
    import yaml  # type: ignore[import-untyped]

    yaml.safe_load(yaml.safe_dump({"layers": [64, 64]}))
