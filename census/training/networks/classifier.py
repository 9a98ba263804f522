"""ConvNets for cells of one width: LeNet-style for a few classes, and deeper for many."""

import torch
from torch import Tensor, nn

from census.training.networks.layers import (
    Labels,
    Network,
    Residual,
    as_planes,
    convolution,
    log_chances,
)

MANY_CLASSES = 100


def _shallow(width: int) -> tuple[nn.Sequential, nn.Sequential, int]:
    convolutions = nn.Sequential(
        convolution(1, 16, size=5, stride=2),
        convolution(16, 32, stride=2),
        convolution(32, 48),
        nn.MaxPool2d(2),
        convolution(48, 64),
        nn.MaxPool2d(2, ceil_mode=True),
    )
    hidden = nn.Sequential(
        nn.Flatten(), nn.Linear(64 * 3 * -(-width // 16), 96), nn.ReLU(), nn.Dropout(0.15)
    )
    return convolutions, hidden, 96


def _deep() -> tuple[nn.Sequential, nn.Sequential, int]:
    """Pooled over the whole cell, so that a digit learnt in one place is known in all."""
    convolutions = nn.Sequential(
        convolution(1, 32, size=5, stride=2),
        convolution(32, 64, stride=2),
        Residual(convolution(64, 64), convolution(64, 64)),
        convolution(64, 96, stride=2),
        Residual(convolution(96, 96), convolution(96, 96)),
        convolution(96, 256, size=1),
    )
    return convolutions, nn.Sequential(nn.AdaptiveMaxPool2d(1), nn.Flatten()), 256


class CellClassifier(Network):
    def __init__(self, width: int, traits: Tensor) -> None:
        """A class's score is the sum over its `traits`, given as [trait, class]."""
        super().__init__()
        self.traits = nn.Buffer(traits, persistent=False)
        layers = _deep() if traits.shape[1] > MANY_CLASSES else _shallow(width)
        self.convolutions, self.hidden, features = layers
        self.head = nn.Linear(features, len(traits))

    def forward(self, cells: Tensor) -> Tensor:
        scores = self.head(self.hidden(self.convolutions(as_planes(cells))))
        return log_chances(scores @ self.traits)

    def loss(self, cells: Tensor, labels: Labels) -> Tensor:
        classes = torch.tensor(labels, device=cells.device)[:, 0]
        return nn.functional.cross_entropy(self(cells), classes, label_smoothing=0.01)
