import numpy as np
import pytest

from census.alphabet import SYMBOLS, encode
from census.kinds import kinds
from census.layout.cells import InkMap
from census.reading.column_reader import ColumnReader
from census.reading.model import Model
from census.reading.views import View
from census.resources import MODEL

QUADS = np.array([[[10, 10], [250, 10], [250, 40], [10, 40]]], float)
PAGE = InkMap(np.zeros((60, 300), "u1"), 1)


def frames_of(*texts):
    """Evenly torn between texts of one length."""
    chances = np.full((2 * len(texts[0]), len(SYMBOLS)), 1e-12, "f4")
    chances[1::2, 0] = 1
    for text in texts:
        chances[np.arange(0, len(chances), 2), encode(text)] += 1 / len(texts)
    return [np.log(chances)[None], np.zeros((1, len(chances), 256), "f4")]


class Scripted(Model):
    """Gives the listed answers in turn."""

    def __init__(self, *answers):
        super().__init__(MODEL)
        self.answers = list(answers)

    def run(self, network, cells):
        return self.answers.pop(0)

    def spelling_scores(self, features, texts):
        return np.zeros(len(texts))


def read(kind, model):
    (cell,) = ColumnReader(model, "OH").read(kinds()[kind], PAGE, QUADS)
    assert not model.answers
    return cell


@pytest.mark.parametrize("initial", "ja")
def test_a_second_view_decides_a_close_call(initial):
    torn = frames_of("- ida j", "- ida a")
    cell = read("name", Scripted(torn, frames_of(f"- ida {initial}")))
    assert cell.value == f"—, Ida {initial.upper()}"


def test_a_clear_name_gets_no_second_view():
    assert len(read("name", Scripted(frames_of("- ida j"))).opinions) == 1


def test_the_convnet_can_give_twelfths_that_no_line_reader_saw():
    chances = np.array([[0 if age == "1 7/12" else -12 for age in Model(MODEL).classes["age"]]])
    cell = read("age", Scripted([chances], frames_of("17"), frames_of("17")))
    assert [candidate.value for candidate in cell.candidates[:2]] == ["1 7/12", "17"]


def test_a_faint_county_does_not_lose_to_a_shorter_name():
    chances, features = frames_of("escambia")
    chances[0, ::2] = np.log(0.012 + 0.05 * np.exp(chances[0, ::2]))
    chances[0, ::2, 0] = np.log(0.45)
    reader = ColumnReader(Scripted([chances, features]), "FL")
    assert reader.read_entry(kinds()["county"], PAGE, QUADS).value == "Escambia"


def test_an_unusual_industry_is_spelt_as_english():
    torn = frames_of("medical", "mecical")
    (cell,) = ColumnReader(Scripted(torn, torn), "OH").read(kinds()["industry"], PAGE, QUADS)
    assert (cell.value, cell.best.listed) == ("Medical", True)


def test_a_view_stands_a_slanted_stroke_up():
    cell = np.zeros((40, 64), "u1")
    cell[np.arange(0, 40, 4), 35 - np.arange(10)] = 255
    (seen,) = View(stretch=1, shear=0.25).of(cell[None])
    assert set(seen.nonzero()[1]) == {30}
