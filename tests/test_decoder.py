import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from census.alphabet import SYMBOLS, encode
from census.kinds import kinds
from census.lexicon.graph import Filler, Slot, expand
from census.reading.decoder import Beam, Decoder, Parsed, probabilities
from census.reading.grammars import load_grammar

words = st.dictionaries(
    st.text("abc", min_size=1, max_size=3), st.floats(0.05, 1), min_size=1, max_size=6
)


def frames_for(*options, noise=1e-5):
    """Frames that spell each text equally well; the texts have one length."""
    frames = np.full((2 * len(options[0]) + 1, len(SYMBOLS)), noise)
    frames[::2, 0] = 1
    for text in options:
        frames[np.arange(1, len(frames), 2), encode(text)] = 1
    return np.log(frames / frames.sum(axis=1, keepdims=True))


def decode(decoder, frames):
    return decoder.decode_all(frames[None])[0]


def read(grammar, *options, state="OH"):
    return decode(Decoder(*load_grammar(kinds()[grammar], state)), frames_for(*options))


def ctc_lattice(pynini, chances):
    """Every alignment, as a transducer from nothing to the text that it spells."""
    fst, symbols = pynini.Fst("log"), np.flatnonzero(chances[0]).tolist()
    states = {key: fst.add_state() for key in itertools.product(range(len(chances) + 1), symbols)}
    fst.set_start(states[0, 0])
    for (time, last), state in states.items():
        if time == len(chances):
            fst.set_final(state)
            continue
        for symbol in symbols:
            label = 0 if symbol == last else symbol
            weight = pynini.Weight("log", -math.log(chances[time, symbol]))
            fst.add_arc(state, pynini.Arc(label, label, weight, states[time + 1, symbol]))
    return fst.rmepsilon()


@given(words, words, st.integers(0, 6), st.integers(0, 999))
def test_search_agrees_with_pynini_composition(first, second, length, seed):
    pynini = pytest.importorskip("pynini")
    from census.lexicon import compiler

    chances = np.zeros((length + 1, len(SYMBOLS)))
    chances[:, [0, *encode("abc")]] = (
        np.random.default_rng(seed).dirichlet([1] * 4, length + 1) + 1e-3
    )
    lists = {
        Slot.TERM: compiler.word_acceptor(first),
        Slot.HOME_MAKER: compiler.word_acceptor(second),
    }
    grammar = compiler.term_grammar(blank=0.1, home_maker=0.4)

    whole = pynini.replace(
        [(99, grammar), *((slot.value, fst) for slot, fst in lists.items())],
        call_arc_labeling="neither",
    ).rmepsilon()
    composed = pynini.compose(ctc_lattice(pynini, chances), whole.arcsort())
    expected = {}
    paths = pynini.arcmap(composed, map_type="to_std").paths()
    while not paths.done():
        text = "".join(SYMBOLS[label] for label in paths.olabels() if label)
        expected[text] = expected.get(text, 0) + math.exp(-float(paths.weight()))
        paths.next()

    def joined(found):
        text = "".join(word.text for word in found)
        return Parsed(text, text, {})

    fillers = {slot: [Filler(compiler.to_graph(fst), 1)] for slot, fst in lists.items()}
    decoder = Decoder(expand(compiler.to_graph(grammar), fillers), joined, limits=Beam(400, 0, 400))
    candidates = decode(decoder, np.log(chances + 1e-300))
    best_path = chances.max(axis=1).prod()
    assert {c.value: math.exp(c.score) * best_path for c in candidates} == pytest.approx(
        expected, rel=1e-3
    )


@pytest.fixture(scope="module")
def names():
    return Decoder(*load_grammar(kinds()["name"], "OH"))


@given(st.integers(1, 40), st.floats(0.01, 3), st.integers(0, 999))
def test_readings_are_distinct_and_ranked_whatever_the_frames(names, length, flatness, seed):
    chances = np.random.default_rng(seed).dirichlet([flatness] * len(SYMBOLS), length) + 1e-9
    candidates = decode(names, np.log(chances))
    shares = probabilities(candidates)
    assert len({candidate.value for candidate in candidates}) == len(candidates)
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1 if candidates else 0)


