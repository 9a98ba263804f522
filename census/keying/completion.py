"""Completes what a keyer has begun to type, from the lexicons."""

import heapq
from bisect import bisect_left
from functools import cache

from census.alphabet import squeeze
from census.kinds import Kind
from census.lexicon.tables import Weights, blend, every_county, trades, vocabulary, word_list
from census.names import capitalise

COMPLETIONS = 6


def complete(kind: Kind, typed: str) -> list[str]:
    if kind.name != "name":
        return _likeliest(kind.words, typed)
    if "," not in typed:
        return [f"{surname}, " for surname in _likeliest("surname", typed)]
    surname, _, rest = typed.partition(",")
    *before, last = rest.lstrip().split(" ")
    return [f"{surname}, {' '.join([*before, given])}" for given in _likeliest("given", last)]


def _likeliest(words: str, typed: str) -> list[str]:
    if not (start := squeeze(typed)):
        return []
    entries = _entries(words)
    span = entries[bisect_left(entries, (start,)) : bisect_left(entries, (start + "~",))]
    return [text for *_, text in heapq.nlargest(COMPLETIONS, span, key=lambda entry: entry[1])]


@cache
def _entries(words: str) -> list[tuple[str, float, str]]:
    weights: Weights
    if words in ("surname", "given"):
        lists = ("surname",) if words == "surname" else ("male", "female")
        names = blend(*((1, word_list(name)) for name in lists))
        return sorted((name, weight, capitalise(name)) for name, weight in names.items())
    if words in ("occupation", "industry"):
        weights = {entry.capitalize(): weight for entry, weight in trades(words).items()}
    elif words == "county":
        weights = dict.fromkeys(every_county().values(), 1)
    elif words == "birthplace":
        weights = word_list(words)
    else:
        weights = {term.standard: term.weight for term in vocabulary(words) if term.standard}
    return sorted((squeeze(text), weight, text) for text, weight in weights.items())
