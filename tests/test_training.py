import json
import re
import shutil

import numpy as np
import pytest
from conftest import ROOT, SAMPLE, SHARED, enter, needs_shared, table, write_table

import census
from census.alphabet import SYMBOLS, encode
from census.cli.main import main
from census.reading.alignment import align
from census.reading.model import Model
from census.resources import MODEL, PIPELINES
from census.store.store import Store
from census.truth import list_sheets

torch = pytest.importorskip("torch")
torch.set_num_threads(1)

from census.training import fitting, tuning  # noqa: E402
from census.training.export import export_onnx, import_onnx  # noqa: E402
from census.training.networks import READERS, mdlstm  # noqa: E402
from census.training.networks.classifier import CellClassifier  # noqa: E402
from census.training.recipe import load_recipe  # noqa: E402

RECIPE = PIPELINES / "recipe.toml"


def light_or_dark(rng):
    while True:
        labels = rng.integers(2, size=16)
        cells = rng.integers(60, size=(16, 40, 48)) + 150 * labels[:, None, None]
        yield cells.astype("u1"), labels[:, None].tolist()


def test_training_resumes_where_it_stopped_and_learns(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "SAVE_EVERY_SECONDS", 0)
    schedule, steps, loss = fitting.Schedule(40, 0.01, 0.5), [], CellClassifier.loss

    def interrupted(*arguments):
        steps.append(1)
        if len(steps) == 30:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(CellClassifier, "loss", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fitting.fit(CellClassifier(48, torch.eye(2)), light_or_dark, schedule, tmp_path / "p")
    network = CellClassifier(48, torch.eye(2))
    fitting.fit(network, light_or_dark, schedule, tmp_path / "p")
    assert len(steps) == 41
    cells, labels = next(light_or_dark(np.random.default_rng(99)))
    assert network(torch.from_numpy(cells)).argmax(1, keepdim=True).tolist() == labels


@pytest.mark.parametrize("design", READERS)
def test_each_design_exports_for_any_width_and_comes_back(tmp_path, design):
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), READERS[design]()
    examples, cells = (rng.integers(256, size=(3, 40, width), dtype="u1") for width in (96, 72))
    network.loss(torch.from_numpy(examples), [encode("SabGc")] * 3).backward()
    assert all(weight.grad.abs().sum() > 0 for weight in network.parameters() if weight.ndim > 1)
    export_onnx(network.eval(), examples, shutil.copytree(MODEL, tmp_path / "m") / f"{design}.onnx")
    import_onnx(again := READERS[design](), tmp_path / "m" / f"{design}.onnx")
    with torch.no_grad():
        expected, back = (each(torch.from_numpy(cells))[1].numpy() for each in (network, again))
    for features in (Model(tmp_path / "m").run(design, cells)[1], back):
        assert np.abs(features - expected).mean() < 0.08 * np.abs(expected).mean()


def test_the_exported_decoder_scores_texts_of_any_length_as_torch_does():
    import_onnx(network := READERS["attention"](), MODEL / "attention.onnx")
    features, texts = torch.randn(1, 20, 256), [encode("SfishGcoy"), encode("S-Ia")]
    expected = [
        network.decoder(features, torch.tensor([[0, *text]]))[0, range(len(text) + 1), [*text, 0]]
        for text in texts
    ]
    scores = Model(MODEL).spelling_scores(features[0].numpy(), texts)
    assert scores == pytest.approx([each.sum().item() for each in expected], abs=0.01)


