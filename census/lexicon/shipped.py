"""Rebuilds the lists and graphs under lexicons/ from the public counts.

python -m census.lexicon.shipped NAMES
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import pynini

from census.alphabet import LETTERS, STROKE, squeeze
from census.lexicon import compiler
from census.lexicon.public_counts import PublicCounts
from census.lexicon.tables import (
    HOME_MAKER,
    Weights,
    ages,
    blend,
    states,
    vocabulary,
    with_spaced_particles,
    write_weights,
)
from census.resources import LEXICONS

VARIANT_SHARE = 0.04  # of an entry's weight, for each other way of writing it
COMMON_SURNAMES = 20_000  # left out of the spelling model, which is for the rare ones


def build(counts: PublicCounts) -> None:
    lists = {
        "surname": counts.surnames(),
        "male": counts.given_names("M"),
        "female": counts.given_names("F"),
        "birthplace": counts.birthplaces(None),
    }
    for name, weights in lists.items():
        write_weights(LEXICONS / "lists" / f"{name}.tsv.gz", weights)
    for name, fst in (*_name_graphs(counts, lists), *_term_graphs(counts)):
        compiler.to_graph(fst).save(LEXICONS / "graphs" / f"{name}.npz")


def _name_graphs(
    counts: PublicCounts, lists: dict[str, Weights]
) -> Iterator[tuple[str, pynini.Fst]]:
    surnames, given = lists["surname"], blend((1, lists["male"]), (1, lists["female"]))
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
    yield "year-grammar", compiler.term_grammar(blank=0.85)
    years = {str(year): min(1, 1.06 ** (year - 1885)) for year in range(1830, 1931)}
    yield "year", compiler.word_acceptor(years | {"un": 1.5})
    yield "age", compiler.word_acceptor(ages())
    for name in ("relation", "sex", "race", "marital"):
        yield name, compiler.word_acceptor(_written(name), free_spaces=name == "relation")
    for state in (None, *states()):
        places = compiler.word_acceptor(_written("birthplace", counts.birthplaces(state)), True)
        yield f"birthplace-{state}" if state else "birthplace", places


def _written(name: str, weights: Weights | None = None) -> Weights:
    """Every way to write the entries of a closed list."""
    forms: Weights = {}
    for term in vocabulary(name):
        weight = weights[term.standard] if weights else term.weight
        forms |= {squeeze(variant): weight * VARIANT_SHARE for variant in term.variants}
        forms[squeeze(term.standard)] = weight
    return forms


if __name__ == "__main__":
    build(PublicCounts(Path(sys.argv[1])))
