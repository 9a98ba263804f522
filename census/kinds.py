"""The kinds of field, from pipelines/kinds.toml, and the fields that are read by default."""

import tomllib
from dataclasses import dataclass
from functools import cache

from census.resources import PIPELINES

PLACE_FIELDS = ("birthplace", "father_birthplace", "mother_birthplace")
DEFAULT_FIELDS = (
    "name", "relation", "sex", "race", "age", "marital", *PLACE_FIELDS, "immigration_year",
)  # fmt: skip
HEADING_FIELDS = ("state", "county", "district", "sheet")
HEADING_ROW = 0
WHOLE_PAGE = "page"  # the field under which a page that was not read is queued
# A form's column cannot have the name of another column of people.csv.
RESERVED_NAMES = (
    *HEADING_FIELDS, WHOLE_PAGE, "all", "birthplaces", "heading", "person_id", "image", "line",
    "row", "year", "household", "surname", "given_name", "middle_name", "title", "suffix",
    "age_years", "age_months", "citation", "keyed", "unsure", "pending",
)  # fmt: skip


@dataclass(frozen=True)
class Kind:
    name: str
    grammar: str
    pool: str
    max_error: float = 0.02
    convnet: int = 0
    closed: bool = False

    @property
    def words(self) -> str:
        """The list that fills its grammar."""
        return "birthplace" if self.name == "birthplace_1910" else self.name


@cache
def kinds() -> dict[str, Kind]:
    specs = tomllib.loads((PIPELINES / "kinds.toml").read_text("utf-8"))
    return {name: Kind(name, **spec) for name, spec in specs.items()}
