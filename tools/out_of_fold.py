"""Runs census-run on the transcribed sheets, each with a model that never saw its writer."""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from census.reading.model import Model
from census.truth import Sheet


def unseen_model(folds: Path, sheet: Sheet) -> Path:
    for folder in sorted(folds.iterdir()):
        if sheet.writer not in Model(folder).record["data"]["writers"]:
            return folder
    sys.exit(f"Every model under {folds} has seen writer {sheet.writer}.")


def read_sheets(sheets: Sequence[Sheet], folds: Path, out: Path, *options: str) -> list[Path]:
    """A run for each state, under `out`."""
    by_state = defaultdict(list)
    for sheet in sheets:
        by_state[sheet.state].append(sheet)
    for state, own in by_state.items():
        (scans := out / "scans" / state).mkdir(parents=True)
        for sheet in own:
            (scans / sheet.image.name).symlink_to(sheet.image.resolve())
        command: list[str | Path] = [Path(sys.executable).with_name("census-run"), scans, *options]
        command += ["--state", state, "--model", unseen_model(folds, own[0]), "--out", out / state]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return [out / state for state in by_state]
