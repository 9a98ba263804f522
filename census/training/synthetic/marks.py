"""What enumerators and clerks add to an entry, as pen paths. None of it is to be read."""

import numpy as np

from census.training.synthetic.glyphs import Strokes
from census.training.synthetic.hand import Hand, draw, extent, spline

# The tails of g, y and J, as shares of their width and depth.
_TAILS = (
    [[0, 0], [0, 0.5], [-0.2, 0.9], [-0.7, 1], [-1, 0.7], [-0.6, 0.3], [0.4, 0]],
    [[0, 0], [0, 0.6], [-0.3, 1], [-0.8, 0.85], [-0.6, 0.4], [0.1, 0]],
    [[0, 0], [0, 0.5], [-0.1, 0.9], [-0.5, 1], [-0.9, 0.85]],
    [[0, 0], [0, 0.5], [-0.1, 1]],
)


def ring(rng: np.random.Generator, centre: tuple[float, float], radius: float) -> np.ndarray:
    angles = rng.uniform(0, 7) + np.linspace(0, rng.uniform(5.4, 7.4), 9)
    radii = radius * rng.uniform(0.8, 1.2, 2) * rng.normal(1, 0.06, (len(angles), 1))
    return spline(np.column_stack([np.cos(angles), np.sin(angles)]) * radii + centre)


def beside_name(rng: np.random.Generator, hand: Hand) -> Strokes:
    """Such as the ringed cross that marks the informant in 1940, a tick, or a clerk's figures."""
    size, style = rng.uniform(4, 7), rng.random()
    shake = rng.normal(0, 0.18, (2, 2, 2))
    cross = list((np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]]) + shake) * size + 10)
    if style < 0.4:
        return [*cross, ring(rng, (10, 10), size * rng.uniform(1.3, 1.9))]
    if style < 0.5:
        return cross
    if style < 0.58:
        return list((np.array([[[-1, 0], [1, 0]], [[0, 1], [0, -1]]]) + shake) * size + (6, 14))
    if style < 0.75:
        tick = np.array([[0, 1], [0.6, 0], [2.2, 2.8]]) + rng.normal(0, 0.2, (3, 2))
        return [tick * size + (0, rng.uniform(0, 8))]
    figures = "-".join(map(str, rng.integers(10, size=rng.integers(2, 4))))
    lift = rng.uniform(-4, 14)
    return [s * size / 8 + (0, lift) for s in hand.write("ab" if style < 0.8 else figures)]


def under_descenders(rng: np.random.Generator, cell: np.ndarray) -> np.ndarray:
    """Long tails from the row above, which look much like an initial."""
    slant, size = rng.normal(0.35, 0.25), (rng.uniform(5, 13), rng.uniform(14, 34))
    tails = []
    for left in rng.uniform(15, cell.shape[1], rng.integers(1, 4)):
        shape = np.array(_TAILS[rng.integers(len(_TAILS))])
        x, y = ((shape + rng.normal(0, 0.05, shape.shape)) * size * rng.normal(1, 0.1, 2)).T
        tails.append(spline(np.column_stack([left + x - slant * y, y - 2])))
    ink = draw(tails, cell.shape, rng.uniform(0.8, 1.6), rng.uniform(0, 0.6), rng.uniform(0, 0.4))
    darkness = np.percentile(cell[8:26:2, ::2], 97) * rng.uniform(0.7, 1.15)
    return np.maximum(cell, (ink * min(darkness / 255, 1)).astype("u1"))


def struck_out(rng: np.random.Generator, strokes: Strokes) -> Strokes:
    ends = (-3, extent(strokes) + 3)
    lines = [np.column_stack([ends, rng.uniform(3, 14, 2)]) for _ in range(rng.integers(1, 4))]
    return strokes + lines


def corrected(rng: np.random.Generator, wrong: Strokes, right: Strokes) -> Strokes:
    """The wrong entry struck out, and the right one squeezed in above it."""
    place = (rng.uniform(0, 0.5) * extent(wrong), rng.uniform(12, 17))
    size = rng.uniform(0.55, 0.8)
    return [s * (1, 0.8) for s in struck_out(rng, wrong)] + [s * size + place for s in right]
