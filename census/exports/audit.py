"""Gathers the audit: a run's sampled cells, keyed without sight of the machine's reading."""

from collections import Counter, defaultdict

from census.store.records import NOT_A_PERSON, UNREADABLE, StoredPage
from census.store.store import AuditCurves
from census.triage.calibration import error_curve
from census.triage.policy import Policy
from census.truth import same_value


class Audit:
    """Cells blank in both are left out, and so are those that the keyer could not make out."""

    def __init__(self) -> None:
        self.accepted: Counter[str] = Counter()  # by field
        self.wrong: Counter[str] = Counter()
        self._results: dict[tuple[str, str, str], list[tuple[float, bool]]] = defaultdict(list)

    def add(self, page: StoredPage, policy: Policy) -> None:
        for place, entry in page.entries.items():
            if not entry.audit or not (cell := page.cells.get(place)) or cell.doubt:
                continue
            # A dispute counts against the machine until it is settled.
            unclear = entry.unsure or entry.value == UNREADABLE
            if unclear or not (entry.value or cell.value):
                continue
            right = entry.value != NOT_A_PERSON and same_value(cell.field, entry.value, cell.value)
            self._results[page.model, page.read.form, cell.field].append((cell.confidence, right))
            if not policy.reason_to_queue(cell):
                self.accepted[cell.field] += 1
                self.wrong[cell.field] += not right

    def curves(self) -> AuditCurves:
        curves: dict[tuple[str, str], dict[str, object]] = defaultdict(dict)
        for (model, form, field), results in self._results.items():
            curves[model, form][field] = error_curve(*zip(*results, strict=True))
        return dict(curves)  # type: ignore[arg-type]
