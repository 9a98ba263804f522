"""Fills each grammar's slots with one state's lists, and says what a path through it means."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from census.lexicon.graph import Expanded, Filler, Graph, Slot, expand, graph_name
from census.lexicon.tables import standard_forms
from census.names import Name, capitalise
from census.reading.decoder import Parsed, Word
from census.resources import LEXICONS

UNLISTED_SURNAMES = 0.12
UNLISTED_GIVEN_NAMES = 0.06
UNLISTED_TERMS = 0.004
STATE_GIVEN_SHARE = 0.25  # the state counts cover only those born there from 1910
USER_SHARE = 0.7

_NAME_PARTS = {
    Slot.SURNAME: "surname",
    Slot.TITLE: "title",
    Slot.GIVEN: "given_name",
    Slot.MIDDLE: "middle_name",
    Slot.SUFFIX: "suffix",
}


def _shipped(name: str) -> Graph:
    return Graph.load(LEXICONS / "graphs" / f"{name}.npz")


def _only(name: str) -> list[Filler]:
    return [Filler(_shipped(name), 1)]


def _name_lists(part: str, state: str, user_lexicon: Path | None, unlisted: float) -> list[Filler]:
    """The most particular list first; each passes the rest of its share to the next."""
    fillers, left = [Filler(_shipped(f"{part}-spelling"), unlisted, listed=False)], 1 - unlisted
    for folder, share in ((user_lexicon, USER_SHARE), (LEXICONS / "graphs", STATE_GIVEN_SHARE)):
        if folder and (path := folder / graph_name(part, state)).exists():
            fillers.append(Filler(Graph.load(path), left * share))
            left *= 1 - share
    return [*fillers, Filler(_shipped(part), left)]


def load_grammar(
    name: str, state: str, user_lexicon: Path | None = None
) -> tuple[Expanded, Callable[[list[Word]], Parsed]]:
    if name == "name":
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
        return expand(_shipped("name-grammar"), fillers), _parse_name
    terms = _shipped(f"{name}-{state}" if name == "birthplace" else name)
    fillers = {
        Slot.TERM: [
            Filler(terms, 1 - UNLISTED_TERMS),
            Filler(_shipped("anything"), UNLISTED_TERMS, False),
        ],
        Slot.HOME_MAKER: _only("relation-mark"),
    }
    grammar = _shipped(f"{name}-grammar" if name in ("relation", "year") else "term-grammar")
    return expand(grammar, fillers), partial(_parse_term, standard_forms(name))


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


def _parse_term(standard: dict[str, str], words: list[Word]) -> Parsed:
    text = words[0].text if words else ""
    value = standard.get(text.replace(" ", ""), text.capitalize())
    return Parsed(value, value, {})
