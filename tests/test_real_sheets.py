import json
import subprocess
import sys

import pytest
from conftest import ROOT, SHARED, needs_shared

from census.exports.evaluation import Measurement
from census.store.store import Store

pytestmark = needs_shared


@pytest.fixture(scope="module")
def out_of_fold(tmp_path_factory):
    out = tmp_path_factory.mktemp("accuracy")
    script = [sys.executable, ROOT / "tools" / "accuracy.py"]
    printed = subprocess.check_output(
        [*script, SHARED, ROOT / "checkpoints" / "folds", out, "--json"]
    )
    return out, json.loads(printed)


def test_every_cell_is_placed_and_nobody_is_invented(out_of_fold):
    _, score = out_of_fold
    assert score["placed"] >= 0.995
    assert score["invented_people"] == 0


@pytest.mark.parametrize(
    ("field", "error", "accepted", "target"),
    [
        ("name", 0.45, 0.3, 0.1),
        ("age", 0.2, 0.4, 0.02),
        ("relation", 0.08, 0.7, 0.02),
        ("birthplaces", 0.06, 0.8, 0.02),
        ("sex", 0.03, 0.8, 0.01),
        ("race", 0.03, 0.8, 0.01),
        ("marital", 0.03, 0.8, 0.01),
    ],
)
def test_accuracy_on_unseen_writers(out_of_fold, field, error, accepted, target):
    from scipy.stats import binomtest

    figures = out_of_fold[1]["fields"][field]
    assert figures["error"] <= error
    assert figures["accepted"] >= accepted
    taken = round(figures["accepted"] * figures["cells"])
    assert (
        binomtest(
            round(figures["accepted_error"] * taken), taken, target, alternative="greater"
        ).pvalue
        > 0.05
    )


def test_the_report_measures_what_the_outside_scorer_does(out_of_fold):
    out, score = out_of_fold
    measurement = Measurement(SHARED / "sheets")
    for run in out.iterdir():
        with Store(run) as store:
            for page in store.pages():
                measurement.add(page, store.policy(page.model))
    assert len(measurement.curves) == 10
    for field, curve in measurement.curves.items():
        theirs = score["fields"][field]
        assert (
            curve.cells,
            curve.wrong / curve.cells,
            curve.accepted / curve.cells,
        ) == pytest.approx((theirs["cells"], theirs["error"], theirs["accepted"])), field
