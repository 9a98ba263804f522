"""A recipe and data to a model folder: pre-train, train the folds, train on all, calibrate."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from census.errors import UsageError
from census.kinds import kinds
from census.reading.model import FORMAT, Model, write_record
from census.training.batches import Mixture
from census.training.calibrate import Trial, calibrate, calibrate_votes, places_seen, try_sheet
from census.training.classes import classes_of, traits_of
from census.training.export import export_onnx, load_weights, save_weights
from census.training.fitting import fit
from census.training.networks import READERS
from census.training.networks.classifier import CellClassifier
from census.training.networks.layers import LineReader, Network
from census.training.real_cells import cells_of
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
        self._sources = Sources(folders.data, folders.fonts)
        self._sheets = list_sheets(folders.data / "sheets")
        self._spellings = Spellings(folders.data / "sheets")
        self._classes = {name: classes_of(name) for name, kind in kinds().items() if kind.convnet}
        self.networks = (*recipe.readers, *self._classes)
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
            for fold in self._folds:
                self.export(network, fold)
            self.export(network, None)
        self.calibrate()
        return self._model_folder(None)

    def pretrain(self, network: str) -> Path:
        weights = self._folders.pretrained / f"{network}.pt"
        return self._train(network, "pretrain", weights, list, [])

    def train_fold(self, network: str, fold: int) -> Path:
        weights = self._folders.out / "work" / f"fold-{fold}-{network}.pt"
        return self._train(
            network, "fold", weights, lambda: [self.pretrain(network)], self._seen_by(fold)
        )

    def train_final(self, network: str) -> Path:
        """Starts from the mean of the fold models, which between them have seen every sheet."""
        return self._train(
            network,
            "final",
            self._folders.out / "work" / f"final-{network}.pt",
            lambda: [self.train_fold(network, fold) for fold in self._folds],
            self._sheets,
        )

    def export(self, network: str, fold: int | None) -> None:
        weights = self.train_final(network) if fold is None else self.train_fold(network, fold)
        load_weights(module := self._new(network), weights)
        real = [cell for sheet in self._seen_by(fold) for cell in cells_of(sheet) if cell.label]
        width = 192 if network in READERS else kinds()[network].convnet
        examples = np.stack([cell.cut(width) for cell in real[:: len(real) // 100 + 1]])
        export_onnx(module, examples, self._model_folder(fold) / f"{network}.onnx")

    def calibrate(self) -> None:
        """A fold's own sheets stay out of its calibration, so that it can be measured on them."""
        self._write_records([], [])
        alone = self._trials()
        self._write_records(alone, [])
        self._write_records(alone, self._trials())

    def _trials(self) -> list[Trial]:
        trials: list[Trial] = []
        for fold in self._folds:
            log.info("reading the sheets that fold %d never saw", fold)
            model = Model(self._model_folder(fold))
            for sheet in self._sheets:
                if self._recipe.fold_of(sheet.state) == fold:
                    trials += try_sheet(model, sheet, self._spellings)
        return trials

    def _seen_by(self, fold: int | None) -> list[Sheet]:
        return [sheet for sheet in self._sheets if self._recipe.fold_of(sheet.state) != fold]

    def _model_folder(self, fold: int | None) -> Path:
        return self._folders.out / ("model" if fold is None else f"folds/{fold}")

    def _new(self, network: str) -> Network:
        if network in READERS:
            return READERS[network]()
        traits = torch.from_numpy(traits_of(self._classes[network]))
        return CellClassifier(kinds()[network].convnet, traits)

    def _aligner(self) -> LineReader:
        reader = READERS[name := self._recipe.readers[-1]]()
        load_weights(reader, self.pretrain(name))
        return reader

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
        real = [cell for sheet in sheets for cell in cells_of(sheet)]
        stage = self._recipe.stage(network, stage_name)
        if isinstance(module, LineReader):
            sources = self._sources.for_line_reader(real, Splicer(module, real))
        else:
            sources = self._sources.for_classifier(kinds()[network], real, self._aligner)
        name = weights.stem if sheets else f"pretrain-{network}"
        mixture = Mixture(sources, stage.shares, stage.batch_pixels)
        fit(module, mixture, stage.schedule, self._folders.out / "work" / f"{name}.progress")
        save_weights(module, weights)
        return weights

    def _write_records(self, for_votes: Sequence[Trial], combined: Sequence[Trial]) -> None:
        """The readers' votes are calibrated first, since the combined readings depend on them."""
        for fold in (*self._folds, None):
            sheets = self._seen_by(fold)
            names = {sheet.image.stem for sheet in sheets}
            votes, trials = (
                [t for t in each if t.sheet in names] for each in (for_votes, combined)
            )
            handwriting = self._folders.data.glob("handwriting/*.zip")
            record = {
                "format": FORMAT,
                "recipe": self._recipe.text,
                "data": {
                    "sheets": sorted(names),
                    "writers": sorted({sheet.writer for sheet in sheets}),
                    "handwriting": sorted(path.stem for path in handwriting),
                },
                "readers": self._recipe.readers,
                "classes": self._classes,
                "places_seen": places_seen(sheets, self._spellings),
                "votes": calibrate_votes(votes),
                "calibration": {pool: c.to_record() for pool, c in calibrate(trials).items()},
            }
            write_record(self._model_folder(fold), record)
