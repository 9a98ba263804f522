"""Fits confidences and thresholds to what the fold models read on writers they never saw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from census.layout.form import Form
from census.lexicon.tables import PLACE_FIELDS, standard_forms
from census.reading.cell_reader import CellReader
from census.reading.model import Model
from census.training.real_cells import ink_map_of
from census.training.recipe import Recipe
from census.triage.calibration import Calibration, error_curve, fit_logistic
from census.triage.doubts import doubt_of
from census.triage.signals import SIGNALS, signals_of
from census.truth import UNREADABLE, Sheet, Spellings, alternatives, holds_person

# Too few years are written to vouch for any target; ages are digits too.
POOLED_WITH = {"year": "age"}


@dataclass(frozen=True)
class Trial:
    """One out-of-fold reading."""

    sheet: Sheet
    grammar: str
    signals: np.ndarray
    right: bool
    acceptable: bool  # nothing but its confidence would keep it in the queue


def try_sheet(
    form: Form, recipe: Recipe, model: Model, sheet: Sheet, spellings: Spellings
) -> list[Trial]:
    columns, corners = sheet.grid()
    fields = {
        name: columns.index(name)
        for name in form.fields
        if name in columns and sheet.year not in recipe.other_codes.get(name, ())
    }
    rows = CellReader(form, model, sheet.state).read(ink_map_of(sheet), corners, fields)
    signals = signals_of(rows)
    trials = []
    for number, labels in sheet.rows().items():
        for name, vector in signals[number - 1].items() if holds_person(labels) else ():
            cell, label = rows[number - 1][name], labels.get(name, UNREADABLE)
            value, grammar = cell.candidates[0].value, form.fields[name].grammar
            if label != UNREADABLE:
                right = spellings.agree(name, value, label)
                trials.append(
                    Trial(sheet, grammar, vector, right, not doubt_of(name, rows[number - 1]))
                )
    return trials


def places_seen(sheets: Sequence[Sheet], spellings: Spellings) -> dict[str, int]:
    """How often each listed birthplace is written on the sheets."""
    labels = (row.get(f, "") for s in sheets for row in s.rows().values() for f in PLACE_FIELDS)
    keys = (spellings.comparable("birthplace", alternatives(label)[0]) for label in labels)
    standard = standard_forms("birthplace")
    return dict(Counter(standard[key] for key in keys if key in standard))


def calibrate(trials: Sequence[Trial]) -> dict[str, Calibration]:
    """By grammar."""
    fitted = {}
    for grammar in sorted({trial.grammar for trial in trials}):
        own = [trial for trial in trials if trial.grammar == grammar]
        fitted[grammar] = fit_logistic(
            np.array([t.signals for t in own]), np.array([t.right for t in own])
        )
    # Cells that are rightly blank would flatter the error, so the target is kept without them.
    blank = SIGNALS.index("blank")
    counted = [t for t in trials if t.acceptable and not (t.right and t.signals[blank])]

    def curve(grammar: str) -> list[tuple[float, int, int]]:
        pooled = [t for t in counted if t.grammar in (grammar, POOLED_WITH.get(grammar))]
        confidences = [fitted[trial.grammar].confidence(trial.signals) for trial in pooled]
        return error_curve(confidences, [trial.right for trial in pooled])

    return {
        grammar: replace(logistic, curve=curve(grammar)) for grammar, logistic in fitted.items()
    }
