"""What made-up enumerators write, drawn from the public word lists alone."""

from dataclasses import dataclass

import numpy as np

from census.alphabet import STROKE, fold, name_symbols
from census.lexicon.tables import Weights, vocabulary, word_list

INITIALS = "AAABBCCDDEEEFFGHHIJJKLLMMMNOPQRRSTUVWWYZ"


@dataclass(frozen=True)
class Entry:
    written: str  # with STROKE first where the surname is repeated
    value: str = ""  # the standard form, for closed lists
    is_name: bool = False

    @property
    def label(self) -> str:
        return name_symbols(self.written) if self.is_name else fold(self.written)


class Urn:
    """Draws words with flattened weights, so that rare letters and classes come up too."""

    def __init__(self, weights: Weights, power: float) -> None:
        self._words = list(weights)
        self._totals = np.cumsum(np.array(list(weights.values())) ** power)

    def draw(self, rng: np.random.Generator) -> str:
        return self._words[np.searchsorted(self._totals, rng.random() * self._totals[-1])]


class Texts:
    def __init__(self) -> None:
        self._surnames = Urn(word_list("surname"), 0.65)
        self._given = Urn(word_list("male") | word_list("female"), 0.6)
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
            return Entry(self._name(rng), is_name=True)
        if kind == "word":
            return Entry(self._surnames.draw(rng).title())
        if kind == "age":
            return self._age(rng)
        if kind == "year":
            return Entry("Un" if rng.random() < 0.06 else str(rng.integers(1845, 1931)))
        written = value = self._closed[kind].draw(rng)
        if (variants := self._variants[kind, value]) and rng.random() < 0.2:
            written = variants[rng.integers(len(variants))]
        if kind == "relation" and rng.random() < (0.6 if value == "Wife" else 0.04):
            written += str(rng.choice(["-H", " H", " - H"]))
        # A large small letter often serves as the capital.
        return Entry(written.lower() if rng.random() < 0.2 else written, value)

    def _name(self, rng: np.random.Generator) -> str:
        def initial() -> str:
            return INITIALS[rng.integers(len(INITIALS))] + ("." if rng.random() < 0.3 else "")

        surname = self._surnames.draw(rng).title() + ("," if rng.random() < 0.4 else "")
        parts = [STROKE if rng.random() < 0.35 else surname]
        if rng.random() < 0.01:
            parts.append("Mrs")
        parts.append(initial() if rng.random() < 0.05 else self._given.draw(rng).title())
        if (chance := rng.random()) < 0.55:
            parts.append(initial() if chance > 0.04 else self._given.draw(rng).title())
        if rng.random() < 0.015:
            parts.append(str(rng.choice(["Jr", "Jr.", "Sr"])))
        return " ".join(parts) + ("-H" if rng.random() < 0.04 else "")

    @staticmethod
    def _age(rng: np.random.Generator) -> Entry:
        if rng.random() < 0.22:
            years = int(rng.choice([0, 0, 1, 2, 3, 4]))
            age = f"{years or ''} {rng.integers(12)}/12".strip()
        else:
            age = str(rng.integers(1, 100 if rng.random() < 0.5 else 60))
        return Entry(age, age)
