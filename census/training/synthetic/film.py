"""What the form and the microfilm add to handwriting: rules, neighbours, blur and grain."""

import cv2
import numpy as np

from census.layout.cells import ROW_PIXELS, TOP_MARGIN


def shifted(ink: np.ndarray, shape: tuple[int, ...], x: float, y: float) -> np.ndarray:
    return cv2.warpAffine(ink, np.array([[1, 0, x], [0, 1, y]], "f4"), (shape[1], shape[0]))


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], grain: int) -> np.ndarray:
    coarse = rng.standard_normal((shape[0] // grain + 2, shape[1] // grain + 2), "f4")
    return cv2.resize(coarse, (shape[1], shape[0]))


def rules(rng: np.random.Generator, shape: tuple[int, ...], margin: float) -> np.ndarray:
    """The four rules of a cell whose sides are `margin` pixels in from the picture's."""

    def profile(length: int, places: tuple[float, float], widest: float) -> np.ndarray:
        centres = np.array(places) + rng.normal(0, 0.9) + rng.normal(0, 0.4, 2)
        distance = (np.arange(length)[:, None] - centres) / rng.uniform(0.6, widest, 2)
        return np.minimum(np.exp(-(distance**2)).sum(1) * rng.uniform(40, 330), 255).astype("f4")

    across = profile(shape[0], (TOP_MARGIN, TOP_MARGIN + ROW_PIXELS), 1.1)[:, None]
    down = profile(shape[1], (margin, shape[1] - margin), 1.9)[None]
    wear = 1 + rng.uniform(0, 0.4) * smooth_noise(rng, shape, 4)
    if rng.random() < 0.4:  # many printings dot their row rules
        wear *= 0.7 + 0.3 * np.sin(np.arange(shape[1], dtype="f4") * rng.uniform(1.2, 2.6))
    return np.maximum(across * wear, down).clip(0, 255).astype("u1")


def warp(rng: np.random.Generator, ink: np.ndarray, strength: float) -> np.ndarray:
    """Bend the strokes, as another try by the same hand would."""
    rows, columns = np.indices(ink.shape, "f4")
    columns += strength * smooth_noise(rng, ink.shape, 9)
    rows += 0.7 * strength * smooth_noise(rng, ink.shape, 13)
    return cv2.remap(ink, columns, rows, cv2.INTER_LINEAR)


def respace(rng: np.random.Generator, ink: np.ndarray) -> np.ndarray:
    """Widen some letters and narrow others, keeping the ends in place."""
    rows, columns = np.indices(ink.shape, "f4")
    places = np.exp(0.22 * smooth_noise(rng, (1, ink.shape[1]), 16)).cumsum(axis=1)
    columns[:] = (places - places[0, 0]) * (ink.shape[1] - 1) / (places[0, -1] - places[0, 0])
    return cv2.remap(ink, columns, rows, cv2.INTER_LINEAR)


def fade(rng: np.random.Generator, ink: np.ndarray) -> np.ndarray:
    """A pen that runs dry, or a pencil: patches of the strokes all but vanish."""
    patches = smooth_noise(rng, ink.shape, int(rng.integers(2, 9)))
    return (ink * (0.8 + rng.uniform(0.15, 0.4) * patches).clip(0.1, 1)).astype("u1")


def repen(rng: np.random.Generator, ink: np.ndarray) -> np.ndarray:
    """Write the same strokes with a finer or a broader pen."""
    change = cv2.dilate if rng.random() < 0.5 else cv2.erode
    share = rng.uniform(0, 0.9 if change is cv2.dilate else 0.6)
    kernel = np.ones((rng.integers(1, 3), 2), "u1")
    return cv2.addWeighted(ink, 1 - share, change(ink, kernel), share, 0)


def damage(rng: np.random.Generator, ink: np.ndarray, severity: float) -> np.ndarray:
    shape = ink.shape
    image = ink.astype("f4")
    if rng.random() < 0.5 * severity:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 0.95))
    if rng.random() < 0.2 * severity:  # sharpened, as many suppliers do
        image = 1.8 * image - 0.8 * cv2.blur(image, (3, 3))
    image *= 1 + rng.uniform(0, 0.22) * smooth_noise(rng, shape, 10)
    image = (image - rng.uniform(-8, 30)) * rng.uniform(0.7, 1.5)
    if rng.random() < 0.4 * severity:
        image += rng.uniform(0, 22) * smooth_noise(rng, shape, int(rng.choice([1, 2, 8])))
    if rng.random() < 0.1 * severity:
        image += rng.uniform(20, 70) * (smooth_noise(rng, (1, shape[1]), 3) - 0.5).clip(0)
    if rng.random() < 0.15 * severity:  # a clerk's pencil, a scratch or a blot
        start = rng.uniform((0, 0), shape[::-1])
        end = start + rng.normal(0, (12, 6))
        mark = np.zeros(shape, "u1")
        ends = [(int(x), int(y)) for x, y in (start, end)]
        cv2.line(mark, ends[0], ends[1], int(rng.integers(50, 220)), 1, cv2.LINE_AA)
        image = np.maximum(image, mark)
    return image.clip(0, 255).astype("u1")
