import pytest
from conftest import HEAD, SHARED, enter, made_up_page, needs_shared, record
from test_decoder import decode, frames_for

from census.cli.main import main
from census.errors import UsageError
from census.kinds import kinds
from census.lexicon.public_counts import PublicCounts
from census.lexicon.tables import word_list
from census.lexicon.user_counts import count_names
from census.reading.decoder import Decoder
from census.reading.grammars import load_grammar


def test_a_users_lexicon_changes_the_reading(tmp_path, capsys):
    pytest.importorskip("pynini")
    index = tmp_path / "index.csv"
    index.write_text(
        'Index of 1920\n\nSurname;Count\nSMIXH;"1,200"\nSmith;50\nQqqz;1.0\nTotal;1251\n'
    )
    assert main(["lexicon", str(index), "--state", "OH", "--out", str(tmp_path)]) == 0
    said = capsys.readouterr().out
    assert "2 names kept and 1 rare forms dropped" in said
    assert "covers 99.9% of those people; the national list covers 4.0%" in said

    def best(lexicon, *texts):
        return decode(Decoder(*load_grammar(kinds()["name"], "OH", lexicon)), frames_for(*texts))[0]

    assert best(None, "smixh a", "smiry a").value != "Smixh, A"
    assert best(tmp_path, "smixh a", "smiry a").value == "Smixh, A"
    assert best(tmp_path, "olson a").listed


def test_keyed_surnames_feed_the_lexicon_and_read_ones_do_not(store, tmp_path, capsys):
    pytest.importorskip("pynini")
    record(store, made_up_page([HEAD, HEAD, {}]))
    enter(store, {(2, "name"): "Qzwibble, Al", (3, "name"): "—, Eve"})
    assert main(["lexicon", str(store.folder), "--state", "IN", "--out", str(tmp_path)]) == 2
    assert main(["lexicon", str(store.folder), "--state", "OH", "--out", str(tmp_path)]) == 0
    assert "1 names kept" in capsys.readouterr().out
    decoder = Decoder(*load_grammar(kinds()["name"], "OH", tmp_path))
    assert decode(decoder, frames_for("qzwibble anna"))[0].listed


def test_an_index_with_a_line_for_each_person(tmp_path):
    (tmp_path / "i.csv").write_text('name\n"Fish, Coy B"\n"Fish, J"\n"F?sh, Mrs Coy"\n')
    assert count_names(tmp_path / "i.csv", None) == {"surname": {"fish": 2}, "given": {"coy": 2}}


def test_a_bare_name_is_ambiguous(tmp_path):
    (tmp_path / "i.csv").write_text("name,count\nJames,3\n")
    with pytest.raises(UsageError, match=r"line 2.*--part"):
        count_names(tmp_path / "i.csv", None)
    assert count_names(tmp_path / "i.csv", "given") == {"given": {"james": 3}}


@needs_shared
def test_the_shipped_surnames_come_from_the_public_counts_alone():
    assert word_list("surname").keys() == PublicCounts(SHARED / "names").surnames().keys()
