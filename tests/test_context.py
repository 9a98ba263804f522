import math

from census.reading import context
from census.reading.cell_reader import Evidence
from census.reading.decoder import Candidate
from census.triage.signals import doubt_of


def cell(**chances):
    return [Candidate(value, {}, True, 0, 0.02, math.log(p)) for value, p in chances.items()]


def test_the_relation_settles_a_doubtful_sex():
    row = {"relation": cell(Son=1), "sex": cell(F=0.6, M=0.4)}
    context.weigh([row])
    assert row["sex"][0].value == "M"


def test_clear_ink_stands_against_the_relation():
    row = {"relation": cell(Son=1), "sex": cell(F=0.999, M=0.001)}
    context.weigh([row])
    assert row["sex"][0].value == "F"


def test_fairly_clear_ink_that_is_overruled_is_queued():
    row = {"relation": cell(Son=1), "sex": cell(F=0.95, M=0.05)}
    context.weigh([row])
    assert "disagree" in doubt_of("sex", Evidence(row["sex"], 0, {"F": 0.95, "M": 0.05}, {}))


def test_neighbours_settle_a_doubtful_birthplace():
    rows = [{"birthplace": cell(Iowa=1)}, {"birthplace": cell(Ohio=0.7, Iowa=0.3)}]
    context.weigh(rows)
    assert rows[1]["birthplace"][0].value == "Iowa"
