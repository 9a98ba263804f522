"""Fits confidences and thresholds to what the fold models read on writers they never saw."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from census.kinds import PLACE_FIELDS
from census.layout.form import YEARS, Field, Form, load_form
from census.lexicon.tables import standard_forms
from census.reading.column_reader import ColumnReader
from census.reading.evidence import Evidence
from census.reading.heading import read_heading
from census.reading.model import Model
from census.reading.rover import vote_signals
from census.reading.table import read_table
from census.training.real_cells import scan_of
from census.triage.calibration import (
    WHOLE_POOL,
    Calibration,
    Curve,
    error_curve,
    fit_logistic,
    groups_of,
)
from census.triage.doubts import doubt_of
from census.triage.signals import SIGNALS, signals_of
from census.truth import UNREADABLE, Sheet, Spellings, alternatives, holds_person


@dataclass(frozen=True)
class Trial:
    """One reading of a cell that the model did not learn from."""

    sheet: str
    row: int
    field: Field
    groups: tuple[str, ...]
    signals: list[float]
    right: bool
    acceptable: bool  # nothing but its confidence would keep it in the queue
    votes: dict[str, tuple[list[float], bool]]  # each reader's signals, and whether it was right

    @property
    def rightly_blank(self) -> bool:
        return self.right and bool(self.signals[SIGNALS.index("blank")])


def try_sheet(
    model: Model, sheet: Sheet, spellings: Spellings, only: Collection[str] = ()
) -> list[Trial]:
    """On cells cut by the sheet's own grid. A year with no form teaches, but calibrates nothing."""
    if sheet.year not in YEARS:
        return []
    form, (page, quads), (columns, corners) = load_form(sheet.year), scan_of(sheet), sheet.grid()
    fields = {
        n: replace(f, column=columns.index(n))
        for n, f in form.columns.items()
        if n in columns and (n in only or not only)
    }
    reader = ColumnReader(model, sheet.state)
    rows = [read_heading(reader, form, page, quads), *read_table(reader, page, corners, fields)]
    people = {number: labels for number, labels in sheet.rows().items() if holds_person(labels)}
    labels = {0: dict(sheet.heading)} | people
    return list(trials_of(sheet.image.stem, form, rows, page.row_pixels, labels, spellings))


def trials_of(
    sheet: str,
    form: Form,
    rows: Sequence[Mapping[str, Evidence]],
    row_pixels: float,
    labels: Mapping[int, Mapping[str, str]],
    spellings: Spellings,
) -> Iterator[Trial]:
    """`rows` begins with the heading, so that the first line is row 1."""
    for number, signals in enumerate(signals_of(rows, row_pixels)):
        for name, vector in signals.items():
            if (label := labels.get(number, {}).get(name, UNREADABLE)) == UNREADABLE:
                continue
            cell, field = rows[number][name], form.fields[name]
            votes = {
                each.reader: (
                    vote_signals(each),
                    spellings.agree(name, each.candidates[0].value, label),
                )
                for each in cell.opinions
                if each.candidates and len({other.reader for other in cell.opinions}) > 1
            }
            right, doubt = spellings.agree(name, cell.value, label), doubt_of(field, rows[number])
            groups = groups_of(form.name, name)
            yield Trial(sheet, number, field, groups, vector, right, not doubt, votes)


def places_seen(sheets: Sequence[Sheet], spellings: Spellings) -> dict[str, int]:
    """How often each listed birthplace is written on the sheets."""
    labels = (row.get(f, "") for s in sheets for row in s.rows().values() for f in PLACE_FIELDS)
    keys = (spellings.comparable("birthplace", alternatives(label)[0]) for label in labels)
    standard = standard_forms("birthplace")
    return dict(Counter(standard[key] for key in keys if key in standard))


def by_pool(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    pools = defaultdict(list)
    for trial in trials:
        pools[trial.field.kind.pool].append(trial)
    return dict(sorted(pools.items()))


def calibrate_votes(trials: Sequence[Trial]) -> dict[str, dict[str, list[float]]]:
    """By pool and reader, on the cells that several readers saw."""

    def weights(own: list[Trial], reader: str) -> list[float]:
        signals, right = zip(*(t.votes[reader] for t in own if reader in t.votes), strict=True)
        return fit_logistic(np.array(signals)[:, :-1], np.array(right))

    return {
        pool: {r: weights(own, r) for r in sorted({r for trial in own for r in trial.votes})}
        for pool, own in by_pool(trials).items()
    }


def calibrate(trials: Sequence[Trial]) -> dict[str, Calibration]:
    return {pool: _calibrated(own) for pool, own in by_pool(trials).items()}


def _calibrated(trials: list[Trial]) -> Calibration:
    groups = sorted({group for trial in trials for group in trial.groups})
    design = np.array([t.signals + [group in t.groups for group in groups] for t in trials], float)
    weights = fit_logistic(design, np.array([trial.right for trial in trials]))
    offsets = dict(zip([*groups, WHOLE_POOL], weights[len(SIGNALS) :], strict=True))
    fitted = Calibration(weights[: len(SIGNALS)], offsets, {})
    members = {group: [t for t in trials if group in t.groups] for group in groups}
    curves = {name: curve_of(fitted, own) for name, own in ({WHOLE_POOL: trials} | members).items()}
    return replace(fitted, curves=curves)


def curve_of(calibration: Calibration, trials: Sequence[Trial]) -> Curve:
    """Cells that are rightly blank would flatter the error, so the target is kept without them."""
    counted = [trial for trial in trials if trial.acceptable and not trial.rightly_blank]
    confidences = [calibration.confidence(trial.signals, trial.groups) for trial in counted]
    return error_curve(confidences, [trial.right for trial in counted])
