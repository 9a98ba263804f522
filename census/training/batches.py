"""Mixes sources of labelled cells into batches."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from census.layout.cells import CELL_HEIGHT
from census.training.fitting import Batch
from census.training.synthetic.film import shifted

Sample = tuple[np.ndarray, list[int]]
Source = Callable[[np.random.Generator], Sample]
_POOL = 1024  # cells sorted by width at a time
_WIDEST = 448


@dataclass(frozen=True)
class Mixture:
    sources: Mapping[str, Source]
    shares: Mapping[str, float]
    batch_pixels: int  # the summed width of a batch's cells

    def __call__(self, rng: np.random.Generator) -> Iterator[Batch]:
        cv2.setNumThreads(0)
        names = [name for name in self.shares if name in self.sources]
        chances = np.array([self.shares[name] for name in names], float)
        pool: list[Sample] = []
        while True:
            drawn = rng.choice(len(names), _POOL, p=chances / chances.sum())
            pool += [self.sources[names[index]](rng) for index in drawn]
            pool.sort(key=lambda sample: -sample[0].shape[1])
            batches = []
            while pool and len(pool) >= (size := self._size(width := self._width(pool))):
                batches.append(_stack(pool[:size], width))
                del pool[:size]
            yield from (batches[index] for index in rng.permutation(len(batches)))

    def _width(self, pool: list[Sample]) -> int:
        """Few shapes, because the CPU backend compiles and keeps a kernel for each."""
        middle = pool[min(self._size(pool[0][0].shape[1]), len(pool)) // 2][0].shape[1]
        step = 8 if middle <= 136 else 32
        return min(round(middle / step) * step, _WIDEST)

    def _size(self, width: int) -> int:
        return max(round(self.batch_pixels / min(width, _WIDEST) / 2) * 2, 4)


class Replay:
    """Uses each cell a few times, for a network that learns faster than cells are painted."""

    def __init__(self, source: Source, uses: int = 3) -> None:
        self._source, self._uses = source, uses
        self._made: deque[Sample] = deque(maxlen=20_000)

    def __call__(self, rng: np.random.Generator) -> Sample:
        if len(self._made) < _POOL or rng.random() < 1 / self._uses:
            self._made.append(self._source(rng))
            return self._made[-1]
        cell, label = self._made[-1 - int(len(self._made) * rng.random() ** 3)]
        return shifted(cell, cell.shape, *rng.integers(-2, 3, 2)), label


def _stack(samples: list[Sample], width: int) -> Batch:
    """Stretch the cells to one width, so that no time is spent on padding."""
    cells = np.stack([cv2.resize(cell, (width, CELL_HEIGHT)) for cell, _ in samples])
    return cells, [label for _, label in samples]
