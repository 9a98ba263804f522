"""The sources of labelled cells that a recipe's shares name."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from census.alphabet import SYMBOLS, encode
from census.errors import UsageError
from census.kinds import HEADING_FIELDS, PLACE_FIELDS, Kind
from census.reading.model import OTHER
from census.training.batches import Replay, Sample, Source
from census.training.classes import class_of, classes_of
from census.training.corpora import handwritten_lines, mnist_digits
from census.training.networks.layers import LineReader
from census.training.real_cells import Drawer, RealCell
from census.training.splicing import Splicer
from census.training.synthetic.cells import NARROW_ROWS, Backgrounds, CellPainter
from census.training.synthetic.glyphs import load_fonts
from census.training.synthetic.marks import under_descenders
from census.training.synthetic.texts import Texts

SYNTHETIC_KINDS = ("name", "word", "trade", "birthplace", "relation", *NARROW_ROWS)
OVERHUNG_SHARE = 0.25
_OVERHUNG = {"name", "word", "birthplace", "real_names", "real_terms", "spliced", "spliced_name"}
_LIKE_AGES = ("age_married", "family", "dwelling", "code_a", "code_b")
_REAL_GROUPS = {
    "name": "real_names",
    "age": "real_ages",
    "immigration_year": "real_years",
    **dict.fromkeys(HEADING_FIELDS, "real_headings"),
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
        sources = line_sources(self.painter, real, splicer)
        if self._lines:
            sources["lines"] = partial(_other_line, self.painter, self._lines)
        return sources

    def for_classifier(
        self, kind: Kind, real: Sequence[RealCell], aligner: Callable[[], LineReader]
    ) -> dict[str, Source]:
        classes = classes_of(kind.name)
        sources: dict[str, Source] = {
            "synthetic": Replay(partial(_synthetic_class, self.painter, kind, classes)),
            "other": partial(_something_else, self.painter, kind, classes),
        }
        own = [cell for cell in real if cell.field == kind.name]
        if kind.name == "age":  # other short numbers look just like ages
            own += [c for c in real if c.field in _LIKE_AGES and c.text in classes[2:]]
            numbers = [cell for cell in own if cell.text.isdigit()]
            if numbers and (splicer := Splicer(aligner(), numbers)).has_numbers:
                sources["spliced"] = partial(_spliced_class, splicer, kind, classes)
        if own:
            sources["real"] = partial(_real_class, Drawer(own, balance=0.1), kind, classes)
        return sources


def line_sources(
    painter: CellPainter, real: Sequence[RealCell], splicer: Splicer
) -> dict[str, Source]:
    empty = [cell for cell in real if not cell.label]
    backgrounds = partial(_background, empty) if empty else None
    sources: dict[str, Source] = {
        kind: partial(_synthetic_line, painter, kind, backgrounds) for kind in SYNTHETIC_KINDS
    }
    if splicer.has_numbers:
        sources["spliced_number"] = splicer.number
    if splicer.has_words:
        sources["spliced"] = splicer.sample
        # The sheets hold few words, and a reader that sees only those turns others into them.
        texts = Texts()
        for kind in ("name", "birthplace", "trade"):
            sources[f"spliced_{kind}"] = partial(_spliced, splicer, texts, kind)
    groups: dict[str, list[RealCell]] = {}
    for cell in real:
        groups.setdefault(_group_of(cell), []).append(cell)
    for group, cells in groups.items():
        sources[group] = partial(_real_line, Drawer(cells, balance=0.5))
    for name in sources.keys() & _OVERHUNG:
        sources[name] = partial(_overhung, sources[name])
    return sources


def _overhung(source: Source, rng: np.random.Generator) -> Sample:
    cell, label = source(rng)
    return (under_descenders(rng, cell) if rng.random() < OVERHUNG_SHARE else cell), label


def _group_of(cell: RealCell) -> str:
    if cell.field in _REAL_GROUPS:
        return _REAL_GROUPS[cell.field]
    if cell.text.isdigit():
        return "real_numbers"
    return "real_words" if len(cell.symbols) > 3 else "real_marks"


def _background(empty: Sequence[RealCell], rng: np.random.Generator, width: int) -> np.ndarray:
    some = (empty[index] for index in rng.integers(len(empty), size=6))
    return min(some, key=lambda cell: abs(cell.width - width)).cut(width)


def _synthetic_line(
    painter: CellPainter, kind: str, backgrounds: Backgrounds | None, rng: np.random.Generator
) -> Sample:
    cell, entry = painter.cell(rng, kind, backgrounds=backgrounds)
    return cell, encode(entry.label)


def _other_line(
    painter: CellPainter, lines: list[tuple[np.ndarray, str]], rng: np.random.Generator
) -> Sample:
    ink, text = lines[rng.integers(len(lines))]
    return painter.line(rng, ink, len(text)), encode(text)


def _spliced(splicer: Splicer, texts: Texts, kind: str, rng: np.random.Generator) -> Sample:
    return splicer.spell(rng, texts.entry(kind, rng).label) or splicer.sample(rng)


def _real_line(drawer: Drawer, rng: np.random.Generator) -> Sample:
    cell = drawer.draw(rng)
    return cell.distorted(rng), encode(cell.target)


def _synthetic_class(
    painter: CellPainter, kind: Kind, classes: list[str], rng: np.random.Generator
) -> Sample:
    cell, entry = painter.cell(rng, kind.name, kind.convnet)
    return cell, [class_of(kind.name, classes, entry.value)]


def _something_else(
    painter: CellPainter, kind: Kind, classes: list[str], rng: np.random.Generator
) -> Sample:
    """A word where it does not belong, as in a note written across the columns."""
    cell, entry = painter.cell(rng, "word", kind.convnet if kind.name == "relation" else 200)
    start = rng.integers(0, max(min(cell.shape[1] - kind.convnet, 24), 1))
    return cell[:, start : start + kind.convnet], [classes.index(OTHER if entry.written else "")]


def _spliced_class(
    splicer: Splicer, kind: Kind, classes: list[str], rng: np.random.Generator
) -> Sample:
    while True:
        cell, label = splicer.number(rng)
        if (age := "".join(SYMBOLS[symbol] for symbol in label)) in classes:
            return cv2.resize(cell, (kind.convnet, len(cell))), [classes.index(age)]


def _real_class(drawer: Drawer, kind: Kind, classes: list[str], rng: np.random.Generator) -> Sample:
    cell = drawer.draw(rng)
    return cell.distorted(rng, kind.convnet), [class_of(kind.name, classes, cell.text)]
