from itertools import permutations

import pytest
from conftest import HEAD, enter, made_up_page, page_of, people, record

import census

FULL = [HEAD, *[{}] * 49]


def by_line(store, image):
    return {int(person["line"]): person for person in people(store) if person["image"] == image}


def test_a_family_runs_on_to_the_next_sheet_whatever_the_order_of_the_files(new_store):
    pages = [
        made_up_page([HEAD, {}], "z.jpg", "4A"),
        made_up_page([{}], "m.jpg", "4B"),
        made_up_page([{}, HEAD | {"name": "Roe, Al"}], "a.jpg", "5A"),
    ]
    for order in list(permutations(pages))[::2]:
        store = new_store()
        for page in order:
            record(store, page)
        head, last = by_line(store, "z.jpg")[1], by_line(store, "a.jpg")[1]
        assert (last["surname"], last["household"], last["pending"]) == (
            "Fish",
            head["household"],
            "",
        )
        assert last["citation"] == "1930 census, OH, Adams, ED 1-2, sheet 5A, line 1"


@pytest.mark.parametrize(
    "before",
    [
        [made_up_page([HEAD], "b.jpg", "4A")],
        [made_up_page([HEAD], "b.jpg", "4B", district="1-3")],
        [made_up_page([HEAD], "b.jpg", "4!B")],
        [made_up_page([HEAD], "b.jpg", "4B"), made_up_page([HEAD], "c.jpg", "4B")],
        [made_up_page([HEAD], "b.jpg")],
    ],
    ids=["a gap", "another district", "a doubtful number", "two candidates", "no heading"],
)
def test_otherwise_the_surname_is_queued(store, before):
    for page in (made_up_page([{}, {}], sheet="5A"), *before):
        record(store, page)
    assert page_of(store).tasks[1, "name"].reason == "the surname is on the sheet before"
    assert [p["surname"] for p in by_line(store, "a.jpg").values()] == ["", ""]


def test_keying_a_heading_joins_the_sheets_and_correcting_it_parts_them(store):
    record(store, made_up_page([{}], sheet="5A"))
    record(store, made_up_page([HEAD], "b.jpg", "9!B"))
    assert (people(store)[1]["pending"], people(store)[1]["citation"]) == ("citation", "")
    for number, surname in (("4", "Fish"), ("7", "")):
        enter(store, {(0, "sheet"): number}, "b.jpg")
        assert people(store)[0]["surname"] == surname


def test_the_report_lists_missing_sheets_but_not_an_unused_back(store):
    for sheet, rows in (("2A", FULL), ("3A", [HEAD]), ("4A", FULL), ("4B", FULL), ("7B", FULL)):
        record(store, made_up_page(rows, f"{sheet}.jpg", sheet))
    record(store, made_up_page(FULL, "again.jpg", "4B"))
    census.report(store.folder)
    line = "<td>1930, Ohio, Adams, ED 1-2</td><td>1A to 1B, 2B, 5A to 7A</td><td>4B</td>"
    assert line in (store.folder / "report.html").read_text()
