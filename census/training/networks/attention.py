"""A deep CNN and BLSTM, trained with CTC and with an attention decoder that tags a name's parts.

The decoder does not search. It scores the readings that CTC found in the lexicon.
"""

import torch
from torch import Tensor, nn

from census.alphabet import SYMBOLS, TAGS
from census.training.networks.layers import (
    LOCAL_LOSS_SHARE,
    Labels,
    LineReader,
    Residual,
    along_row,
    as_frames,
    as_planes,
    collapse,
    convolution,
    ctc_loss,
    log_chances,
)

FEATURES = 256
DECODER_SIZE = 128
HEADS = 4
DECODER_LOSS_SHARE = 0.5
_IGNORED = -1


def _positions(sequence: Tensor) -> Tensor:
    steps = torch.arange(sequence.shape[1], device=sequence.device)[:, None]
    rates = 300 ** -torch.linspace(0, 1, DECODER_SIZE // 2, device=sequence.device)
    return torch.cat([(steps * rates).sin(), (steps * rates).cos()], dim=1)


class _Attention(nn.Module):
    """Written out because torch's own module exports to ONNX for one length only."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (
            nn.Linear(DECODER_SIZE, DECODER_SIZE) for _ in range(4)
        )

    def forward(self, asking: Tensor, asked: Tensor, mask: Tensor | float = 0.0) -> Tensor:
        query, key, value = (
            layer(source).reshape(source.shape[0], -1, HEADS, DECODER_SIZE // HEADS).transpose(1, 2)
            for layer, source in ((self.query, asking), (self.key, asked), (self.value, asked))
        )
        scores = query @ key.transpose(2, 3) / (DECODER_SIZE / HEADS) ** 0.5
        mixed: Tensor = self.out(((scores + mask).softmax(-1) @ value).transpose(1, 2).flatten(2))
        return mixed


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(DECODER_SIZE) for _ in range(3))
        self.to_text, self.to_ink = _Attention(), _Attention()
        self.think = nn.Sequential(
            nn.Linear(DECODER_SIZE, 2 * DECODER_SIZE),
            nn.ReLU(),
            nn.Linear(2 * DECODER_SIZE, DECODER_SIZE),
        )

    def forward(self, text: Tensor, ink: Tensor, mask: Tensor) -> Tensor:
        text = text + self.to_text(normed := self.norms[0](text), normed, mask)
        text = text + self.to_ink(self.norms[1](text), ink)
        thought: Tensor = self.think(self.norms[2](text))
        return text + thought


class AttentionDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.from_features = nn.Linear(FEATURES, DECODER_SIZE)
        self.embedding = nn.Embedding(len(SYMBOLS + TAGS), DECODER_SIZE)
        self.blocks = nn.ModuleList(_Block() for _ in range(2))
        self.norm = nn.LayerNorm(DECODER_SIZE)
        self.head = nn.Linear(DECODER_SIZE, len(SYMBOLS + TAGS))

    def forward(self, features: Tensor, texts: Tensor) -> Tensor:
        """The chances of what follows each symbol. Symbol 0 begins and ends a text."""
        ink = self.from_features(features) + _positions(features)
        text = self.embedding(texts) + _positions(texts)
        steps = torch.arange(texts.shape[1], device=texts.device)
        mask = -1e4 * (steps[None] > steps[:, None]).float()
        for block in self.blocks:
            text = block(text, ink, mask)
        return log_chances(self.head(self.norm(text)))


class AttentionReader(LineReader):
    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            convolution(1, 32, size=5, stride=2),
            convolution(32, 64, stride=2),
            Residual(convolution(64, 64), convolution(64, 64)),
            Residual(convolution(64, 64)),
            convolution(64, 128, stride=(2, 1)),
            Residual(convolution(128, 128), convolution(128, 128)),
            Residual(convolution(128, 128), convolution(128, 128)),
            collapse(128, FEATURES),
            Residual(along_row(FEATURES)),
        )
        self.dropout = nn.Dropout(0.1)
        self.lstms = nn.ModuleList(
            nn.LSTM(FEATURES, FEATURES // 2, batch_first=True, bidirectional=True) for _ in range(2)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(FEATURES) for _ in range(3))
        self.local_head = nn.Linear(FEATURES, len(SYMBOLS))
        self.head = nn.Linear(FEATURES, len(SYMBOLS))
        self.decoder = AttentionDecoder()

    def outputs(self, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        frames = self.dropout(as_frames(self.convolutions(as_planes(cells))))
        features = self.norms[0](frames)
        for index, lstm in enumerate(self.lstms):
            features = self.norms[index + 1](features + 2 * self.dropout(lstm(features)[0]))
        return log_chances(self.head(features)), features, log_chances(self.local_head(frames))

    def loss(self, cells: Tensor, labels: Labels) -> Tensor:
        whole, features, local = self.outputs(cells)
        # Few lengths, because the CPU backend compiles and keeps a kernel for each shape.
        length = (max(map(len, labels)) // 8 + 1) * 8
        wanted = torch.tensor(
            [[*label, 0] + [_IGNORED] * (length - len(label) - 1) for label in labels],
            device=cells.device,
        )
        given = nn.functional.pad(wanted[:, :-1].clamp(min=0), (1, 0))
        spelling = nn.functional.cross_entropy(
            self.decoder(features, given).flatten(0, 1),
            wanted.flatten(),
            ignore_index=_IGNORED,
            label_smoothing=0.02,
        )
        by_ctc = ctc_loss(whole, labels) + LOCAL_LOSS_SHARE * ctc_loss(local, labels)
        return by_ctc + DECODER_LOSS_SHARE * spelling
