from dataclasses import replace

import pytest
from conftest import HEAD, enter, made_up_page, page_of, people, record, table
from sqlalchemy import insert

import census
from census.layout.form import load_form
from census.store.schema import forms
from census.triage.audit import refitted
from census.triage.calibration import NOTHING
from census.truth import same_value


def report(store):
    census.report(store.folder)
    return (store.folder / "report.html").read_text()


def test_the_sample_is_queued_blind_but_stays_accepted(store, tmp_path):
    store.choose(audit=0.1)
    record(store, made_up_page([HEAD] * 50))
    summary = store.summary()
    assert 25 < summary.cells_to_audit < 75
    assert (summary.cells_to_key, {person["pending"] for person in people(store)}) == (0, {""})
    census.export_queue(store.folder, tmp_path / "q.csv")
    lines = table(tmp_path / "q.csv")
    assert len(lines) == summary.cells_to_audit
    assert {line["guess"] + line["other_guesses"] + line["confidence"] for line in lines} == {""}
    assert "No accepted cell has been audited" in report(store)


def test_the_report_says_when_a_target_is_missed_and_triage_then_stops_accepting(store):
    store.choose(audit=0.8)
    record(store, made_up_page([HEAD] * 50))
    sample = [place for place in page_of(store).tasks if place[1] in ("name", "age", "sex")]
    truth = {"name": "Fish, Coy", "age": "41", "sex": "M"}
    enter(store, {place: truth[place[1]] for place in sample})
    verdicts = {
        line.split("<td>")[1].split("<")[0]: line
        for line in report(store).split("The audit")[1].split("</table>")[0].split("<tr>")[2:]
    }
    assert "the target is missed" in verdicts["age"]
    assert "within the target" in verdicts["name"]
    assert "too small" in verdicts["sex"]
    before, entries = store.summary(), page_of(store).entries
    after = census.retriage(store.folder)
    assert after.cells["age"]["queued"] == before.cells["age"]["auto"] > 0
    assert (after.cells["name"], page_of(store).entries) == (before.cells["name"], entries)


def test_a_new_target_touches_nothing_keyed(store):
    record(store, made_up_page([HEAD, HEAD]))
    enter(store, {(1, "sex"): "F"})
    census.retriage(store.folder, max_error={"sex": 0})
    assert [person["sex"] for person in people(store)] == ["F", ""]


def test_a_form_without_calibration_accepts_nothing_until_an_audit_vouches(store):
    with store.database.writing() as connection:
        connection.execute(insert(forms).values(name="mine", definition=load_form().text))
    store.choose(audit=0.8)
    record(store, replace(made_up_page([HEAD] * 50), form="mine"))
    assert all(counts["auto"] == 0 for counts in store.summary().cells.values())
    assert "no calibration for mine" in report(store)
    tasks = page_of(store).tasks
    enter(store, {p: HEAD[p[1]] for p in tasks if tasks[p].blind and p[1] in ("name", "age")})
    cells = census.retriage(store.folder).cells
    assert (cells["name"]["queued"], cells["age"]["auto"]) == (0, 0)  # too few to vouch for 2%


def test_a_field_that_no_threshold_could_accept_still_has_its_report(store):
    page = made_up_page([HEAD])
    page.cells[:] = [cell._replace(doubt="the row's ink is faded") for cell in page.cells]
    record(store, page)
    assert "Automation and error" in report(store)


def test_the_report_shows_who_waits(store):
    record(
        store, made_up_page([HEAD | {"birthplace": "Ohio"}, {"race": "Neg!", "birthplace": "Cuba"}])
    )
    page = report(store)
    for group, share in (("W", "0.0%"), ("Neg", "100.0%"), ("born abroad", "100.0%")):
        assert f"<td>{group}</td><td>1</td><td>{share}</td>" in page
    assert "<td>a.jpg</td><td>2</td><td>50.0%</td>" in page


@pytest.mark.parametrize(
    ("audit", "threshold"),
    [
        ([], 0.9),
        ([(0.99, 10, 0), (0.75, 20, 0)], 0.9),
        ([(0.99, 100, 0), (0.8, 400, 2), (0.5, 500, 80)], 0.8),
        ([(0.99, 100, 0), (0.9, 200, 60)], 0.99),
        ([(0.99, 10, 0), (0.9, 20, 3)], 0.99),
        ([(0.99, 10, 5), (0.9, 20, 12)], NOTHING),
    ],
    ids=["none", "too few", "room to spare", "missed", "perhaps missed", "missed throughout"],
)
def test_how_an_audit_moves_a_threshold(audit, threshold):
    assert refitted(0.9, audit, 0.1) == threshold


@pytest.mark.parametrize(
    ("keyed", "read", "same"),
    [("12.50", "1250", False), ("$1,250", "1250", True), ("30.00", "30", True)],
)
def test_cents_are_not_taken_for_dollars(keyed, read, same):
    assert same_value("home_value", keyed, read) == same
