"""A name's parts, and the one-line form in which cells.csv and keyers write them."""

from dataclasses import dataclass

from census.alphabet import squeeze
from census.lexicon.tables import standard_forms

CARRIED = "—"


@dataclass(frozen=True)
class Name:
    """An empty surname is one that is carried down from the line above."""

    surname: str = ""
    title: str = ""
    given_name: str = ""
    middle_name: str = ""
    suffix: str = ""

    def __str__(self) -> str:
        rest = filter(None, (self.title, self.given_name, self.middle_name, self.suffix))
        return f"{self.surname or CARRIED}, {' '.join(rest)}".strip()

    @classmethod
    def parse(cls, text: str) -> "Name":
        """Split a name such as `Fish, Mrs Coy B` or `—, Dollie`."""
        surname, _, rest = text.partition(",")
        words = rest.replace(",", " ").split()
        title = words.pop(0) if words and squeeze(words[0]) in standard_forms("title") else ""
        has_suffix = len(words) > 1 and squeeze(words[-1]) in standard_forms("suffix")
        suffix = words.pop() if has_suffix else ""
        written = surname.strip() if any(c.isalpha() or c == "?" for c in surname) else ""
        return cls(written, title, " ".join(words[:1]), " ".join(words[1:]), suffix)


def capitalise(folded: str) -> str:
    """The reader tells no case, so names get the usual one.

    >>> capitalise("mcdill"), capitalise("van wert")
    ('McDill', 'Van Wert')
    """
    return " ".join(
        "Mc" + word[2:].title() if word.startswith("mc") else word.title()
        for word in folded.split()
    )
