"""Which of a page's cells wait for a person, why, and how soon."""

import json
from collections.abc import Iterator

from census.kinds import HEADING_FIELDS
from census.names import CARRIED
from census.results import Cell, Status
from census.store.choices import Choices
from census.store.records import (
    ARBITRATION,
    AUDIT,
    PAGE_PLACE,
    QUEUED_OUTCOMES,
    UNREADABLE,
    Place,
    StoredPage,
    Task,
)
from census.triage.policy import Policy
from census.truth import same_value

SURNAME_BEFORE = "the surname is on the sheet before"


def page_tasks(page: StoredPage) -> dict[Place, Task]:
    waits = page.read.outcome in QUEUED_OUTCOMES and not page.same_as
    return (
        {PAGE_PLACE: Task(page.read.cause, False, 0)}
        if waits and PAGE_PLACE not in page.entries
        else {}
    )


def disputes(page: StoredPage, choices: Choices) -> dict[Place, Task]:
    """In double keying the machine is the first keyer, and a blind entry the second."""
    return {
        place: Task(ARBITRATION, False, 0)
        for place, entry in (page.entries.items() if choices.double_key else ())
        if entry.blind and not same_value(place[1], entry.value, page.cells[place].value)
    }


def heading_tasks(
    page: StoredPage, policy: Policy, choices: Choices
) -> Iterator[tuple[Place, Task]]:
    people = sum(1 for _ in page.rows())
    for cell in page.heading():
        yield from _task(page, cell, policy.reason_to_queue(cell), people, choices)


def row_tasks(
    page: StoredPage, policy: Policy, choices: Choices, follows_a_sheet: bool
) -> Iterator[tuple[Place, Task]]:
    """From the foot up, counting the rows whose surname or household a cell would settle."""
    rows, below = list(page.rows()), {"name": 0, "relation": 0}
    for row in reversed(rows):
        for cell in row:
            reason, settles = policy.reason_to_queue(cell), 1
            if cell.field in below:
                value = page.settle(cell)[1]
                leads = (
                    value == "Head" if cell.field == "relation" else not value.startswith(CARRIED)
                )
                settles += below[cell.field] * leads
                below[cell.field] = 0 if leads else below[cell.field] + 1
                if cell.field == "name" and not leads and row is rows[0] and not follows_a_sheet:
                    reason, settles = cell.doubt or SURNAME_BEFORE, below["name"]
            yield from _task(page, cell, reason, settles, choices)


def _task(
    page: StoredPage, cell: Cell, reason: str, settles: int, choices: Choices
) -> Iterator[tuple[Place, Task]]:
    if (place := (cell.row, cell.field)) not in page.entries:
        # Queued cells are sampled too, so that `census triage` can tell how low to go.
        sampled = reason != SURNAME_BEFORE and choices.sampled(page, place)
        if reason or sampled:
            yield place, Task(reason or AUDIT, sampled or choices.double_key, -settles)


def place_in_sequence(page: StoredPage) -> tuple[str | None, int | None]:
    """The sheet's district and its position there, if its whole heading is settled."""
    settled = [page.settle(cell) for cell in page.heading()]
    if not page.form or len(settled) < len(HEADING_FIELDS):
        return None, None
    *place, sheet = (value for _, value in settled)
    unknown = UNREADABLE in place or not place[-1] or not sheet.isdigit()
    if unknown or any(status is Status.QUEUED for status, _ in settled):
        return None, None
    sides = sorted(page.form.first_lines)
    position = int(sheet) * len(sides) + sides.index(page.read.side)
    return json.dumps([page.form.year, *place]), position
