"""Letter shapes as pen paths, upright and in one unit: x-height 10, capitals 24."""

import re
import string
import zipfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage.morphology import skeletonize

from census.lexicon.tables import read_tsv

CHARACTERS = string.ascii_letters + string.digits
GRADE_WEIGHTS = {"A": 3.0, "B": 1.0, "P": 0.8}
Strokes = list[np.ndarray]


@dataclass(frozen=True)
class Glyph:
    strokes: Strokes
    advance: float


@dataclass(frozen=True)
class Font:
    glyphs: dict[str, Glyph]
    weight: float
    printed: bool = False  # its capitals serve as block letters


def palmer_forms() -> dict[str, list[Strokes]]:
    """The control points of each form of each letter; a corner is a point given twice."""
    forms: dict[str, list[Strokes]] = {}
    for line in Path(__file__).with_name("palmer.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            doubled = re.sub(r"(\S+)\*", r"\1 \1", line[2:])
            strokes = [
                np.array([point.split(",") for point in stroke.split()], "f4")
                for stroke in doubled.split("|")
            ]
            forms.setdefault(line[0], []).append(strokes)
    return forms


def load_fonts(handwriting: Path, installed: Path) -> list[Font]:
    """The pen-path fonts, and each outline font of fonts.tsv that is installed."""
    fonts = []
    with zipfile.ZipFile(handwriting / "stroke-fonts.zip") as archive:
        for name in archive.namelist():
            if name.endswith(".svg"):
                fonts.append(Font(_standardise(_svg_glyphs(archive.read(name))), 2.0))
    for row in read_tsv(handwriting / "fonts.tsv"):
        path = installed / "node_modules" / row["package"] / row["file"]
        if row["registry"] == "npm" and path.exists():
            twins = 6 if "playwrite" in row["package"] else 1
            weight = GRADE_WEIGHTS[row["grade"]] / twins
            fonts.append(Font(_standardise(_traced_glyphs(path)), weight, row["grade"] == "P"))
    return fonts


def _svg_glyphs(svg: bytes) -> dict[str, Glyph]:
    glyphs = {}
    for element in ElementTree.fromstring(svg).iterfind(".//{*}glyph"):
        if (character := element.get("unicode", "?")) in CHARACTERS:
            strokes = [
                np.array(re.findall(r"-?[\d.]+(?:e-?\d+)?", path), "f4").reshape(-1, 2)
                for path in element.attrib["d"].split("M")[1:]
            ]
            glyphs[character] = Glyph(strokes, float(element.attrib["horiz-adv-x"]))
    return glyphs


def _traced_glyphs(path: Path) -> dict[str, Glyph]:
    """Thin each outline to its centre line, so that any pen can write it."""
    font, origin = ImageFont.truetype(path, 90), (70, 140)
    glyphs = {}
    for character in CHARACTERS:
        image = Image.new("L", (260, 220))
        ImageDraw.Draw(image).text(origin, character, 255, font, anchor="ls")
        skeleton = skeletonize(np.asarray(image) > 50).astype("u1")
        contours, _ = cv2.findContours(skeleton, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        paths = [cv2.approxPolyDP(contour, 0.8, True)[:, 0] for contour in contours]
        strokes = [((np.vstack([p, p[:1]]) - origin) * (1, -1)).astype("f4") for p in paths]
        glyphs[character] = Glyph(strokes, font.getlength(character))
    return glyphs


def _standardise(glyphs: dict[str, Glyph]) -> dict[str, Glyph]:
    def extreme(characters: str, sign: int) -> float:
        return sign * float(np.median([(sign * points[c][:, 1]).max() for c in characters]))

    points = {character: np.vstack(glyph.strokes) for character, glyph in glyphs.items()}
    base, middle = extreme("acemnu", -1), extreme("acemnou", 1)
    low = min(extreme("gyp", -1), base - 0.3 * (middle - base))
    high = max(extreme("bhkl", 1), base + 1.3 * (middle - base))
    slant = np.median([np.polyfit(points[c][:, 1], points[c][:, 0], 1)[0] for c in "ltfj1"])
    lower_width = 12.5 / np.mean([glyphs[c].advance for c in "aenorsu"])
    standard = {}
    for character, glyph in glyphs.items():
        if character.islower():
            heights, targets, width = (
                [2 * low, low, base, middle, high, 2 * high],
                [-28, -14, 0, 10, 24, 48],
                lower_width,
            )
        else:
            top, height = (
                (extreme("0689", 1), 20) if character.isdigit() else (extreme("BEHMR", 1), 24)
            )
            width = height / (top - base)
            heights, targets = [base - 60 / width, base + 60 / width], [-60, 60]
        strokes = [
            np.column_stack([(x - slant * y) * width, np.interp(y, heights, targets)]).astype("f4")
            for x, y in (stroke.T for stroke in glyph.strokes)
        ]
        standard[character] = Glyph(strokes, glyph.advance * width)
    return standard
