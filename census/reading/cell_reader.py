"""Cut cells to ranked readings: the networks, the grammar search and their combination."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from census.layout.cells import InkMap, aspect, cut_width, quad_of
from census.layout.form import Field, Form
from census.reading import context
from census.reading.decoder import Beam, Candidate, Decoder, probabilities
from census.reading.grammars import load_grammar
from census.reading.model import LINE_READER, OTHER, Model

# Below 1 because the line reader has learnt something of the language itself.
NAME_PRIOR_POWER = 0.8
CONVNET_POWER = 0.6
SECOND_OPINION_POWER = 0.8
NAME_BEAM = Beam(width=200, floor=1e-6, paths=24)
TERM_BEAM = Beam(width=60, floor=1e-9, paths=14)
_UNSEEN_BY_CONVNET = -9.0


@dataclass
class Evidence:
    """All that the readers made of one cell."""

    candidates: list[Candidate]  # best first
    sharpness: float  # mean log probability of the line reader's own symbols
    by_ink: dict[str, float]  # each value's probability before the context was weighed
    by_convnet: dict[str, float]  # log probabilities; empty where no ConvNet reads the field

    @property
    def best(self) -> Candidate | None:
        return self.candidates[0] if self.candidates else None


class CellReader:
    def __init__(self, form: Form, model: Model, state: str, lexicon: Path | None = None) -> None:
        self._form, self._model = form, model
        self._decoders = {
            grammar: Decoder(
                *load_grammar(grammar, state, lexicon),
                *((NAME_PRIOR_POWER, NAME_BEAM) if grammar == "name" else (1.0, TERM_BEAM)),
            )
            for grammar in {field.grammar for field in form.fields.values()}
        }

    def read(
        self, page: InkMap, corners: np.ndarray, columns: Mapping[str, int]
    ) -> list[dict[str, Evidence]]:
        """Each row's evidence by field, for the fields whose `columns` are given."""
        by_field = {
            name: self._read_column(self._form.fields[name], page, corners, column)
            for name, column in columns.items()
        }
        rows = [
            dict(zip(by_field, row, strict=True)) for row in zip(*by_field.values(), strict=True)
        ]
        context.weigh([{name: cell.candidates for name, cell in row.items()} for row in rows])
        return rows

    def _read_column(
        self, field: Field, page: InkMap, corners: np.ndarray, column: int
    ) -> list[Evidence]:
        quads = [quad_of(corners, row, column) for row in range(len(corners) - 1)]
        width = field.width if field.classifier else cut_width(aspect(quads[len(quads) // 2]))
        cells = np.stack([page.cut(quad, width) for quad in quads])
        opinions: Sequence[dict[str, float]] = [{}] * len(cells)
        if field.classifier:
            classes, chances = self._model.classes[field.name], self._model.run(field.name, cells)
            opinions = [dict(zip(classes, row, strict=True)) for row in chances.tolist()]
        return [
            _combine(self._decoders[field.grammar].decode(frames), frames, opinion)
            for frames, opinion in zip(self._model.run(LINE_READER, cells), opinions, strict=True)
        ]


def _combine(
    candidates: list[Candidate], frames: np.ndarray, convnet: dict[str, float]
) -> Evidence:
    by_convnet = {}
    if convnet:
        for candidate in candidates:
            opinion = convnet.get(candidate.value, convnet[OTHER])
            by_convnet[candidate.value] = opinion = max(opinion, _UNSEEN_BY_CONVNET)
            candidate.score += CONVNET_POWER * opinion - (1 - SECOND_OPINION_POWER) * candidate.fit
    by_ink = dict(zip((c.value for c in candidates), probabilities(candidates), strict=True))
    symbols = np.count_nonzero(frames.argmax(axis=1))
    return Evidence(candidates, float(frames.max(axis=1).sum()) / (symbols + 1), by_ink, by_convnet)
