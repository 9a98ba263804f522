"""Fills each grammar's slots with one state's lists, and says what a path through it means."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from census.alphabet import squeeze, tagged
from census.kinds import Kind
from census.lexicon.graph import Expanded, Filler, Graph, Slot, expand, graph_name
from census.lexicon.tables import counties, standard_forms
from census.names import Name, capitalise
from census.reading.decoder import Parsed, Word
from census.resources import LEXICONS

UNLISTED_SURNAMES = 0.12
UNLISTED_GIVEN_NAMES = 0.06
UNLISTED_TERMS = 0.004
UNLISTED_TRADE_WORDS = 0.15
STATE_GIVEN_SHARE = 0.25  # the state counts cover only those born there from 1910
LARGEST_USER_SHARE = 0.7
HALF_SHARE_ARCS = 6000  # about 2,000 names: a shorter list covers too few people to lead

_NAME_PARTS = {
    Slot.SURNAME: "surname",
    Slot.TITLE: "title",
    Slot.GIVEN: "given_name",
    Slot.MIDDLE: "middle_name",
    Slot.SUFFIX: "suffix",
}
# The reader sees no punctuation and no case.
_FORMATS: dict[str, Callable[[str], str]] = {
    "money": lambda text: text.replace(" ", ".").capitalize(),
    "district": lambda text: text.replace(" ", "-").upper(),
    "trade_code": str.upper,
}


@cache
def _shipped(name: str) -> Graph:
    return Graph.load(LEXICONS / "graphs" / f"{name}.npz")


def _only(name: str) -> list[Filler]:
    return [Filler(_shipped(name), 1)]


def _name_lists(part: str, state: str, user_lexicon: Path | None, unlisted: float) -> list[Filler]:
    """The most particular list first; each passes the rest of its share to the next."""
    fillers, left = [Filler(_shipped(f"{part}-spelling"), unlisted, listed=False)], 1 - unlisted
    for folder in (user_lexicon, LEXICONS / "graphs"):
        if folder and (path := folder / graph_name(part, state)).exists():
            graph = Graph.load(path)
            by_size = LARGEST_USER_SHARE * len(graph.labels) / (len(graph.labels) + HALF_SHARE_ARCS)
            share = by_size if folder is user_lexicon else STATE_GIVEN_SHARE
            fillers.append(Filler(graph, left * share))
            left *= 1 - share
    return [*fillers, Filler(_shipped(part), left)]


def load_grammar(
    kind: Kind, state: str, user_lexicon: Path | None = None
) -> tuple[Expanded, Callable[[list[Word]], Parsed]]:
    grammar = _shipped(f"{kind.grammar}-grammar")
    if kind.grammar == "name":
        given = _name_lists("given", state, user_lexicon, UNLISTED_GIVEN_NAMES)
        fillers = {
            Slot.SURNAME: _name_lists("surname", state, user_lexicon, UNLISTED_SURNAMES),
            Slot.STROKE: _only("stroke"),
            Slot.TITLE: _only("title"),
            Slot.GIVEN: given,
            Slot.MIDDLE: given,
            Slot.INITIAL: _only("initial"),
            Slot.SUFFIX: _only("suffix"),
            Slot.HOME_MAKER: _only("name-mark"),
        }
        return expand(grammar, fillers), _parse_name
    if kind.grammar == "words":
        words = [
            Filler(_shipped("trade-word"), 1 - UNLISTED_TRADE_WORDS),
            Filler(_shipped("trade-spelling"), UNLISTED_TRADE_WORDS, listed=False),
        ]
        return expand(grammar, {Slot.TERM: _only(kind.words), Slot.WORD: words}), _parse_words
    by_state = kind.words in ("birthplace", "county")
    fillers = {
        Slot.TERM: [
            Filler(
                _shipped(f"{kind.words}-{state}" if by_state else kind.words), 1 - UNLISTED_TERMS
            ),
            Filler(_shipped("anything"), UNLISTED_TERMS, listed=False),
        ],
        Slot.HOME_MAKER: _only("relation-mark"),
        Slot.TONGUE: _only("language"),
    }
    standard = standard_forms("month" if kind.name == "age_1950" else kind.words)
    if kind.name == "county":
        standard = {squeeze(county): county for county in counties(state)}
    parse = partial(_parse_term, standard, _FORMATS.get(kind.name, str.capitalize))
    return expand(grammar, fillers), parse


def _parse_name(words: list[Word]) -> Parsed:
    parts: dict[str, str] = {}
    for slot, text, _ in words:
        if slot is Slot.INITIAL:
            slot = Slot.MIDDLE if "given_name" in parts else Slot.GIVEN
        if part := _NAME_PARTS.get(slot):
            spelt = standard_forms(part)[text] if part in ("title", "suffix") else capitalise(text)
            parts[part] = f"{parts[part]} {spelt}" if part in parts else spelt
    value = str(Name(**parts)) if words else ""
    surname, comma, rest = value.lower().partition(",")
    return Parsed(surname.replace(" ", "") + comma + rest, value, parts)


def tagged_words(words: list[Word]) -> str:
    """A name's path as the attention decoder spells it."""
    family = [word.text for word in words if word.slot in (Slot.SURNAME, Slot.STROKE)]
    return tagged(" ".join(word.text for word in words), len(" ".join(family).split()))


def _parse_words(words: list[Word]) -> Parsed:
    text = " ".join(word.text for word in words)
    return Parsed(text.replace(" ", ""), text.capitalize(), {})


def _parse_term(
    standard: dict[str, str], formatted: Callable[[str], str], words: list[Word]
) -> Parsed:
    text = words[0].text if words else ""
    value = standard.get(text.replace(" ", ""))
    value = formatted(text) if value is None else value
    return Parsed(value, value, {})
