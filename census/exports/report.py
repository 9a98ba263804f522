"""Writes report.html, and its curves as CSV and PNG."""

import base64
import io
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

import jinja2

from census.errors import UsageError
from census.exports.audit import Audit
from census.exports.chart import draw_curves
from census.exports.coverage import Coverage
from census.exports.evaluation import Estimate, Measurement
from census.exports.sequence import Sequences
from census.files import partial_of, replacing
from census.kinds import HEADING_FIELDS
from census.resources import CURVES_PICTURE
from census.results import Outcome, Status
from census.spreadsheet import table_writer
from census.store.records import StoredPage
from census.store.store import Store
from census.store.summary import Summary
from census.triage import audit as statistics
from census.triage.curves import Curve

LINES_LISTED = 200


def write_report(
    store: Store, pages: Iterable[StoredPage], measurement: Measurement | None = None
) -> Summary:
    evaluation, policies = measurement or Estimate(), store.policies()
    audit, coverage, sequences = Audit(), Coverage(), Sequences()
    remarks: list[tuple[object, ...]] = []
    for page in pages:
        if page.read.cells:
            if (page.model, page.read.form) not in policies:  # a run is still writing
                policies |= store.policies()
            evaluation.add(page, policies[page.model, page.read.form])
            audit.add(page, policies[page.model, page.read.form])
            coverage.add(page)
            sequences.add(page)
        elif isinstance(evaluation, Measurement):
            evaluation.add_unread(page)
        if page.outcome()[1] and len(remarks) <= LINES_LISTED:
            remarks.append((page.read.image, page.read.page, *page.outcome()))
    records, summary = store.model_records(), store.summary()
    trained_on: set[str] = set()
    if isinstance(evaluation, Measurement):
        if not evaluation.sheets:
            raise UsageError(
                f"{evaluation.truth}: no transcription is named after an image of this run."
            )
        trained_on = {s for r in records.values() for s in r["data"]["sheets"]} & {
            *evaluation.sheets
        }
    summary.failures = measurement.bad_lines.messages() if measurement else []
    targets = {name: target for p in policies.values() for name, target in p.targets.items()}
    fields = sorted(summary.cells, key=lambda name: name in HEADING_FIELDS)
    curves = {name: evaluation.curves[name] for name in fields if name in evaluation.curves}
    chart = _write_curves(store.folder, curves, targets, evaluation.measured)
    with replacing(store.folder / "report.html") as file:
        file.write(
            _template().render(
                summary=summary,
                evaluation=evaluation,
                curves=curves,
                targets=targets,
                trained_on=trained_on,
                models=sorted(records),
                remarks=remarks[:LINES_LISTED],
                more_remarks=len(remarks) > LINES_LISTED,
                audit=audit,
                refitted=sorted({name for policy in policies.values() for name in policy.refitted}),
                uncalibrated=sorted(
                    {form for (_, form), p in policies.items() if not p.calibrated}
                ),
                coverage=coverage,
                gaps=list(islice(sequences.gaps(), 10 * LINES_LISTED)),
                unplaced=sequences.unplaced,
                chart=base64.b64encode(chart).decode(),
            )
        )
    return summary


def _write_curves(
    folder: Path, curves: Mapping[str, Curve], targets: Mapping[str, float], measured: bool
) -> bytes:
    kind, header = (
        "measured" if measured else "estimated",
        ("field", "kind", "threshold", "automation", "error"),
    )
    with table_writer(folder / "curves.csv", header) as write:
        for field, curve in curves.items():
            for point in curve.points():
                write((field, kind, *(round(number, 5) for number in point)))
    draw_curves(curves, targets, measured).save(png := io.BytesIO(), "PNG", compress_level=1)
    with partial_of(folder / CURVES_PICTURE) as partial:
        partial.write_bytes(png.getvalue())
    return png.getvalue()


def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("census.exports", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["percent"] = lambda share: "n/a" if share is None else f"{share:.1%}"
    templates.filters["count"] = "{:,}".format
    templates.filters["words"] = lambda field: field.replace("_", " ")
    shared = {"Outcome": Outcome, "Status": Status, "statistics": statistics}
    return templates.get_template("report.html", globals=shared)
