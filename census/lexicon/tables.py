"""The tables under lexicons/: states, countries, closed lists and weighted word lists."""

import csv
import gzip
import io
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from census.alphabet import squeeze
from census.errors import UsageError
from census.resources import LEXICONS

Weights = dict[str, float]
HOME_MAKER = "h"
PARTICLES = {"van": 1, "von": 1, "mc": 0.2, "de": 0.1, "di": 0.1, "la": 0.03, "le": 0.03}


@dataclass(frozen=True)
class Term:
    """One entry of a closed list."""

    standard: str
    weight: float
    variants: tuple[str, ...]


@dataclass(frozen=True)
class State:
    code: str
    name: str
    abbreviations: tuple[str, ...]
    neighbours: tuple[str, ...]


def read_tsv(path: Path) -> list[dict[str, str]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_weights(path: Path) -> Weights:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return {word: float(weight) for word, weight in (line.split("\t") for line in file)}


def write_weights(path: Path, weights: Mapping[str, float]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # No time stamp, so that a rebuild gives the same bytes.
    with io.TextIOWrapper(gzip.GzipFile(path, "wb", mtime=0), "utf-8", newline="") as file:
        file.writelines(f"{word}\t{weight:.1e}\n" for word, weight in sorted(weights.items()))


def word_list(name: str) -> Weights:
    """A shipped list: `surname`, `male`, `female`, `english`, or `birthplace` by standard name."""
    return read_weights(LEXICONS / "lists" / f"{name}.tsv.gz")


def normalised(weights: Mapping[str, float]) -> Weights:
    total = sum(weights.values())
    return {word: weight / total for word, weight in weights.items() if weight > 0}


def blend(*shares: tuple[float, Mapping[str, float]]) -> Weights:
    """Mix lists, each counting for its share whatever its own total."""
    mixed: Weights = {}
    for share, weights in shares:
        for word, weight in normalised(weights).items():
            mixed[word] = mixed.get(word, 0) + share * weight
    return normalised(mixed)


def _listed(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, cell.split(",")))


@cache
def states() -> dict[str, State]:
    return {
        row["code"]: State(
            row["code"],
            row["name"],
            _listed(row["abbreviations"]),
            tuple(row["neighbours"].split()),
        )
        for row in read_tsv(LEXICONS / "states.tsv")
    }


@cache
def countries() -> dict[str, dict[str, str]]:
    return {row["name"]: row for row in read_tsv(LEXICONS / "countries.tsv")}


@cache
def counties(state: str) -> dict[str, int]:
    """Each county's people in 1930, in the order in which that census numbered them."""
    rows = (row for row in read_tsv(LEXICONS / "counties.tsv") if row["state"] == state)
    return {row["county"]: int(row["people"]) for row in rows}


@cache
def every_county() -> dict[str, str]:
    """By squeezed name."""
    return {squeeze(row["county"]): row["county"] for row in read_tsv(LEXICONS / "counties.tsv")}


@cache
def place_codes(scheme: str) -> dict[str, str]:
    """By standard birthplace: `ipums` (detailed), or `clerks_1930` as far as those are known."""
    return {
        row["place"]: row[scheme] for row in read_tsv(LEXICONS / "place-codes.tsv") if row[scheme]
    }


def state_code(text: str) -> str:
    """The postal code of a state given by its code, name or usual abbreviation."""
    for state in states().values():
        if squeeze(text) in map(squeeze, (state.code, state.name, *state.abbreviations)):
            return state.code
    raise UsageError(f"Unknown state {text!r}. Use one of: {' '.join(sorted(states()))}.")


@cache
def _vocabularies() -> dict[str, dict[str, list[Any]]]:
    return tomllib.loads((LEXICONS / "vocabularies.toml").read_text("utf-8"))


@cache
def vocabulary(name: str) -> tuple[Term, ...]:
    """A closed list. States and countries have no weight here: that depends on the state."""
    entries = _vocabularies().get(name, {})
    terms = [Term(word, weight, tuple(rest)) for word, (weight, *rest) in entries.items()]
    if name in ("birthplace", "state"):
        terms += [Term(state.name, 0, state.abbreviations) for state in states().values()]
    if name == "birthplace":
        terms += [
            Term(row["name"], 0, _listed(row["abbreviations"])) for row in countries().values()
        ]
    return tuple(terms)


@cache
def standard_forms(name: str) -> dict[str, str]:
    """The standard value for each squeezed way of writing an entry of a closed list."""
    return {
        squeeze(written): term.standard
        for term in vocabulary(name)
        for written in (*term.variants, term.standard)
    }


@cache
def trades(field: str) -> Weights:
    """The usual entries for `occupation` or `industry`."""
    groups = tomllib.loads((LEXICONS / "trades.toml").read_text("utf-8"))[field]
    return {
        " ".join(entry.split()): float(weight)
        for weight, entries in groups.items()
        for entry in entries.split(",")
    }


def ages() -> Weights:
    """Ages as written, weighted roughly as the population of 1930 was."""
    whole = {str(years): math.exp(-((years / 58) ** 2.6)) + 2e-4 for years in range(1, 111)}
    # Under five, enumerators were to add twelfths; about half of them did.
    whole |= {str(years): 0.5 for years in range(1, 5)} | {"0": 0.02, "un": 0.03}
    by_years = {"": 0.08, "1 ": 0.05, "2 ": 0.04, "3 ": 0.04, "4 ": 0.04, "5 ": 0.003}
    return whole | {
        f"{years}{months}/12": weight for years, weight in by_years.items() for months in range(12)
    }


def with_spaced_particles(surnames: Weights) -> Weights:
    """The public lists close up names such as Van Dyke; enumerators often did not."""
    spaced = dict(surnames)
    for name, weight in surnames.items():
        for particle, share in PARTICLES.items():
            if name.startswith(particle) and len(name) > len(particle) + 2:
                spaced[f"{particle} {name.removeprefix(particle)}"] = weight * share
    return spaced
