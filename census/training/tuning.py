"""Fine-tunes a run's model on its keyed cells, and keeps the result only if it reads better."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from census.errors import UsageError
from census.reading.model import Model, write_record
from census.store.store import Store
from census.training.batches import Mixture
from census.training.calibrate import Trial, by_pool, curve_of
from census.training.corpora import mnist_digits
from census.training.export import export_onnx, import_onnx
from census.training.fitting import Schedule, fit
from census.training.keyed_cells import KeyedSheet, keyed_sheets
from census.training.networks import READERS
from census.training.real_cells import RealCell
from census.training.sources import line_sources
from census.training.splicing import Splicer
from census.training.synthetic.cells import CellPainter
from census.triage.calibration import HELD_BACK, RIDGE, Calibration, calibrations_of

log = logging.getLogger(__name__)
FEWEST_HELD_BACK = 10
STEP_LIMITS = (200, 3000)
RATE = 0.00025
BATCH_PIXELS = 5000
# Synthetic cells keep the reader from forgetting what this run does not show.
SHARES = {
    "real_names": 24, "real_terms": 10, "real_words": 4, "real_ages": 9, "real_numbers": 3,
    "real_codes": 5, "real_marks": 2, "real_years": 1, "real_headings": 1,
    "spliced": 5, "spliced_name": 16, "spliced_birthplace": 4, "spliced_number": 4,
    "name": 7, "birthplace": 2, "relation": 1, "age": 3, "race": 2, "marital": 1, "number": 1,
}  # fmt: skip


@dataclass(frozen=True)
class Tuned:
    model: Path | None  # None if it was not kept
    held_back: int
    wrong_before: int
    wrong_after: int


def tune(run: Path, out: Path, steps: int | None = None, db: str | None = None) -> Tuned:
    if (kept := out / "model").exists():
        raise UsageError(f"{kept}: exists already. Choose another --out.")
    if steps is not None and steps < 1:
        raise UsageError(f"--steps must be at least 1, not {steps}.")
    with Store(run, db) as store:
        sheets = keyed_sheets(store)
    if (
        held_back := sum(len(row) for s in sheets for row in s.held_back.values())
    ) < FEWEST_HELD_BACK:
        raise UsageError(
            f"{run}: too little is keyed to learn from: {held_back} cells could be held back for "
            f"the check, which needs {FEWEST_HELD_BACK}. Key a whole sheet first."
        )
    old = sheets[0].settings.load_model()
    cells = [cell for sheet in sheets for cell in sheet.cells_to_learn(old)]
    steps = steps or int(np.clip(len(cells) // 3, *STEP_LIMITS))
    # Other keyed values need other progress files.
    digest = hashlib.sha256(repr((old.version, steps, [c.label for c in cells])).encode())
    new = _trained(old, cells, steps, out / "work" / digest.hexdigest()[:12])
    log.info("reading the cells that were held back")
    before, after = ([t for sheet in sheets for t in sheet.trials(model)] for model in (old, new))
    wrong = [held_back - sum(trial.right for trial in trials) for trials in (before, after)]
    if (wrong[1], _surprise(after)) >= (wrong[0], _surprise(before)):
        return Tuned(None, held_back, *wrong)
    write_record(new.folder, _record(old, sheets, after))
    new.folder.rename(kept)
    return Tuned(kept, held_back, *wrong)


def _surprise(trials: Sequence[Trial]) -> float:
    """Breaks a tie: the log loss of each reading's share of the evidence."""
    odds = np.array([trial.signals[0] * (1 if trial.right else -1) for trial in trials])
    return float(np.logaddexp(0, -odds).sum())


def _trained(old: Model, cells: list[RealCell], steps: int, work: Path) -> Model:
    folder, painter = work / "model", CellPainter([], mnist_digits())
    shutil.copytree(old.folder, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    examples = np.stack([cell.cut(192) for cell in cells[:: len(cells) // 100 + 1]])
    for name in old.readers:
        import_onnx(reader := READERS[name](), old.folder / f"{name}.onnx")
        sources = line_sources(painter, cells, Splicer(reader, cells, by_early_layers=False))
        schedule = Schedule(steps, RATE, cooling=0.8)
        fit(reader, Mixture(sources, SHARES, BATCH_PIXELS), schedule, work / f"{name}.progress")
        export_onnx(reader, examples, folder / f"{name}.onnx")
    return Model(folder)


def _record(old: Model, sheets: Sequence[KeyedSheet], trials: list[Trial]) -> dict[str, object]:
    calibrations = calibrations_of(old.record)
    for pool, own in by_pool(trials).items():
        if pool in calibrations:
            calibrations[pool] = _recalibrated(calibrations[pool], own)
    learnt = sorted({*old.record["data"]["sheets"], *(sheet.name for sheet in sheets)})
    return old.record | {
        "data": old.record["data"] | {"sheets": learnt, "tuned_from": old.version},
        "calibration": {
            pool: calibration.to_record() for pool, calibration in calibrations.items()
        },
    }


def _recalibrated(old: Calibration, trials: list[Trial]) -> Calibration:
    """Confidence only falls: these writers were learnt from, and the next ones will not be."""
    old = replace(old, offsets=old.offsets | {HELD_BACK: 0})
    chances = np.array([old.confidence(trial.signals, trial.groups) for trial in trials])
    surplus = sum(trial.right for trial in trials) - chances.sum()
    offset = min(float(surplus / (chances @ (1 - chances) + RIDGE)), 0)
    new = replace(old, offsets=old.offsets | {HELD_BACK: round(offset, 5)})
    return replace(new, curves=new.curves | {HELD_BACK: curve_of(new, trials)})
