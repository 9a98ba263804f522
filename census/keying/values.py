"""Checks what a keyer typed, and puts it in the form that cells.csv uses."""

import re
from collections.abc import Callable

from census.alphabet import squeeze
from census.kinds import Kind
from census.lexicon.tables import every_county, standard_forms
from census.names import Name
from census.spreadsheet_damage import as_twelfths, is_formula_error
from census.store.records import NOT_A_PERSON, NOT_A_SCHEDULE, UNREADABLE, Keyed

BLANK = "[blank]"
UNKNOWN = "Un"
LONGEST_VALUE = 200
OLDEST_AGE = 125
_APOSTROPHE = "In a spreadsheet, type an apostrophe first"


def keyed_value(kind: Kind | None, typed: str) -> Keyed:
    """Raises ValueError with what was expected. A whole page has no `kind`."""
    text = " ".join(typed.split()).removeprefix("'").strip()
    if kind is None:
        if text.lower() not in (BLANK, NOT_A_SCHEDULE):
            raise ValueError(f"a page takes only {NOT_A_SCHEDULE} or {BLANK}")
        return Keyed("" if text.lower() == BLANK else NOT_A_SCHEDULE)
    if text in (UNREADABLE, UNREADABLE * 2):
        return Keyed(UNREADABLE)
    if is_formula_error(text):
        raise ValueError(f"it was taken for a formula. {_APOSTROPHE}")
    return Keyed(_value(kind, text.rstrip("? ")), unsure=text.endswith("?"))


def _value(kind: Kind, text: str) -> str:
    word = text.lower()
    if word == BLANK or (word == NOT_A_PERSON and kind.name == "name"):
        return "" if word == BLANK else NOT_A_PERSON
    if text.startswith(("[", "'")) or len(text) > LONGEST_VALUE or not text.isprintable():
        raise ValueError(f"expected a value, {BLANK}, {UNREADABLE} or, for a name, {NOT_A_PERSON}")
    if kind.name == "name":
        return _name(text)
    if kind.name == "age_1950" and squeeze(text) in standard_forms("month"):
        return standard_forms("month")[squeeze(text)]
    if check := _NUMBERS.get(kind.name):
        return UNKNOWN if word in ("un", "unknown") else check(text)
    return _term(kind, text)


def _name(text: str) -> str:
    if "," not in text or not any(character.isalpha() for character in text):
        raise ValueError("expected a name such as `Fish, Coy B`, or `, Dollie` under a stroke")
    return str(Name.parse(re.sub(r"\s*-\s*H$", "", text)))


def _age(text: str) -> str:
    if (whole := re.fullmatch(r"[0-9]{1,3}", text)) and int(whole[0]) <= OLDEST_AGE:
        return str(int(whole[0]))
    if twelfths := as_twelfths(text):
        return twelfths
    raise ValueError("expected an age such as 46, 3/12 or 1 6/12")


def _matching(pattern: str, example: str, tidy: Callable[[str], str] = str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.IGNORECASE | re.ASCII):
            raise ValueError(f"expected {example}")
        return tidy(text)

    return check


def _dollars(text: str) -> str:
    whole, _, cents = re.sub("[$,]", "", text).partition(".")
    return str(int(whole)) + (f".{cents:0<2}" if cents.strip("0") else "")


_YEAR = _matching(r"1[789]\d\d", "a year such as 1908")
_NUMBERS: dict[str, Callable[[str], str]] = {
    "age": _age,
    "age_1950": _age,
    "age_married": _age,
    "year": _YEAR,
    "birth_year": _YEAR,
    "serial": _matching(r"\d{1,5} ?(1/2|[a-z])?", "a number such as 104"),
    "number": _matching(r"[a-z\d][a-z\d ]{0,11}", "a number such as 12"),
    "money": _matching(
        r"\$?(\d{1,7}|\d{1,3}(,\d{3}){1,2})(\.\d\d?)?", "dollars, as 12.50", _dollars
    ),
    "place_code": _matching(r"[\dvx]{1,2}", "two digits", lambda text: text.upper().zfill(2)),
    "trade_code": _matching(r"[\dvx]{4}", f"four of the digits, V and X. {_APOSTROPHE}", str.upper),
    "district": _matching(
        r"(\d{1,3}-)?\d{1,4}[a-z]?", f"a district, as 17-46. {_APOSTROPHE}", str.upper
    ),
    "sheet": _matching(r"\d{1,3} ?[ab]?", "a sheet number", lambda t: str(int(t.rstrip("abAB ")))),
}


def _term(kind: Kind, text: str) -> str:
    if kind.name == "relation":
        text = re.sub(r"(?<=\w)([- ]+[Hh])+$", "", text)
    forms = every_county() if kind.name == "county" else standard_forms(kind.words)
    if kind.closed and squeeze(text) not in forms:
        raise ValueError(
            f"expected one of {', '.join(filter(None, dict.fromkeys(forms.values())))}"
        )
    if not any(character.isalnum() for character in text) or (text.isdigit() and text not in forms):
        raise ValueError("expected a word")
    return forms.get(squeeze(text) or text, text)
