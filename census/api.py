"""The Python API. Each command is a thin layer over one of these functions."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path

from census.batch import Batch, Progress
from census.errors import UnreadableScanError, UsageError
from census.exports.evaluation import Measurement
from census.exports.report import write_report
from census.exports.tables import write_tables
from census.keying import exchange
from census.keying.exchange import Exchange
from census.layout.form import load_form
from census.results import Outcome, Page
from census.scans.decode import count_pages
from census.scans.sources import find_sources
from census.settings import Settings
from census.store.store import Store
from census.store.summary import Summary
from census.triage.policy import expand_targets
from census.workers import default_workers

Pathish = str | PathLike[str]


def _optional(path: Pathish | None) -> Path | None:
    return None if path is None else Path(path)


def run(
    images: Pathish,
    state: str,
    out: Pathish = "census-out",
    *,
    max_error: Mapping[str, float] | None = None,
    year: int = 1930,
    model: Pathish | None = None,
    lexicon: Pathish | None = None,
    truth: Pathish | None = None,
    workers: int | None = None,
    progress: Callable[[Progress], None] = lambda _: None,
) -> Summary:
    """Read the scans that `out` has not finished, and write its tables and report.

    A file that cannot be read stops nothing: it is listed in the summary's `failures`.
    """
    settings = Settings.checked(state, year, _optional(model), _optional(lexicon))
    targets = expand_targets(load_form(year), max_error or {})
    if workers is not None and workers < 1:
        raise UsageError(f"There must be at least one worker, not {workers}.")
    measurement = Measurement(Path(truth)) if truth else None
    sources = find_sources(Path(images))
    with Store(Path(out), create=True) as store:
        store.set_targets(targets)
        done = Batch(store, settings, progress).run(sources, workers or default_workers())
        summary = write_report(store, write_tables(store.pages(), store.folder), measurement)
    summary.failures = done.failures
    return summary


def read(
    images: Pathish, state: str, *, model: Pathish | None = None, lexicon: Pathish | None = None
) -> list[Page]:
    """Read a few scans in this process, storing and deciding nothing."""
    from census.page import read_page

    settings = Settings.checked(state, model=_optional(model), lexicon=_optional(lexicon))
    pages = []
    for source in find_sources(Path(images)):
        try:
            pages += [read_page(source, n + 1, settings) for n in range(count_pages(source))]
        except UnreadableScanError as error:
            pages.append(Page(source.image, 1, Outcome.FAILED, str(error)))
    return pages


def status(run: Pathish) -> Summary:
    with Store(Path(run)) as store:
        return store.summary()


def export(run: Pathish) -> Summary:
    """Write the tables and the report again, with what has been keyed."""
    with Store(Path(run)) as store:
        return write_report(store, write_tables(store.pages(), store.folder))


def report(run: Pathish, truth: Pathish | None = None) -> Summary:
    """Write the report, measured against the transcriptions under `truth` if that is given."""
    with Store(Path(run)) as store:
        return write_report(store, store.pages(), Measurement(Path(truth)) if truth else None)


def export_queue(run: Pathish, file: Pathish) -> Exchange:
    """Write the queue as CSV, with a folder of snippets beside it."""
    with Store(Path(run)) as store:
        return exchange.export_queue(store, Path(file))


def import_queue(
    run: Pathish, file: Pathish, *, keyer: str | None = None, replace: bool = False
) -> Exchange:
    """Store the keyed values of a queue file. `export` then brings the tables up to date."""
    with Store(Path(run)) as store:
        return exchange.import_queue(store, Path(file), keyer or Path(file).name, replace)
