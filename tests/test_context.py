import copy
import math

from census.layout.form import load_form
from census.names import Name
from census.reading import context, home_maker
from census.reading.decoder import Candidate
from census.reading.evidence import Evidence
from census.triage.doubts import doubt_of

FIELDS = load_form().fields


def weigh(rows):
    context.weigh(rows, {name: FIELDS[name].kind for name in rows[0]})


def cell(**chances):
    return [Candidate(value, {}, True, 0, 0.02, math.log(p)) for value, p in chances.items()]


def test_the_relation_settles_a_doubtful_sex():
    row = {"relation": cell(Son=1), "sex": cell(F=0.6, M=0.4)}
    weigh([row])
    assert row["sex"][0].value == "M"


def test_clear_ink_stands_against_the_relation():
    row = {"relation": cell(Son=1), "sex": cell(F=0.999, M=0.001)}
    weigh([row])
    assert row["sex"][0].value == "F"


def test_fairly_clear_ink_that_is_overruled_is_queued():
    row = {"relation": cell(Son=1), "sex": cell(F=0.95, M=0.05)}
    weigh([row])
    assert "disagree" in doubt_of(
        FIELDS["sex"], {"sex": Evidence(row["sex"], [], {"F": 0.95, "M": 0.05}, {})}
    )


def test_neighbours_settle_a_doubtful_birthplace():
    rows = [{"birthplace": cell(Iowa=1)}, {"birthplace": cell(Ohio=0.7, Iowa=0.3)}]
    weigh(rows)
    assert rows[1]["birthplace"][0].value == "Iowa"


def test_a_child_s_father_was_born_where_the_head_was():
    def person(relation, own, father):
        return {"relation": cell(**{relation: 1}), "birthplace": own, "father_birthplace": father}

    wife = person("Wife", cell(Ohio=1), cell(Ohio=1))
    rows = [person("Head", cell(Iowa=1), cell(Ohio=1)), wife]
    for relation, place in (("Son", "Iowa"), ("Lodger", "Ohio")):
        weigh(
            [*copy.deepcopy(rows), last := person(relation, cell(Ohio=1), cell(Iowa=0.6, Ohio=0.4))]
        )
        assert last["father_birthplace"][0].value == place


def test_the_clerk_s_code_settles_a_doubtful_birthplace():
    weigh([row := {"birthplace": cell(Ohio=0.8, Iowa=0.2), "code_a": cell(**{"65": 1})}])
    assert row["birthplace"][0].value == "Iowa"


def test_a_child_is_not_as_old_as_the_head():
    def person(relation, **ages):
        return {"relation": cell(**{relation: 1}), "age": cell(**ages)}

    rows = [person("Head", **{"35": 1}), person("Son", **{"6": 1})]
    weigh([*rows, last := person("Son", **{"38": 0.9, "3 8/12": 0.1})])
    assert last["age"][0].value == "3 8/12"


def test_family_numbers_count_up():
    chances = ({"17": 1}, {"": 1}, {"13": 0.9, "18": 0.1}, {"19": 1})
    weigh(rows := [{"family": cell(**own)} for own in chances])
    assert [row["family"][0].value for row in rows] == ["17", "", "18", "19"]


def names(*texts):
    return [[Candidate(text, vars(Name.parse(text)), True, 0, 1, 0)] for text in texts]


def test_an_h_after_most_wives_names_is_the_home_maker_mark():
    wives = [cell(Wife=1)] * 4
    habit = names("—, Ida H", "—, Mae B H", "—, Ann H", "—, Eva", "Fish, Coy H")
    assert home_maker.marked_rows(habit, [*wives, cell(Head=1)]) == [0, 1, 2, 3]
    assert [home_maker.without_mark(name)[0].value for name in habit[:2]] == ["—, Ida", "—, Mae B"]
    assert home_maker.marked_rows(names("—, Ida H", "—, Mae B", "—, Ann", "—, Eva"), wives) == []


def doubt(field, **row):
    return doubt_of(FIELDS[field], {name: Evidence(cells) for name, cells in row.items()})


def test_a_race_must_be_clearer_than_other_codes():
    assert doubt("race", race=cell(W=0.99, Neg=0.01))
    assert not doubt("race", race=cell(W=0.9999, Neg=0.0001))


def test_no_war_for_a_veteran_is_queued():
    assert doubt("war", war=cell(**{"": 1}), veteran=cell(Yes=1))
    assert not doubt("war", war=cell(**{"": 1}), veteran=cell(No=1))


def test_no_year_for_someone_born_abroad_is_queued():
    blank = cell(**{"": 1})
    assert doubt("immigration_year", immigration_year=blank, birthplace=cell(Italy=1))
    assert not doubt("immigration_year", immigration_year=blank, birthplace=cell(Ohio=1))
