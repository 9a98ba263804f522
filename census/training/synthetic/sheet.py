"""A whole synthetic sheet of made-up people, for the demo and for tests.

python -m census.training.synthetic.sheet OUT.jpg
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from census.alphabet import STROKE
from census.kinds import DEFAULT_FIELDS, PLACE_FIELDS
from census.layout.form import Form, blank_ink, load_form
from census.layout.levelling import transform
from census.lexicon.tables import word_list
from census.spreadsheet import table_writer
from census.training.synthetic.cells import write_entry
from census.training.synthetic.hand import Hand, draw, extent
from census.training.synthetic.texts import INITIALS, Urn

PIXELS_PER_ROW = 30
PEOPLE = 44
PLACES = ("Ohio", "Ohio", "Ohio", "Indiana", "Kentucky", "Pennsylvania", "Germany", "Italy")
HEADING = {"state": "Ohio", "county": "Adams", "district": "1-12", "sheet": "3"}
Person = dict[str, str]


def made_up_people(rng: np.random.Generator) -> Iterator[Person]:
    urns = {name: Urn(word_list(name), 1) for name in ("surname", "male", "female")}

    def person(surname: str, relation: str, sex: str, age: int, places: list[str]) -> Person:
        given = urns["male" if sex == "M" else "female"].draw(rng).title()
        initial = f" {rng.choice(list(INITIALS))}" if rng.random() < 0.5 else ""
        foreign = places[0] in PLACES[-2:]
        return {
            "name": f"{surname}, {given}{initial}",
            "relation": relation,
            "sex": sex,
            "race": "W",
            "age": str(age) if age > 1 else f"{rng.integers(1, 12)}/12",
            "marital": "M" if relation in ("Head", "Wife") else "S",
            **dict(zip(PLACE_FIELDS, places, strict=True)),
            "immigration_year": str(1930 - rng.integers(15, age)) if foreign else "",
        }

    while True:
        age, (his, hers) = int(rng.integers(28, 52)), map(str, rng.choice(PLACES, 2))
        yield person(urns["surname"].draw(rng).title(), "Head", "M", age, [his] * 3)
        yield person(STROKE, "Wife", "F", age - int(rng.integers(6)), [hers] * 3)
        for years in sorted(rng.integers(age - 24, size=rng.integers(5)).tolist(), reverse=True):
            relation, sex = ("Son", "M") if rng.random() < 0.5 else ("Daughter", "F")
            yield person(STROKE, relation, sex, years, ["Ohio", his, hers])


def paint_sheet(form: Form, people: list[Person], rng: np.random.Generator) -> np.ndarray:
    corners = transform(form.ideal_corners(), form.to_pixels(PIXELS_PER_ROW))
    ink = blank_ink(form, "A", PIXELS_PER_ROW).copy()
    for rule in (*corners, *corners.transpose(1, 0, 2)):
        cv2.polylines(ink, [rule.round().astype("i4")], False, 190)
    for box in form.heading.values():  # the averaged form keeps a ghost of the writing there
        ink[form.window((*box[:3], box[3] - 0.2), PIXELS_PER_ROW)] = 0
    hand = Hand(rng, fonts=[], hurried=False)
    strokes = [s * (1.2, -1.1) + (800, 90) for s in hand.write("Synthetic sheet of made up people")]
    for name, text in HEADING.items():
        ends = np.reshape(form.heading[name], (2, 2))
        (left, _), (_, bottom) = transform(ends, form.to_pixels(PIXELS_PER_ROW))
        strokes += [path * (1.3, -1.1) + (left + 14, bottom - 6) for path in hand.write(text)]
    for row, person in enumerate(people):
        for name, text in person.items():
            column = form.fields[name].column
            (left, bottom), (right, _) = corners[row + 1, column : column + 2]
            paths = write_entry(rng, hand, text.replace(f"{STROKE},", STROKE))
            wide = min(1.05, (right - left - 9) / (extent(paths) + 1))
            strokes += [path * (wide, -0.85) + (left + 5, bottom - 4) for path in paths]
    page = 232 - 0.82 * np.maximum(ink, draw(strokes, ink.shape, pen=1.15, shading=0.3))
    height, width = page.shape
    askew = cv2.getRotationMatrix2D((width / 2, height / 2), 0.6, 1) + np.array([0, 0, 50])
    return cv2.warpAffine(page.astype("u1"), askew, (width + 100, height + 100))


def write_sample(path: Path, seed: int = 4) -> None:
    """The picture, and its transcription beside it."""
    rng, form = np.random.default_rng(seed), load_form()
    people = [person for person, _ in zip(made_up_people(rng), range(PEOPLE), strict=False)]
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), paint_sheet(form, people, rng), [cv2.IMWRITE_JPEG_QUALITY, 60])
    with table_writer(path.with_suffix(".csv"), ["row", *DEFAULT_FIELDS]) as write:
        for row, person in enumerate(people, 1):
            write([row, *(person[name].replace(f"{STROKE},", "—,") for name in DEFAULT_FIELDS)])


if __name__ == "__main__":
    write_sample(Path(sys.argv[1]))
