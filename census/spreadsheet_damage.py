"""What spreadsheets make of census values, and how to get them back."""

import re

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = re.compile(
    r"([0-9]{1,2})[- ]([a-z]{3})|([0-9]{1,2})[/.]([0-9]{1,2})[/.](?:20)?[2-9][0-9]"
    r"|20[2-9][0-9]-([0-9]{2})-([0-9]{2})"
)
_FRACTION = re.compile(r"(?:([0-9]{1,2}) )?([0-9]{1,2})/(12|[2346])")


def is_formula_error(text: str) -> bool:
    return text.upper().startswith(("#NAME?", "#VALUE!", "#REF!", "ERR:"))


def as_twelfths(text: str) -> str:
    """An age with twelfths in its standard form, or nothing if the text is none.

    A spreadsheet shortens fractions, and makes 12 March or 3 December of 3/12.
    Either way, one part of the date is the 12.

    >>> as_twelfths("1 1/2"), as_twelfths("12-Mar"), as_twelfths("3-Dec"), as_twelfths("3-Mar")
    ('1 6/12', '3/12', '3/12', '')
    """
    if date := _DATE.fullmatch(text.lower()):
        numbers = {month: str(number) for number, month in enumerate(_MONTHS, 1)}
        parts = [numbers.get(part, part) for part in date.groups() if part]
        months, twelve = sorted(int(part) if part.isdigit() else 0 for part in parts)
        return f"{months}/12" if 0 < months < twelve == 12 else ""
    if fraction := _FRACTION.fullmatch(text):
        years, months = int(fraction[1] or 0), int(fraction[2]) * 12 // int(fraction[3])
        return f"{years or ''} {months}/12".strip() if months < 12 else ""
    return ""
