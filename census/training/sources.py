"""The sources of labelled cells that a recipe's shares name."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from census.alphabet import encode, fold
from census.errors import UsageError
from census.layout.form import Field
from census.lexicon.tables import PLACE_FIELDS, word_list
from census.reading.model import OTHER
from census.training.batches import Replay, Sample, Source
from census.training.classes import class_of, classes_of
from census.training.corpora import handwritten_lines, mnist_digits
from census.training.real_cells import Drawer, RealCell
from census.training.splicing import Splicer
from census.training.synthetic.cells import NARROW_ROWS, CellPainter
from census.training.synthetic.glyphs import load_fonts
from census.training.synthetic.texts import Urn

SYNTHETIC_KINDS = ("name", "word", "birthplace", "relation", *NARROW_ROWS)
_REAL_GROUPS = {
    "name": "real_names",
    "age": "real_ages",
    "immigration_year": "real_years",
    **dict.fromkeys(("sex", "race", "marital"), "real_codes"),
    **dict.fromkeys(("relation", *PLACE_FIELDS), "real_terms"),
}


class Sources:
    def __init__(self, data: Path, fonts: Path) -> None:
        self._handwriting, self._fonts = data / "handwriting", fonts
        if not (self._handwriting / "fonts.tsv").exists():
            raise UsageError(f"{self._handwriting}: no fonts.tsv. data/README.md gives the layout.")

    @cached_property
    def painter(self) -> CellPainter:
        return CellPainter(load_fonts(self._handwriting, self._fonts), mnist_digits())

    @cached_property
    def _lines(self) -> list[tuple[np.ndarray, str]]:
        return handwritten_lines(self._handwriting)

    def for_line_reader(self, real: Sequence[RealCell], splicer: Splicer) -> dict[str, Source]:
        sources: dict[str, Source] = {
            kind: partial(_synthetic_line, self.painter, kind) for kind in SYNTHETIC_KINDS
        }
        if self._lines:
            sources["lines"] = partial(_other_line, self.painter, self._lines)
        if splicer.has_pieces:
            sources["spliced"] = splicer.sample
            # The sheets name few places, and a reader that sees only those turns others into them.
            sources["spliced_places"] = partial(
                _spliced_place, splicer, Urn(word_list("birthplace"), 0.4)
            )
        groups: dict[str, list[RealCell]] = {}
        for cell in real:
            if group := _group_of(cell):
                groups.setdefault(group, []).append(cell)
        for group, cells in groups.items():
            sources[group] = partial(_real_line, Drawer(cells, balance=0.5))
        return sources

    def for_classifier(self, field: Field, real: Sequence[RealCell]) -> dict[str, Source]:
        classes = classes_of(field.name)
        sources: dict[str, Source] = {
            "synthetic": Replay(partial(_synthetic_class, self.painter, field, classes)),
            "other": partial(_something_else, self.painter, field, classes),
        }
        own = [cell for cell in real if cell.field == field.name]
        if field.name == "age":  # other short numbers look just like ages
            own += [
                c for c in real if c.field in ("age_married", "family") and c.text in classes[2:]
            ]
        if own:
            sources["real"] = partial(_real_class, Drawer(own, balance=0.1), field, classes)
        return sources


def _group_of(cell: RealCell) -> str | None:
    if cell.field in _REAL_GROUPS:
        return _REAL_GROUPS[cell.field]
    if cell.text.isdigit():
        return "real_numbers"
    return "real_words" if cell.symbols else None


def _synthetic_line(painter: CellPainter, kind: str, rng: np.random.Generator) -> Sample:
    cell, entry = painter.cell(rng, kind)
    return cell, encode(entry.label)


def _other_line(
    painter: CellPainter, lines: list[tuple[np.ndarray, str]], rng: np.random.Generator
) -> Sample:
    ink, text = lines[rng.integers(len(lines))]
    return painter.line(rng, ink), encode(text)


def _spliced_place(splicer: Splicer, places: Urn, rng: np.random.Generator) -> Sample:
    return splicer.spell(rng, fold(places.draw(rng))) or splicer.sample(rng)


def _real_line(drawer: Drawer, rng: np.random.Generator) -> Sample:
    cell = drawer.draw(rng)
    return cell.distorted(rng), encode(cell.symbols)


def _synthetic_class(
    painter: CellPainter, field: Field, classes: list[str], rng: np.random.Generator
) -> Sample:
    cell, entry = painter.cell(rng, field.name, field.width)
    return cell, [class_of(field.name, classes, entry.value)]


def _something_else(
    painter: CellPainter, field: Field, classes: list[str], rng: np.random.Generator
) -> Sample:
    """A word where it does not belong, as in a note written across the columns."""
    cell, entry = painter.cell(rng, "word", field.width if field.name == "relation" else 160)
    start = rng.integers(0, max(min(cell.shape[1] - field.width, 24), 1))
    return cell[:, start : start + field.width], [classes.index(OTHER if entry.written else "")]


def _real_class(
    drawer: Drawer, field: Field, classes: list[str], rng: np.random.Generator
) -> Sample:
    cell = drawer.draw(rng)
    return cell.distorted(rng, field.width), [class_of(field.name, classes, cell.text)]
