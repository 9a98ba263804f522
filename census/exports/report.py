"""Writes report.html, and its curves as CSV and PNG."""

import base64
import io
from collections.abc import Iterable

import jinja2

from census.errors import UsageError
from census.exports.chart import draw_curves
from census.exports.evaluation import Estimate, Measurement
from census.layout.form import load_form
from census.resources import CURVES_PICTURE
from census.results import Outcome, Page, Status
from census.spreadsheet import replacing, table_writer
from census.store.records import StoredPage
from census.store.store import Store
from census.store.summary import Summary

PAGES_LISTED = 200


def write_report(
    store: Store, pages: Iterable[StoredPage], measurement: Measurement | None = None
) -> Summary:
    evaluation = measurement or Estimate()
    records = store.model_records()
    policies = {version: store.policy(version) for version in records}
    unread: list[Page] = []
    for page in pages:
        evaluation.add(page, policies.get(page.model) or store.policy(page.model))
        if page.read.outcome is not Outcome.READ:
            unread.append(page.read)
    trained_on: set[str] = set()
    if isinstance(evaluation, Measurement):
        if not evaluation.sheets:
            raise UsageError(
                f"{evaluation.truth}: no transcription is named after an image of this run."
            )
        trained_on = {s for r in records.values() for s in r["data"]["sheets"]}.intersection(
            evaluation.sheets
        )
    summary = store.summary()
    targets = next((policy.targets for policy in policies.values()), {})
    curves = {
        name: evaluation.curves[name] for name in load_form().fields if name in evaluation.curves
    }

    kind = "measured" if evaluation.measured else "estimated"
    with table_writer(
        store.folder / "curves.csv", ("field", "kind", "threshold", "automation", "error")
    ) as write:
        for field, curve in curves.items():
            for point in curve.points():
                write((field, kind, *(round(number, 5) for number in point)))
    png = io.BytesIO()
    draw_curves(curves, targets, evaluation.measured).save(png, "PNG", compress_level=2)
    (store.folder / CURVES_PICTURE).write_bytes(png.getvalue())

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("census.exports", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["percent"] = lambda share: "n/a" if share is None else f"{share:.1%}"
    templates.filters["count"] = "{:,}".format
    with replacing(store.folder / "report.html") as file:
        file.write(
            templates.get_template("report.html").render(
                summary=summary,
                evaluation=evaluation,
                curves=curves,
                targets=targets,
                trained_on=trained_on,
                models=sorted(records),
                unread=unread[:PAGES_LISTED],
                more_unread=len(unread) > PAGES_LISTED,
                chart=base64.b64encode(png.getvalue()).decode(),
                Outcome=Outcome,
                Status=Status,
            )
        )
    return summary
