import csv

import pytest
from conftest import needs, through_libreoffice
from hypothesis import given
from hypothesis import strategies as st

from census.errors import TableError
from census.lexicon.user_counts import count_names
from census.spreadsheet import BadLines, read_rows, table_writer
from census.truth import read_transcription

values = st.text(st.characters(categories=("L", "N", "P", "S")), min_size=1, max_size=8)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


@given(
    st.lists(st.tuples(st.integers(0, 99), values)),
    st.sampled_from(",;\t"),
    st.booleans(),
    st.booleans(),
)
def test_a_table_reads_the_same_however_it_was_saved(path, rows, separator, title, mark):
    with path.open("w", encoding="utf-8-sig" if mark else "utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerows([["My index"], []] * title)
        writer.writerow([" Cell ID", "KEYED"])
        for number, text in rows:
            writer.writerows([[number, f"x{text}"], ["", ""]])
    found = [
        (row.whole_number("cell_id"), row["keyed"]) for row in read_rows(path, ("cell_id", "keyed"))
    ]
    assert found == [(number, f"x{text}") for number, text in rows]


@given(st.binary(max_size=60) | st.text('ab,;"\n\r\0', max_size=30).map(str.encode))
def test_any_bytes_give_rows_or_an_error_naming_the_file(path, junk):
    path.write_bytes(b"a,b\n" + junk)
    try:
        assert all(set(row) == {"a", "b"} for row in read_rows(path, ("a", "b")))
    except TableError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "-, Ann", "+x"])
def test_a_formula_is_written_as_text_and_read_back(path, text):
    with table_writer(path, ["a"]) as write:
        write([text])
    assert path.read_text().splitlines()[1].lstrip('"').startswith("'")
    assert [row["a"] for row in read_rows(path, ["a"])] == [text]


def test_a_failed_write_leaves_the_old_file(path):
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), table_writer(path, ["a"]):
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in path.parent.iterdir()] == [(path.name, "old")]


def test_an_ambiguous_number_names_its_line(path):
    path.write_text("n;m\n1.234;1\n")
    with pytest.raises(TableError, match=r"line 2: n is '1\.234'"):
        next(read_rows(path, ["n"])).whole_number("n")


@needs("soffice")
def test_truth_and_lexicon_files_survive_libreoffice(tmp_path):
    truth, index = tmp_path / "truth.csv", tmp_path / "index.csv"
    truth.write_text('row,name,age\n1,"Müller, Zoë",3/12\n2,"-, Dollie",1 6/12\n3,"True, May",7\n')
    index.write_text("surname,count\nMüller,1200\nTrue,3\nMarch,2\n")
    before = read_transcription(truth), count_names(index, None)
    through_libreoffice(truth, index)
    assert ";" in truth.read_text()
    assert (read_transcription(truth), count_names(index, None)) == before


def test_each_bad_line_of_a_truth_or_lexicon_file_is_reported_and_the_rest_kept(tmp_path):
    truth, index, bad = tmp_path / "a.csv", tmp_path / "b.csv", BadLines()
    truth.write_text("row;name;age\n1;Fish, Coy;4\nx;Roe, Al;5\n1;Fish, Coy;9\n2;#NAME?;6\n")
    index.write_text("surname,count\nFish,2\nRoe,many\nFisk,3,4\nOlson,5\n")
    assert read_transcription(truth, bad) == {
        1: {"name": "Fish, Coy", "age": "??"},
        2: {"name": "??", "age": "6"},
    }
    assert count_names(index, None, bad) == {"surname": {"fish": 2, "olson": 5}}
    assert [message.split(", line ")[1][0] for message in bad.messages()] == list("34534")
