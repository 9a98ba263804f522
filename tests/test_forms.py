import re
import shutil

import pytest
from conftest import SAMPLE, SHARED, needs, needs_shared, table
from hypothesis import given
from hypothesis import strategies as st

import census
from census.cli.main import main
from census.errors import TableError
from census.kinds import DEFAULT_FIELDS
from census.layout.form import YEARS, load_form, read_form
from census.resources import PIPELINES


@pytest.mark.parametrize("year", YEARS)
def test_each_year_has_its_heading_and_main_columns(year):
    wanted = {"state", "county", "district", "sheet", "family", "occupation", *DEFAULT_FIELDS[:7]}
    assert wanted <= load_form(year).fields.keys()


@pytest.fixture
def own_form(tmp_path):
    for path in PIPELINES.glob("1930*"):
        shutil.copy(path, tmp_path)
    return tmp_path / "1930.toml"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name = "name"', 'name = "who", kind = "name"', 'give one column name = "name"'),
        ('name = "sex"', 'name = "gender"', "column gender needs one of the kinds"),
        ('name = "sex"', 'name = "age"', "'age' of column 14 is taken"),
        ('name = "sex"', 'name = "line", kind = "sex"', "is taken"),
        ('name = "sex"', 'nmae = "sex"', "'nmae' is not one of"),
        ("rows = 50", "", "lacks 'rows'"),
        ("rows = 50", "rows = 5000", "rows must be from"),
        ("B = 51", "C = 51", "1930-blank-C.png: No such file"),
    ],
)
def test_a_faulty_definition_is_named_with_the_cause(own_form, old, new, message):
    own_form.write_text(own_form.read_text().replace(old, new))
    with pytest.raises(TableError, match=re.escape(message)):
        read_form(own_form)


@given(st.integers(0, 4000), st.integers(0, 30), st.text('[]{}=",.0-a \n', max_size=3))
def test_a_mangled_definition_is_read_or_refused(own_form, at, length, junk):
    text = load_form().text
    own_form.write_text(text[:at] + junk + text[at + length :])
    try:
        assert read_form(own_form).columns
    except TableError as error:
        assert "1930" in str(error)


def test_a_users_form_accepts_nothing_even_if_it_copies_a_shipped_one(own_form, tmp_path):
    summary = census.run(SAMPLE, "OH", tmp_path / "run", form=own_form, fields="age")
    assert (summary.people, [c["auto"] for c in summary.cells.values()]) == (44, [0] * 6)


@needs_shared
@needs("tesseract")
def test_the_how_to_works_on_the_1880_sheet(tmp_path):
    scan, form = SHARED / "sheets/other/1880-fce24f4e.jpg", tmp_path / "1880.toml"
    make = ["form", str(scan), "--year", "1880", "--rows", "50", "--out", str(form)]
    assert (main(make), main(make)) == (0, 2)
    assert (tmp_path / "1880-preview.png").exists()
    text = form.read_text()
    for number, name in {5: "name", 7: "sex", 8: "age", 10: "relation"}.items():
        text = text.replace(f'"", kind = "" }},  # {number}\n', f'"{name}" }},\n')
    form.write_text(text)
    summary = census.run(scan, "PA", tmp_path / "run", form=form)
    assert summary.people == 50
    assert not any(counts["auto"] for counts in summary.cells.values())
    cells = table(tmp_path / "run" / "cells.csv")
    relations = [cell["value"] for cell in cells if cell["field"] == "relation"]
    assert sum(value in ("Wife", "Son", "Daughter") for value in relations) > 25
