"""A small CNN and BLSTM: quick enough to read every cell."""

from torch import Tensor, nn

from census.alphabet import SYMBOLS
from census.training.networks.layers import (
    LineReader,
    Residual,
    along_row,
    as_frames,
    as_planes,
    collapse,
    convolution,
    log_chances,
)


class BlstmReader(LineReader):
    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            convolution(1, 24, size=5, stride=2),
            convolution(24, 64, stride=2),
            Residual(convolution(64, 64)),
            convolution(64, 96, stride=(2, 1)),
            Residual(convolution(96, 96)),
            *collapse(96, 192),
        )
        self.context = along_row(192)
        self.dropout = nn.Dropout(0.1)
        self.lstm = nn.LSTM(192, 128, batch_first=True, bidirectional=True)
        self.local_head = nn.Linear(192, len(SYMBOLS))
        self.head = nn.Linear(256, len(SYMBOLS))

    def outputs(self, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        planes = self.convolutions(as_planes(cells))
        frames = self.dropout(as_frames(planes + self.context(planes)))
        features = self.lstm(frames)[0]
        whole = self.head(self.dropout(features))
        return log_chances(whole), features, log_chances(self.local_head(frames))
