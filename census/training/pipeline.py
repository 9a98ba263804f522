"""A recipe and data to a model folder: pre-train, train the folds, train on all, calibrate."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import nn

from census.errors import UsageError
from census.layout.form import load_form
from census.reading.model import FORMAT, LINE_READER, RECORD, Model
from census.spreadsheet import replacing
from census.training.batches import Mixture
from census.training.calibrate import Trial, calibrate, places_seen, try_sheet
from census.training.classes import classes_of, traits_of
from census.training.export import export_onnx, load_weights, save_weights
from census.training.fitting import fit
from census.training.networks import CellClassifier, LineReader
from census.training.real_cells import RealCell, cells_of
from census.training.recipe import Recipe
from census.training.sources import Sources
from census.training.splicing import Splicer
from census.truth import Sheet, Spellings, list_sheets

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Folders:
    data: Path
    fonts: Path
    pretrained: Path  # checkpoints that saw no census sheet; made here if missing
    out: Path


class Training:
    """Each step leaves its result on disk and is skipped when that is there."""

    def __init__(self, recipe: Recipe, folders: Folders) -> None:
        self._recipe, self._folders = recipe, folders
        self._form = load_form(recipe.year)
        self._sources = Sources(folders.data, folders.fonts)
        self._sheets = list_sheets(folders.data / "sheets")
        self._spellings = Spellings(folders.data / "sheets")
        self._classes = {n: classes_of(n) for n, f in self._form.fields.items() if f.classifier}
        self.networks = (LINE_READER, *self._classes)
        self._folds = range(len(recipe.folds))
        self._check_folds()

    def _check_folds(self) -> None:
        manifest = self._folders.data / "sheets" / "manifest.csv"
        fold_by_writer: dict[str, int] = {}
        for sheet in self._sheets:
            fold = self._recipe.fold_of(sheet.state)
            if fold_by_writer.setdefault(sheet.writer, fold) != fold:
                raise UsageError(f"{manifest}: writer {sheet.writer} has sheets in two folds.")
        if empty := set(self._folds) - set(fold_by_writer.values()):
            raise UsageError(f"{manifest}: no sheet is from the states of fold {min(empty)}.")

    def run(self) -> Path:
        for network in self.networks:
            self.train_final(network)
        self.calibrate()
        return self._model_folder(None)

    def pretrain(self, network: str) -> Path:
        return self._train(
            network, "pretrain", self._folders.pretrained / f"{network}.pt", list, []
        )

    def train_fold(self, network: str, fold: int) -> Path:
        weights = self._folders.out / "work" / f"fold-{fold}-{network}.pt"
        self._train(network, "fold", weights, lambda: [self.pretrain(network)], self._seen_by(fold))
        return self._export(network, weights, fold)

    def train_final(self, network: str) -> Path:
        """Starts from the mean of the fold models, which between them have seen every sheet."""
        weights = self._folders.out / "work" / f"final-{network}.pt"
        self._train(
            network,
            "final",
            weights,
            lambda: [self.train_fold(network, k) for k in self._folds],
            self._sheets,
        )
        return self._export(network, weights, None)

    def calibrate(self) -> None:
        """A fold's own sheets stay out of its calibration, so that it can be measured on them."""
        trials: list[Trial] = []
        for fold in self._folds:
            log.info("reading the sheets that fold %d never saw", fold)
            self._write_record(fold, [])
            model = Model(self._model_folder(fold))
            for sheet in self._sheets:
                if self._recipe.fold_of(sheet.state) == fold:
                    trials += try_sheet(self._form, self._recipe, model, sheet, self._spellings)
        for held_out in (*self._folds, None):
            seen = set(self._seen_by(held_out))
            self._write_record(held_out, [trial for trial in trials if trial.sheet in seen])

    def _seen_by(self, fold: int | None) -> list[Sheet]:
        return [sheet for sheet in self._sheets if self._recipe.fold_of(sheet.state) != fold]

    def _model_folder(self, fold: int | None) -> Path:
        return self._folders.out / ("model" if fold is None else f"folds/{fold}")

    def _new(self, network: str) -> nn.Module:
        if network == LINE_READER:
            return LineReader()
        traits = torch.from_numpy(traits_of(self._classes[network]))
        return CellClassifier(self._form.fields[network].width, traits)

    @cached_property
    def _cells(self) -> list[RealCell]:
        return [
            cell
            for sheet in self._sheets
            for cell in cells_of(sheet)
            if sheet.year not in self._recipe.other_codes.get(cell.field, ())
        ]

    def _train(
        self,
        network: str,
        stage_name: str,
        weights: Path,
        starts: Callable[[], list[Path]],
        sheets: Sequence[Sheet],
    ) -> Path:
        if weights.exists():
            return weights
        start = starts()
        torch.manual_seed(0)
        module = self._new(network)
        if start:
            load_weights(module, *start)
        real = [cell for cell in self._cells if cell.sheet in sheets] if sheets else []
        stage = self._recipe.stage(network, stage_name)
        if isinstance(module, LineReader):
            sources = self._sources.for_line_reader(real, Splicer(module, real))
        else:
            sources = self._sources.for_classifier(self._form.fields[network], real)
        name = weights.stem if sheets else f"pretrain-{network}"
        mixture = Mixture(sources, stage.shares, stage.batch_pixels)
        fit(module, mixture, stage.schedule, self._folders.out / "work" / f"{name}.progress")
        save_weights(module, weights)
        return weights

    def _export(self, network: str, weights: Path, fold: int | None) -> Path:
        load_weights(module := self._new(network), weights)
        width = self._form.fields["name" if network == LINE_READER else network].width
        export_onnx(module, width, self._model_folder(fold) / f"{network}.onnx")
        return weights

    def _write_record(self, fold: int | None, trials: Sequence[Trial]) -> None:
        sheets = self._seen_by(fold)
        record: dict[str, Any] = {
            "format": FORMAT,
            "year": self._recipe.year,
            "recipe": self._recipe.text,
            "data": {
                "sheets": [sheet.image.stem for sheet in sheets],
                "writers": sorted({sheet.writer for sheet in sheets}),
                "handwriting": sorted(p.stem for p in self._folders.data.glob("handwriting/*.zip")),
            },
            "classes": self._classes,
            "places_seen": places_seen(sheets, self._spellings),
            "calibration": {name: c.to_record() for name, c in calibrate(trials).items()},
        }
        with replacing(self._model_folder(fold) / RECORD) as file:
            file.write(json.dumps(record) + "\n")
