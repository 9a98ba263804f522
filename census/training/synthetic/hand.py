"""A made-up writer: letter forms, proportions and habits that vary a little at each use."""

import cv2
import numpy as np

from census.training.synthetic.glyphs import Font, Strokes, palmer_forms

PALMER_SHARE = 0.62  # of the hands; the others follow fonts
BLOCK_LETTER_SHARE = 0.05
_PALMER = palmer_forms()
_STEPS = np.linspace(0, 1, 4, endpoint=False)[:, None] ** np.arange(4)
_CATMULL_ROM = _STEPS @ [
    [0, 1, 0, 0],
    [-0.5, 0, 0.5, 0],
    [1, -2.5, 2, -0.5],
    [-0.5, 1.5, -1.5, 0.5],
]
_MARKS = {
    "-": [[1, 6], [8, 7]],
    ",": [[2, 1], [0, -5]],
    ".": [[1, 0], [2, 1]],
    "/": [[0, -3], [8, 22]],
    '"': [[1, 12], [0, 6]],
}


def spline(points: np.ndarray) -> np.ndarray:
    count = len(points)
    windows = points[np.clip(np.arange(count - 1)[:, None] + np.arange(-1, 3), 0, count - 1)]
    return np.vstack([(_CATMULL_ROM @ windows).reshape(-1, 2), points[-1:]])


def extent(strokes: Strokes) -> float:
    return max((float(stroke[:, 0].max()) for stroke in strokes), default=0)


