"""Gathers each field's curve from a run's pages. Only the machine's own readings count."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from census.errors import UsageError
from census.kinds import DEFAULT_FIELDS
from census.results import Cell
from census.spreadsheet import BadLines
from census.store.records import Place, StoredPage
from census.store.tasks import SURNAME_BEFORE
from census.triage.curves import NEVER_ACCEPTED, Curve
from census.triage.policy import Policy
from census.truth import UNREADABLE, Spellings, alternatives, holds_person, read_transcription


def _rank(cell: Cell | None) -> float:
    return cell.confidence if cell and not cell.doubt else NEVER_ACCEPTED


def _accepted(page: StoredPage, cell: Cell, policy: Policy) -> bool:
    if policy.reason_to_queue(cell):
        return False
    task = page.tasks.get((cell.row, cell.field))
    return not (task and task.reason == SURNAME_BEFORE)


class Estimate:
    """Takes each confidence at its word. Cells read as blank are left out."""

    measured = False

    def __init__(self) -> None:
        self.curves: dict[str, Curve] = defaultdict(Curve)

    def add(self, page: StoredPage, policy: Policy) -> None:
        for cell in page.read.cells:
            if cell.value:
                accepted = _accepted(page, cell, policy)
                self.curves[cell.field].add(_rank(cell), 1 - cell.confidence, accepted)


class Measurement:
    """Compares with transcriptions named after the images. Cells blank in both are left out."""

    measured = True

    def __init__(self, truth: Path) -> None:
        if not truth.exists():
            raise UsageError(f"{truth}: no such file or folder.")
        self.truth = truth
        self.curves: dict[str, Curve] = defaultdict(Curve)
        self.sheets: list[str] = []
        self.invented, self.bad_lines = 0, BadLines()
        self._paths: dict[str, list[Path]] = defaultdict(list)
        for path in truth.rglob("*.[cC][sS][vV]") if truth.is_dir() else [truth]:
            self._paths[path.stem].append(path)
        folder = truth if truth.is_dir() else truth.parent
        self._spellings = Spellings(
            folder if (folder / "spellings.csv").exists() else folder.parent
        )

    def add(self, page: StoredPage, policy: Policy) -> None:
        cells = {place: cell for place, cell in page.cells.items() if cell.row}
        accepted = {place for place, cell in cells.items() if _accepted(page, cell, policy)}
        self._compare(page, cells, accepted, dict.fromkeys(field for _, field in cells))

    def add_unread(self, page: StoredPage) -> None:
        """Everyone on a page that was refused counts as missed."""
        if not page.same_as:
            self._compare(page, {}, set(), DEFAULT_FIELDS)

    def _compare(
        self,
        page: StoredPage,
        cells: dict[Place, Cell],
        accepted: set[Place],
        fields: Collection[str],
    ) -> None:
        if not (path := self._transcription_of(page)):
            return
        self.sheets.append(path.stem)
        people = {
            row: labels
            for row, labels in read_transcription(path, self.bad_lines).items()
            if holds_person(labels)
        }
        self.invented += len({place[0] for place in accepted if cells[place].value} - people.keys())
        for row, labels in people.items():
            for field in fields:
                if (label := labels.get(field, UNREADABLE)) != UNREADABLE:
                    self._judge(field, cells.get((row, field)), label, (row, field) in accepted)

    def _transcription_of(self, page: StoredPage) -> Path | None:
        image = PurePosixPath(page.read.image)
        paths = self._paths.get(
            image.stem if page.read.page == 1 else f"{image.stem}-{page.read.page}", []
        )
        if len(paths) > 1:
            paths = [path for path in paths if path.parent.name == image.parent.name]
            if len(paths) != 1:
                raise UsageError(f"{self.truth}: several transcriptions could be that of {image}.")
        return paths[0] if paths else None

    def _judge(self, field: str, cell: Cell | None, label: str, accepted: bool) -> None:
        value = self._spellings.comparable(field, cell.value if cell else "")
        truths = [self._spellings.comparable(field, reading) for reading in alternatives(label)]
        if value or any(truths):
            self.curves[field].add(_rank(cell), value not in truths, accepted)
            self.curves[field].add_edits(value, value if value in truths else truths[0])
