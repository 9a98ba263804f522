"""Times the name search beside kaldi-decoder on the same graph and frames.

pip install kaldi-decoder kaldifst
python tools/search_benchmark.py SHEETS
"""

import sys
import tempfile
import time
from pathlib import Path

import kaldi_decoder
import kaldifst
import numpy as np
import pynini

from census.alphabet import SYMBOLS, squeeze
from census.kinds import kinds
from census.layout.cells import quad_of
from census.lexicon.graph import Graph
from census.reading.decoder import Decoder
from census.reading.grammars import load_grammar
from census.reading.model import ATTENTION, Model
from census.reading.searches import SEARCHES
from census.resources import MODEL
from census.training.real_cells import scan_of
from census.truth import list_sheets

SEARCH = SEARCHES["name"]


def name_frames(sheets: Path) -> np.ndarray:
    cells = []
    for sheet in (sheet for sheet in list_sheets(sheets) if sheet.year == 1930):
        page, (columns, corners) = scan_of(sheet)[0], sheet.grid()
        cells += [page.cut(quad_of(corners, row, columns.index("name")), 288) for row in range(50)]
    return Model(MODEL).run(ATTENTION, np.stack(cells))[0]


def with_ctc_topology(graph: Graph) -> pynini.Fst:
    """kaldi-decoder wants blanks and repeats in the graph, and input labels raised by one."""
    grammar, topology = pynini.Fst(), pynini.Fst()
    grammar.add_states(len(graph.finals))
    arcs = (graph.sources, graph.labels, graph.targets, SEARCH.prior_power * graph.weights)
    for source, label, target, weight in zip(*(column.tolist() for column in arcs), strict=True):
        grammar.add_arc(source, pynini.Arc(label, label, weight, target))
    for state in np.flatnonzero(np.isfinite(graph.finals)).tolist():
        grammar.set_final(state, SEARCH.prior_power * float(graph.finals[state]))
    topology.add_states(len(SYMBOLS))
    for last in range(len(SYMBOLS)):
        topology.set_final(last)
        for symbol in range(len(SYMBOLS)):
            topology.add_arc(last, pynini.Arc(symbol + 1, symbol * (symbol != last), 0, symbol))
    return pynini.compose(topology.set_start(0).arcsort("olabel"), grammar.set_start(0).arcsort())


def main(sheets: Path) -> None:
    cells, (grammar, parse) = name_frames(sheets), load_grammar(kinds()["name"], "OH")
    ours = Decoder(grammar, parse, SEARCH.prior_power, SEARCH.beam)
    ours.decode_all(cells[:1])
    with tempfile.TemporaryDirectory() as folder:
        with_ctc_topology(grammar.graph).write(path := f"{folder}/names.fst")
        graph, megabytes = kaldifst.StdVectorFst.read(path), Path(path).stat().st_size / 1e6
    options = kaldi_decoder.FasterDecoderOptions(
        beam=-np.log(SEARCH.beam.floor), max_active=SEARCH.beam.width
    )
    theirs = kaldi_decoder.FasterDecoder(graph, options)

    def best_path(frames: np.ndarray) -> str:
        theirs.decode(kaldi_decoder.DecodableCtc(frames))
        labels = kaldifst.get_linear_symbol_sequence(theirs.get_best_path()[1])[2]
        return "".join(SYMBOLS[label] for label in labels)

    start = time.process_time()
    ranked = ours.decode_all(cells)
    middle = time.process_time()
    single = [best_path(frames) for frames in cells]
    end = time.process_time()
    same = [
        bool(r) and squeeze(r[0].value) == squeeze(s) for r, s in zip(ranked, single, strict=True)
    ]
    print(f"numba, ranked readings: {1000 * (middle - start) / len(cells):.1f} ms a name")
    print(f"kaldi-decoder, best path only: {1000 * (end - middle) / len(cells):.1f} ms a name")
    print(f"its graph: {megabytes:.0f} MB; same best reading: {np.mean(same):.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
