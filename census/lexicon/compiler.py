"""Builds word lists, spelling models and grammars as weighted FSTs. Needs pynini."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from census.alphabet import DIGITS, LETTERS, encode
from census.errors import UsageError
from census.lexicon.graph import Graph, Slot
from census.lexicon.tables import normalised

try:
    import pynini
except ImportError as error:
    raise UsageError(
        "Building a lexicon needs pynini, which has wheels for Linux x86-64 only (elsewhere, get "
        "it from conda-forge). In the project's folder, run: pip install '.[lexicon]'"
    ) from error

ARC_TYPE = "log"  # paths that spell the same thing add up, as probabilities do
SPELLING_CONTEXT = 4
SPELLING_STATES = 4000  # the commonest contexts get a state of their own
SPELLING_SUPPORT = 15  # words
_END = "$"


def _weight(probability: float) -> pynini.Weight:
    return pynini.Weight(ARC_TYPE, -math.log(probability))


def _empty(states: int) -> pynini.Fst:
    fst = pynini.Fst(ARC_TYPE)
    fst.add_states(states)
    return fst.set_start(0)


def word_acceptor(weights: Mapping[str, float], free_spaces: bool = False) -> pynini.Fst:
    """A minimal acceptor, weighted so that a prefix costs what all its words are worth."""
    lines = [
        (spelt := "".join(f"[{label}]" for label in encode(word)), spelt, str(-math.log(chance)))
        for word, chance in sorted(normalised(weights).items())
    ]
    fst = pynini.string_map(lines, arc_type=ARC_TYPE).rmepsilon()
    fst = pynini.determinize(fst, delta=1e-5).push(delta=1e-5).minimize(delta=0.01)
    if free_spaces:
        (space,) = encode(" ")
        for state in fst.states():
            if state != fst.start():
                fst.add_arc(state, pynini.Arc(space, space, _weight(0.3), state))
    return fst


def spelling_model(words: Iterable[str]) -> pynini.Fst:
    """A letter n-gram that spells any word, favouring those that look like `words`."""
    following: dict[str, Counter[str]] = defaultdict(Counter)
    for word in words:
        padded = f"^{word}{_END}"
        for at in range(1, len(padded)):
            for start in range(max(at - SPELLING_CONTEXT, 0), at + 1):
                following[padded[start:at]][padded[at]] += 1
    ranked = sorted(following, key=lambda c: (-following[c].total(), len(c), c))[:SPELLING_STATES]
    common = (context for context in ranked if following[context].total() >= SPELLING_SUPPORT)
    states = {context: n for n, context in enumerate(dict.fromkeys(["^", "", *sorted(common)]))}

    def chance(context: str, letter: str) -> float:
        shorter = chance(context[1:], letter) if context else 1 / 27
        seen = following[context]
        return (seen[letter] + 20 * shorter) / (seen.total() + 20)

    fst = _empty(len(states))
    for context, state in states.items():
        for letter, label in zip(LETTERS, encode(LETTERS), strict=True):
            after = context + letter
            while after not in states:
                after = after[1:]
            fst.add_arc(
                state, pynini.Arc(label, label, _weight(chance(context, letter)), states[after])
            )
        if context != "^" and not (context.startswith("^") and len(context) == 2):
            fst.set_final(state, _weight(chance(context, _END)))
    return fst


def anything() -> pynini.Fst:
    """Any text at all: how a closed field answers "something else"."""
    symbols = LETTERS + DIGITS + "/"
    first = _choice(*((_text(symbol), 1 / len(symbols)) for symbol in symbols))
    later = _choice((first, 0.9), (_text(" ") + first, 0.1))
    return _tidy(first + _choice((later, 0.8)).closure() + _choice((_text(""), 0.2)))


def _chain(labels: list[int]) -> pynini.Fst:
    return pynini.accep("".join(f"[{label}]" for label in labels), arc_type=ARC_TYPE)


def _text(text: str) -> pynini.Fst:
    return _chain(encode(text))


def _slot(slot: Slot) -> pynini.Fst:
    return _chain([slot.value])


def _choice(*options: tuple[pynini.Fst, float]) -> pynini.Fst:
    return pynini.union(*(
        pynini.accep("", weight=_weight(chance), arc_type=ARC_TYPE) + fst for fst, chance in options
    ))  # fmt: skip


def _maybe(fst: pynini.Fst, chance: float) -> pynini.Fst:
    return _choice((fst, chance), (_text(""), 1 - chance))


def _tidy(fst: pynini.Fst) -> pynini.Fst:
    return pynini.determinize(fst.rmepsilon(), delta=1e-5).minimize(delta=1e-4)


def name_grammar() -> pynini.Fst:
    """Surname or stroke, title, given name, middle names or initials, suffix: each may lack."""
    gap = _maybe(_text(" "), 0.99)
    given = _choice((_slot(Slot.GIVEN), 0.96), (_slot(Slot.INITIAL), 0.04))
    middle = gap + _choice((_slot(Slot.INITIAL), 0.93), (_slot(Slot.MIDDLE), 0.07))
    forenames = (
        _maybe(_slot(Slot.TITLE) + gap, 0.004)
        + given
        + _maybe(middle + _maybe(middle + _maybe(middle, 0.05), 0.02), 0.48)
        + _maybe(gap + _slot(Slot.SUFFIX), 0.008)
        + _maybe(gap + _slot(Slot.HOME_MAKER), 0.005)
    )
    family = _choice((_slot(Slot.SURNAME), 0.4), (_slot(Slot.STROKE), 0.6))
    after = _choice((gap + forenames, 0.994), (gap + _slot(Slot.TITLE), 0.001), (_text(""), 0.005))
    return _tidy(_choice((family + after, 0.967), (forenames, 0.003), (_text(""), 0.03)))


def term_grammar(blank: float, home_maker: float = 0) -> pynini.Fst:
    """One entry of a closed list, or nothing."""
    term = _slot(Slot.TERM)
    if home_maker:
        term = term + _maybe(_slot(Slot.HOME_MAKER), home_maker)
    return _tidy(_maybe(term, 1 - blank))


def tongue_grammar() -> pynini.Fst:
    """A birthplace, which the mother tongue may follow."""
    return _tidy(_maybe(_slot(Slot.TERM) + _maybe(_slot(Slot.TONGUE), 0.2), 0.98))


def words_grammar() -> pynini.Fst:
    """A usual entry, or any few words, or nothing."""
    word = _slot(Slot.WORD)
    more = _maybe(_text(" "), 0.95) + word
    free = word + _maybe(more + _maybe(more + _maybe(more, 0.2), 0.25), 0.65)
    return _tidy(_choice((_slot(Slot.TERM), 0.45), (free, 0.15), (_text(""), 0.4)))


def district_acceptor(numbers: Mapping[str, float]) -> pynini.Fst:
    """Such as 108, 17 46 or 24 5a: the hyphen is read as a space."""
    number = word_acceptor(numbers)
    letter = word_acceptor(dict.fromkeys("abc", 1))
    return _tidy(_maybe(number + _text(" "), 0.5) + number + _maybe(letter, 0.02))


def to_graph(fst: pynini.Fst) -> Graph:
    order = sorted(fst.states(), key=lambda state: state != fst.start())
    number = {state: index for index, state in enumerate(order)}
    arcs = [
        (arc.ilabel, number[arc.nextstate], float(arc.weight))
        for state in order
        for arc in fst.arcs(state)
    ]
    labels, targets, weights = zip(*arcs, strict=True)
    return Graph(
        np.array([fst.num_arcs(state) for state in order]),
        np.array(labels, "u1"),
        np.array(targets, "i4"),
        np.array(weights, "f4"),
        np.array([float(fst.final(state)) for state in order], "f4"),
    )
