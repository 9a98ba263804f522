"""What the readers make of a cell."""

from dataclasses import dataclass, field

from census.reading.decoder import Candidate, probabilities


@dataclass
class Opinion:
    """One line reader's."""

    reader: str
    candidates: list[Candidate]  # best first
    sharpness: float  # mean log probability of the reader's own symbols

    def __post_init__(self) -> None:
        self.chances = probabilities(self.candidates)  # before anything else is weighed


@dataclass
class Evidence:
    """All of them together."""

    candidates: list[Candidate]  # best first
    opinions: list[Opinion] = field(default_factory=list)
    by_ink: dict[str, float] = field(default_factory=dict)  # before the context was weighed
    by_convnet: dict[str, float] = field(default_factory=dict)  # log probabilities

    @property
    def best(self) -> Candidate | None:
        return self.candidates[0] if self.candidates else None

    @property
    def value(self) -> str:
        return self.candidates[0].value if self.candidates else ""

    @property
    def leading(self) -> Opinion:
        """The strongest reader's, on the cell as it was cut."""
        return next(each for each in self.opinions if each.reader == self.opinions[-1].reader)

    @property
    def sharpness(self) -> float:
        return self.leading.sharpness

    def note_ink(self) -> None:
        self.candidates.sort(key=lambda candidate: -candidate.score)
        values = (candidate.value for candidate in self.candidates)
        self.by_ink = dict(zip(values, probabilities(self.candidates), strict=True))
