import pytest
from conftest import (
    HEAD,
    enter,
    made_up_page,
    needs,
    page_of,
    people,
    record,
    table,
    through_libreoffice,
    write_table,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import census
from census.keying.values import keyed_value
from census.kinds import kinds

TYPED = {
    "name": "Müller, Mrs Anna B",
    "age": "'3/12",
    "sex": "f",
    "marital": "wd",
    "race": "neg",
    "immigration_year": "[Blank]",
    "district": "'1-12",
    "sheet": "3",
}


@pytest.fixture
def doubtful(store):
    """A store whose first row has a doubtful name and age."""
    record(store, made_up_page([HEAD | {"name": "Fish, Coy!", "age": "4!"}, {}]))
    return store


def key(store, *entries, **options):
    page = page_of(store).key
    lines = [{"cell_id": f"{page}-{place}", "keyed": typed} for place, typed in entries]
    path = write_table(store.folder / "q.csv", lines, delimiter=";")
    return census.import_queue(store.folder, path, **options)


def test_keying_the_whole_queue_leaves_nothing_pending(run, tmp_path):
    census.export_queue(run, tmp_path / "queue.csv")
    lines = table(tmp_path / "queue.csv")
    queued = {cell["cell_id"] for cell in table(run / "cells.csv") if cell["status"] == "queued"}
    assert {line["cell_id"] for line in lines} > queued != set()
    for line in lines:
        assert line["reason"]
        assert Image.open(tmp_path / line["snippet"]).height > 100
        line["keyed"] = TYPED.get(line["field"], "Elsewhere")
    done = census.import_queue(run, write_table(tmp_path / "queue.csv", lines[::-1]))
    assert (done.cells, done.problems) == (len(lines), [])
    summary = census.export(run)
    assert (summary.cells_to_key, summary.cells_to_audit) == (0, 0)
    assert not any(person["pending"] for person in table(run / "people.csv"))
    assert {c["cell_id"] for c in table(run / "cells.csv") if c["status"] == "keyed"} >= queued
    assert census.import_queue(run, tmp_path / "queue.csv").unchanged == len(lines)


def test_a_waiting_surname_is_not_carried_until_it_is_keyed(doubtful):
    before = people(doubtful)
    assert [(p["surname"], p["given_name"], p["pending"]) for p in before] == [
        ("", "", "name age"),
        ("", "Ann", "surname"),
    ]
    key(doubtful, ("1-name", "Fisk, Dr Roy B Jr"), ("1-age", "1 6/12?"))
    head, child = people(doubtful)
    columns = ("title", "given_name", "middle_name", "suffix", "age_years", "age_months")
    assert [head[column] for column in columns] == ["Dr", "Roy", "B", "Jr", "1", "6"]
    assert (head["keyed"], head["unsure"]) == ("name age", "age")
    assert (child["surname"], child["pending"]) == ("Fisk", "")
    assert (child["household"], child["person_id"]) == (head["household"], before[1]["person_id"])


def test_a_waiting_relation_leaves_the_household_open(store):
    record(store, made_up_page([HEAD, {"relation": "Son!"}, {}, HEAD]))
    assert [p["household"][-2:] for p in people(store)] == ["h1", "", "", "h4"]


def test_not_a_person_takes_the_row_out(doubtful):
    key(doubtful, ("1-name", "[not a person]"))
    assert [person["line"] for person in people(doubtful)] == ["2"]
    summary = doubtful.summary()
    assert (summary.people, summary.cells["age"]) == (1, {"auto": 1, "queued": 0, "keyed": 0})


def test_bad_lines_are_reported_and_good_ones_kept(doubtful):
    done = key(
        doubtful, ("1-age", "old"), ("1-name", "Fisk, Roy"), ("9-age", "3"), ("x", "3"),
        ("2-age", "5"), ("2-age", "6"),
    )  # fmt: skip
    assert [problem.split(", line ")[1][0] for problem in done.problems] == list("24567")
    assert people(doubtful)[0]["surname"] == "Fisk"


def test_a_line_with_a_stray_comma_costs_only_itself(doubtful):
    page, path = page_of(doubtful).key, doubtful.folder / "q.csv"
    path.write_text(f"cell_id,keyed\n{page}-1-name,Fisk, Roy\n{page}-1-age,5\n")
    done = census.import_queue(doubtful.folder, path)
    assert (done.cells, len(done.problems)) == (1, 1)
    assert "line 2: more values than columns" in done.problems[0]


def test_a_second_value_needs_replace(doubtful):
    key(doubtful, ("1-age", "5"))
    assert "keyed as '5' before" in key(doubtful, ("1-age", "6")).problems[0]
    assert people(doubtful)[0]["age_years"] == "5"
    key(doubtful, ("1-age", "6"), replace=True)
    assert people(doubtful)[0]["age_years"] == "6"


def test_another_runs_file_is_refused_even_for_the_same_scans(doubtful, new_store, tmp_path):
    record(other := new_store(), page_of(doubtful).read)
    census.export_queue(other.folder, path := tmp_path / "q.csv")
    write_table(path, [line | {"keyed": "?"} for line in table(path)])
    for lines in (table(path), [{"cell_id": "p0123456789ab-1-age", "keyed": "5"}]):
        with pytest.raises(census.UsageError, match="another run"):
            census.import_queue(doubtful.folder, write_table(path, lines))
    assert page_of(doubtful).entries == {}


def test_export_never_overwrites_work(run, tmp_path):
    cell_id = table(run / "cells.csv")[4]["cell_id"]
    path = write_table(tmp_path / "q.csv", [{"cell_id": cell_id, "keyed": "5"}])
    for target in (path, run / "census.db"):
        before = target.read_bytes()
        with pytest.raises(census.UsageError):
            census.export_queue(run, target)
        assert target.read_bytes() == before


def test_double_keying_hides_the_guess_and_arbitrates_what_differs(doubtful, tmp_path):
    doubtful.choose(double_key=True)
    census.export_queue(doubtful.folder, first := tmp_path / "first.csv")
    name, age = table(first)
    assert (name["guess"], name["confidence"], age["guess"]) == ("", "", "")
    write_table(first, [name | {"keyed": "fish, coy"}, age | {"keyed": "9"}])
    for _ in range(2):  # importing it again must not pass for an arbiter's word
        census.import_queue(doubtful.folder, first)
        assert people(doubtful)[0]["pending"] == "age"
    census.export_queue(doubtful.folder, second := tmp_path / "second.csv")
    (dispute,) = table(second)
    assert (dispute["guess"], dispute["other_guesses"]) == ("4", "9")
    census.import_queue(doubtful.folder, write_table(second, [dispute | {"keyed": "9"}]))
    assert [people(doubtful)[0][column] for column in ("age_years", "pending")] == ["9", ""]


@pytest.mark.parametrize(
    ("kind", "typed", "value"),
    [
        *(("age", date, "3/12") for date in ("12-Mar", "3-Dec", "03/12/27", "2027-03-12")),
        ("age", "1 1/2", "1 6/12"),
        ("age_1950", "apr", "Apr"),
        ("money", "$1,500.00", "1500"),
        ("money", "12.5", "12.50"),
        ("place_code", "5", "05"),
        ("yes_no", "x", ""),
        ("race_1900", "mu", "Mu"),
        ("birthplace_1910", "minn", "Minnesota"),
        ("county", "los angeles", "Los Angeles"),
        ("sheet", "4B", "4"),
    ],
)
def test_values_as_people_and_spreadsheets_write_them(kind, typed, value):
    assert keyed_value(kinds()[kind], typed).value == value


@needs("soffice")
def test_the_queue_survives_libreoffice(store, tmp_path):
    rows = [{"name": "Müller, Zoë!", "age": "3/12!"}, {"name": "=Fish, Coy!", "age": "1 6/12!"}]
    record(store, made_up_page(rows, "=1+1.jpg", sheet="4A", district="1-5!"))
    census.export_queue(store.folder, path := tmp_path / "queue.csv")
    typed = ["'1-5", "Müller, Zoë", "3/12", "—, Coy", "1 6/12"]
    before = table(path)
    write_table(path, [line | {"keyed": text} for line, text in zip(before, typed, strict=True)])
    through_libreoffice(path)
    text = path.read_text("utf-8")
    assert all(f"{line['guess']};" in text.replace('"', "") for line in before)
    assert "'=1+1.jpg" in text
    assert census.import_queue(store.folder, path).problems == []
    keyed = [entry.value for entry in page_of(store, "=1+1.jpg").entries.values()]
    assert keyed == [text.lstrip("'") for text in typed]


@given(
    st.sampled_from(list(kinds().values())),
    st.text(max_size=12) | st.text("0129/ ,.-'HMwvx?$", max_size=7),
)
@settings(max_examples=800)
def test_a_keyed_value_is_refused_or_can_be_keyed_again_unchanged(kind, typed):
    try:
        value = keyed_value(kind, typed).value
    except ValueError as error:
        assert str(error)
    else:
        assert keyed_value(kind, value or "[blank]").value == value


@given(
    st.lists(st.booleans(), min_size=3, max_size=3),
    st.lists(st.tuples(st.sampled_from(["read", "key", "undo"]), st.integers(1, 3)), max_size=7),
)
@settings(max_examples=15)
def test_the_queue_is_the_doubtful_less_the_keyed_through_rereading_and_undoing(
    new_store, doubts, steps
):
    page = made_up_page([HEAD | {"age": "4!" if doubt else "4"} for doubt in doubts])
    record(store := new_store(), page)
    history = {row: [] for row in (1, 2, 3)}
    for number, (action, row) in enumerate(steps):
        if action == "read":
            record(store, page)
        elif action == "key":
            history[row].append(str(number))
            enter(store, {(row, "age"): str(number)})
        elif history[row]:
            history[row].pop()
            with store.keying(page_of(store).key, "test") as keying:
                keying.undo((row, "age"))
    keyed = {(row, "age"): values[-1] for row, values in history.items() if values}
    waiting = {(row, "age") for row, doubt in enumerate(doubts, 1) if doubt} - set(keyed)
    assert {place: entry.value for place, entry in page_of(store).entries.items()} == keyed
    assert set(page_of(store).tasks) == waiting
    ages = store.summary().cells["age"]
    assert (ages["queued"], ages["keyed"], ages.total()) == (len(waiting), len(keyed), 3)
