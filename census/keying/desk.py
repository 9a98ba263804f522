"""What the keyers' page asks of a run, apart from HTTP."""

import threading
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from sqlalchemy import select

from census.job import PageJob
from census.keying.cell_ids import kind_at, split_cell_id
from census.keying.pictures import on_the_scan, upright_box
from census.keying.values import BLANK, keyed_value
from census.kinds import WHOLE_PAGE
from census.results import Outcome, Placement, Status
from census.settings import Settings
from census.store.leases import ANY_FIELD, BY_SHEET, Spot, lease
from census.store.recorder import Recorder
from census.store.records import ARBITRATION, AUDIT, PAGE_PLACE, Place, StoredPage
from census.store.rows import load
from census.store.schema import pages
from census.store.store import Store

Json = dict[str, Any]


class Desk:
    """Bad requests raise ValueError, with a message for the keyer."""

    def __init__(self, store: Store) -> None:
        self._store, self._reading = store, threading.Lock()

    def overview(self) -> Json:
        summary = self._store.summary()
        left = {n: own[Status.QUEUED] + summary.audits[n] for n, own in summary.cells.items()}
        left[WHOLE_PAGE] = summary.pages_to_check
        total = sum(left.values())
        work = {BY_SHEET: total, ANY_FIELD: total} | {
            n: count for n, count in left.items() if count
        }
        return {"work": list(work.items())}

    def next_tasks(
        self, holder: str, work: str, held: Sequence[str], skipped: Sequence[str]
    ) -> list[Json]:
        wanted = [[split_cell_id(cell_id) for cell_id in ids] for ids in (held, skipped)]
        keys = {key for places in wanted for key, _ in places}
        with self._store.database.writing() as connection:
            known = connection.execute(select(pages.c.key, pages.c.id).where(pages.c.key.in_(keys)))
            ids = {page.key: page.id for page in known}
            spots: list[list[Spot]] = [[(ids[k], *p) for k, p in own if k in ids] for own in wanted]
            leased = lease(connection, holder, work, spots[0], set(spots[1]))
            loaded = {n: load(connection, n) for n in {page_id for page_id, *_ in leased}}
        return [_described(loaded[page_id], (row, field)) for page_id, row, field in leased]

    def enter(self, keyer: str, cell_id: str, typed: str, seen: int) -> Json:
        """`seen` is the cell's entry when it was shown, or 0, so none is overwritten unawares."""
        key, place = split_cell_id(cell_id)
        with self._store.keying(key, keyer) as keying:
            if not keying:
                raise ValueError("the cell is not in this run")
            value = keyed_value(kind_at(keying.page, place), typed)
            before = keying.page.entries.get(place)
            if not before or before.id == seen:
                keying.enter({place: value})
            elif (before.keyer, before.value, before.unsure) != (keyer, *value):  # not a repeat
                return {
                    "notice": f"Not stored: {before.keyer} keyed it as {before.value or BLANK}."
                }
            return {"entry": keying.page.entries[place].id}

    def undo(self, keyer: str, cell_id: str, entry: int) -> None:
        key, place = split_cell_id(cell_id)
        with self._store.keying(key, keyer) as keying:
            latest = keying.page.entries.get(place) if keying else None
            if latest and latest.id > entry:
                raise ValueError(f"{latest.keyer} has keyed that cell since")
            if keying and latest and latest.id == entry:
                keying.undo(place)

    def page(self, key: str) -> StoredPage:
        if not (page := self._store.page(key)):
            raise ValueError("the sheet is not in this run")
        return page

    def sheet(self, key: str | None, step: int) -> Json:
        """A sheet's cells; or those of the one before or after it; or of the first."""
        here = self.page(key).id if key else 0
        other = select(pages.c.key).where(
            pages.c.id * step > here * step, pages.c.outcome == "read"
        )
        with self._store.database.reading() as connection:
            key = connection.scalar(other.order_by(pages.c.id * step).limit(1)) or key
        page = self.page(key or "")
        cells = [
            _described(page, place)
            | {"box": upright_box(page.read.size, page.read.turns, cell.box).round(5).tolist()}
            for place, cell in page.cells.items()
        ]
        return {"key": page.key, "title": page.read.title, "cells": cells}

    def forms_for(self, key: str) -> list[str]:
        page = self.page(key)
        names = [form.name for form in self._settings(page).forms()]
        return sorted(names, key=lambda name: name != page.read.form)

    def place_table(self, key: str, form: str, shares: Sequence[Sequence[float]]) -> None:
        """Read a refused page within the corners that a keyer gave."""
        page, corners = self.page(key), np.array(shares, float)
        if PAGE_PLACE not in page.tasks:
            raise ValueError("this page no longer waits")
        if corners.shape != (4, 2) or not (np.abs(corners - 0.5) <= 0.5).all():
            raise ValueError("four corners on the picture are needed")
        outline = corners.astype("f4")
        if not cv2.isContourConvex(outline) or cv2.contourArea(outline, oriented=True) < 0.05:
            raise ValueError("give the corners clockwise, from the table's top left")
        corners = on_the_scan(page.read.size, page.read.turns, corners).round(1)
        placement, settings = (
            Placement(form, tuple(map(tuple, corners.tolist()))),
            self._settings(page),
        )
        page.source.check_unchanged(page.sha256)
        job = PageJob(page.source, page.read.page, page.sha256, settings, placement)
        with self._reading:
            read = job.run()
        if read.outcome is not Outcome.READ:
            raise ValueError(read.cause)
        if objection := Recorder(self._store, settings).record(job, read):
            raise ValueError(objection)

    def _settings(self, page: StoredPage) -> Settings:
        settings = self._store.settings(page.fingerprint)
        return settings.fingerprinted()


def _described(page: StoredPage, place: Place) -> Json:
    """A blind task's reading never leaves the server."""
    cell, task, entry = page.cells.get(place), page.tasks.get(place), page.entries.get(place)
    status, value = page.settle(cell) if cell else (Status.QUEUED, "")
    suggestions = [reading.value for reading in cell.readings] if cell else []
    if entry and cell:
        suggestions = [entry.value, cell.value] if not task else [cell.value, entry.value]
    blind = bool(task and task.blind)
    kind = kind_at(page, place)
    return {
        "id": page.cell_id(place),
        "page": page.key,
        "title": page.read.title,
        "row": place[0],
        "line": cell.line if cell else 0,
        "field": place[1],
        "kind": kind.name if kind else "",
        "status": Status.QUEUED if task else status,
        "reason": "" if not task or (blind and task.reason == AUDIT) else task.reason,
        "disputed": bool(task and task.reason == ARBITRATION),
        "seen": entry.id if entry else 0,
        "value": "" if blind else value,
        "suggestions": [] if blind else [text or BLANK for text in dict.fromkeys(suggestions)],
    }
