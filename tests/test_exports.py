import openpyxl
import pyarrow.parquet as pq
import pytest
from conftest import HEAD, SHARED, enter, made_up_page, needs_shared, people, record, table
from lxml import etree

import census
from census.cli.main import main
from census.exports import workbook
from census.exports.columns import columns_for
from census.layout.form import YEARS, load_form
from census.store.store import Store


def test_parquet_and_xlsx_hold_what_the_csv_does(run):
    assert main(["export", str(run), "--format", "parquet,XLSX"]) == 0
    book = openpyxl.load_workbook(run / "census.xlsx")
    for name in ("people", "pages", "cells"):
        expected = [list(line.values()) for line in table(run / f"{name}.csv")]
        parquet = [line.values() for line in pq.read_table(run / f"{name}.parquet").to_pylist()]
        for rows in (parquet, list(book[name].values)[1:]):
            assert [["" if v is None else str(v) for v in row] for row in rows] == expected


def test_a_long_table_goes_on_in_another_sheet_and_text_stays_text(store, monkeypatch):
    monkeypatch.setattr(workbook, "ROWS_PER_SHEET", 3)
    record(store, made_up_page([HEAD] * 3, "=1+1.jpg"))
    census.export(store.folder, "xlsx")
    book = openpyxl.load_workbook(store.folder / "census.xlsx")
    assert [book[name].max_row for name in ("people", "people 2")] == [3, 2]
    assert (book["people"]["B2"].value, book["people"]["B2"].data_type) == ("=1+1.jpg", "s")


def test_the_codebook_covers_every_column_of_every_form(run):
    described = [(line["table"], line["column"]) for line in table(run / "codebook.csv")]
    names = ("pages", "cells", "people")
    assert described == [(name, c) for name in names for c in table(run / f"{name}.csv")[0]]
    fields = [field for year in YEARS for field in load_form(year).fields]
    assert not [c.name for c in columns_for(fields)["people"] if "user's form" in c.description]


def test_ipums_codes_stand_beside_the_text(store):
    wife = {"relation": "Wife", "marital": "M", "birthplace": "Canada French", "race": "Mex"}
    lodger = HEAD | {"relation": "Lodger", "birthplace": "Ohio!"}
    record(store, made_up_page([HEAD, wife, {}, lodger, {}, lodger]))
    rows = people(store)
    names = ("relate", "related", "sex", "race", "raced", "bpl", "bpld")
    assert [rows[1][f"ipums_{n}"] for n in names] == ["2", "201", "2", "1", "140", "150", "15080"]
    assert [row["ipums_marst"] for row in rows] == ["1", "1", "6", "2", "6", ""]
    assert rows[3]["ipums_bpl"] == ""


class LocalXlink(etree.Resolver):
    def resolve(self, url, _, context):
        return self.resolve_filename(str(SHARED / "schemas" / url.rpartition("/")[2]), context)


@needs_shared
@pytest.mark.parametrize(
    ("flavour", "schema", "texts"),
    [
        ("page", "pagecontent.xsd", "//*[local-name()='Unicode']/text()"),
        ("alto", "alto-4-3.xsd", "//@CONTENT[. != '']"),
    ],
)
def test_page_and_alto_are_valid_and_hold_every_value(run, flavour, schema, texts):
    with Store(run) as store:
        enter(store, {(1, "name"): "<Fish>, Zoë & Co"}, "synthetic-1930.jpg")
    census.export(run, [flavour])
    (parser := etree.XMLParser()).resolvers.add(LocalXlink())
    (path,) = (run / flavour).iterdir()
    etree.XMLSchema(etree.parse(SHARED / "schemas" / schema, parser)).assertValid(
        document := etree.parse(path)
    )
    values = [cell["value"] for cell in table(run / "cells.csv") if cell["value"]]
    assert set(values) < set(document.xpath(texts))
