from dataclasses import replace

import numpy as np
import pytest

from census.layout.form import YEARS, load_form
from census.reading.model import Model
from census.resources import MODEL
from census.triage.calibration import NOTHING, WHOLE_POOL, Calibration, error_curve, fit_logistic
from census.triage.curves import NEVER_ACCEPTED, Curve
from census.triage.policy import Policy
from census.triage.signals import SIGNALS


def simulate(seed, cells=8000):
    rng = np.random.default_rng(seed)
    signals = rng.normal(size=(cells, len(SIGNALS)))
    chances = 1 / (1 + np.exp(-(2.5 + 2 * signals[:, 0] - signals[:, 3])))
    return signals, chances, rng.random(cells) < chances


@pytest.fixture(scope="module")
def calibration():
    signals, _, right = simulate(0)
    *weights, bias = fit_logistic(signals, right)
    fitted = Calibration(weights, {WHOLE_POOL: bias}, {})
    curve = error_curve([fitted.confidence(s, ()) for s in signals], right)
    return replace(fitted, curves={WHOLE_POOL: curve})


def test_confidence_recovers_the_true_chance(calibration):
    signals, chances, _ = simulate(1)
    assert np.abs([calibration.confidence(s, ()) for s in signals] - chances).mean() < 0.015


@pytest.mark.parametrize("target", [0.01, 0.02, 0.1])
def test_a_threshold_keeps_its_target_on_new_cells_without_wasting_it(calibration, target):
    signals, chances, _ = simulate(2)
    accepted = np.array([calibration.confidence(s, ()) for s in signals]) >= calibration.threshold(
        target, ()
    )
    assert 0.25 * target < 1 - chances[accepted].mean() <= target


def test_a_target_that_the_data_cannot_vouch_for_accepts_nothing(calibration):
    assert calibration.threshold(0.0001, ()) == NOTHING


def test_a_year_that_fares_worse_than_its_pool_gets_a_higher_threshold(calibration):
    worse = [(0.999, 50, 0), (0.99, 100, 1), (0.97, 200, 20)]
    own = replace(calibration, curves=calibration.curves | {"form 1900": worse})
    assert own.threshold(0.02, ["form 1930"]) < 0.97
    assert own.threshold(0.02, ["form 1900"]) == 0.99


def test_a_curve_counts_cells_that_no_threshold_reaches():
    curve = Curve()
    for confidence, wrong in ((0.9, 0), (0.9, 0), (0.5, 1), (NEVER_ACCEPTED, 1)):
        curve.add(confidence, wrong, accepted=confidence > 0.4)
    assert curve.points() == [(0.9, 0.5, 0), (0.5, 0.75, 1 / 3)]
    assert curve.working_point == (0.75, 1 / 3)


def test_character_and_word_error_rates():
    curve = Curve()
    curve.add_edits("fisk,coy b", "fish,coy b")
    assert (curve.edit_rate("cer"), curve.edit_rate("wer")) == (1 / 10, 1 / 3)


@pytest.mark.parametrize("year", YEARS)
def test_each_accepted_trade_meets_the_target_by_itself(year):
    policy = Policy.of(load_form(year), Model(MODEL).record, {"occupation": 0.2}, {})
    assert policy.thresholds["occupation"] >= 0.8
