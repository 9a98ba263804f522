"""A LeNet-style ConvNet for cells of one width."""

import torch
from torch import Tensor, nn

from census.training.networks.layers import Labels, Network, as_planes, convolution, log_chances


class CellClassifier(Network):
    def __init__(self, width: int, traits: Tensor) -> None:
        """A class's score is the sum over its `traits`, given as [trait, class]."""
        super().__init__()
        self.traits = nn.Buffer(traits, persistent=False)
        self.convolutions = nn.Sequential(
            convolution(1, 16, size=5, stride=2),
            convolution(16, 32, stride=2),
            convolution(32, 48),
            nn.MaxPool2d(2),
            convolution(48, 64),
            nn.MaxPool2d(2, ceil_mode=True),
        )
        self.hidden = nn.Sequential(
            nn.Flatten(), nn.Linear(64 * 3 * -(-width // 16), 96), nn.ReLU(), nn.Dropout(0.15)
        )
        self.head = nn.Linear(96, len(traits))

    def forward(self, cells: Tensor) -> Tensor:
        scores = self.head(self.hidden(self.convolutions(as_planes(cells))))
        return log_chances(scores @ self.traits)

    def loss(self, cells: Tensor, labels: Labels) -> Tensor:
        classes = torch.tensor(labels, device=cells.device)[:, 0]
        return nn.functional.cross_entropy(self(cells), classes, label_smoothing=0.01)
