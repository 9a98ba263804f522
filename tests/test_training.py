import json
import re
import shutil

import numpy as np
import pytest
from conftest import ROOT, SAMPLE, SHARED, needs_shared, write_table

import census
from census.alphabet import SYMBOLS, encode
from census.cli.main import main
from census.reading.model import Model
from census.resources import MODEL, PIPELINES
from census.truth import list_sheets

torch = pytest.importorskip("torch")

from census.training import fitting  # noqa: E402
from census.training.export import export_onnx  # noqa: E402
from census.training.networks import CellClassifier, LineReader  # noqa: E402
from census.training.recipe import load_recipe  # noqa: E402
from census.training.splicing import align  # noqa: E402

RECIPE = PIPELINES / "1930-recipe.toml"


def light_or_dark(rng):
    while True:
        labels = rng.integers(2, size=16)
        cells = rng.integers(60, size=(16, 40, 48)) + 150 * labels[:, None, None]
        yield cells.astype("u1"), labels[:, None].tolist()


def test_training_resumes_where_it_stopped_and_learns(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "SAVE_EVERY_SECONDS", 0)
    schedule, steps, loss = fitting.Schedule(40, 0.01, 0.5), [], fitting._loss

    def interrupted(*arguments):
        steps.append(1)
        if len(steps) == 30:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(fitting, "_loss", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fitting.fit(CellClassifier(48, torch.eye(2)), light_or_dark, schedule, tmp_path / "p")
    fitting.fit(
        network := CellClassifier(48, torch.eye(2)), light_or_dark, schedule, tmp_path / "p"
    )
    assert len(steps) == 41
    cells, labels = next(light_or_dark(np.random.default_rng(99)))
    assert network(torch.from_numpy(cells)).argmax(1, keepdim=True).tolist() == labels


def test_the_export_reads_any_width_as_torch_does(tmp_path):
    shutil.copytree(MODEL, tmp_path / "m")
    export_onnx(network := LineReader(), 224, tmp_path / "m" / "line.onnx")
    cells = np.random.default_rng(0).integers(256, size=(3, 40, 72), dtype="u1")
    expected = network(torch.from_numpy(cells)).detach().numpy()
    assert Model(tmp_path / "m").run("line", cells) == pytest.approx(expected, abs=2e-3)


def test_alignment_finds_each_letter():
    frames = np.full((9, len(SYMBOLS)), -9.0)
    frames[np.arange(9), encode("_aa__n_n_")] = 0
    middles, score = align(frames, encode("ann"))
    assert (middles.tolist(), score) == ([2, 5.5, 7.5], 0)


def test_the_shipped_model_was_made_by_the_shipped_recipe():
    assert Model(MODEL).record["recipe"] == load_recipe(RECIPE).text


@needs_shared
def test_each_writer_is_unseen_by_one_fold_and_seen_by_the_shipped_model():
    folds = [Model(folder).record["data"] for folder in (ROOT / "checkpoints" / "folds").iterdir()]
    for sheet in list_sheets(SHARED / "sheets"):
        assert sum(sheet.writer not in fold["writers"] for fold in folds) == 1
        assert sheet.image.stem in Model(MODEL).record["data"]["sheets"]


@needs_shared
def test_census_train_makes_a_model_that_reads(tmp_path):
    data = tmp_path / "data"
    for folder in ("sheets", "handwriting"):
        (data / folder).mkdir(parents=True)
    for name in ("fonts.tsv", "stroke-fonts.zip", "lectaurep-mariages.zip"):
        shutil.copy(SHARED / "handwriting" / name, data / "handwriting")
    by_state = {
        sheet.state: sheet for sheet in list_sheets(SHARED / "sheets") if sheet.year == 1930
    }
    sheets = [by_state["KS"], by_state["WA"]]
    write_table(
        data / "sheets" / "manifest.csv",
        [{"file": s.image, "year": s.year, "state": s.state, "writer": s.writer} for s in sheets],
    )
    recipe = re.sub(r"steps = \d+", "steps = 1", RECIPE.read_text())
    recipe = re.sub(r"(?s)folds = \[.*?\n\]", 'folds = [["KS"], ["WA"]]', recipe)
    (tmp_path / "recipe.toml").write_text(recipe)
    options = {"data": data, "out": tmp_path, "recipe": tmp_path / "recipe.toml", "fonts": tmp_path}
    options["pretrained"] = shutil.copytree(ROOT / "checkpoints" / "pretrained", tmp_path / "start")
    (tmp_path / "start" / "sex.pt").unlink()
    assert main(["train", *(f"--{name}={path}" for name, path in options.items())]) == 0
    assert (tmp_path / "start" / "sex.pt").exists()
    record = json.loads((tmp_path / "folds" / "0" / "model.json").read_text())
    assert record["data"]["writers"] == [by_state["WA"].writer]
    assert max(cells for _, cells, _ in record["calibration"]["name"]["curve"]) <= 50
    assert census.read(SAMPLE, "OH", model=tmp_path / "model")[0].outcome == "read"
