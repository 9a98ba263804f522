"""The Python API. Each command is a thin layer over one of these functions.

They import what they use, so that workers can start loading before this process has finished.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from census.errors import UnreadableScanError, UsageError
from census.results import Outcome, Page

if TYPE_CHECKING:
    from census.batch import Progress
    from census.keying.queue_import import Exchange
    from census.settings import Settings
    from census.store.store import Store
    from census.store.summary import Summary
    from census.workers import Pool

Pathish = str | PathLike[str]


def _optional(path: Pathish | None) -> Path | None:
    return None if path is None else Path(path)


def _store(run: Pathish, db: str | None, create: bool = False) -> "Store":
    from census.store.store import Store

    return Store(Path(run), db, create)


def _pool(settings: "Settings", files: int, workers: int | None, scheduler: str | None) -> "Pool":
    if scheduler:
        if workers is not None:
            raise UsageError("Give --workers or --scheduler, not both.")
        from census.cluster import DaskPool

        return DaskPool(scheduler)
    from census.job import warm_up
    from census.workers import LocalPool, default_workers

    if workers is not None and workers < 1:
        raise UsageError(f"There must be at least one worker, not {workers}.")
    pool = LocalPool(workers or default_workers())
    pool.warm_up(warm_up, settings, files)
    return pool


def run(
    images: Pathish,
    state: str,
    out: Pathish = "census-out",
    *,
    year: int | None = None,
    form: Pathish | None = None,
    fields: Sequence[str] | str = (),
    max_error: Mapping[str, float] | None = None,
    audit: float | None = None,
    double_key: bool | None = None,
    model: Pathish | None = None,
    lexicon: Pathish | None = None,
    truth: Pathish | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    db: str | None = None,
    progress: "Callable[[Progress], None]" = lambda _: None,
) -> "Summary":
    """Read the scans that `out` has not finished, and write its tables and report.

    A file that cannot be read stops nothing: it is listed in the summary's `failures`.
    """
    from census.scans.sources import find_sources
    from census.settings import Settings

    settings = Settings.checked(
        state, year, _optional(form), fields, _optional(model), _optional(lexicon)
    )
    sources = find_sources(Path(images))
    with closing(_pool(settings, len(sources), workers, scheduler)) as pool:
        from census.batch import Batch
        from census.exports.evaluation import Measurement
        from census.exports.files import write_files
        from census.store.choices import check_audit
        from census.triage.policy import expand_targets

        targets = expand_targets(settings.forms(), max_error or {})
        check_audit(audit)
        measurement = Measurement(Path(truth)) if truth else None
        with _store(out, db, create=True) as store:
            store.choose(targets, audit, double_key)
            done = Batch(store, settings, progress).run(sources, pool)
            summary = write_files(store, measurement=measurement)
    summary.failures = done.failures + summary.failures
    return summary


def read(
    images: Pathish,
    state: str,
    *,
    year: int | None = None,
    form: Pathish | None = None,
    fields: Sequence[str] | str = (),
    model: Pathish | None = None,
    lexicon: Pathish | None = None,
) -> list[Page]:
    """Read a few scans in this process, storing and deciding nothing."""
    from census.page import read_page
    from census.scans.decode import count_pages
    from census.scans.sources import find_sources
    from census.settings import Settings

    settings = Settings.checked(
        state, year, _optional(form), fields, _optional(model), _optional(lexicon)
    )
    pages = []
    for source in find_sources(Path(images)):
        try:
            pages += [read_page(source, n + 1, settings) for n in range(count_pages(source))]
        except UnreadableScanError as error:
            pages.append(Page(source.image, 1, Outcome.FAILED, str(error)))
    return pages


def status(run: Pathish, *, db: str | None = None) -> "Summary":
    with _store(run, db) as store:
        return store.summary()


def export(run: Pathish, formats: Collection[str] = (), *, db: str | None = None) -> "Summary":
    """Write the tables and the report again, with what has been keyed, and in other `formats`."""
    from census.exports.files import write_files

    with _store(run, db) as store:
        return write_files(store, [formats] if isinstance(formats, str) else formats)


def report(run: Pathish, truth: Pathish | None = None, *, db: str | None = None) -> "Summary":
    """Write the report, measured against the transcriptions under `truth` if that is given."""
    from census.exports.evaluation import Measurement
    from census.exports.report import write_report

    with _store(run, db) as store:
        return write_report(store, store.pages(), Measurement(Path(truth)) if truth else None)


def retriage(
    run: Pathish,
    *,
    max_error: Mapping[str, float] | None = None,
    audit: float | None = None,
    double_key: bool | None = None,
    db: str | None = None,
) -> "Summary":
    """Refit the thresholds on the audit so far, apply any new choices, and write the files."""
    from census.exports.audit import Audit
    from census.exports.files import write_files
    from census.store.choices import check_audit
    from census.triage.policy import expand_targets

    check_audit(audit)
    with _store(run, db) as store:
        targets = expand_targets(store.forms().values(), max_error or {})
        sample, policies = Audit(), store.policies()
        for page in store.pages(keyed=True):
            if policy := policies.get((page.model, page.read.form)):
                sample.add(page, policy)
        store.choose(targets, audit, double_key, sample.curves())
        return write_files(store)


def key(
    run: Pathish,
    *,
    host: str = "127.0.0.1",
    port: int = 8130,
    announce: Callable[[str], None] = print,
    db: str | None = None,
) -> None:
    """Serve the keyers' page until interrupted. `announce` gets its address."""
    from census.keying.server import serve

    with _store(run, db) as store:
        serve(store, host, port, announce)


def export_queue(run: Pathish, file: Pathish, *, db: str | None = None) -> "Exchange":
    """Write the queue as CSV, with a folder of snippets beside it."""
    from census.keying import queue_export

    with _store(run, db) as store:
        return queue_export.export_queue(store, Path(file))


def import_queue(
    run: Pathish,
    file: Pathish,
    *,
    keyer: str | None = None,
    replace: bool = False,
    db: str | None = None,
) -> "Exchange":
    """Store the keyed values of a queue file. `export` then brings the tables up to date."""
    from census.keying import queue_import

    with _store(run, db) as store:
        return queue_import.import_queue(store, Path(file), keyer or Path(file).name, replace)
