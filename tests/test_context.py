import math

from census.reading.cell_reader import Evidence

from census.names import Name
from census.reading import context, home_maker
from census.reading.decoder import Candidate
from census.triage.doubts import doubt_of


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
    assert "disagree" in doubt_of(
        "sex", {"sex": Evidence(row["sex"], 0, {"F": 0.95, "M": 0.05}, {})}
    )


def test_neighbours_settle_a_doubtful_birthplace():
    rows = [{"birthplace": cell(Iowa=1)}, {"birthplace": cell(Ohio=0.7, Iowa=0.3)}]
    context.weigh(rows)
    assert rows[1]["birthplace"][0].value == "Iowa"


def names(*texts):
    return [[Candidate(text, vars(Name.parse(text)), True, 0, 1, 0)] for text in texts]


def test_an_h_after_most_wives_names_is_the_home_maker_mark():
    wives = [cell(Wife=1)] * 4
    habit = names("—, Ida H", "—, Mae B H", "—, Ann H", "—, Eva", "Fish, Coy H")
    assert home_maker.marked_rows(habit, [*wives, cell(Head=1)]) == [0, 1, 2, 3]
    assert [home_maker.without_mark(name)[0].value for name in habit[:2]] == ["—, Ida", "—, Mae B"]
    assert home_maker.marked_rows(names("—, Ida H", "—, Mae B", "—, Ann", "—, Eva"), wives) == []


def doubt(field, **row):
    return doubt_of(field, {name: Evidence(cells, 0, {}, {}) for name, cells in row.items()})


def test_a_race_must_be_clearer_than_other_codes():
    assert doubt("race", race=cell(W=0.99, Neg=0.01))
    assert not doubt("race", race=cell(W=0.9999, Neg=0.0001))


def test_no_year_for_someone_born_abroad_is_queued():
    blank = cell(**{"": 1})
    assert doubt("immigration_year", immigration_year=blank, birthplace=cell(Italy=1))
    assert not doubt("immigration_year", immigration_year=blank, birthplace=cell(Ohio=1))
