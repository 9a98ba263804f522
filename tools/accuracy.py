"""Runs census-run on each 1930 sheet with the fold model that never saw its writer, and scores it.

python tools/accuracy.py SHARED FOLDS OUT [score.py's options]
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from census.reading.model import Model
from census.truth import Sheet, list_sheets
from census.workers import default_workers


def unseen_model(folds: Path, sheet: Sheet) -> Path:
    for folder in sorted(folds.iterdir()):
        if sheet.writer not in Model(folder).record["data"]["writers"]:
            return folder
    sys.exit(f"Every model under {folds} has seen writer {sheet.writer}.")


def main(shared: Path, folds: Path, out: Path, score_options: list[str]) -> None:
    def read(sheet: Sheet) -> Path:
        run, model = out / sheet.image.stem, unseen_model(folds, sheet)
        command = Path(sys.executable).with_name("census-run")
        options: list[str | Path] = ["--state", sheet.state, "--model", model, "--out", run]
        subprocess.run([command, sheet.image, *options], check=True, stdout=subprocess.DEVNULL)
        return run / "cells.csv"

    sheets = [sheet for sheet in list_sheets(shared / "sheets") if sheet.year == 1930]
    with ThreadPoolExecutor(default_workers()) as pool:
        tables = list(pool.map(read, sheets))
    subprocess.run([sys.executable, shared / "score.py", *tables, *score_options], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
