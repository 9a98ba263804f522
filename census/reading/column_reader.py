"""A column's cells to ranked readings. The first reader settles the easy ones alone."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from census.alphabet import encode
from census.kinds import Kind
from census.layout.cells import InkMap, aspect, cut_width
from census.reading import rover
from census.reading.adaptation import adapted
from census.reading.decoder import Candidate, Decoder, probabilities
from census.reading.evidence import Evidence, Opinion
from census.reading.grammars import load_grammar, tagged_words
from census.reading.model import ATTENTION, OTHER, Model
from census.reading.searches import Search, search_for

CLOSE_CALL = 0.9
BLANK_MISFIT_POWER = 2.0
SETTLED_FIT = -4.5
SURE = 0.98
SPELLINGS_SCORED = 8
SPELLING_POWER = 0.4
FAMILIARITY_POWER = 0.45
_UNSEEN_BY_CONVNET = -9.0
_OFFERED_BY_CONVNET = -3.0


@cache
def _decoder(kind: Kind, state: str, lexicon: Path | None, fingerprint: str) -> Decoder:
    search = search_for(kind)
    return Decoder(*load_grammar(kind, state, lexicon), search.prior_power, search.beam)


@dataclass(frozen=True)
class ColumnReader:
    model: Model
    state: str
    lexicon: Path | None = None
    fingerprint: str = ""  # changes with the lexicon's content

    def read(self, kind: Kind, page: InkMap, quads: np.ndarray) -> list[Evidence]:
        """`quads` holds each cell's corners."""
        search, votes = search_for(kind), self.model.record["votes"].get(kind.pool, {})
        width = kind.convnet or cut_width(aspect(quads[len(quads) // 2]), search.stretch)
        cells = np.stack([page.cut(quad, width) for quad in quads])
        by_convnet = self._classify(kind, cells)
        column = [
            Evidence(rover.combine(own, votes, search.unheard), own)
            for own in self._in_turn(kind, cells, by_convnet)
        ]
        for cell, chances in zip(column, by_convnet, strict=True):
            _add_convnet(cell, chances, search.convnet_power)
            cell.note_ink()
        return column

    def _in_turn(
        self, kind: Kind, cells: np.ndarray, by_convnet: list[dict[str, float]]
    ) -> list[list[Opinion]]:
        """Each reader, then each further view, gets the cells that are still in doubt."""
        opinions: list[list[Opinion]] = [[] for _ in cells]

        def ask(reader: str, rows: list[int], pictures: np.ndarray) -> None:
            for row, opinion in zip(rows, self._opinions(reader, kind, pictures), strict=True):
                opinions[row].append(opinion)

        rows, search = list(range(len(cells))), search_for(kind)
        for reader in self.model.readers[0 if search.easy else -1 :]:
            if rows:
                ask(reader, rows, cells[rows])
            rows = [row for row in rows if not _settled(search, opinions[row], by_convnet[row])]
        for view in search.views:
            if rows := [row for row in rows if _close(opinions[row])]:
                ask(self.model.readers[-1], rows, view.of(cells[rows]))
        return opinions

    def read_entry(self, kind: Kind, page: InkMap, views: np.ndarray) -> Evidence:
        """A single entry, by the last reader alone, with a vote among several cuts of it."""
        cuts = (page.cut(quad, cut_width(aspect(quad)))[None] for quad in views)
        opinions = [self._opinions(self.model.readers[-1], kind, cut)[0] for cut in cuts]
        unheard = search_for(kind).unheard
        (cell := Evidence(rover.combine(opinions, {}, unheard), opinions)).note_ink()
        return cell

    def _classify(self, kind: Kind, cells: np.ndarray) -> list[dict[str, float]]:
        if not kind.convnet:
            return [{} for _ in cells]
        classes, (chances,) = self.model.classes[kind.name], self.model.run(kind.name, cells)
        return [dict(zip(classes, row, strict=True)) for row in chances.tolist()]

    def _opinions(self, reader: str, kind: Kind, cells: np.ndarray) -> list[Opinion]:
        search = search_for(kind)
        decoder = _decoder(kind, self.state, self.lexicon, self.fingerprint)
        familiar = self.model.record["places_seen"] if kind.words == "birthplace" else {}
        chances, features = self.model.run(reader, cells)
        symbols = np.count_nonzero(chances.argmax(axis=2), axis=1)
        sharpness = (chances.max(axis=2).sum(axis=1) / (symbols + 1)).tolist()
        penalty = search.blank_penalty * np.eye(chances.shape[2], dtype="f4")[0]
        last = reader == self.model.readers[-1]
        readings = (decoder.decode_all if last else decoder.decode_easy)(chances - penalty)
        if last and search.adapts and len(cells) > 1 and (again := _unsure(readings)):
            nudged = adapted(chances, features, readings, again)[again] - penalty
            for at, candidates in zip(again, decoder.decode_all(nudged), strict=True):
                readings[at] = candidates
        opinions = []
        for index, candidates in enumerate(readings):
            _temper(candidates, search.half_trust_misfit)
            # A reader leans toward the places that it was trained on most.
            for candidate in candidates if familiar else ():
                candidate.score -= FAMILIARITY_POWER * math.log1p(
                    familiar.get(candidate.value, 0) / 10
                )
            if reader == ATTENTION and kind.pool == "name" and len(candidates) > 1:
                del candidates[SPELLINGS_SCORED:]
                if probabilities(candidates)[0] < SURE:
                    self._add_spelling(candidates, features[index])
            candidates.sort(key=lambda candidate: -candidate.score)
            opinions.append(Opinion(reader, candidates, sharpness[index]))
        return opinions

    def _add_spelling(self, candidates: list[Candidate], features: np.ndarray) -> None:
        texts = [encode(tagged_words(candidate.words)) for candidate in candidates]
        scores = self.model.spelling_scores(features, texts).tolist()
        for candidate, score in zip(candidates, scores, strict=True):
            candidate.score += SPELLING_POWER * (score - candidate.fit)


def _settled(search: Search, opinions: list[Opinion], by_convnet: dict[str, float]) -> bool:
    opinion = opinions[-1]
    if max(opinion.chances, default=0) < search.settled:
        return False
    best = opinion.candidates[0]
    agreed = not by_convnet or by_convnet.get(best.value, -1) > -0.3
    return agreed and best.listed and best.fit > SETTLED_FIT


def _unsure(readings: list[list[Candidate]]) -> list[int]:
    return [at for at, own in enumerate(readings) if own and probabilities(own)[0] < SURE]


def _close(opinions: list[Opinion]) -> bool:
    return max(opinions[-1].chances, default=1) < CLOSE_CALL


def _temper(candidates: list[Candidate], half_trust_misfit: float) -> None:
    """Where no listed value fits well, which of them fits least badly says little."""
    for candidate in candidates:
        if not candidate.words:  # ink that is hard to read is still ink
            candidate.score += (BLANK_MISFIT_POWER - 1) * min(candidate.fit, 0)
    listed = [candidate for candidate in candidates if candidate.listed and candidate.words]
    best = min(max((candidate.fit for candidate in listed), default=0), 0)
    distrust = -best / (half_trust_misfit - best)
    for candidate in listed:
        candidate.score += distrust * (best - candidate.fit)


def _add_convnet(cell: Evidence, chances: dict[str, float], power: float) -> None:
    if len(cell.opinions) > 1 and cell.candidates:
        # A line reader can miss stacked twelfths altogether. In a vote, no support scores 0.
        heard = {OTHER, *(candidate.value for candidate in cell.candidates)}
        fit = min(candidate.fit for candidate in cell.candidates)
        cell.candidates += [
            Candidate(value, {}, True, fit, 1 / len(chances), 0)
            for value, chance in chances.items()
            if chance > _OFFERED_BY_CONVNET and value not in heard
        ]
    for candidate in cell.candidates if chances else ():
        chance = max(chances.get(candidate.value, chances[OTHER]), _UNSEEN_BY_CONVNET)
        cell.by_convnet[candidate.value] = chance
        candidate.score += power * chance
