"""Reads a folder of scans into a store: workers compute, this process records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from census.errors import UnreadableScanError, UsageError
from census.job import PageJob
from census.results import Outcome, Page
from census.scans.decode import count_pages
from census.scans.sources import Source
from census.settings import Settings
from census.store.recorder import Recorder
from census.store.store import Store
from census.workers import GivenUp, Pool, run_jobs


@dataclass
class Progress:
    """Of this call alone. The total grows as files turn out to have several pages."""

    total: int
    read: int = 0
    skipped: int = 0  # finished before, or the same scan as another
    failures: list[str] = field(default_factory=list)

    @property
    def done(self) -> int:
        return self.read + self.skipped + len(self.failures)


class Batch:
    def __init__(
        self, store: Store, settings: Settings, notify: Callable[[Progress], None]
    ) -> None:
        self._folder, self._settings, self._notify = store.folder, settings, notify
        self._recorder = Recorder(store, settings)
        self._known = self._recorder.known_pages()
        self._progress = Progress(0)
        self._first_with: dict[tuple[str, int], str] = {}  # by digest and page: the image

    def run(self, sources: Sequence[Source], pool: Pool) -> Progress:
        for source in sources:
            self._refuse_namesake(source)
        self._progress = Progress(len(sources))
        jobs: Iterable[PageJob] = (job for source in sources for job in self._jobs(source))
        # A copy is settled last, once it is known that the first file is still that scan.
        while jobs:
            self._first_with = {
                (known.sha256, number): image
                for (image, number), known in self._known.items()
                if not known.same_as and known.outcome is not Outcome.FAILED
            }
            copies: list[PageJob] = []
            for job, page in run_jobs(PageJob.run, self._unfinished(jobs, copies), pool):
                if isinstance(page, GivenUp):
                    page = Page(job.source.image, job.number, Outcome.FAILED, page.cause)
                self._record(job, page)
            self._known = self._recorder.known_pages()
            jobs = [job for job in copies if not self._recorded_as_a_copy(job)]
        return self._progress

    def _refuse_namesake(self, source: Source) -> None:
        """Every reel has a frame 0001, and the second must not replace the first."""
        known = self._known.get((source.image, 1))
        if not known or known.path == source.path or not known.sha256:
            return
        with suppress(UnreadableScanError):
            if source.sha256() != known.sha256 and known.path.resolve() != source.path.resolve():
                raise UsageError(
                    f"{source.path}: {self._folder} already holds another {source.image}, "
                    f"from {known.path}. Choose another --out."
                )

    def _jobs(self, source: Source) -> Iterator[PageJob]:
        sha256 = ""
        try:
            sha256 = source.sha256()
            count = count_pages(source)
        except UnreadableScanError as error:
            failed = Page(source.image, 1, Outcome.FAILED, str(error))
            self._record(PageJob(source, 1, sha256, self._settings), failed)
            return
        self._progress.total += count - 1
        if (source.image, count + 1) in self._known:
            self._progress.failures += self._recorder.drop_pages_after(source.image, count)
        for number in range(1, count + 1):
            known = self._known.get((source.image, number))
            placement = known.placement if known and known.sha256 == sha256 else None
            yield PageJob(source, number, sha256, self._settings, placement)

    def _unfinished(self, jobs: Iterable[PageJob], copies: list[PageJob]) -> Iterator[PageJob]:
        for job in jobs:
            known = self._known.get((job.source.image, job.number))
            first = self._first_with.setdefault((job.sha256, job.number), job.source.image)
            if first != job.source.image:
                copies.append(job)
            elif (
                not known
                or known.same_as
                or known.outcome is Outcome.FAILED
                or (known.sha256, known.fingerprint) != (job.sha256, self._settings.fingerprint)
            ):
                yield job
            else:
                if known.path != job.source.path:
                    self._recorder.move(job.source.image, job.source)
                self._progress.skipped += 1
                self._notify(self._progress)

    def _recorded_as_a_copy(self, job: PageJob) -> bool:
        image = self._first_with[job.sha256, job.number]
        first = self._known.get((image, job.number))
        if not first or first.sha256 != job.sha256:
            return False
        if not first.path.exists():  # renamed
            self._recorder.move(image, job.source)
        page = Page(job.source.image, job.number, first.outcome, f"the same scan as {image}")
        self._record(job, page, same_as=image)
        return True

    def _record(self, job: PageJob, page: Page, same_as: str = "") -> None:
        objection = self._recorder.record(job, page, same_as)
        if objection or page.outcome is Outcome.FAILED:
            self._progress.failures.append(f"{page.title}: {objection or page.cause}")
        elif same_as:
            self._progress.skipped += 1
        else:
            self._progress.read += 1
        self._notify(self._progress)
