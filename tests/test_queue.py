import pytest
from conftest import made_up_page, record, table, write_table
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import census
from census.keying.values import keyed_value
from census.layout.form import load_form
from census.store.store import Store

TYPED = {
    "name": "Müller, Mrs Anna B",
    "age": "'3/12",
    "sex": "f",
    "marital": "wd",
    "race": "neg",
    "immigration_year": "[Blank]",
}


@pytest.fixture
def doubtful(tmp_path):
    """A run whose first row has a doubtful name and age."""
    with Store(tmp_path / "run", create=True) as store:
        record(store, made_up_page([{"name": "Fish, Coy!", "relation": "Head", "age": "4!"}, {}]))
        return store.folder, next(store.pages()).key


def key(run, tmp_path, *entries, **options):
    path = write_table(
        tmp_path / "q.csv", [{"cell_id": i, "keyed": k} for i, k in entries], delimiter=";"
    )
    return census.import_queue(run, path, **options)


def people(run):
    census.export(run)
    return table(run / "people.csv")


def test_keying_the_whole_queue_leaves_nothing_pending(run, tmp_path):
    census.export_queue(run, tmp_path / "queue.csv")
    lines = table(tmp_path / "queue.csv")
    queued = [cell["cell_id"] for cell in table(run / "cells.csv") if cell["status"] == "queued"]
    assert [line["cell_id"] for line in lines] == queued != []
    for line in lines:
        assert line["reason"]
        assert Image.open(tmp_path / line["snippet"]).height > 100
        line["keyed"] = TYPED.get(line["field"], "Elsewhere")
    done = census.import_queue(run, write_table(tmp_path / "queue.csv", lines))
    assert (done.cells, done.problems) == (len(lines), [])
    assert not any(person["pending"] for person in people(run))
    assert [c["cell_id"] for c in table(run / "cells.csv") if c["status"] == "keyed"] == queued
    assert census.import_queue(run, tmp_path / "queue.csv").unchanged == len(lines)


def test_a_waiting_surname_is_not_carried_until_it_is_keyed(doubtful, tmp_path):
    run, page = doubtful
    before = people(run)
    assert [(p["surname"], p["given_name"], p["pending"]) for p in before] == [
        ("", "", "name age"),
        ("", "Ann", "surname"),
    ]
    key(run, tmp_path, (f"{page}-1-name", "Fisk, Dr Roy B Jr"), (f"{page}-1-age", "1 6/12"))
    head, child = people(run)
    columns = ("title", "given_name", "middle_name", "suffix", "age_years", "age_months", "keyed")
    assert [head[column] for column in columns] == ["Dr", "Roy", "B", "Jr", "1", "6", "name age"]
    assert (child["surname"], child["pending"], child["household"]) == (
        "Fisk",
        "",
        head["household"],
    )
    assert child["person_id"] == before[1]["person_id"]


def test_a_waiting_relation_leaves_the_household_open(tmp_path):
    with Store(tmp_path, create=True) as store:
        head = {"name": "Fish, Coy", "relation": "Head"}
        record(store, made_up_page([head, {"relation": "Son!"}, {}, head]))
    assert [p["household"][-2:] for p in people(tmp_path)] == ["h1", "", "", "h4"]


def test_a_stroke_on_the_first_line_is_queued(tmp_path):
    with Store(tmp_path, create=True) as store:
        record(store, made_up_page([{}, {}]))
        assert next(store.pages()).queued == {(1, "name"): "the surname is on the sheet before"}


def test_not_a_person_takes_the_row_out(doubtful, tmp_path):
    run, page = doubtful
    key(run, tmp_path, (f"{page}-1-name", "[not a person]"))
    assert [person["line"] for person in people(run)] == ["2"]
    summary = census.status(run)
    assert (summary.people, summary.cells["age"]) == (1, {"auto": 1, "queued": 0, "keyed": 0})


def test_bad_lines_are_reported_and_good_ones_kept(doubtful, tmp_path):
    run, page = doubtful
    done = key(
        run,
        tmp_path,
        (f"{page}-1-age", "12-Mar"),
        (f"{page}-1-name", "Fisk, Roy"),
        (f"{page}-9-age", "3"),
        ("x", "3"),
    )
    assert [problem.split(", line ")[1][0] for problem in done.problems] == ["2", "4", "5"]
    assert people(run)[0]["surname"] == "Fisk"


def test_a_second_value_needs_replace(doubtful, tmp_path):
    run, page = doubtful
    key(run, tmp_path, (f"{page}-1-age", "5"))
    assert "keyed as '5' before" in key(run, tmp_path, (f"{page}-1-age", "6")).problems[0]
    assert people(run)[0]["age_years"] == "5"
    key(run, tmp_path, (f"{page}-1-age", "6"), replace=True)
    assert people(run)[0]["age_years"] == "6"


def test_another_runs_file_is_refused(doubtful, tmp_path):
    with pytest.raises(census.UsageError, match="another run"):
        key(doubtful[0], tmp_path, ("p0123456789ab-1-age", "5"))


def test_export_never_overwrites_work(doubtful, tmp_path):
    run, page = doubtful
    path = write_table(tmp_path / "q.csv", [{"cell_id": f"{page}-1-age", "keyed": "5"}])
    for target in (path, run / "census.db"):
        before = target.read_bytes()
        with pytest.raises(census.UsageError):
            census.export_queue(run, target)
        assert target.read_bytes() == before


@given(
    st.sampled_from(sorted({f.grammar for f in load_form().fields.values()})),
    st.text(max_size=12) | st.text("0129/ ,-'HMw?", max_size=7),
)
@settings(max_examples=400)
def test_a_keyed_value_is_refused_or_can_be_keyed_again_unchanged(grammar, typed):
    try:
        value = keyed_value(grammar, typed)
    except ValueError as error:
        assert str(error)
    else:
        assert keyed_value(grammar, value or "[blank]") == value


@given(
    st.lists(st.booleans(), min_size=3, max_size=3),
    st.lists(st.none() | st.tuples(st.integers(1, 3), st.integers(1, 99)), max_size=6),
)
@settings(max_examples=25)
def test_the_queue_is_the_doubtful_less_the_keyed_through_any_rereading(
    tmp_path_factory, doubts, steps
):
    page = made_up_page([{"name": "Fish, Coy", "age": "4!" if doubt else "4"} for doubt in doubts])
    keyed = {}
    with Store(tmp_path_factory.mktemp("queue"), create=True) as store:
        record(store, page)
        for step in steps:
            if step is None:
                record(store, page)
            else:
                keyed[step[0], "age"] = str(step[1])
                store.key(1, {(step[0], "age"): str(step[1])}, "test")
        (stored,) = store.pages()
    assert stored.keyed == keyed
    assert set(stored.queued) == {
        (row, "age") for row, doubt in enumerate(doubts, 1) if doubt
    } - set(keyed)
