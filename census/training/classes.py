"""The classes of each ConvNet, and the class of a transcribed value."""

import re

import numpy as np

from census.alphabet import fold, squeeze
from census.lexicon.tables import HOME_MAKER, ages, standard_forms, vocabulary
from census.reading.model import OTHER

# Rarer relations share the class OTHER, and the line reader tells them apart.
RAREST_RELATION = 10


def classes_of(field: str) -> list[str]:
    if field == "age":
        return ["", OTHER, *(age for age in ages() if age[0].isdigit())]
    rarest = RAREST_RELATION if field == "relation" else 0
    return ["", OTHER, *(term.standard for term in vocabulary(field) if term.weight >= rarest)]


def class_of(field: str, classes: list[str], text: str) -> int:
    key = squeeze(fold(text).removesuffix(f" {HOME_MAKER}"))
    value = standard_forms(field).get(key, text)
    return classes.index(value if value in classes else OTHER)


def traits_of(classes: list[str]) -> np.ndarray:
    """[trait, class]: ages that share a digit or their twelfths share what is learnt of it."""

    def traits(value: str) -> set[str]:
        if not (age := re.fullmatch(r"(?:(\d*?)(\d))?(?:(?:^| )(\d+)/12)?", value)) or not value:
            return {value}
        return {f"tens {age[1] or ''}", f"units {age[2]}", f"twelfths {age[3]}"}

    each = [traits(value) for value in classes]
    return np.array([[trait in own for own in each] for trait in sorted(set().union(*each))], "f4")
