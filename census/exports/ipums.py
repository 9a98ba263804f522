"""IPUMS USA codes for the values of people.csv."""

import tomllib
from collections.abc import Sequence
from functools import cache

from census.exports.people import Person
from census.lexicon.tables import place_codes
from census.resources import LEXICONS
from census.store.records import UNREADABLE

# Each field's general and detailed variable. The general code is the detailed one's hundreds.
VARIABLES = {
    "relation": ("relate", "related"),
    "race": ("race", "raced"),
    "birthplace": ("bpl", "bpld"),
    "father_birthplace": ("fbpl", "fbpld"),
    "mother_birthplace": ("mbpl", "mbpld"),
}
MARRIED, SPOUSE_ABSENT = 1, 2


@cache
def _codes() -> dict[str, dict[str, int]]:
    tables = tomllib.loads((LEXICONS / "ipums.toml").read_text("utf-8"))
    codes = {
        field: {value: int(code) for code, values in table.items() for value in values}
        for field, table in tables.items()
    }
    places = {place: int(code) for place, code in place_codes("ipums").items()}
    return codes | {field: places for field in VARIABLES if "birthplace" in field}


def add_codes(people: Sequence[Person]) -> None:
    """To one sheet's people. A value that has no known code gets none."""
    codes = _codes()
    for person in people:
        for field, (general, detailed) in VARIABLES.items():
            if code := codes[field].get(str(person.get(field))):
                person[f"ipums_{general}"], person[f"ipums_{detailed}"] = code // 100, code
        person["ipums_sex"] = codes["sex"].get(str(person.get("sex")))
        person["ipums_marst"] = codes["marital"].get(str(person.get("marital")))
    married = [person["ipums_marst"] == MARRIED for person in people]
    for at in (at for at in range(len(people)) if married[at]):
        around = [people[near] if 0 <= near < len(people) else None for near in (at - 1, at + 1)]
        spouses = [_are_spouses(people[at], other) for other in around]
        absent = None if None in spouses else SPOUSE_ABSENT
        people[at]["ipums_marst"] = MARRIED if any(spouses) else absent


def _are_spouses(person: Person, other: Person | None) -> bool | None:
    """Couples stand on neighbouring lines. None where a value is missing, or the sheet ends."""
    if other is None:
        return None
    facts = [each.get(key) for each in (person, other) for key in ("household", "sex", "marital")]
    if not all(facts) or UNREADABLE in facts:
        return None
    married = _codes()["marital"].get(str(other["marital"])) == MARRIED
    return married and person["household"] == other["household"] and person["sex"] != other["sex"]
