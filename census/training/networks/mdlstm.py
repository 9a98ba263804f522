"""Two-dimensional LSTM layers between convolutions (Graves and Schmidhuber, 2009)."""

import torch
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

_FLIPS: tuple[list[int], ...] = ([], [1], [2], [1, 2])  # one scan from each corner


def scan(inputs: Tensor, inside: Tensor, weights: Tensor) -> Tensor:
    """Step through [diagonal, direction, cell, row, gate] inputs, a whole diagonal at a time."""
    hidden = torch.zeros_like(inputs[0, :, :, :, : weights.shape[1] // 2])
    memory = torch.zeros_like(hidden)
    outputs = []
    for step in range(inputs.shape[0]):
        # On the diagonal before, the same row holds the left neighbour and the row above the upper.
        hidden_above = nn.functional.pad(hidden[:, :, :-1], [0, 0, 1, 0])
        memory_above = nn.functional.pad(memory[:, :, :-1], [0, 0, 1, 0])
        before = torch.cat([hidden, hidden_above], dim=3)
        gates = inputs[step] + (before.flatten(1, 2) @ weights).reshape_as(inputs[0])
        size = hidden.shape[3]
        take, keep, from_left, show = gates[:, :, :, size:].sigmoid().chunk(4, dim=3)
        # The neighbours' shares sum to one, or the memory grows with the number of paths.
        carried = from_left * memory + (1 - from_left) * memory_above
        memory = (keep * carried + take * gates[:, :, :, :size].tanh()) * inside[step]
        hidden = show * memory.tanh()
        outputs.append(hidden)
    return torch.stack(outputs)


def _skewed(planes: Tensor) -> Tensor:
    """Shift each row of [.., .., row, column, ..] right by its number: diagonals become columns."""
    rows = planes.shape[2]
    padded = nn.functional.pad(planes, [0, 0, 0, rows]).flatten(2, 3)[:, :, :-rows]
    return padded.reshape(*planes.shape[:3], -1, planes.shape[4])


def _unskewed(planes: Tensor) -> Tensor:
    rows = planes.shape[2]
    padded = nn.functional.pad(planes.flatten(2, 3), [0, 0, 0, rows])
    return padded.reshape(*planes.shape[:3], -1, planes.shape[4])[:, :, :, :-rows]


class Mdlstm(nn.Module):
    def __init__(self, channels: int, size: int) -> None:
        super().__init__()
        self.from_input = nn.Parameter(torch.randn(4, channels, 5 * size) * channels**-0.5)
        self.from_neighbours = nn.Parameter(torch.randn(4, 2 * size, 5 * size) * size**-0.5 / 3)
        self.bias = nn.Parameter(torch.zeros(4 * 5 * size))
        self.out = convolution(4 * size, channels, size=1)

    def forward(self, planes: Tensor) -> Tensor:
        pixels = planes.permute(0, 2, 3, 1)
        views = torch.stack([pixels.flip(flip) if flip else pixels for flip in _FLIPS])
        gates = views.flatten(1, 3) @ self.from_input + self.bias.reshape(4, 1, -1)
        gates = gates.reshape(*views.shape[:4], -1)
        inputs, inside = (
            _skewed(part).permute(3, 0, 1, 2, 4)
            for part in (gates, torch.ones_like(gates[:1, :1, :, :, :1]))
        )
        # Tracing alone would unroll the loop for one width.
        run = torch.jit.script(scan) if torch.onnx.is_in_onnx_export() else scan
        scanned = _unskewed(run(inputs, inside, self.from_neighbours).permute(1, 2, 3, 0, 4))
        joined = [scanned[n].flip(flip) if flip else scanned[n] for n, flip in enumerate(_FLIPS)]
        mixed: Tensor = self.out(torch.cat(joined, dim=3).permute(0, 3, 1, 2))
        return mixed


class MdlstmReader(LineReader):
    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            convolution(1, 24, size=5, stride=2),
            convolution(24, 64, stride=2),
            convolution(64, 64, stride=(2, 1)),
            Residual(Mdlstm(64, 16)),
            convolution(64, 96),
        )
        self.context = nn.Sequential(
            Residual(Mdlstm(96, 24)), collapse(96, 192), Residual(along_row(192))
        )
        self.dropout = nn.Dropout(0.1)
        self.local_head = nn.Linear(96, len(SYMBOLS))
        self.head = nn.Linear(192, len(SYMBOLS))

    def outputs(self, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        planes = self.convolutions(as_planes(cells))
        features = as_frames(self.context(planes))
        local = self.local_head(as_frames(planes.mean(dim=2, keepdim=True)))
        return log_chances(self.head(self.dropout(features))), features, log_chances(local)
