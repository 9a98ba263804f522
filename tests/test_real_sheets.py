import json
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, SHARED, needs_shared, table
from out_of_fold import read_sheets, unseen_model
from simulated_keyer import key_the_queue

import census
from census.exports.evaluation import Measurement
from census.lexicon.tables import standard_forms
from census.store.store import Store
from census.truth import list_sheets

pytestmark = needs_shared
FOLDS = ROOT / "checkpoints" / "folds"


def score(runs, *options):
    tables = [run / "cells.csv" for run in runs]
    command = [sys.executable, SHARED / "score.py", *tables, "--json", *options]
    return json.loads(subprocess.check_output(command))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    sheets = [sheet for sheet in list_sheets(SHARED / "sheets") if sheet.year == 1930]
    return read_sheets(sheets, FOLDS, tmp_path_factory.mktemp("accuracy"), "--fields=all")


@pytest.fixture(scope="module")
def scored(runs):
    return score(runs, "--all-fields")


def test_every_cell_is_placed_and_nobody_is_invented(scored):
    assert scored["placed"] >= 0.995
    assert scored["invented_people"] == 0


@pytest.mark.parametrize(
    ("field", "error", "accepted", "target"),
    [
        ("name", 0.3, 0.5, 0.1),
        ("age", 0.1, 0.75, 0.02),
        ("relation", 0.05, 0.85, 0.02),
        ("birthplaces", 0.025, 0.92, 0.02),
        ("sex", 0.02, 0.9, 0.01),
        ("race", 0.02, 0.9, 0.01),
        ("marital", 0.02, 0.9, 0.01),
        ("rare values", 0.12, 0.7, 0.05),
        ("occupation", 0.15, 0.5, 0.02),
        ("numbers", 0.15, 0.4, 0.02),
        ("yes/no", 0.05, 0.7, 0.02),
    ],
)
def test_accuracy_on_unseen_writers(scored, field, error, accepted, target):
    from scipy.stats import binomtest

    figures = scored["fields"][field]
    assert figures["error"] <= error
    assert figures["accepted"] >= accepted
    taken = round(figures["accepted"] * figures["cells"])
    wrong = round(figures["accepted_error"] * taken)
    assert binomtest(wrong, taken, target, alternative="greater").pvalue > 0.05


def test_the_report_measures_what_the_outside_scorer_does(runs, scored, monkeypatch):
    monkeypatch.delitem(standard_forms("war"), "span")  # the scorer does not know it for Sp
    measurement = Measurement(SHARED / "sheets")
    for run in runs:
        with Store(run) as store:
            for page in store.pages():
                measurement.add(page, store.policies()[page.model, page.read.form])
    assert len(measurement.curves) == 34
    for field, curve in measurement.curves.items():
        theirs = [scored["fields"][field][figure] for figure in ("cells", "error", "accepted")]
        ours = [curve.cells, curve.wrong / curve.cells, curve.accepted / curve.cells]
        assert ours == pytest.approx(theirs), field


def test_a_keyer_who_types_the_transcriptions_finishes_the_run(runs, scored, tmp_path):
    copies = [shutil.copytree(run, tmp_path / run.name) for run in runs]
    assert sum(key_the_queue(run, SHARED / "sheets") for run in copies) > 0
    assert {person["pending"] for run in copies for person in table(run / "people.csv")} == {""}
    assert score(copies, "--final")["fields"]["name"]["error"] < 0.1


def test_nothing_is_accepted_from_the_other_images(tmp_path):
    summary = census.run(SHARED / "sheets" / "other", "MN", tmp_path)
    outcomes = {page["image"][:9]: page["outcome"] for page in table(tmp_path / "pages.csv")}
    assert (summary.cells, summary.pages_to_check) == ({}, 4)
    assert outcomes["1920-5508"] == "needs a person"


def test_notes_and_the_questions_at_the_foot_are_not_people(tmp_path):
    sheet = next(s for s in list_sheets(SHARED / "sheets") if s.image.stem == "1950-d77d0537")
    census.run(sheet.image, sheet.state, tmp_path, model=unseen_model(FOLDS, sheet))
    result = score([tmp_path], "--year=1950")
    notes = {str(number) for number, row in sheet.rows().items() if row["name"].startswith("#")}
    cells = table(tmp_path / "cells.csv")
    assert (len(notes), result["invented_people"]) == (2, 0)
    assert {cell["status"] for cell in cells if cell["row"] in notes} <= {"queued"}
    assert {cell["row"] for cell in cells} | notes == set(map(str, range(1, 31)))
