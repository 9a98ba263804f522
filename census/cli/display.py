"""The progress bar and the closing summary."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from census.results import Outcome, Status

if TYPE_CHECKING:
    from census.batch import Progress
    from census.store.summary import Summary


@contextmanager
def progress_bar() -> "Iterator[Callable[[Progress], None]]":
    with ExitStack() as stack:

        @cache
        def bar() -> Any:
            from tqdm import tqdm  # once the workers are under way

            return stack.enter_context(tqdm(desc="Reading", unit="page", disable=None, leave=False))

        def show(progress: "Progress") -> None:
            bar().total = progress.total
            bar().update(progress.done - bar().n)

        yield show


def describe(summary: "Summary", run: Path) -> str:
    outcomes = ", ".join(f"{summary.pages[o]:,} {o}" for o in Outcome if summary.pages[o])
    lines = [f"Pages: {outcomes or 'none'}. People: {summary.people:,}."]
    for remark, pages in summary.remarks.most_common():
        lines.append(f"On {pages:,} of the pages, {remark}.")
    if summary.cells:
        lines += ["", f"{'field':18}" + "".join(f"{status:>10}" for status in Status)]
        for field, counts in summary.cells.items():
            lines.append(f"{field:18}" + "".join(f"{counts[status]:>10,}" for status in Status))
    lines += ["", f"The people are in {run / 'people.csv'}; see also {run / 'report.html'}."]
    left = {
        "cells to key, which stay empty in people.csv until then": summary.cells_to_key,
        "accepted cells to audit, which measures the real error": summary.cells_to_audit,
        "pages to look at": summary.pages_to_check,
    }
    if not any(left.values()):
        return "\n".join([*lines, "Nothing is left to key."])
    folder = shlex.quote(str(run))
    return "\n".join([
        *lines,
        *(f"{count:9,} {what}" for what, count in left.items() if count),
        f"Key them in a browser:  census key {folder}",
        f"or in a spreadsheet:    census queue export {folder} queue.csv",
    ])  # fmt: skip
