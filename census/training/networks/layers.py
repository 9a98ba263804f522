"""What the networks share."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from census.alphabet import untagged
from census.layout.cells import CELL_HEIGHT

Labels = list[list[int]]
LOCAL_LOSS_SHARE = 0.3


class Network(nn.Module, ABC):
    @abstractmethod
    def loss(self, cells: Tensor, labels: Labels) -> Tensor: ...


class LineReader(Network):
    """Reads a cell of any width with CTC, in a frame for every four pixels."""

    @abstractmethod
    def outputs(self, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The reading, the features it came from, and a reading from early layers alone.

        The last speeds training, and places each letter closest to its ink.
        """

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        return self.outputs(cells)[:2]

    def loss(self, cells: Tensor, labels: Labels) -> Tensor:
        whole, _, local = self.outputs(cells)
        return ctc_loss(whole, labels) + LOCAL_LOSS_SHARE * ctc_loss(local, labels)


def ctc_loss(frames: Tensor, labels: Labels) -> Tensor:
    plain = [untagged(label) for label in labels]
    targets = torch.tensor([symbol for label in plain for symbol in label], dtype=torch.long)
    total = nn.functional.ctc_loss(
        frames.transpose(0, 1),
        targets.to(frames.device),
        torch.full((len(plain),), frames.shape[1]),
        torch.tensor([len(label) for label in plain]),
        reduction="sum",
        zero_infinity=True,
    )
    return total / (len(targets) + len(plain))


def log_chances(scores: Tensor) -> Tensor:
    return scores.float().log_softmax(-1)


def as_planes(cells: Tensor) -> Tensor:
    return (cells[:, None].float() / 128).contiguous(memory_format=torch.channels_last)


def as_frames(planes: Tensor) -> Tensor:
    return planes[:, :, 0].transpose(1, 2)


def normalised(layer: nn.Conv2d) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.ReLU(inplace=True))


def convolution(
    inputs: int, outputs: int, size: int = 3, stride: int | tuple[int, int] = 1
) -> nn.Sequential:
    return normalised(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False))


def collapse(inputs: int, outputs: int) -> nn.Sequential:
    """Planes an eighth of a cell high to a single row."""
    return normalised(nn.Conv2d(inputs, outputs, (CELL_HEIGHT // 8, 1), bias=False))


def along_row(channels: int) -> nn.Sequential:
    return normalised(nn.Conv2d(channels, channels, (1, 3), padding=(0, 1), bias=False))


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.change = layers[0] if len(layers) == 1 else nn.Sequential(*layers)

    def forward(self, planes: Tensor) -> Tensor:
        changed: Tensor = self.change(planes)
        return planes + changed
