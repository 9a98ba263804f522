"""Transcribed sheets: the labels that training learns from and reports are measured against."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from census.alphabet import fold, squeeze
from census.kinds import HEADING_FIELDS, PLACE_FIELDS
from census.lexicon.tables import HOME_MAKER, standard_forms, state_code, states
from census.spreadsheet import Complain, read_rows, refuse
from census.spreadsheet_damage import as_twelfths, is_formula_error

UNREADABLE = "??"


@dataclass(frozen=True)
class Sheet:
    """A scan with its transcription and grid, as a manifest lists it."""

    image: Path
    year: int
    state: str
    writer: str
    heading: tuple[tuple[str, str], ...] = ()  # the labels that the manifest gives for it

    def rows(self) -> dict[int, dict[str, str]]:
        return read_transcription(self.image.with_suffix(".csv"))

    def grid(self) -> tuple[list[str | None], np.ndarray]:
        """The columns' fields, and the pixel where each row rule meets each column rule."""
        grid = json.loads(self.image.with_suffix(".grid.json").read_text("utf-8"))
        return grid["columns"], np.array(grid["corners"], "f4")


def list_sheets(folder: Path) -> list[Sheet]:
    rows = read_rows(folder / "manifest.csv", ("file", "year", "state", "writer"))
    return [
        Sheet(
            folder / row["file"],
            row.whole_number("year"),
            row["state"],
            row["writer"],
            _heading(row),
        )
        for row in rows
    ]


def _heading(row: dict[str, str]) -> tuple[tuple[str, str], ...]:
    labels = {name: row[name] for name in HEADING_FIELDS if name in row}
    labels["state"] = states()[state_code(row["state"])].name
    if "sheet" in labels:  # the side is printed, not written
        labels["sheet"] = re.sub("[AB]", "", labels["sheet"])
    return tuple(labels.items())


def read_transcription(path: Path, complain: Complain = refuse) -> dict[int, dict[str, str]]:
    """Each row's labels by field. One that is damaged, or given two ways, counts as unreadable."""
    labels: dict[int, dict[str, str]] = {}
    for row in read_rows(path, ("row", "name"), complain):
        if not (number := row.whole_number("row", complain)):
            continue
        own = labels.setdefault(number, {})
        for field, text in row.items():
            text = as_twelfths(text.removeprefix("'")) or text if field == "age" else text
            if is_formula_error(text):
                complain(path, row.line, f"a spreadsheet took the {field} for a formula")
                own[field] = UNREADABLE
            elif field != "row" and own.setdefault(field, text) != text:
                complain(path, row.line, f"row {number} appears twice, with different values")
                own[field] = UNREADABLE
    return labels


def holds_person(labels: dict[str, str]) -> bool:
    return labels["name"][:1] not in ("", "#")


def alternatives(label: str) -> list[str]:
    """The one or two readings that a label allows, without marks of doubt."""
    return [reading.strip().rstrip("?") for reading in label.split("|")]


def comparable(field: str, text: str) -> str:
    """A value less its case, punctuation, abbreviation and home-maker mark."""
    if field == "name":
        surname, _, rest = re.sub(r"-\s*H$", "", text).partition(",")
        words = " ".join(filter(None, map(squeeze, re.split(r"[ .]", rest))))
        return f"{squeeze(surname)},{words}" if fold(text) else ""
    if field == "age" and "/" in text:
        return fold(text).removeprefix("0 ")
    if field == "home_value":
        return ".".join(map(squeeze, re.sub(r"\.0*$", "", text).split(".")))
    if field == "farm" and text == "X":  # a clerk's tick
        return ""
    key = squeeze(fold(text).removesuffix(f" {HOME_MAKER}") if field == "relation" else text)
    return squeeze(standard_forms("birthplace" if field in PLACE_FIELDS else field).get(key, key))


def same_value(field: str, keyed: str, read: str) -> bool:
    """A keyer's `?` agrees with no reading, not even a blank one."""
    return keyed != "?" and comparable(field, keyed) == comparable(field, read)


class Spellings:
    """Compares values as an index does. A folder's spellings.csv adds its misspellings."""

    def __init__(self, folder: Path | None = None) -> None:
        path = folder and folder / "spellings.csv"
        rows = read_rows(path, ("kind", "written", "standard")) if path and path.exists() else ()
        self._standard = {(row["kind"], squeeze(row["written"])): row["standard"] for row in rows}

    def comparable(self, field: str, text: str) -> str:
        key = squeeze(fold(text).removesuffix(f" {HOME_MAKER}") if field == "relation" else text)
        kind = "place" if field in PLACE_FIELDS else field
        return comparable(field, self._standard.get((kind, key), text))

    def agree(self, field: str, value: str, label: str) -> bool:
        allowed = [self.comparable(field, reading) for reading in alternatives(label)]
        return self.comparable(field, value) in allowed
