"""The progress bar and the closing summary."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from census.batch import Progress
from census.results import Outcome, Status
from census.store.summary import Summary


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    with tqdm(desc="Reading", unit="page", disable=None, leave=False) as bar:

        def show(progress: Progress) -> None:
            bar.total = progress.total
            bar.update(progress.done - bar.n)

        yield show


def describe(summary: Summary, run: Path) -> str:
    outcomes = ", ".join(f"{summary.pages[o]:,} {o}" for o in Outcome if summary.pages[o])
    lines = [f"Pages: {outcomes or 'none'}. People: {summary.people:,}."]
    if summary.cells:
        lines += ["", f"{'field':18}" + "".join(f"{status:>10}" for status in Status)]
        for field, counts in summary.cells.items():
            lines.append(f"{field:18}" + "".join(f"{counts[status]:>10,}" for status in Status))
    lines += ["", f"The people are in {run / 'people.csv'}; see also {run / 'report.html'}."]
    if not (summary.cells_to_key or summary.sheets_to_check):
        return "\n".join([*lines, "Nothing is left to key."])
    sheets = (
        f", and pages to look at: {summary.sheets_to_check:,}" if summary.sheets_to_check else ""
    )
    folder = shlex.quote(str(run))
    return "\n".join([
        *lines,
        f"Cells left to key: {summary.cells_to_key:,}{sheets}.",
"They stay empty in people.csv until you key them:",
        f"  census queue export {folder} queue.csv",
        "  (type in the column `keyed`)",
        f"  census queue import {folder} queue.csv",
    ])  # fmt: skip