@pytest.mark.parametrize(
    ("symbols", "value", "parts"),
    [
        ("fish coy b", "Fish, Coy B", {"surname": "Fish", "given_name": "Coy", "middle_name": "B"}),
        ("- dollie", "—, Dollie", {"given_name": "Dollie"}),
        ("- ida -h", "—, Ida", {"given_name": "Ida"}),
        ("mcdill", "McDill,", {"surname": "McDill"}),
        ("van dyke john", "Van Dyke, John", {"surname": "Van Dyke", "given_name": "John"}),
        ("- mrs d f", "—, Mrs D F", {"title": "Mrs", "given_name": "D", "middle_name": "F"}),
        ("hall wm jr", "Hall, Wm Jr", {"surname": "Hall", "given_name": "Wm", "suffix": "Jr"}),
        ("", "", {}),
    ],
)
def test_a_name_comes_with_its_parts(names, symbols, value, parts):
    best = decode(names, frames_for(symbols))[0]
    assert (best.value, best.parts) == (value, parts)


@pytest.mark.parametrize("written", ["ohio", "ohxo", "xxvvqq", "pensilvanya"])
def test_the_search_for_easy_cells_gives_the_same_best_reading(written):
    decoder = Decoder(*load_grammar(kinds()["birthplace"], "OH"), limits=Beam(120, 1e-13, 30))
    frames = frames_for(written, noise=1e-3)[None]
    (easy,), (full,) = decoder.decode_easy(frames), decoder.decode_all(frames)
    assert (easy[0].value, easy[0].fit) == (full[0].value, pytest.approx(full[0].fit, abs=0.01))
    assert (len(easy) < len(full)) == (written == "ohio")


def test_an_unlisted_surname_is_spelt_out(names):
    best = decode(names, frames_for("krzywinkowicz anna"))[0]
    assert (best.value, best.listed) == ("Krzywinkowicz, Anna", False)


@pytest.mark.parametrize(
    ("grammar", "symbols", "value", "listed"),
    [
        ("relation", "wife h", "Wife", True),
        ("relation", "step son", "Stepson", True),
        ("relation", "ventriloquist", "Ventriloquist", False),
        ("birthplace", "n carolina", "North Carolina", True),
        ("race", "neg", "Neg", True),
        ("race", "malay", "Malay", False),
        ("age", "1 6/12", "1 6/12", True),
        ("year", "1908", "1908", True),
        ("race_1900", "mu", "Mu", True),
        ("marital_1910", "m1", "M1", True),
        ("marital_1950", "nev", "Nev", True),
        ("age_1950", "apr", "Apr", True),
        ("birthplace_1910", "ger german", "Germany", True),
        ("yes_no", "x", "", True),
        ("money", "12 50", "12.50", True),
        ("trade_code", "v1vv", "V1VV", True),
        ("district", "24 5a", "24-5A", True),
        ("county", "van wert", "Van Wert", True),
        ("occupation", "farm laborer", "Farm laborer", True),
        ("industry", "broom factory", "Broom factory", True),
        ("industry", "rawleigh co", "Rawleigh co", False),
    ],
)
def test_closed_fields_give_standard_values_or_something_else(grammar, symbols, value, listed):
    best = read(grammar, symbols)[0]
    assert (best.value, best.listed) == (value, listed)


@pytest.mark.parametrize(("state", "place"), [("OH", "Ohio"), ("IA", "Iowa"), ("UT", "Utah")])
def test_the_state_breaks_a_tie_between_birthplaces(state, place):
    assert read("birthplace", "ohio", "iowa", "utah", state=state)[0].value == place


def test_given_names_follow_the_state():
    priors = {state: read("name", "- willie", state=state)[0].prior for state in ("GA", "NY", "MN")}
    assert priors["GA"] > priors["NY"] > priors["MN"]