class Hand:
    """Writes text as pen paths, in glyph units with y up and the baseline at 0."""

    def __init__(self, rng: np.random.Generator, fonts: list[Font], hurried: bool = True) -> None:
        self._rng = rng
        self._small = self._pick_font(fonts)
        self._large = self._pick_font(fonts)
        self._slant = rng.normal(0.36, 0.3)
        self._block_size = 0.0  # of the capitals that stand for small letters
        if rng.random() < BLOCK_LETTER_SHARE and (printed := [f for f in fonts if f.printed]):
            self._small = self._large = printed[rng.integers(len(printed))]
            self._block_size, self._slant = rng.uniform(0.5, 0.9), rng.normal(0.12, 0.18)
        self._spacing = rng.uniform(0.5, 6)
        self._word_gap = rng.uniform(6, 20)
        self._x_height = rng.uniform(6.5, 13.5)
        self._descent = rng.uniform(-19, -8)
        self._capital_size = rng.uniform(0.85, 1.2, 2)
        self._tremor = rng.uniform(0.3, 1.05)
        self._lifts = rng.choice([0, 0.05, 0.3])
        self._haste = rng.uniform(0, 0.45) * (rng.random() < 0.6) * hurried

    def _pick_font(self, fonts: list[Font]) -> Font | None:
        if not fonts or self._rng.random() < PALMER_SHARE:
            return None
        weights = np.cumsum([font.weight for font in fonts])
        return fonts[np.searchsorted(weights, self._rng.random() * weights[-1])]

    def write(self, text: str) -> Strokes:
        rng = self._rng
        strokes: Strokes = []
        joined: Strokes = []  # control points of the line that the pen has not yet left
        x = 0.0

        def lift() -> None:
            if joined:
                flourish = rng.uniform(0, 5, 2) * (3 if rng.random() < 0.1 else 1, 1)
                strokes.append(
                    spline(self._hurried(np.vstack([*joined, joined[-1][-1] + flourish])))
                )
                joined.clear()

        for character in text:
            font = self._small if character.islower() else self._large
            if not character.islower() or rng.random() < self._lifts:
                lift()
            if character == " ":
                x += self._word_gap * rng.uniform(0.6, 1.3 if rng.random() < 0.85 else 3.5)
            elif character in _MARKS:
                strokes.append(np.add(_MARKS[character], (x, 0)) + rng.normal(0, 0.7, (2, 2)))
                x += _MARKS[character][1][0] + 4
            elif font:
                lift()
                size = self._letter_size(character)
                if self._block_size and character.islower():
                    character, size = character.upper(), size * self._block_size
                glyph = font.glyphs[character]
                strokes += [s * size + (x, 0) for s in self._bent(character, glyph.strokes)]
                x += glyph.advance * size[0] + rng.normal(0, 0.5)
            else:
                form = self._palmer_form(character, x)
                if character.islower():
                    if not joined and character not in "acdgoq" and rng.random() < 0.6:
                        joined.append(np.array([[x - 4, rng.uniform(0, 4)]]))
                    joined.append(form.pop(0))
                    x = joined[-1][:, 0].max() + self._spacing * rng.uniform(0.6, 1.4)
                else:
                    x = extent(form) + rng.uniform(-1, 5)
                    if form[-1][-1, 1] < 10 and character.isupper() and rng.random() < 0.6:
                        joined.append(form.pop())
                strokes += [spline(stroke) for stroke in form]
        lift()
        return self._distort(strokes)

    def _hurried(self, points: np.ndarray) -> np.ndarray:
        """A quick hand cuts corners: loops close, arches flatten and a word's end dwindles."""
        haste = self._haste * np.linspace(0.5, 1.2, len(points) - 2)[:, None]
        small = points[1:-1, 1:] < 12
        points[1:-1] += haste * small * ((points[:-2] + points[2:]) / 2 - points[1:-1])
        return points

    def _letter_size(self, character: str) -> np.ndarray:
        size = self._rng.normal(1, 0.09, 2)
        return size * self._capital_size if character.isupper() else size

    def _bent(self, character: str, strokes: Strokes) -> Strokes:
        """Capitals and digits differ between writers in their proportions, more than in detail."""
        if character.islower():
            return strokes
        waist, belly, lean, tilt, taper = self._rng.normal(0, (2, 1.3, 0.1, 0.1, 0.13))
        bent = []
        for x, y in (stroke.T for stroke in strokes):
            middle = np.sin(y.clip(0, 24) * np.pi / 24)
            across = x + belly * middle + lean * y + taper * (x - 7) * (y - 12) / 12
            bent.append(np.column_stack([across, y + waist * middle + tilt * (x - 7)]))
        return bent

    def _palmer_form(self, character: str, x: float) -> Strokes:
        forms, size = _PALMER[character], self._letter_size(character)
        tremor = self._tremor * (1 if character.islower() else 1.4)
        moved = []
        for stroke in self._bent(character, forms[self._rng.integers(len(forms))]):
            # The two points of a corner move as one.
            distinct = np.cumsum(np.diff(stroke, axis=0, prepend=stroke[:1]).any(axis=1))
            shake = self._rng.normal(0, tremor, stroke.shape)[distinct]
            moved.append((stroke + shake) * size + (x, 0))
        return moved

    def _distort(self, strokes: Strokes) -> Strokes:
        if not strokes:
            return []
        rng = self._rng
        x, y = np.vstack(strokes).T
        y = np.interp(y, [-42, -14, 0, 10, 24, 48], [-40, self._descent, 0, self._x_height, 24, 44])
        phase = rng.uniform(0, 7, 5)
        y = y * (1 + 0.13 * np.sin(x / 9 + phase[0])) + 0.9 * np.sin(x / 14 + phase[1])
        x = x + 1.3 * np.sin(x / 7 + phase[2]) + 0.9 * np.sin(y / 4 + x / 11 + phase[3])
        x = x + y * (self._slant + 0.1 * np.sin(x / 17 + phase[4]))
        points = np.column_stack([x - x.min(), y + rng.normal(0, 0.012) * x])
        return np.split(points, np.cumsum([len(stroke) for stroke in strokes[:-1]]))


def draw(
    strokes: Strokes, shape: tuple[int, ...], pen: float, shading: float, pressure: float = 0
) -> np.ndarray:
    """Ink paths given in pixels. `shading` widens downstrokes, and `pressure` fades the others."""
    fine = np.zeros((shape[0] * 2, shape[1] * 2), "u1")
    paths = [(stroke * 16).astype("i4") for stroke in strokes]
    cv2.polylines(fine, paths, False, round(255 * (1 - pressure)), 1, cv2.LINE_AA, 3)
    if pressure and paths:
        steps = np.vstack([np.stack([path[:-1], path[1:]], axis=1) for path in paths])
        moves = steps[:, 1] - steps[:, 0]
        falling = steps[moves[:, 1] > 0.3 * np.abs(moves[:, 0])]
        cv2.polylines(fine, list(falling), False, 255, 1, cv2.LINE_AA, 3)
    across, down = pen * (0.75 + shading), pen * 0.75
    spread = cv2.GaussianBlur(fine, (0, 0), sigmaX=across, sigmaY=down)
    inked = cv2.convertScaleAbs(spread, alpha=1.2 + 2.1 * pen * pen)
    return cv2.resize(inked, shape[::-1], interpolation=cv2.INTER_AREA)
