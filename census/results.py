"""What is read from a page, and what is decided about it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

Box = tuple[int, int, int, int]  # left, top, right, bottom in the image's own pixels


class Outcome(StrEnum):
    READ = "read"
    BLANK = "blank"
    NOT_THIS_FORM = "not this form"
    NEEDS_A_PERSON = "needs a person"
    FAILED = "failed"


class Status(StrEnum):
    AUTO = "auto"
    QUEUED = "queued"
    KEYED = "keyed"


class Reading(NamedTuple):
    value: str
    probability: float  # its share of the evidence; not calibrated
    parts: dict[str, str]  # of a name: surname, title, given_name, middle_name, suffix


class Cell(NamedTuple):
    row: int  # from 1; 0 in the heading
    line: int  # as printed
    field: str
    box: Box
    readings: tuple[Reading, ...]  # distinct, best first
    confidence: float  # the calibrated chance that the best reading is right
    doubt: str  # a reason to queue it whatever its confidence, or empty

    @property
    def value(self) -> str:
        return self.readings[0].value if self.readings else ""


class Placement(NamedTuple):
    """Where a keyer says that the table is."""

    form: str
    corners: tuple[tuple[float, float], ...]  # clockwise from its top left, in the image's pixels


@dataclass(frozen=True)
class Page:
    image: str
    page: int
    outcome: Outcome
    cause: str = ""
    year: int | None = None
    form: str = ""  # the year again, unless the form is a user's
    side: str = ""
    size: tuple[int, int] = (0, 0)  # of the image: width and height
    turns: int = 0  # anticlockwise quarter turns that set the image upright
    cells: list[Cell] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.image}, page {self.page}" if self.page > 1 else self.image
