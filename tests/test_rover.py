import math

import numpy as np
import pytest

from census.alphabet import SYMBOLS, encode
from census.lexicon.graph import Slot
from census.names import Name
from census.reading import rover
from census.reading.adaptation import adapted
from census.reading.decoder import Candidate, Word
from census.reading.evidence import Opinion


def opinion(reader, chances):
    def parts(text):
        return {part: word for part, word in vars(Name.parse(text)).items() if word}

    candidates = [
        Candidate(text, parts(text), True, 0, 1, math.log(p)) for text, p in chances.items()
    ]
    return Opinion(reader, candidates, 0)


def test_the_vote_on_each_word_can_make_a_name_that_no_reader_gave():
    first = opinion("a", {"Fish, Roy": 0.5, "Fish, Ray": 0.3, "Fish, Coy B": 0.2})
    second = opinion("b", {"Fisk, Coy": 0.5, "Frisk, Coy": 0.3, "Fish, Coy B": 0.2})
    assert rover.combine([first, second], {}, 1e-3)[0].value == "Fish, Coy"


@pytest.mark.parametrize(("trusted", "winner"), [("a", "Fish, Coy"), ("b", "Fisk, Coy")])
def test_the_reader_whose_confidence_counts_for_more_wins(trusted, winner):
    opinions = [opinion("a", {"Fish, Coy": 1}), opinion("b", {"Fisk, Coy": 1})]
    votes = {"a": [0, 0, -1], "b": [0, 0, -1], trusted: [0, 0, 1]}
    assert rover.combine(opinions, votes, 1e-3)[0].value == winner


def test_a_letter_that_the_lexicon_corrected_teaches_its_look_alikes_but_not_itself():
    a, o, t = encode("aot")
    chances = np.full((4, 1, len(SYMBOLS)), -12, "f4")
    chances[:3, 0, [a, o]] = np.log([0.6, 0.4])
    chances[3, 0, t] = 0
    features = np.array([[[1, 0]], [[1, 0]], [[1, 0]], [[0, 1]]], "f4")
    readings = [[Candidate(s, {}, True, 0, 1, 0, [Word(Slot.GIVEN, s, True)])] for s in "ooat"]
    nudged = adapted(chances, features, readings, [2, 3])
    assert nudged.argmax(axis=2).ravel().tolist()[2:] == [o, t]
    alone = adapted(chances[[0, 3]], features[[0, 3]], [readings[0], readings[3]], [0])
    assert alone[0, 0].argmax() == a
