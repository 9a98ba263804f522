"""Checks what a keyer typed, and puts it in the form that cells.csv uses."""

import re

from census.alphabet import squeeze
from census.lexicon.tables import standard_forms
from census.names import Name
from census.store.records import NOT_A_PERSON, UNREADABLE

BLANK = "[blank]"
CHECKED = "[checked]"
LONGEST_VALUE = 200
OLDEST_AGE = 125
_ONLY_LISTED = ("sex", "marital")


def keyed_value(grammar: str, typed: str) -> str:
    """Raises ValueError with what was expected. The grammar `sheet` is a whole page's."""
    text = " ".join(typed.split()).removeprefix("'")
    word = text.lower()
    if grammar == "sheet":
        if word != CHECKED:
            raise ValueError(f"a page takes only {CHECKED}")
        return CHECKED
    if word in (BLANK, UNREADABLE, UNREADABLE * 2):
        return "" if word == BLANK else UNREADABLE
    if word == NOT_A_PERSON and grammar == "name":
        return NOT_A_PERSON
    if text.startswith("[") or len(text) > LONGEST_VALUE or not text.isprintable():
        raise ValueError(f"expected a value, {BLANK}, {UNREADABLE} or, for a name, {NOT_A_PERSON}")
    if text.upper().startswith(("#NAME?", "#VALUE!", "#REF!", "ERR:")):
        raise ValueError("the spreadsheet took it for a formula: type an apostrophe first")
    if grammar == "name":
        return _name(text)
    if grammar in ("age", "year"):
        return (
            "Un" if word in ("un", "unknown") else _age(text) if grammar == "age" else _year(text)
        )
    return _term(grammar, text)


def _name(text: str) -> str:
    if "," not in text or not any(character.isalpha() for character in text):
        raise ValueError("expected a name such as `Fish, Coy B`, or `, Dollie` under a stroke")
    return str(Name.parse(re.sub(r"\s*-\s*H$", "", text)))


def _age(text: str) -> str:
    if (whole := re.fullmatch(r"([0-9]{1,3})", text)) and int(whole[1]) <= OLDEST_AGE:
        return str(int(whole[1]))
    if (twelfths := re.fullmatch(r"(?:([0-9]{1,2}) )?([0-9]{1,2})/12", text)) and int(
        twelfths[2]
    ) < 12:
        return f"{int(twelfths[1] or 0) or ''} {int(twelfths[2])}/12".strip()
    raise ValueError(
        "expected an age such as 46 or 1 6/12 (type '3/12, with the apostrophe, "
        "to stop a spreadsheet making a date of it)"
    )


def _year(text: str) -> str:
    if not (year := re.fullmatch(r"(1[89][0-9]{2})", text)):
        raise ValueError("expected a year such as 1908")
    return year[1]


def _term(grammar: str, text: str) -> str:
    if grammar == "relation":
        text = re.sub(r"[- ]+[Hh]$", "", text)
    forms = standard_forms(grammar)
    if grammar in _ONLY_LISTED and squeeze(text) not in forms:
        raise ValueError(f"expected one of {', '.join(dict.fromkeys(forms.values()))}")
    if not any(character.isalpha() for character in text):
        raise ValueError("expected a word")
    return forms.get(squeeze(text), text)
