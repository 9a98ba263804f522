"""Each reader of one model, alone under the lexicons, on the writers that the model never saw.

python tools/designs.py SHARED MODEL
"""

import sys
import timeit
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from ablation import errors, switch_off

from census.kinds import DEFAULT_FIELDS
from census.layout.cells import CELL_HEIGHT
from census.reading.model import Model
from census.training.calibrate import try_sheet
from census.truth import Spellings, list_sheets

NAMES = np.zeros((50, CELL_HEIGHT, 288), "u1")


def main(shared: Path, folder: Path) -> None:
    model, spellings = Model(folder), Spellings(shared / "sheets")
    seen = model.record["data"]["writers"]
    sheets = [sheet for sheet in list_sheets(shared / "sheets") if sheet.writer not in seen]
    print(f"{len(sheets)} sheets")
    with ExitStack() as off:
        switch_off(off, after_step=0)
        for reader in model.record["readers"]:
            model.readers = [reader]
            trials = [t for s in sheets for t in try_sheet(model, s, spellings, DEFAULT_FIELDS)]
            seconds = min(timeit.repeat(partial(model.run, reader, NAMES), number=1))
            print(f"| `{reader}` | {errors(trials)} | {1000 * seconds / len(NAMES):.1f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
