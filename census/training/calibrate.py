"""Fits confidences and thresholds to what the fold models read on writers they never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from census.layout.form import Form
from census.reading.cell_reader import CellReader
from census.reading.model import Model
from census.training.real_cells import ink_map_of
from census.training.recipe import Recipe
from census.triage.calibration import Calibration, error_curve, fit_logistic
from census.triage.signals import SIGNALS, doubt_of, signals_of
from census.truth import UNREADABLE, Sheet, Spellings, holds_person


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
                trials.append(Trial(sheet, grammar, vector, right, not doubt_of(grammar, cell)))
    return trials


def calibrate(trials: Sequence[Trial]) -> dict[str, Calibration]:
    grammars = sorted({trial.grammar for trial in trials})
    return {name: _calibrate([t for t in trials if t.grammar == name]) for name in grammars}


def _calibrate(trials: Sequence[Trial]) -> Calibration:
    logistic = fit_logistic(
        np.array([t.signals for t in trials]), np.array([t.right for t in trials])
    )
    # Cells that are rightly blank would flatter the error, so the target is kept without them.
    counted = [
        t for t in trials if t.acceptable and not (t.right and t.signals[SIGNALS.index("blank")])
    ]
    confidences = [logistic.confidence(trial.signals) for trial in counted]
    return replace(logistic, curve=error_curve(confidences, [trial.right for trial in counted]))
