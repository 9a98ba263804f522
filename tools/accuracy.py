"""Scores the 1930 sheets, read out of fold with default settings.

python tools/accuracy.py SHARED FOLDS OUT [score.py's options]
"""

import subprocess
import sys
from pathlib import Path

from out_of_fold import read_sheets

from census.truth import list_sheets


def main(shared: Path, folds: Path, out: Path, score_options: list[str]) -> None:
    sheets = [sheet for sheet in list_sheets(shared / "sheets") if sheet.year == 1930]
    fields = ["--fields=all"] if "--all-fields" in score_options else []
    tables = [run / "cells.csv" for run in read_sheets(sheets, folds, out, *fields)]
    subprocess.run([sys.executable, shared / "score.py", *tables, *score_options], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
