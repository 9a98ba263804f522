"""How each pool of fields is searched and weighed. The values were chosen out of fold."""

from dataclasses import dataclass, replace

import numpy as np

from census.kinds import Kind
from census.reading.decoder import Beam
from census.reading.views import View


@dataclass(frozen=True)
class Search:
    beam: Beam
    prior_power: float = 1.0
    blank_penalty: float = 0.0  # the line readers drop letters more often than they add them
    # A misfit of this size halves the trust in a reader's choice among listed values.
    half_trust_misfit: float = np.inf
    unheard: float = 1e-3  # for ROVER
    stretch: float = 1.0  # squeezed writing needs more frames than its column is wide
    convnet_power: float = 0.6
    settled: float = 0.95  # the share of the evidence at which no other reader is asked
    adapts: bool = True  # to the writer
    easy: bool = True  # whether the first reader settles enough cells to earn its time
    # The last reader takes another look at a close call: its slips differ from view to view.
    views: tuple[View, ...] = ()


UPRIGHT = (View(stretch=1.15, shear=0.2),)
SMALL_SEARCH = Search(Beam(60, 1e-9, 14), blank_penalty=1.4, half_trust_misfit=12, unheard=2e-4)
SEARCHES = {  # by pool
    "name": Search(
        Beam(120, 1e-5, 14),
        prior_power=0.7,
        blank_penalty=1.3,
        unheard=1e-2,
        easy=False,
        views=(*UPRIGHT, View(stretch=0.9, shear=-0.15)),
    ),
    "age": replace(SMALL_SEARCH, convnet_power=1.4),
    "number": replace(SMALL_SEARCH, blank_penalty=0.8, adapts=False, views=UPRIGHT),
    # The small reader leans toward W, and a rare race's misreadings must not confirm each other.
    "race": replace(SMALL_SEARCH, settled=0.9995, adapts=False),
    "place": Search(
        Beam(120, 1e-13, 30), prior_power=1.2, blank_penalty=2, half_trust_misfit=15, unheard=1e-5
    ),
    "trade": Search(Beam(120, 1e-7, 16), blank_penalty=1.8, stretch=1.25, views=UPRIGHT),
}


def search_for(kind: Kind) -> Search:
    return SEARCHES.get(kind.pool, SMALL_SEARCH)