def test_the_mdlstm_by_diagonals_equals_a_scan_pixel_by_pixel():
    torch.manual_seed(0)
    gates, weights = torch.randn(4, 1, 3, 5, 10), torch.randn(4, 4, 10)
    hidden, memory = torch.zeros(2, 4, 1, 4, 6, 2)
    for y, x in np.ndindex(3, 5):
        around = torch.cat([hidden[:, :, y + 1, x], hidden[:, :, y, x + 1]], dim=2)
        new, take, keep, left, show = (gates[:, :, y, x] + around @ weights).chunk(5, dim=2)
        carried = (
            left.sigmoid() * memory[:, :, y + 1, x] + (-left).sigmoid() * memory[:, :, y, x + 1]
        )
        memory[:, :, y + 1, x + 1] = keep.sigmoid() * carried + take.sigmoid() * new.tanh()
        hidden[:, :, y + 1, x + 1] = show.sigmoid() * memory[:, :, y + 1, x + 1].tanh()
    inputs, inside = (
        mdlstm._skewed(part).permute(3, 0, 1, 2, 4) for part in (gates, torch.ones(1, 1, 3, 5, 1))
    )
    scanned = mdlstm._unskewed(mdlstm.scan(inputs, inside, weights).permute(1, 2, 3, 0, 4))
    assert torch.allclose(scanned, hidden[:, :, 1:, 1:], atol=1e-5)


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
    by_state = {s.state: s for s in list_sheets(SHARED / "sheets") if s.year == 1950}
    sheets = [by_state["IL"], by_state["WI"]]
    write_table(
        data / "sheets" / "manifest.csv",
        [{"file": s.image, "year": s.year, "state": s.state, "writer": s.writer} for s in sheets],
    )
    recipe = re.sub(r"steps = \d+", "steps = 1", RECIPE.read_text())
    recipe = re.sub(r"(?s)folds = \[.*?\n\]", 'folds = [["IL"], ["WI"]]', recipe)
    (tmp_path / "recipe.toml").write_text(recipe.replace('["blstm", "attention"]', '["blstm"]'))
    options = {"data": data, "out": tmp_path, "recipe": tmp_path / "recipe.toml", "fonts": tmp_path}
    options["pretrained"] = shutil.copytree(ROOT / "checkpoints" / "pretrained", tmp_path / "start")
    (tmp_path / "start" / "sex.pt").unlink()
    assert main(["train", *(f"--{name}={path}" for name, path in options.items())]) == 0
    assert (tmp_path / "start" / "sex.pt").exists()
    record = json.loads((tmp_path / "folds" / "0" / "model.json").read_text())
    assert record["data"]["writers"] == [by_state["WI"].writer]
    assert max(cells for _, cells, _ in record["calibration"]["name"]["curves"]["all"]) <= 30
    assert census.read(SAMPLE, "OH", model=tmp_path / "model")[0].outcome == "read"


@pytest.fixture
def keyed_run(run):
    truth = table(SAMPLE.with_suffix(".csv"))
    with Store(run) as store:
        values = {
            (int(row["row"]), field): row[field] for row in truth for field in ("name", "age")
        }
        enter(store, values, SAMPLE.name)
    return run


def test_tuning_needs_keyed_cells(run, tmp_path):
    with pytest.raises(census.UsageError, match="too little is keyed"):
        tuning.tune(run, tmp_path)


def test_a_tuned_model_that_reads_worse_is_not_kept(keyed_run, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tuning, "RATE", 2.0)
    assert main(["train", f"--run={keyed_run}", f"--out={tmp_path}", "--steps=2"]) == 0
    assert "not kept" in capsys.readouterr().out
    assert not (tmp_path / "model").exists()


def test_a_better_model_is_kept_and_calibrated_on_cells_that_it_did_not_learn(
    tmp_path, monkeypatch
):
    # The run's model is spoiled, and "training" mends it.
    spoiled = shutil.copytree(MODEL, tmp_path / "spoiled")
    record = Model(MODEL).record
    (spoiled / "model.json").write_text(json.dumps(record | {"readers": ["blstm"]}))
    census.run(SAMPLE, "OH", run := tmp_path / "run", model=spoiled)
    with Store(run) as store:
        truth = table(SAMPLE.with_suffix(".csv"))
        enter(
            store, {(int(r["row"]), f): r[f] for r in truth for f in ("name", "age")}, SAMPLE.name
        )
    learnt = []

    def mended(old, cells, steps, work):
        learnt.extend(cells)
        return Model(shutil.copytree(MODEL, work / "model"))

    monkeypatch.setattr(tuning, "_trained", mended)
    tuned = tuning.tune(run, tmp_path / "out")
    assert tuned.wrong_after < tuned.wrong_before
    assert len({cell.row for cell in learnt} - {0}) + tuned.held_back // 2 == len(truth)
    curves = Model(tuned.model).record["calibration"]["age"]["curves"]
    assert 0 < curves["held back"][-1][1] <= tuned.held_back // 2


@pytest.mark.parametrize(("frozen", "batches"), [(0, 8), (0.25, 6), (1, 0)])
def test_frozen_steps_leave_the_normalisation_as_it_is(tmp_path, frozen, batches):
    network = CellClassifier(48, torch.eye(2))
    fitting.fit(network, light_or_dark, fitting.Schedule(8, 0.01, 0.5, frozen), tmp_path / "p")
    assert network.convolutions[0][1].num_batches_tracked == batches


def test_stages_for_an_unknown_network_are_refused_and_not_passed_over(tmp_path):
    (path := tmp_path / "r.toml").write_text(RECIPE.read_text().replace("s.age]", "s.ages]"))
    with pytest.raises(census.UsageError, match=r"stages\.ages"):
        load_recipe(path)
