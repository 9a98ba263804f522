"""Draws the curves. A plotting library would take longer to load than a sheet takes to read."""

from collections.abc import Mapping

from PIL import Image, ImageDraw, ImageFont

from census.triage.curves import Curve

PANEL = (480, 400)
MARGINS = (76, 56, 28, 56)  # left, top, right, bottom
PANELS_ACROSS = 4
TITLE_HEIGHT = 90
ERROR_AXES = (0.02, 0.04, 0.08, 0.2, 0.4, 0.8, 1.0)
STEADY_FROM = 0.1  # among fewer accepted cells, one error would set the axis
INK, GRID, CURVE, TARGET = "#222222", "#e2e2e2", "#1f5fa8", "#c2571a"


def draw_curves(
    curves: Mapping[str, Curve], targets: Mapping[str, float], measured: bool
) -> Image.Image:
    down = -(-len(curves) // PANELS_ACROSS)
    image = Image.new("RGB", (PANEL[0] * PANELS_ACROSS, TITLE_HEIGHT + PANEL[1] * down), "white")
    draw = ImageDraw.Draw(image)
    kind = "Measured" if measured else "Estimated"
    draw.text(
        (20, 10),
        f"{kind} error among accepted cells (up), by the share accepted (across)",
        INK,
        ImageFont.load_default(30),
    )
    draw.text(
        (20, 52),
        "The dot is this run's working point, and the orange line its target.",
        INK,
        ImageFont.load_default(22),
    )
    for index, (field, curve) in enumerate(curves.items()):
        row, column = divmod(index, PANELS_ACROSS)
        image.paste(
            _panel(field, curve, targets[field]), (column * PANEL[0], TITLE_HEIGHT + row * PANEL[1])
        )
    return image


def _panel(field: str, curve: Curve, target: float) -> Image.Image:
    image = Image.new("RGB", PANEL, "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(20)
    points = curve.points()
    errors = [point.error for point in points if point.automation >= STEADY_FROM]
    needed = max(target * 1.2, (curve.working_point or (0, 0))[1], *errors)
    highest = next((axis for axis in ERROR_AXES if axis >= needed), 1.0)
    left, top, right, bottom = MARGINS[0], MARGINS[1], PANEL[0] - MARGINS[2], PANEL[1] - MARGINS[3]

    def at(automation: float, error: float) -> tuple[float, float]:
        return left + automation * (right - left), bottom - error / highest * (bottom - top)

    draw.text((left, 16), field.replace("_", " "), INK, ImageFont.load_default(26))
    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = at(share, share * highest)
        draw.line((left, y, right, y), GRID, 2)
        draw.line((x, top, x, bottom), GRID, 2)
        draw.text((left - 10, y), f"{100 * share * highest:g}%", INK, font, "rm")
        draw.text((x, bottom + 10), f"{share:.0%}", INK, font, "mt")
    draw.line((at(0, target), at(1, target)), TARGET, 3)
    if shown := [at(point.automation, point.error) for point in points if point.error <= highest]:
        draw.line(shown, CURVE, 4)
    if curve.working_point:
        draw.circle(at(*curve.working_point), 9, INK, "white", 2)
    return image
