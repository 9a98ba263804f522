"""What made-up enumerators write, drawn from the public word lists alone."""

from dataclasses import dataclass

import numpy as np

from census.alphabet import STROKE, fold, tagged_name
from census.lexicon.tables import Weights, trades, vocabulary, word_list
from census.names import capitalise

INITIALS = "AAABBCCDDEEEFFGHHIJJKLLMMMNOPQRRSTUVWWYZ"
MISSPELT_SHARE = 0.2
UNUSUAL_TRADES = 0.4
VOWELS = "aeiouy"
CODES = "Yes yes Yes No no No O R E W NP Na Pa Al Un WW Sp Civ X V B Mu M1 M2 Mar Nev Sep Wd"


@dataclass(frozen=True)
class Entry:
    written: str  # with STROKE first where the surname is repeated
    value: str = ""  # the standard form, for closed lists
    name: str = ""  # with its comma, whether or not that is written

    @property
    def label(self) -> str:
        return tagged_name(self.name) if self.name else fold(self.written)


class Urn:
    """Draws words with flattened weights, so that rare letters and classes come up too."""

    def __init__(self, weights: Weights, power: float) -> None:
        self._words = list(weights)
        self._totals = np.cumsum(np.array(list(weights.values())) ** power)

    def draw(self, rng: np.random.Generator) -> str:
        return self._words[np.searchsorted(self._totals, rng.random() * self._totals[-1])]


def misspelt(rng: np.random.Generator, word: str) -> str:
    """Now and then, as by ear, so that the reader goes by the letters and not by the word."""
    if len(word) < 4 or rng.random() > MISSPELT_SHARE:
        return word
    at = int(rng.integers(1, len(word)))
    swapped = str(rng.choice(list(VOWELS if word[at] in VOWELS else "cdhklmnrstvwz")))
    return word[:at] + (swapped, swapped, "", word[at] * 2)[rng.integers(4)] + word[at + 1 :]


class Texts:
    def __init__(self) -> None:
        self._surnames = Urn(word_list("surname"), 0.65)
        self._given = Urn(word_list("male") | word_list("female"), 0.6)
        languages = {term.standard: term.weight for term in vocabulary("language")}
        self._trades = Urn(trades("occupation") | trades("industry") | languages, 0.3)
        self._english = Urn(word_list("english"), 1)
        self._closed = {
            name: Urn({term.standard: term.weight for term in vocabulary(name)}, 0.4)
            for name in ("sex", "race", "marital", "relation")
        } | {"birthplace": Urn(word_list("birthplace"), 0.4)}
        self._variants = {
            (name, term.standard): term.variants
            for name in self._closed
            for term in vocabulary(name)
        }

    def entry(self, kind: str, rng: np.random.Generator) -> Entry:
        if kind == "name":
            return self._name(rng)
        if kind == "trade":
            words = self._trades.draw(rng)
            if rng.random() < UNUSUAL_TRADES:
                words = " ".join(self._english.draw(rng) for _ in range(rng.integers(1, 3)))
            return Entry(str(rng.choice([words.capitalize(), words.title(), words.lower()])))
        if kind == "code":
            return Entry(str(rng.choice(CODES.split())))
        if kind == "number":
            return Entry(self._number(rng))
        if kind == "word":
            return Entry(self._surnames.draw(rng).title())
        if kind == "age":
            return self._age(rng)
        if kind == "year":
            return Entry("Un" if rng.random() < 0.06 else str(rng.integers(1835, 1931)))
        written = value = self._closed[kind].draw(rng)
        if (variants := self._variants[kind, value]) and rng.random() < 0.2:
            written = variants[rng.integers(len(variants))]
        if kind == "relation" and rng.random() < (0.6 if value == "Wife" else 0.04):
            written += str(rng.choice(["-H", " H", " - H"]))
        # A large small letter often serves as the capital.
        return Entry(written.lower() if rng.random() < 0.2 else written, value)

    def _name(self, rng: np.random.Generator) -> Entry:
        def initial() -> str:
            return INITIALS[rng.integers(len(INITIALS))] + ("." if rng.random() < 0.3 else "")

        def given() -> str:
            return misspelt(rng, self._given.draw(rng)).title()

        surname = STROKE if rng.random() < 0.3 else capitalise(self._surnames.draw(rng))
        parts = []
        if rng.random() < 0.01:
            parts.append("Mrs")
        parts.append(initial() if rng.random() < 0.07 else given())
        if (chance := rng.random()) < 0.6:
            parts.append(initial() if chance > 0.05 else given())
        if rng.random() < 0.03:
            parts.append(initial())
        if rng.random() < 0.015:
            parts.append(str(rng.choice(["Jr", "Jr.", "Sr"])))
        rest = " ".join(parts) + ("-H" if rng.random() < 0.04 else "")
        gap = " " if surname == STROKE else str(rng.choice([" ", ", ", ","], p=(0.6, 0.3, 0.1)))
        return Entry(surname + gap + rest, name=f"{surname}, {rest}")

    @staticmethod
    def _number(rng: np.random.Generator) -> str:
        """A count, a sum of money, a district or a clerk's code."""
        if (style := rng.random()) < 0.12:
            return "".join(rng.choice(list("0123456789VVX"), 4))
        if style < 0.2:
            return f"{rng.integers(1, 100)}{rng.choice(['-', '.'])}{rng.integers(1, 100)}"
        if style < 0.3:
            return f"{rng.integers(100):02}"
        return str(int(10 ** rng.uniform(0, 3)) * (100 if style < 0.4 else 1))[:5]

    @staticmethod
    def _age(rng: np.random.Generator) -> Entry:
        if rng.random() < 0.3:
            years = int(rng.choice([0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5]))
            age = f"{years or ''} {rng.integers(12)}/12".strip()
        else:
            age = str(rng.integers(1, 100 if rng.random() < 0.5 else 60))
        return Entry(age, age)
