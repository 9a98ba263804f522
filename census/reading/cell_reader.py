"""Cut cells to ranked readings: the networks, the grammar search and their combination."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from census.layout.cells import InkMap, aspect, cut_width, quad_of
from census.layout.form import Field, Form
from census.reading import context, home_maker
from census.reading.decoder import Beam, Candidate, Decoder, probabilities
from census.reading.grammars import load_grammar
from census.reading.model import LINE_READER, OTHER, Model


@dataclass(frozen=True)
class Search:
    """How a grammar is searched. The values were chosen on out-of-fold readings."""

    beam: Beam
    prior_power: float = 1.0
    blank_penalty: float = 0.0  # the line reader drops letters more often than it adds them
    # A misfit of this size halves the trust in the line reader's choice among listed values.
    half_trust_misfit: float = np.inf


SEARCHES = {
    "name": Search(Beam(200, 1e-6, 24), prior_power=0.8, blank_penalty=0.5),
    "birthplace": Search(Beam(120, 1e-13, 30), prior_power=1.2, half_trust_misfit=7),
}
SMALL_SEARCH = Search(Beam(60, 1e-9, 14), half_trust_misfit=12)
CONVNET_POWER = 0.6
FAMILIARITY_POWER = 0.45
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
        self._decoders: dict[str, tuple[Decoder, Search]] = {}
        for grammar in {field.grammar for field in form.fields.values()}:
            search = SEARCHES.get(grammar, SMALL_SEARCH)
            decoder = Decoder(
                *load_grammar(grammar, state, lexicon), search.prior_power, search.beam
            )
            self._decoders[grammar] = decoder, search

    def read(
        self, page: InkMap, corners: np.ndarray, columns: Mapping[str, int]
    ) -> list[dict[str, Evidence]]:
        """Each row's evidence by field, for the fields whose `columns` are given."""
        by_field = {}
        for name, column in columns.items():
            field = self._form.fields[name]
            by_field[name] = self._read_column(field, _cut_column(field, page, corners, column))
        if "name" in by_field and "relation" in by_field:
            names, relations = ([c.candidates for c in by_field[f]] for f in ("name", "relation"))
            for row in home_maker.marked_rows(names, relations):
                by_field["name"][row].candidates = home_maker.without_mark(names[row])
        rows = [
            dict(zip(by_field, row, strict=True)) for row in zip(*by_field.values(), strict=True)
        ]
        for cell in (cell for row in rows for cell in row.values()):
            values = (candidate.value for candidate in cell.candidates)
            cell.by_ink = dict(zip(values, probabilities(cell.candidates), strict=True))
        context.weigh([{name: cell.candidates for name, cell in row.items()} for row in rows])
        return rows

    def _read_column(self, field: Field, cells: np.ndarray) -> list[Evidence]:
        decoder, search = self._decoders[field.grammar]
        familiar = self._model.record["places_seen"] if field.grammar == "birthplace" else {}
        column = []
        for frames in self._model.run(LINE_READER, cells):
            sharpness = frames.max(axis=1).sum() / (np.count_nonzero(frames.argmax(axis=1)) + 1)
            frames[:, 0] -= search.blank_penalty
            candidates = decoder.decode(frames)
            _temper(candidates, search.half_trust_misfit)
            # The line reader leans toward the places that it was trained on most.
            for candidate in candidates if familiar else ():
                candidate.score -= FAMILIARITY_POWER * math.log1p(
                    familiar.get(candidate.value, 0) / 10
                )
            column.append(Evidence(candidates, float(sharpness), {}, {}))
        if field.classifier:
            classes = self._model.classes[field.name]
            for cell, chances in zip(
                column, self._model.run(field.name, cells).tolist(), strict=True
            ):
                _add_convnet(cell, dict(zip(classes, chances, strict=True)))
        return column


def _cut_column(field: Field, page: InkMap, corners: np.ndarray, column: int) -> np.ndarray:
    quads = [quad_of(corners, row, column) for row in range(len(corners) - 1)]
    width = field.width if field.classifier else cut_width(aspect(quads[len(quads) // 2]))
    return np.stack([page.cut(quad, width) for quad in quads])


def _temper(candidates: list[Candidate], half_trust_misfit: float) -> None:
    """Where no listed value fits well, which of them fits least badly says little."""
    listed = [candidate for candidate in candidates if candidate.listed]
    best = min(max((candidate.fit for candidate in listed), default=0), 0)
    distrust = -best / (half_trust_misfit - best)
    for candidate in listed:
        candidate.score += distrust * (best - candidate.fit)


def _add_convnet(cell: Evidence, opinions: dict[str, float]) -> None:
    for candidate in cell.candidates:
        opinion = max(opinions.get(candidate.value, opinions[OTHER]), _UNSEEN_BY_CONVNET)
        cell.by_convnet[candidate.value] = opinion
        candidate.score += CONVNET_POWER * opinion
