"""A page's cells to people, with surnames carried down and households marked out."""

from collections.abc import Iterator
from dataclasses import asdict

from census.names import Name
from census.results import Cell, Status
from census.store.records import UNREADABLE, StoredPage

NAME_COLUMNS = ("surname", "given_name", "middle_name", "title", "suffix")
OTHER_FIELDS = (
    "relation", "sex", "race", "marital",
    "birthplace", "father_birthplace", "mother_birthplace", "immigration_year",
)  # fmt: skip
COLUMNS = (
    "person_id", "image", "page", "line", "household",
    *NAME_COLUMNS, "age_years", "age_months", *OTHER_FIELDS, "keyed", "pending",
)  # fmt: skip


def people_of(page: StoredPage) -> Iterator[dict[str, object]]:
    """A value that waits is empty, and so is whatever would be inferred from it."""
    surname: str | None = ""  # None while it waits
    household: str | None = f"{page.key}-h0"  # continued from the sheet before
    for row in page.rows():
        cells = {cell.field: cell for cell in row}
        status = {field: page.status(cell) for field, cell in cells.items()}
        pending = [field for field in cells if status[field] is Status.QUEUED]
        values = {field: page.value(cell) for field, cell in cells.items() if field not in pending}
        if "name" in pending:
            name, surname = Name(), None
        else:
            name = _name(cells["name"], values["name"], status["name"])
            surname = name.surname or surname
        if "relation" in pending:
            household = None
        elif values["relation"] == "Head":
            household = f"{page.key}-h{row[0].line}"
        elif values["relation"] == UNREADABLE:
            household = ""
        if surname is None and values.get("name"):
            pending.append("surname")
        yield {
            "person_id": f"{page.key}-{row[0].line}",
            "image": page.read.image,
            "page": page.read.page,
            "line": row[0].line,
            "household": household,
            **asdict(name),
            "surname": surname if values.get("name") else "",
            **_age(values.get("age", "")),
            **{field: values.get(field) for field in OTHER_FIELDS},
            "keyed": " ".join(field for field in cells if status[field] is Status.KEYED),
            "pending": " ".join(pending + ["household"] * (household is None)),
        }


def _name(cell: Cell, value: str, status: Status) -> Name:
    if value == UNREADABLE:
        return Name(surname=UNREADABLE, given_name=UNREADABLE)
    return Name(**cell.readings[0].parts) if status is Status.AUTO else Name.parse(value)


def _age(value: str) -> dict[str, str]:
    if not value.endswith("/12"):
        return {"age_years": value, "age_months": ""}
    years, _, months = value.removesuffix("/12").rpartition(" ")
    return {"age_years": years or "0", "age_months": months}
