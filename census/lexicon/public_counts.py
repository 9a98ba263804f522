"""Turns public counts of names and birthplaces into word lists weighted toward 1930."""

import math
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from census.lexicon.tables import (
    Weights,
    blend,
    countries,
    normalised,
    read_tsv,
    states,
    vocabulary,
)

DEATH_FILE_PEOPLE = 79e6  # it counts each person's first name and surname
DEATH_FILE_FLOOR = 100
# How much of each group in the 2000 census stands for people of 1930.
ANCESTRY_KEPT = {"pctwhite": 1, "pctblack": 0.8, "pctaian": 1, "pcthispanic": 0.15, "pctapi": 0.06}
RAREST_SURNAME = 1.2e-7
ABBREVIATED = 0.02
OFTEN_ABBREVIATED = {"wm": 0.08, "geo": 0.05, "chas": 0.06}
FOREIGN_SHARE = 0.25  # of the three birthplace columns together
# Earlier arrivals are mostly parents by 1930, and parents fill two columns of three.
CENSUS_WEIGHTS = {"y1900": 0.35, "y1930": 0.65}
NAMES_IN_1930 = {"Miami-Dade": "Dade", "Carson City": "Ormsby"}


def _county_order(row: dict[str, str]) -> tuple[str, str]:
    return row["state"], row["fips"] if row["fips"] != "12086" else "12025"  # Dade's former code


def _is_plain(name: str) -> bool:
    """The death file sometimes fuses a suffix on."""
    return name.isalpha() and not name.endswith(("jr", "sr", "ii"))


class PublicCounts:
    """The folder of public tables that data/README.md describes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _table(self, name: str) -> list[dict[str, str]]:
        return read_tsv(self._folder / f"{name}.tsv.gz")

    def counties(self) -> list[tuple[str, str, int]]:
        """State, name and people in 1930, in the order in which that census numbered them."""
        return [
            (row["state"], NAMES_IN_1930.get(name, name), int(row["pop1930"]))
            for row in sorted(self._table("counties_1930"), key=_county_order)
            if row["state"] in states()
            and (name := re.sub(r" (County|Parish|city)$| Nat\. Pk.*", "", row["county"]))
        ]

    def surnames(self) -> Weights:
        living = normalised({
            row["name"].lower(): float(row["count"])
            * sum(float(row[group] or 0) * kept for group, kept in ANCESTRY_KEPT.items())
            for table in ("surnames_2010", "surnames_2000")
            for row in self._table(table)
        })  # fmt: skip
        dead, given = self._dead, {row["name"].lower() for row in self._births}
        floor = DEATH_FILE_FLOOR / DEATH_FILE_PEOPLE
        weights = {
            # The death file counts James the given name with James the surname.
            name: 0.4 * share + 0.6 * min(dead.get(name, min(share, floor)), 2.5 * share + floor)
            for name, share in living.items()
        }
        for name in dead.keys() - living.keys() - given:
            if _is_plain(name):
                weights[name] = min(dead[name], 2 * floor) / 2
        return normalised({n: w for n, w in weights.items() if w >= RAREST_SURNAME})

    def given_names_of_the_dead(self, surnames: Weights) -> Weights:
        """They include the immigrants, whom the birth records lack."""
        return {
            name: share - 2.5 * surnames.get(name, 0)
            for name, share in self._dead.items()
            if _is_plain(name) and share > 5 * surnames.get(name, 0)
        }

    @cached_property
    def _dead(self) -> Weights:
        return {
            row["name"].lower(): int(row["count"]) / DEATH_FILE_PEOPLE
            for row in self._table("names_ssdmf_2013")
        }

    @cached_property
    def _births(self) -> list[dict[str, str]]:
        return self._table("given_ssa_national_1880_1950")

    def given_names(self, sex: str) -> Weights:
        years: dict[int, Weights] = defaultdict(dict)
        for row in self._births:
            if row["sex"] == sex and int(row["year"]) <= 1930:
                years[int(row["year"])][row["name"].lower()] = float(row["count"])
        # The records start in 1880, so their first years stand for everyone older too.
        names = blend(*(
            (math.exp((year - 1930) / 70) * (3 if year < 1886 else 1), counts)
            for year, counts in years.items()
        ))  # fmt: skip
        for row in self._table("given_abbreviations"):
            if row["sex"] == sex:
                short, full = row["abbreviation"].lower(), row["name"].lower()
                share = OFTEN_ABBREVIATED.get(short, ABBREVIATED)
                names[short] = names.get(short, 0) + share * names.get(full, 0)
        return normalised(names)

    def given_names_by_state(self) -> dict[str, Weights]:
        counts: dict[str, Weights] = defaultdict(lambda: defaultdict(float))
        for row in self._table("given_ssa_state_1910_1930"):
            if row["state"] in states():
                counts[row["state"]][row["name"].lower()] += float(row["count"])
        return {state: normalised(names) for state, names in counts.items()}

    @cached_property
    def _population_1900(self) -> Weights:
        people: Weights = defaultdict(float)
        for row in self._table("counties_1930"):
            if row["state"] in states():
                people[row["state"]] += float(row["pop1900"] or 0)
        return people

    def birthplaces(self, state: str | None) -> Weights:
        """By standard name: the state, its neighbours, other states and its immigrants."""
        people = self._population_1900
        natives = {states()[code].name: count for code, count in people.items()}
        others = {term.standard: term.weight for term in vocabulary("birthplace")}
        immigrants = self._immigrants()
        if state is None:
            return blend((0.735, natives), (FOREIGN_SHARE, immigrants), (0.015, others))
        home = states()[state]
        near = {states()[code].name: people[code] for code in home.neighbours}
        local, foreign_born = self._local_immigrants(home.name, immigrants)
        foreign = min(0.04 + 1.5 * foreign_born / people[state], 0.45)
        return blend(
            (0.55 * (1 - foreign), {home.name: 1}),
            (0.17 * (1 - foreign), near),
            (0.28 * (1 - foreign), natives),
            (0.6 * foreign, local),
            (0.4 * foreign, immigrants),
            (0.015, others),
        )

    def _immigrants(self) -> Weights:
        national = {row["place"]: row for row in self._table("foreign_born_national_1900_1930")}
        return {
            country["name"]: float(country["share"])
            * sum(
                weight * float(national[country["counted_1930_as"]][year] or 0)
                for year, weight in CENSUS_WEIGHTS.items()
            )
            for country in countries().values()
        }

    def _local_immigrants(self, state_name: str, national: Weights) -> tuple[Weights, float]:
        """National counts, scaled by the state's share of each country's people in 1900."""
        everywhere: Weights = defaultdict(float)
        here: Weights = defaultdict(float)
        for row in self._table("foreign_born_by_state_1900"):
            everywhere[row["country"]] += float(row["count"])
            if row["state"] == state_name:
                here[row["country"]] += float(row["count"])
        local = {
            country["name"]: national[country["name"]] * here[origin] / everywhere[origin]
            for country in countries().values()
            if (origin := country["counted_1900_as"])
        }
        return local, sum(here.values())
