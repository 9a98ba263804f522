"""The networks. Each takes cells as bytes, shaped (cells, 40, width), and gives log chances."""

import torch
from torch import Tensor, nn

from census.alphabet import SYMBOLS
from census.layout.cells import CELL_HEIGHT


def _convolution(
    inputs: int, outputs: int, size: int = 3, stride: int | tuple[int, int] = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _as_planes(cells: Tensor) -> Tensor:
    return (cells[:, None].float() / 128).contiguous(memory_format=torch.channels_last)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = _convolution(channels, channels)

    def forward(self, planes: Tensor) -> Tensor:
        changed: Tensor = self.change(planes)
        return planes + changed


class LineReader(nn.Module):
    """CNN and BLSTM for CTC, with a frame for every four pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            _convolution(1, 24, size=5, stride=2),
            _convolution(24, 64, stride=2),
            _Residual(64),
            _convolution(64, 96, stride=(2, 1)),
            _Residual(96),
            nn.Conv2d(96, 192, (CELL_HEIGHT // 8, 1), bias=False),
            nn.BatchNorm2d(192),
            nn.ReLU(inplace=True),
        )
        self.context = nn.Sequential(
            nn.Conv2d(192, 192, (1, 3), padding=(0, 1), bias=False),
            nn.BatchNorm2d(192),
            nn.ReLU(inplace=True),
        )
        self.dropout = nn.Dropout(0.1)
        self.lstm = nn.LSTM(192, 128, batch_first=True, bidirectional=True)
        self.local_head = nn.Linear(192, len(SYMBOLS))
        self.head = nn.Linear(256, len(SYMBOLS))

    def both_outputs(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        """The reading, and one from the convolutions alone that speeds their training."""
        planes = self.convolutions(_as_planes(cells))
        frames = self.dropout((planes + self.context(planes))[:, :, 0].transpose(1, 2))
        local = self.local_head(frames)
        whole = self.head(self.dropout(self.lstm(frames)[0]))
        return whole.log_softmax(-1), local.log_softmax(-1)

    def forward(self, cells: Tensor) -> Tensor:
        return self.both_outputs(cells)[0]


class CellClassifier(nn.Module):
    """A LeNet-style ConvNet for cells of one width."""

    def __init__(self, width: int, traits: Tensor) -> None:
        """A class's score is the sum over its `traits`, given as [trait, class]."""
        super().__init__()
        self.traits = nn.Buffer(traits, persistent=False)
        self.convolutions = nn.Sequential(
            _convolution(1, 16, size=5, stride=2),
            _convolution(16, 32, stride=2),
            _convolution(32, 48),
            nn.MaxPool2d(2),
            _convolution(48, 64),
            nn.MaxPool2d(2, ceil_mode=True),
        )
        self.hidden = nn.Sequential(
            nn.Flatten(), nn.Linear(64 * 3 * -(-width // 16), 96), nn.ReLU(), nn.Dropout(0.15)
        )
        self.head = nn.Linear(96, len(traits))

    def forward(self, cells: Tensor) -> Tensor:
        scores: Tensor = self.head(self.hidden(self.convolutions(_as_planes(cells))))
        return (scores @ self.traits).log_softmax(-1)
