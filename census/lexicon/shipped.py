"""Rebuilds the lists and graphs under lexicons/ from the public counts.

python -m census.lexicon.shipped NAMES NODE_MODULES
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

import pynini

from census.alphabet import DIGITS, LETTERS, STROKE, fold, squeeze
from census.kinds import kinds
from census.lexicon import compiler
from census.lexicon.english import english_words
from census.lexicon.public_counts import PublicCounts
from census.lexicon.tables import (
    HOME_MAKER,
    Weights,
    ages,
    blend,
    counties,
    states,
    trades,
    vocabulary,
    with_spaced_particles,
    write_weights,
)
from census.resources import LEXICONS

VARIANT_SHARE = 0.04  # of an entry's weight, for each other way of writing it
SMALL_WORDS = ("of", "in", "and", "for", "co", "mfg", "asst", "man", "work", "fact")
ENGLISH_SHARE = 0.35  # of the words in an unusual occupation or industry
COMMON_SURNAMES = 20_000  # left out of the spelling model, which is for the rare ones


def build(counts: PublicCounts, english: Weights) -> None:
    lists = {
        "surname": counts.surnames(),
        "male": counts.given_names("M"),
        "female": counts.given_names("F"),
        "birthplace": counts.birthplaces(None),
        "english": english,
    }
    for name, weights in lists.items():
        write_weights(LEXICONS / "lists" / f"{name}.tsv.gz", weights)
    lines = [("state", "county", "people"), *counts.counties()]
    text = "".join("\t".join(map(str, line)) + "\n" for line in lines)
    (LEXICONS / "counties.tsv").write_text(text, "utf-8")
    graphs = (
        _name_graphs(counts, lists),
        _term_graphs(counts),
        _number_graphs(),
        _trade_graphs(english),
    )
    for name, fst in itertools.chain(*graphs):
        compiler.to_graph(fst).save(LEXICONS / "graphs" / f"{name}.npz")


def _name_graphs(
    counts: PublicCounts, lists: dict[str, Weights]
) -> Iterator[tuple[str, pynini.Fst]]:
    surnames = lists["surname"]
    dead = counts.given_names_of_the_dead(surnames)
    given = blend((3, lists["male"]), (3, lists["female"]), (2, dead))
    initials = dict.fromkeys(LETTERS, 0.002)
    for name, weight in given.items():
        initials[name[0]] += weight
    rare = sorted(surnames, key=lambda name: (-surnames[name], name))[COMMON_SURNAMES:]
    yield "name-grammar", compiler.name_grammar()
    yield "surname", compiler.word_acceptor(with_spaced_particles(surnames))
    yield "surname-spelling", compiler.spelling_model(rare)
    yield "given", compiler.word_acceptor(given)
    yield "given-spelling", compiler.spelling_model(given)
    yield "initial", compiler.word_acceptor(initials)
    yield "stroke", compiler.word_acceptor({STROKE: 1})
    yield "name-mark", compiler.word_acceptor({STROKE + HOME_MAKER: 1})
    for part in ("title", "suffix"):
        yield part, compiler.word_acceptor(_written(part))
    for state, names in counts.given_names_by_state().items():
        yield f"given-{state}", compiler.word_acceptor(names)


def _term_graphs(counts: PublicCounts) -> Iterator[tuple[str, pynini.Fst]]:
    yield "anything", compiler.anything()
    yield "term-grammar", compiler.term_grammar(blank=0.02)
    yield "relation-grammar", compiler.term_grammar(blank=0.02, home_maker=0.2)
    yield "relation-mark", compiler.word_acceptor({HOME_MAKER: 1})
    yield "sparse-grammar", compiler.term_grammar(blank=0.4)
    yield "rare-grammar", compiler.term_grammar(blank=0.85)
    yield "tongue-grammar", compiler.tongue_grammar()
    for name in kinds():
        if name not in ("birthplace", "state") and vocabulary(name):
            yield name, compiler.word_acceptor(_written(name), name in ("relation", "language"))
    yield "state", compiler.word_acceptor(_written("state", counts.birthplaces(None)), True)
    for state in states():
        names = {squeeze(county): people**0.7 for county, people in counties(state).items()}
        yield f"county-{state}", compiler.word_acceptor(names, free_spaces=True)
        places = compiler.word_acceptor(_written("birthplace", counts.birthplaces(state)), True)
        yield f"birthplace-{state}", places


def _number_graphs() -> Iterator[tuple[str, pynini.Fst]]:
    def counting(last: int, usual: int) -> Weights:
        return {str(n): 1 / (1 + (n / usual) ** 2) for n in range(1, last + 1)}

    def roundness(dollars: int) -> float:
        return float(4 ** sum(dollars % step == 0 for step in (5, 25, 100, 500))) / (dollars + 40)

    dollars = {str(n): roundness(n) for n in (*range(1, 10_000), *range(10_000, 200_001, 100))}
    cents = {f"{n} {cents}": 0.3 / (n + 40) for n in range(1, 100) for cents in ("00", "50")}
    arrivals: Weights = {str(year): min(1, 1.06 ** (year - 1885)) for year in range(1830, 1931)}
    births: Weights = {str(1900 - age): ages()[str(age)] for age in range(1, 111)}
    weddings: Weights = {str(age): 1 / (1 + ((age - 22) / 5) ** 2) for age in range(12, 86)}
    codes: Weights = {"".join(code): 1 for code in itertools.product(DIGITS + "vx", repeat=4)}
    lists: dict[str, Weights] = {
        "year": arrivals | {"un": 1.5},
        "birth_year": births | {"1900": 0.4, "un": 0.03},
        "age": ages(),
        "age_1950": ages() | {word: 0.13 * share for word, share in _written("month").items()},
        "age_married": weddings | {"un": 0.3},
        "number": counting(999, 25) | {"inst": 2.0},
        "serial": counting(2999, 200),
        "sheet": counting(199, 15),
        "money": dollars | cents | {"un": 1.0},
        "place_code": {f"{n:02}": 1 for n in range(100)},
        "trade_code": codes | {"vvvv": 3000, "v1vv": 1500},
    }
    for name, weights in lists.items():
        yield name, compiler.word_acceptor(weights)
    yield "district", compiler.district_acceptor(counting(9999, 80))


def _trade_graphs(english: Weights) -> Iterator[tuple[str, pynini.Fst]]:
    yield "words-grammar", compiler.words_grammar()
    words: Weights = {}
    for field in ("occupation", "industry"):
        entries = {fold(entry): weight for entry, weight in trades(field).items()}
        yield field, compiler.word_acceptor(entries)
        for entry, weight in entries.items():
            for word in entry.split():
                words[word] = words.get(word, 0) + weight**0.5
    words |= dict.fromkeys(SMALL_WORDS, 30)
    words = blend((1 - ENGLISH_SHARE, words), (ENGLISH_SHARE, english))
    yield "trade-word", compiler.word_acceptor(words)
    yield "trade-spelling", compiler.spelling_model(words)


def _written(name: str, weights: Weights | None = None) -> Weights:
    """Every way to write the entries of a closed list."""
    forms: Weights = {}
    for term in vocabulary(name):
        weight = weights[term.standard] if weights else term.weight
        share = VARIANT_SHARE if term.standard else 1 / len(term.variants)
        forms |= {squeeze(variant): weight * share for variant in term.variants}
        if term.standard:
            forms[squeeze(term.standard)] = weight
    return forms


if __name__ == "__main__":
    build(PublicCounts(Path(sys.argv[1])), english_words(Path(sys.argv[2])))
