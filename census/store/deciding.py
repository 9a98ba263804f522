"""Keeps the queue and the tallies in step with the readings, the keyings and the choices."""

from collections import Counter, defaultdict

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from census.kinds import WHOLE_PAGE
from census.layout.form import Form
from census.results import Status
from census.store import tasks
from census.store.choices import Choices
from census.store.records import AUDIT, PAGE_PLACE, Place, StoredPage, Task
from census.store.rows import load
from census.store.schema import audits, models, options, pages, queue, tallies
from census.triage.policy import Policy

_OPTIONS = select(options)
_DEQUEUE = delete(queue).where(
    *(queue.c[c] == bindparam(f"_{c}") for c in ("page_id", "row", "field"))
)
_UNTALLY = delete(tallies).where(tallies.c.page_id == bindparam("id"))


class Decider:
    """Within one transaction. Policies are kept for as long as the options stay the same."""

    def __init__(self, connection: Connection, policies: dict[object, Policy]) -> None:
        self._connection, self._policies = connection, policies
        stored = {option.name: option.value for option in connection.execute(_OPTIONS)}
        self.choices = Choices(**stored.get("choices", {}))
        self._generation = stored.get("generation")

    def policy(self, model: str, form: Form) -> Policy:
        if (key := (self._generation, model, form.name)) not in self._policies:
            record = self._connection.scalar(select(models.c.record).filter_by(version=model))
            audit = select(audits.c.curves).filter_by(model=model, form=form.name)
            curves = self._connection.scalar(audit) or {}
            self._policies[key] = Policy.of(form, record, self.choices.targets, curves)
        return self._policies[key]

    def decide(self, page: StoredPage) -> None:
        queued, placed = page.tasks, (page.district, page.position)
        page.tasks = tasks.page_tasks(page) | tasks.disputes(page, self.choices)
        policy = self.policy(page.model, page.form) if page.form and page.read.cells else None
        if policy:
            page.tasks |= dict(tasks.heading_tasks(page, policy, self.choices))
        page.district, page.position = tasks.place_in_sequence(page)
        if moved := placed != (page.district, page.position):
            where = {"district": page.district, "position": page.position}
            self._connection.execute(update(pages).filter_by(id=page.id).values(where))
        if policy:
            follows = sheet_before(self._connection, page) is not None
            page.tasks |= dict(tasks.row_tasks(page, policy, self.choices, follows))
        self._write_queue(page, queued)
        self._write_tallies(page)
        for district, position in (placed, (page.district, page.position)) if moved else ():
            self._decide_neighbours(page.id, district, position)

    def _decide_neighbours(self, page_id: int, district: str | None, position: int | None) -> None:
        if position is not None:
            near = select(pages.c.id).filter_by(district=district)
            near = near.where(pages.c.position.in_((position, position + 1)), pages.c.id != page_id)
            for other in self._connection.scalars(near).all():
                self.decide(load(self._connection, other))

    def _write_queue(self, page: StoredPage, before: dict[Place, Task]) -> None:
        if gone := [place for place, task in before.items() if page.tasks.get(place) != task]:
            places = [{"_page_id": page.id, "_row": row, "_field": field} for row, field in gone]
            self._connection.execute(_DEQUEUE, places)
        if new := [
            {"page_id": page.id, "row": place[0], "field": place[1], **task._asdict()}
            for place, task in page.tasks.items()
            if before.get(place) != task
        ]:
            self._connection.execute(insert(queue), new)

    def _write_tallies(self, page: StoredPage) -> None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for cell in page.heading_and_rows():
            counts[cell.field][page.settle(cell)[0]] += 1
        for (_, field), task in page.tasks.items():
            counts[field]["audits"] += task.reason == AUDIT
        if PAGE_PLACE in page.tasks:
            counts[WHOLE_PAGE][Status.QUEUED] = 1
        self._connection.execute(_UNTALLY, {"id": page.id})
        if rows := [
            {"page_id": page.id, "field": field} | {str(n): own[n] for n in (*Status, "audits")}
            for field, own in counts.items()
        ]:
            self._connection.execute(insert(tallies), rows)


def sheet_before(connection: Connection, page: StoredPage) -> int | None:
    """The id of the sheet before, if the headings show exactly one in that place and in this."""
    if page.position is None:
        return None
    near = select(pages.c.position, pages.c.id).filter_by(district=page.district)
    near = near.where(pages.c.position.in_((page.position - 1, page.position)))
    found = connection.execute(near.order_by(pages.c.position).limit(3)).all()
    return found[0].id if len(found) == 2 and found[0].position != found[1].position else None
