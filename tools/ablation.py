"""What each reader and each step adds: out-of-fold error with parts switched on in turn.

python tools/ablation.py SHARED FOLDS
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from out_of_fold import unseen_model

from census.kinds import DEFAULT_FIELDS
from census.reading import column_reader, context
from census.reading.model import Model
from census.training.calibrate import Trial, try_sheet
from census.truth import Spellings, list_sheets

POOLS = ("name", "age", "place", "relation")
STEPS = {  # each with the readers that it uses, and the setting that it ceases to switch off
    "The small reader alone": (slice(1), None),
    "The deep reader alone": (slice(1, 2), None),
    "+ its attention decoder": (slice(1, 2), (column_reader, "SPELLING_POWER", 0)),
    "+ adaptation to the writer": (
        slice(1, 2),
        (column_reader, "adapted", lambda chances, *_: chances),
    ),
    "+ more views of close calls": (slice(1, 2), (column_reader, "CLOSE_CALL", 0)),
    "+ the small reader, by ROVER": (slice(2), None),
    "+ the ConvNets": (slice(2), (column_reader, "_add_convnet", lambda *_: None)),
    "+ the context": (slice(2), (context, "weigh", lambda *_: None)),
}


def errors(trials: list[Trial]) -> str:
    counted = [trial for trial in trials if trial.row and not trial.rightly_blank]
    wrong = [[not t.right for t in counted if t.field.kind.pool == pool] for pool in POOLS]
    return " | ".join(f"{100 * sum(own) / len(own):.1f}" for own in wrong)


def switch_off(stack: ExitStack, after_step: int) -> None:
    for _, switch in list(STEPS.values())[after_step:]:
        if switch:
            stack.enter_context(patch.object(*switch))


def main(shared: Path, folds: Path) -> None:
    sheets, spellings = list_sheets(shared / "sheets"), Spellings(shared / "sheets")
    for number, (step, (readers, _)) in enumerate(STEPS.items(), 1):
        trials = []
        with ExitStack() as off:
            switch_off(off, number)
            for sheet in sheets:
                model = Model(unseen_model(folds, sheet))
                model.readers = model.readers[readers]
                trials += try_sheet(model, sheet, spellings, DEFAULT_FIELDS)
        print(f"| {step} | {errors(trials)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
