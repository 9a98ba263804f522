"""A page's cells to people, with surnames carried down and households marked out."""

from collections.abc import Iterator
from typing import NamedTuple

from census.lexicon.tables import state_code, states
from census.names import Name
from census.results import Cell, Status
from census.store.records import UNREADABLE, StoredPage
from census.store.store import Store

Person = dict[str, object]


class Carried(NamedTuple):
    """What passes from one line to the next. None is a value that waits for a keyer."""

    surname: str | None
    household: str | None


class Carrier:
    """Finds what a sheet takes over from the one before, wherever that is among the files."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._after: dict[int, Carried] = {}

    def people(self, page: StoredPage) -> list[Person]:
        people, carried = [], self._before(page)
        for person, carried in _people_of(page, carried):  # noqa: B020, B007
            people.append(person)
        self._after[page.id] = carried
        return people

    def _before(self, page: StoredPage) -> Carried:
        chain = [page]
        while (earlier := self._store.page_before(chain[-1])) and earlier.id not in self._after:
            chain.append(earlier)
        carried = self._after[earlier.id] if earlier else Carried("", f"{chain[-1].key}-h0")
        for sheet in reversed(chain[1:]):
            for _, carried in _people_of(sheet, carried):  # noqa: B020, B007
                pass
            self._after[sheet.id] = carried
        return carried


def heading_of(page: StoredPage) -> tuple[dict[str, str], list[str]]:
    """The heading's best values, and the fields among them that wait."""
    settled = {cell.field: page.settle(cell) for cell in page.heading()}
    values = {field: value for field, (_, value) in settled.items()}
    if values.get("state") in {state.name for state in states().values()}:
        values["state"] = state_code(values["state"])
    if values.get("sheet", "").isdigit() and page.form and len(page.form.first_lines) > 1:
        values["sheet"] += page.read.side
    return values, [field for field, (status, _) in settled.items() if status is Status.QUEUED]


def _people_of(page: StoredPage, carried: Carried) -> Iterator[tuple[Person, Carried]]:
    """A value that waits is empty, and so is whatever would be inferred from it."""
    (surname, household), (heading, waiting) = carried, heading_of(page)
    heading = {field: value for field, value in heading.items() if field not in waiting}
    for row in page.rows():
        settled, line = {cell.field: page.settle(cell) for cell in row}, row[0].line
        pending = [field for field, (status, _) in settled.items() if status is Status.QUEUED]
        keyed = [field for field, (status, _) in settled.items() if status is Status.KEYED]
        values = {field: value for field, (_, value) in settled.items() if field not in pending}
        if "name" in pending:
            name, surname = Name(), None
        else:
            name = _name(page.cells[row[0].row, "name"], *settled["name"])
            surname = name.surname or surname
        if "relation" in pending:
            household = None
        elif values.get("relation") == "Head":
            household = f"{page.key}-h{line}"
        elif values.get("relation", UNREADABLE) == UNREADABLE:
            household = ""
        inferred = {
            "surname": surname is None and values.get("name"),
            "household": household is None,
            "citation": waiting,
        }
        person: Person = {
            **values,
            **vars(name),
            **_age(values.get("age", "")),
            **heading,
            "person_id": f"{page.key}-{line}",
            "image": page.read.image,
            "page": page.read.page,
            "line": line,
            "year": page.read.year,
            "household": household,
            "surname": surname if values.get("name") else "",
            "citation": "" if waiting else _citation(page.read.year, heading, line),
            "keyed": " ".join(keyed),
            "unsure": " ".join(f for f in keyed if page.entries[row[0].row, f].unsure),
            "pending": " ".join(pending + [field for field, waits in inferred.items() if waits]),
        }
        yield person, Carried(surname, household)


def _citation(year: int | None, heading: dict[str, str], line: int) -> str:
    labels = {"state": "", "county": "", "district": "ED ", "sheet": "sheet "}
    known = [label + heading[field] for field, label in labels.items() if heading.get(field)]
    return ", ".join([f"{year} census", *known, f"line {line}"])


def _name(cell: Cell, status: Status, value: str) -> Name:
    if value == UNREADABLE:
        return Name(surname=UNREADABLE, given_name=UNREADABLE)
    return Name(**cell.readings[0].parts) if status is Status.AUTO else Name.parse(value)


def _age(value: str) -> dict[str, str]:
    if value.endswith("/12"):
        years, _, months = value.removesuffix("/12").rpartition(" ")
        return {"age_years": years or "0", "age_months": months}
    born_in_a_month = value[:1].isalpha() and value != "Un"
    return {"age_years": "0" if born_in_a_month else value, "age_months": ""}
