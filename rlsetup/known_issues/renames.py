"""Names that TorchRL and Gymnasium have changed.

Sources: the torchrl wheels from 0.1.1 to 0.15.0, and Gymnasium's release notes for 1.0.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class NewName:
    name: str
    old_gone_in: str = ""
    """The first release without the old name, where that is known."""


TORCHRL = {
    "SyncDataCollector": NewName("Collector", "0.13"),
    "MultiSyncDataCollector": NewName("MultiSyncCollector", "0.13"),
    "MultiaSyncDataCollector": NewName("MultiAsyncCollector", "0.13"),
    "aSyncDataCollector": NewName("AsyncCollector", "0.13"),
    "CompositeSpec": NewName("Composite", "0.11"),
    "BoundedTensorSpec": NewName("Bounded", "0.11"),
    "UnboundedContinuousTensorSpec": NewName("Unbounded", "0.11"),
    "UnboundedDiscreteTensorSpec": NewName("UnboundedDiscrete"),
    "DiscreteTensorSpec": NewName("Categorical", "0.11"),
    "OneHotDiscreteTensorSpec": NewName("OneHot"),
    "BinaryDiscreteTensorSpec": NewName("Binary"),
    "MultiDiscreteTensorSpec": NewName("MultiCategorical"),
    "MultiOneHotDiscreteTensorSpec": NewName("MultiOneHot"),
    "set_exploration_mode": NewName("set_exploration_type", "0.6"),
    "NormalParamWrapper": NewName("NormalParamExtractor"),
    "EGreedyWrapper": NewName("EGreedyModule"),
    "AdditiveGaussianWrapper": NewName("AdditiveGaussianModule"),
}
TORCHRL_KEYWORDS = {"entropy_coef": NewName("entropy_coeff", "0.11"), "critic_coef": NewName("critic_coeff", "0.11")}
GYMNASIUM_WRAPPERS = {
    "FrameStack": NewName("FrameStackObservation", "1.0"),
    "GrayScaleObservation": NewName("GrayscaleObservation", "1.0"),
    "PixelObservationWrapper": NewName("AddRenderObservation", "1.0"),
    "AutoResetWrapper": NewName("Autoreset", "1.0"),
    "Monitor": NewName("RecordVideo"),
}
