import shutil
import subprocess
import sys

import pytest
from conftest import SAMPLE, table
from PIL import Image

import census
from census.cli.main import main


def command(*arguments):
    return main([str(argument) for argument in arguments])


def test_the_sample_reads_as_its_people_and_no_others(finished_run):
    truth, people = table(SAMPLE.with_suffix(".csv")), table(finished_run / "people.csv")
    assert [person["line"] for person in people] == [row["row"] for row in truth]
    cells = table(finished_run / "cells.csv")
    accepted = [cell for cell in cells if cell["status"] == "auto"]
    right = [cell["value"] == truth[int(cell["row"]) - 1][cell["field"]] for cell in accepted]
    assert len(accepted) > 0.6 * len(cells)
    assert sum(right) > 0.95 * len(right)


def test_bad_files_stop_nothing(tmp_path, capsys):
    images, out = tmp_path / "scans", tmp_path / "out"
    images.mkdir()
    shutil.copy(SAMPLE, images / "z.jpg")
    (images / "<b>.jpg").write_text("not a picture")
    (images / "reel.zip").write_text("not an archive")
    Image.new("L", (900, 700), 240).save(images / "=empty.png")
    Image.open(SAMPLE).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(images / "mirrored.jpg")
    assert command("run", "--state", "ohio", images, "--out", out) == 1
    said = capsys.readouterr()
    assert "<b>.jpg: not an image" in said.err
    assert "census key" in said.out
    assert {page["image"]: page["outcome"] for page in table(out / "pages.csv")} == {
        "<b>.jpg": "failed",
        "'=empty.png": "blank",
        "mirrored.jpg": "not this form",
        "reel.zip": "failed",
        "z.jpg": "read",
    }
    assert "&lt;b&gt;.jpg" in (out / "report.html").read_text()
    assert command("queue", "export", out, tmp_path / "q.csv") == 0
    sheet = table(tmp_path / "q.csv")[0]
    assert (sheet["image"], sheet["field"]) == ("mirrored.jpg", "page")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--state", "XX", SAMPLE], "Unknown state 'XX'"),
        (["--state", "OH", "nowhere"], "nowhere: no such file"),
        (["--state", "OH", "."], "holds no scans"),
        (["--state", "OH", SAMPLE, "--max-error", "nome=1%"], "Unknown field 'nome'"),
        (["--state", "OH", SAMPLE, "--max-error", "name=5"], "such as 0.05 or 5%"),
        (["--state", "OH", SAMPLE, "--model", "."], "not a model folder"),
        (["--state", "OH", SAMPLE, "--lexicon", "."], "no lexicon for OH"),
        (["--state", "OH", SAMPLE, "--year", "1890"], "No form is shipped for 1890"),
        (["--state", "OH", SAMPLE, "--fields", "name,job"], "Unknown field 'job'"),
        (["--state", "OH", SAMPLE, "--audit", "5"], "such as 0.02 or 2%"),
        (["--state", "OH", SAMPLE, "--db", "mysql://localhost/x"], "postgresql://"),
        (["--state", "OH", SAMPLE, "--workers", "0"], "at least one worker"),
    ],
)
def test_a_wrong_call_says_why_and_writes_nothing(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    assert command("run", *arguments) == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_running_again_reads_nothing_even_from_a_moved_folder(run, tmp_path):
    before, seen = (run / "people.csv").read_bytes(), []
    census.run(shutil.copy(SAMPLE, tmp_path), "OH", run, progress=seen.append)
    assert (seen[-1].read, seen[-1].skipped) == (0, 1)
    assert (run / "people.csv").read_bytes() == before


def test_another_state_reads_again(run):
    seen = []
    summary = census.run(SAMPLE, "MN", run, progress=seen.append)
    assert summary.remarks == {"the heading names Ohio, not Minnesota": 1}
    assert (seen[-1].read, seen[-1].skipped) == (1, 0)


def test_fields_chooses_the_columns_and_year_the_form(run):
    census.run(SAMPLE, "OH", run, fields="Age, occupation")
    assert {cell["field"] for cell in table(run / "cells.csv")} == {"name", "age", "occupation"}
    assert census.read(SAMPLE, "OH", year=1920)[0].outcome == "not this form"


def test_a_namesake_from_another_folder_does_not_replace_a_page(run, tmp_path):
    Image.new("L", (90, 70)).save(tmp_path / SAMPLE.name)
    with pytest.raises(census.UsageError, match="already holds another"):
        census.run(tmp_path / SAMPLE.name, "OH", run)


def test_a_new_target_applies_to_finished_pages_and_is_remembered(run):
    assert census.status(run).cells["sex"]["auto"] > 0
    assert command("run", "--state", "OH", SAMPLE, "--out", run, "--max-error", "sex=0%") == 0
    summary = census.run(SAMPLE, "OH", run)
    assert summary.cells["sex"]["auto"] == 0
    assert {person["sex"] for person in table(run / "people.csv")} == {""}


def test_the_report_is_an_estimate_until_it_has_the_truth(run):
    assert "are estimates" in (run / "report.html").read_text()
    assert {point["kind"] for point in table(run / "curves.csv")} == {"estimated"}
    assert command("report", run, "--truth", SAMPLE.parent) == 0
    page = (run / "report.html").read_text()
    assert "CER" in page
    assert "are estimates" not in page
    assert "http" not in page.partition("base64")[0]
    assert {point["kind"] for point in table(run / "curves.csv")} == {"measured"}
    assert Image.open(run / "curves.png").width > 1000


def test_reading_needs_no_torch_pynini_or_tesseract():
    script = (
        "import sys; sys.modules.update(torch=None, pynini=None, skimage=None, onnx=None)\n"
        "import census; print(census.read(sys.argv[1], 'OH')[0].outcome)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, SAMPLE], env={"PATH": ""}, capture_output=True, text=True
    )
    assert done.stdout == "read\n", done.stderr
