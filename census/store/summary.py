"""How far a run has got: pages by outcome, cells by status, keying left."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection, func, select

from census.kinds import WHOLE_PAGE
from census.layout.form import Form
from census.results import Outcome, Status
from census.store.records import QUEUED_OUTCOMES
from census.store.rows import load
from census.store.schema import keyings, pages, tallies


@dataclass
class Summary:
    pages: Counter[Outcome]
    cells: dict[str, Counter[Status]]  # by field, the heading's first
    pages_to_check: int
    audits: dict[str, int]  # by field: accepted cells that wait in the audit's sample
    remarks: Counter[str]  # on pages that were read all the same
    failures: list[str] = field(
        default_factory=list
    )  # files and lines that this call could not read

    @property
    def people(self) -> int:
        return self.cells.get("name", Counter()).total()

    @property
    def cells_to_key(self) -> int:
        return sum(counts[Status.QUEUED] for counts in self.cells.values())

    @property
    def cells_to_audit(self) -> int:
        return sum(self.audits.values())


def summarise(connection: Connection, forms: Mapping[str, Form]) -> Summary:
    sums = (func.sum(tallies.c[count]) for count in (*Status, "audits"))
    totals = select(tallies.c.field, *sums).group_by(tallies.c.field)
    counts = {name: list(map(int, own)) for name, *own in connection.execute(totals)}
    # The 1930 schedule has most columns, so its order leads.
    ordered = sorted(forms.values(), key=lambda form: (-len(form.fields), form.name))
    fields = [
        name for name in dict.fromkeys(n for f in ordered for n in f.fields) if name in counts
    ]
    outcomes: Counter[Outcome] = Counter()
    remarks: Counter[str] = Counter()
    for outcome, cause, same_as in connection.execute(
        select(pages.c.outcome, pages.c.cause, pages.c.same_as)
    ):
        outcomes[Outcome(outcome)] += 1
        if same_as or (cause and outcome == Outcome.READ):
            remarks["the same scan as another, so its people count once" if same_as else cause] += 1
    marked = select(pages.c.id).where(
        pages.c.outcome.in_(map(str, QUEUED_OUTCOMES)), pages.c.id.in_(select(keyings.c.page_id))
    )
    for page in (load(connection, page_id) for page_id in connection.scalars(marked).all()):
        outcomes[page.read.outcome] -= 1
        outcomes[page.outcome()[0]] += 1
    return Summary(
        +outcomes,
        {name: Counter(dict(zip(Status, counts[name], strict=False))) for name in fields},
        counts[WHOLE_PAGE][1] if WHOLE_PAGE in counts else 0,
        {name: counts[name][-1] for name in fields},
        remarks,
    )
