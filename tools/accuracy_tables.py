"""Prints the tables of docs/accuracy.md.

python tools/accuracy_tables.py SHARED FOLDS OUT
"""

import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from out_of_fold import read_sheets
from simulated_keyer import key_the_queue

from census.alphabet import squeeze
from census.exports.chart import draw_curves
from census.exports.evaluation import Measurement
from census.kinds import DEFAULT_FIELDS, HEADING_FIELDS
from census.layout.form import YEARS
from census.spreadsheet import read_rows
from census.store.store import Store
from census.triage.audit import interval
from census.truth import list_sheets

MAIN = (
    "name", "surname", "given name", "relation", "sex", "race", "age", "marital", "birthplaces",
    "immigration_year", "rare values",
)  # fmt: skip
FURTHER = (
    "occupation", "industry", "numbers", "codes", "yes/no", "mother_tongue", "code_a", "code_b",
    "code_c", "code_d", "unemployment_line",
)  # fmt: skip
OTHER_YEARS = (*MAIN[:1], *MAIN[3:], "rare race", "family", "occupation", "industry")
POOLED = {"surname", "given name", "carried surname", "birthplaces", "numbers", "codes", "yes/no"}


def score(shared: Path, runs: Sequence[Path], *options: str) -> dict[str, Any]:
    command = [sys.executable, shared / "score.py", *(run / "cells.csv" for run in runs), "--json"]
    return json.loads(subprocess.check_output([*command, *options]))  # type: ignore[list-item]


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def with_interval(share: float | None, cells: float) -> str:
    if share is None:
        return "none"
    low, high = interval(round(share * cells), round(cells))
    return f"{100 * share:.1f} ({100 * low:.1f}–{100 * high:.1f})"


def show_fields(title: str, result: dict[str, Any], fields: Sequence[str]) -> None:
    rows = [
        (
            name,
            f["cells"],
            with_interval(f["error"], f["cells"]),
            f"{100 * f['accepted']:.1f}",
            with_interval(f["accepted_error"], f["accepted"] * f["cells"]),
        )
        for name in fields
        if (f := result["fields"].get(name))
    ]
    show(title, ("field", "cells", "error", "accepted", "error among accepted"), rows)
    own = [f for name, f in result["fields"].items() if name not in POOLED and "rare" not in name]
    cells, name = sum(f["cells"] for f in own), result["fields"]["name"]
    print(
        f"\nplaced {result['placed']:.1%}, invented {result['invented_people']}; of {cells} "
        f"cells, accepted {sum(f['accepted'] * f['cells'] for f in own) / cells:.1%}, wrong "
        f"{sum(f['error'] * f['cells'] for f in own):.0f}; names at 5% error "
        f"{name['auto@5%']:.1%}, at 10% {name['auto@10%']:.1%}"
    )


def show_headings(shared: Path, runs: Sequence[Path]) -> None:
    manifest = read_rows(shared / "sheets" / "manifest.csv", ("file",))
    truths = {Path(row["file"]).name: row for row in manifest}
    pages = [page for run in runs for page in read_rows(run / "pages.csv", ("image",))]
    rows = []
    for field in ("year", *HEADING_FIELDS):
        right, accepted = [], []
        for page in pages:
            value, truth = page[field], truths[page["image"]][field].rstrip("?")
            # The manifest gives no side for 1900.
            value = value.rstrip("AB") if field == "sheet" and truth.isdigit() else value
            right.append(squeeze(value) == squeeze(truth))
            accepted += [right[-1]] * (page["outcome"] == "read" and field not in page["pending"])
        rows.append((field, sum(right), len(accepted), accepted.count(False)))
    show(f"Headings of {len(pages)} sheets", ("entry", "right", "accepted", "wrongly"), rows)


def save_curves(shared: Path, runs: Sequence[Path], path: Path) -> None:
    measurement = Measurement(shared / "sheets")
    targets: dict[str, float] = {}
    for run in runs:
        with Store(run) as store:
            for page in store.pages():
                measurement.add(page, policy := store.policies()[page.model, page.read.form])
                targets |= policy.targets
    curves = {name: measurement.curves[name] for name in DEFAULT_FIELDS}
    draw_curves(curves, targets, measured=True).quantize(32).save(path, optimize=True)


def main(shared: Path, folds: Path, out: Path) -> None:
    sheets = list_sheets(shared / "sheets")
    runs = read_sheets([sheet for sheet in sheets if sheet.year == 1930], folds, out / "ten")
    show_fields("1930", score(shared, runs), MAIN)
    show_fields("1930, sure labels", score(shared, runs, "--sure"), MAIN)
    save_curves(shared, runs, out / "curves.png")
    keyed = sum(key_the_queue(run, shared / "sheets") for run in runs)
    show_fields(f"1930, once {keyed} cells are keyed", score(shared, runs, "--final"), MAIN)

    runs = read_sheets(sheets, folds, out / "all", "--fields=all")
    show_fields("1930, all fields", score(shared, runs, "--all-fields"), FURTHER)
    years = {year: [f"--year={year}", "--all-fields"] for year in sorted(YEARS)}
    others = [option for year in years if year != 1930 for option in years[year]]
    show_fields("Other years", score(shared, runs, *others), OTHER_YEARS)
    results = [score(shared, runs, *options)["fields"] for options in years.values()]

    def entry(f: dict[str, float] | None) -> str:
        shares = (f["error"], f["accepted"], f["accepted_error"] or 0) if f else ()
        return " / ".join(f"{100 * share:.0f}" for share in shares)

    rows = ([field, *(entry(result.get(field)) for result in results)] for field in OTHER_YEARS)
    show("Error / accepted / error among accepted", ["field", *map(str, years)], rows)
    show_headings(shared, runs)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
