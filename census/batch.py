"""Reads a folder of scans into a store: workers compute, this process records."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from census.errors import UnreadableScanError, UsageError
from census.job import PageJob
from census.reading.model import Model
from census.results import Outcome, Page
from census.scans.decode import count_pages
from census.scans.sources import Source
from census.settings import Settings
from census.store.store import Known, Store
from census.workers import GivenUp, run_jobs


@dataclass
class Progress:
    """Of this call alone. The total grows as files turn out to have several pages."""

    total: int
    read: int = 0
    skipped: int = 0  # finished before
    failures: list[str] = field(default_factory=list)

    @property
    def done(self) -> int:
        return self.read + self.skipped + len(self.failures)


class Batch:
    def __init__(
        self, store: Store, settings: Settings, notify: Callable[[Progress], None]
    ) -> None:
        self._store, self._settings, self._notify = store, settings, notify
        self._model = Model(settings.model)
        self._known = store.known_pages()
        self._progress = Progress(0)

    def run(self, sources: Sequence[Source], workers: int) -> Progress:
        for source in sources:
            self._refuse_namesake(source)
        self._store.add_model(self._model.version, self._model.record)
        self._progress = Progress(len(sources))
        jobs = (job for source in sources for job in self._unfinished(source))
        for job, page in run_jobs(PageJob.run, jobs, workers):
            if isinstance(page, GivenUp):
                page = Page(job.source.image, job.number, Outcome.FAILED, page.cause)
            self._record(job.source, job.sha256, page)
        return self._progress

    def _refuse_namesake(self, source: Source) -> None:
        """Every reel has a frame 0001, and the second must not replace the first."""
        known = self._known.get((source.image, 1))
        if not known or known.path == source.path or not known.sha256:
            return
        with suppress(UnreadableScanError):
            if source.sha256() != known.sha256 and known.path.resolve() != source.path.resolve():
                raise UsageError(
                    f"{source.path}: {self._store.folder} already holds another {source.image}, "
                    f"from {known.path}. Choose another --out."
                )

    def _unfinished(self, source: Source) -> Iterator[PageJob]:
        sha256 = ""
        try:
            sha256 = source.sha256()
            count = count_pages(source)
        except UnreadableScanError as error:
            self._record(source, sha256, Page(source.image, 1, Outcome.FAILED, str(error)))
            return
        self._progress.total += count - 1
        for number in range(1, count + 1):
            known = self._known.get((source.image, number))
            if not (known and self._is_finished(known, sha256)):
                yield PageJob(source, number, sha256, self._settings)
                continue
            if known.path != source.path:
                self._store.move(source)
            self._progress.skipped += 1
            self._notify(self._progress)

    def _is_finished(self, known: Known, sha256: str) -> bool:
        same = (known.sha256, known.fingerprint) == (sha256, self._settings.fingerprint)
        return same and known.outcome is not Outcome.FAILED

    def _record(self, source: Source, sha256: str, page: Page) -> None:
        objection = self._store.record(source, sha256, page, self._settings, self._model.version)
        if objection or page.outcome is Outcome.FAILED:
            where = f"{page.image}, page {page.page}" if page.page > 1 else page.image
            self._progress.failures.append(f"{where}: {objection or page.cause}")
        else:
            self._progress.read += 1
        self._notify(self._progress)
