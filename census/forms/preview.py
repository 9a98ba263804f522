"""A picture of a definition over a scan, with a ruler for placing the heading's entries."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from census.layout.form import BLANK_PIXELS_PER_ROW as PIXELS
from census.layout.form import Box, Form
from census.layout.levelling import transform

ANCHOR, RULE, ENTRY = "#1f5fa8", "#d9480f", "#2b8a3e"


def draw_preview(form: Form, ink: np.ndarray) -> Image.Image:
    image = Image.fromarray(255 - ink // 2).convert("RGB")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(17)

    def place(box: Box) -> list[float]:
        return list(transform(np.reshape(box, (2, 2)).astype(float), form.to_pixels(PIXELS)).flat)

    def label(x: float, y: float, text: object, colour: str) -> None:
        at = place((x, y, x, y))[:2]
        draw.text(
            (at[0], at[1]), str(text), colour, font, "mm", stroke_width=3, stroke_fill="white"
        )

    for anchor in form.anchors:
        draw.rectangle(place(anchor.box), outline=ANCHOR, width=2)
    for x in form.column_rules:
        draw.line(place((x, 0, x, form.rows)), RULE, 2)
    for y in (0, form.rows):
        draw.line(place((0, y, form.column_rules[-1], y)), RULE, 2)
    for number, x in enumerate((form.column_rules[1:] + form.column_rules[:-1]) / 2, 1):
        label(x, 0.5, number, RULE)
    strips = [(left, 0, right, form.rows) for left, right in form.line_numbers]
    for box in (*strips, *form.heading.values()):
        draw.rectangle(place(box), outline=ENTRY, width=2)
    left, top, right, _ = form.extent
    for x in range(0, int(right), 2):
        label(x, top + 0.4, x, ENTRY)
    for y in range(int(top) + 1, 0):
        label(left + 0.6, y, y, ENTRY)
    return image
