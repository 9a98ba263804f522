"""A keyer who types the transcriptions, through the queue's CSV file."""

import re
from pathlib import Path

import census
from census.keying.cell_ids import split_cell_id
from census.keying.values import BLANK, keyed_value
from census.layout.form import load_form
from census.spreadsheet import read_rows, table_writer
from census.store.records import NOT_A_PERSON
from census.truth import UNREADABLE, Sheet, alternatives, holds_person, list_sheets


def typed_for(sheet: Sheet, row: int, field: str) -> str:
    labels = sheet.rows()[row] if row else dict(sheet.heading)
    if row and not holds_person(labels):
        return NOT_A_PERSON if field == "name" else BLANK
    if labels[field] == UNREADABLE:
        return "?"
    text = re.sub(r'^[-"]', "", alternatives(labels[field])[0]) or BLANK
    try:
        keyed_value(load_form(sheet.year).fields[field].kind, text)
    except ValueError:  # a person would be told so, and could only give up
        return "?"
    return text + "?" * ("?" in labels[field])


def key_the_queue(run: Path, sheets_folder: Path) -> int:
    """Until nothing waits. Gives the number of cells keyed."""
    sheets, keyed = {sheet.image.name: sheet for sheet in list_sheets(sheets_folder)}, 0
    while census.export_queue(run, path := run / "queue.csv").cells:
        lines = list(read_rows(path, ("cell_id",)))
        with table_writer(path, ("cell_id", "keyed")) as write:
            for line in lines:
                place = split_cell_id(line["cell_id"])[1]
                write((line["cell_id"], typed_for(sheets[line["image"]], *place)))
        if problems := (done := census.import_queue(run, path)).problems:
            raise ValueError(problems)
        keyed += done.cells
    census.export(run)
    return keyed
