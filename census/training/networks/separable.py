"""A fully convolutional reader, of depthwise separable convolutions."""

from torch import Tensor, nn

from census.alphabet import SYMBOLS
from census.training.networks.layers import (
    LineReader,
    Residual,
    as_frames,
    as_planes,
    collapse,
    convolution,
    log_chances,
)


def _separable(channels: int, height: int, width: int) -> Residual:
    padding = (height // 2, width // 2)
    return Residual(
        nn.Conv2d(channels, channels, (height, width), 1, padding, groups=channels, bias=False),
        convolution(channels, 2 * channels, size=1),
        nn.Conv2d(2 * channels, channels, 1, bias=False),
        nn.BatchNorm2d(channels),
    )


class SeparableReader(LineReader):
    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            convolution(1, 24, size=5, stride=2),
            convolution(24, 64, stride=2),
            *(_separable(64, 3, 3) for _ in range(2)),
            convolution(64, 96, stride=(2, 1)),
            *(_separable(96, 3, 3) for _ in range(2)),
            collapse(96, 192),
        )
        self.context = nn.Sequential(*(_separable(192, 1, 7) for _ in range(3)))
        self.dropout = nn.Dropout(0.1)
        self.local_head = nn.Linear(192, len(SYMBOLS))
        self.head = nn.Linear(192, len(SYMBOLS))

    def outputs(self, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        planes = self.convolutions(as_planes(cells))
        features = as_frames(self.context(self.dropout(planes)))
        whole, local = self.head(self.dropout(features)), self.local_head(as_frames(planes))
        return log_chances(whole), features, log_chances(local)
