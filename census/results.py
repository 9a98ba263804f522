"""What is read from a page, and what is decided about it."""

from dataclasses import dataclass, field
from enum import StrEnum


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


@dataclass(frozen=True, slots=True)
class Reading:
    value: str
    probability: float  # its share of the evidence; not calibrated
    parts: dict[str, str]  # of a name: surname, title, given_name, middle_name, suffix


@dataclass(frozen=True, slots=True)
class Cell:
    row: int  # from 1
    line: int  # as printed
    field: str
    box: tuple[int, int, int, int]  # left, top, right, bottom in the image's own pixels
    readings: tuple[Reading, ...]  # distinct, best first
    confidence: float  # the calibrated chance that the best reading is right
    doubt: str  # a reason to queue it whatever its confidence, or empty

    @property
    def value(self) -> str:
        return self.readings[0].value if self.readings else ""


@dataclass(frozen=True)
class Page:
    image: str
    page: int
    outcome: Outcome
    cause: str = ""
    year: int | None = None
    side: str = ""
    turns: int = 0  # anticlockwise quarter turns that set the image upright
    cells: list[Cell] = field(default_factory=list)
