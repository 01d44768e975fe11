"""Probes of video recording."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

from .proof import expect

_STEPS = 6


def load(note: Callable[..., None]) -> None:
    import moviepy.video.io.ImageSequenceClip  # noqa: F401


def record(note: Callable[..., None]) -> None:
    import gymnasium
    import imageio_ffmpeg

    library: Any = gymnasium
    task = library.wrappers.RecordVideo(library.make("CartPole-v1", render_mode="rgb_array"), "videos")
    task.reset(seed=0)
    for step in range(_STEPS):
        task.step(step % 2)
    task.close()
    frames = imageio_ffmpeg.count_frames_and_secs(str(next(Path("videos").glob("*.mp4"))))[0]
    expect(frames == _STEPS + 1, f"the video has {frames} frames, not {_STEPS + 1}")
