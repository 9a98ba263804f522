"""A training recipe, from a TOML file such as pipelines/recipe.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from census.errors import TableError
from census.kinds import kinds
from census.training.fitting import Schedule
from census.training.networks import READERS

STAGES = ("pretrain", "fold", "final")
CONVNET = "convnet"


@dataclass(frozen=True)
class Stage:
    schedule: Schedule
    batch_pixels: int
    shares: dict[str, float]  # of the cells, by source


@dataclass(frozen=True)
class Recipe:
    text: dict[str, Any]
    readers: list[str]
    folds: list[list[str]]
    stages: dict[str, dict[str, Stage]]  # by network; CONVNET serves those with none of their own

    def stage(self, network: str, name: str) -> Stage:
        return self.stages.get(network, self.stages[CONVNET])[name]

    def fold_of(self, state: str) -> int:
        """A state that the recipe does not name still gets a fold, and always the same one."""
        named = (index for index, states in enumerate(self.folds) if state in states)
        return next(named, sum(state.encode()) % len(self.folds))


def load_recipe(path: Path) -> Recipe:
    try:
        text = tomllib.loads(path.read_text("utf-8-sig"))
        readers = [reader.lower() for reader in text["readers"]]
        if not readers or not set(readers) <= READERS.keys():
            raise TableError(f"{path}: `readers` must list some of {', '.join(READERS)}.")
        convnets = (name for name, kind in kinds().items() if kind.convnet)
        if unknown := text["stages"].keys() - {*READERS, CONVNET, *convnets}:
            raise TableError(f"{path}: `stages.{min(unknown)}` names no network.")
        stages = {
            network: {
                name: _stage(text["stages"][network][name], text["mixtures"]) for name in STAGES
            }
            for network in (*readers, CONVNET, *text["stages"])
        }
        folds = [[state.upper() for state in fold] for fold in text["folds"]]
    except OSError as error:
        raise TableError(f"{path}: {error.strerror}.") from error
    except KeyError as error:
        raise TableError(f"{path}: the recipe lacks {error}.") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise TableError(f"{path}: {error}.") from error
    states = [state for fold in folds for state in fold]
    if len(folds) < 2 or len(set(states)) < len(states):
        raise TableError(f"{path}: `folds` needs two or more lists, and no state in two of them.")
    return Recipe(text, readers, folds, stages)


def _stage(spec: dict[str, Any], mixtures: dict[str, Any]) -> Stage:
    cooling, frozen = float(spec["cooling"]), float(spec.get("frozen", 0))
    schedule = Schedule(int(spec["steps"]), float(spec["rate"]), cooling, frozen)
    shares = {source: float(share) for source, share in mixtures[spec["mixture"]].items()}
    return Stage(schedule, int(spec["batch_pixels"]), shares)
